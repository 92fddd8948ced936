//! The order of the layers.

use super::{
    Epilogue, Layout, Ops,
    inputs::{self, Batch, Bytes, Patches, Sources},
    layout::{Attention, Layer, Stack},
};

/// One member: a layout, and a backend that holds its weights.
pub struct Transformer<'a, O> {
    pub layout: &'a Layout,
    pub ops: &'a O,
}

/// What a member remembers of a batch. It only grows: hypotheses refer to its rows by number.
pub struct DecoderState<Rows> {
    /// The source's keys and values, for each decoder layer and each byte layer that reads it.
    decoder_source: Vec<Option<Rows>>,
    speller_source: Vec<Option<Rows>>,
    /// Each decoder layer's keys and values for the patches so far.
    past: Vec<Option<Rows>>,
    /// `[patches so far, patch * byte_width]`
    spread: Option<Rows>,
}

impl<O: Ops> Transformer<'_, O> {
    /// Logits for every target token of a batch, `[tokens, VOCABULARY]`, in the member's own order.
    pub fn forward(&self, batch: &Batch) -> O::Rows {
        let mut state = self.encode(&batch.sources);
        self.decode_patches(&mut state, &batch.patches);
        self.decode_bytes(&state, &batch.bytes)
    }

    pub fn encode(&self, sources: &Sources) -> DecoderState<O::Rows> {
        let (Layout { shape, encoder, decoder, speller, .. }, ops) = (self.layout, self.ops);
        let pattern = ops.pattern(&sources.pattern);
        let codes = ops.lookup(&sources.ids, inputs::patch_slots(shape));
        let mut stream = ops.linear(&codes, encoder.input, Epilogue::Nothing);
        for layer in &encoder.layers {
            stream = self.attend_to_self(stream, layer, &mut None, &pattern);
            stream = self.feed_forward(stream, layer);
        }
        let encoded = ops.norm(&stream);
        let memory =
            |attention: Attention| ops.linear(&encoded, attention.memory, Epilogue::Nothing);
        let memories = |stack: &Stack| {
            stack.layers.iter().map(|layer| layer.source_attention.map(memory)).collect()
        };
        DecoderState {
            decoder_source: memories(decoder),
            speller_source: memories(speller),
            past: decoder.layers.iter().map(|_| None).collect(),
            spread: None,
        }
    }

    /// Runs the decoder on further patches, and adds them to `state`.
    pub fn decode_patches(&self, state: &mut DecoderState<O::Rows>, patches: &Patches) {
        let (Layout { shape, decoder, spread, .. }, ops) = (self.layout, self.ops);
        let own_pattern = ops.pattern(&patches.own_pattern);
        let source_pattern = ops.pattern(&patches.source_pattern);
        let codes = ops.lookup(&patches.ids, inputs::patch_slots(shape));
        let mut stream = ops.linear(&codes, decoder.input, Epilogue::Nothing);
        for ((layer, past), source) in
            decoder.layers.iter().zip(&mut state.past).zip(&state.decoder_source)
        {
            stream = self.attend_to_self(stream, layer, past, &own_pattern);
            stream = self.attend_to_source(stream, layer, source, &source_pattern);
            stream = self.feed_forward(stream, layer);
        }
        self.extend(&mut state.spread, ops.linear(&ops.norm(&stream), *spread, Epilogue::Nothing));
    }

    /// Logits for the rows of `bytes`, whose patches `state` must already hold.
    pub fn decode_bytes(&self, state: &DecoderState<O::Rows>, bytes: &Bytes) -> O::Rows {
        let (Layout { shape, speller, output, .. }, ops) = (self.layout, self.ops);
        let source_pattern = ops.pattern(&bytes.source_pattern);
        let spread = state.spread.as_ref().expect("patches are decoded before their bytes");
        let planned = ops.select(spread, shape.byte_width, &bytes.places);
        let codes = ops.lookup(&bytes.ids, inputs::byte_slots(shape));
        let mut stream = ops.linear(&codes, speller.input, Epilogue::AddTo(planned));
        for (layer, source) in speller.layers.iter().zip(&state.speller_source) {
            stream = self.attend_to_source(stream, layer, source, &source_pattern);
            stream = self.feed_forward(stream, layer);
        }
        ops.linear(&ops.norm(&stream), *output, Epilogue::Nothing)
    }

    fn attend_to_self(
        &self,
        stream: O::Rows,
        layer: &Layer,
        past: &mut Option<O::Rows>,
        pattern: &O::Pattern<'_>,
    ) -> O::Rows {
        let Some(attention) = layer.own_attention else { return stream };
        let normed = self.ops.norm(&stream);
        let memory =
            self.extend(past, self.ops.linear(&normed, attention.memory, Epilogue::Nothing));
        self.attend(stream, &normed, attention, memory, pattern)
    }

    fn attend_to_source(
        &self,
        stream: O::Rows,
        layer: &Layer,
        source: &Option<O::Rows>,
        pattern: &O::Pattern<'_>,
    ) -> O::Rows {
        let (Some(attention), Some(memory)) = (layer.source_attention, source) else {
            return stream;
        };
        let normed = self.ops.norm(&stream);
        self.attend(stream, &normed, attention, memory, pattern)
    }

    fn attend(
        &self,
        stream: O::Rows,
        normed: &O::Rows,
        attention: Attention,
        memory: &O::Rows,
        pattern: &O::Pattern<'_>,
    ) -> O::Rows {
        let queries = self.ops.linear(normed, attention.queries, Epilogue::Nothing);
        let read = self.ops.attend(&queries, memory, self.layout.shape.heads, pattern);
        self.ops.linear(&read, attention.output, Epilogue::AddTo(stream))
    }

    fn feed_forward(&self, stream: O::Rows, layer: &Layer) -> O::Rows {
        let hidden = self.ops.linear(&self.ops.norm(&stream), layer.expand, Epilogue::Relu);
        self.ops.linear(&hidden, layer.contract, Epilogue::AddTo(stream))
    }

    fn extend<'s>(&self, store: &'s mut Option<O::Rows>, rows: O::Rows) -> &'s O::Rows {
        let all = match store.take() {
            Some(earlier) => self.ops.append(earlier, rows),
            None => rows,
        };
        store.insert(all)
    }
}
