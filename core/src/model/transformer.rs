//! The order of the layers.

use super::{
    Activation, Codes, Epilogue, Id, Layout, Linear, Norm, Ops,
    inputs::{self, Batch, Outputs, Patches, Sources},
    layout::{Attention, Head, Input, Layer, Stack},
};

/// One member: a layout, and a backend that holds its weights.
pub struct Transformer<'a, O> {
    pub layout: &'a Layout,
    pub ops: &'a O,
    pub dropout: Dropout,
}

/// The share of values that training drops, at each place. The default drops none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dropout {
    /// Of what a block adds to the stream.
    pub residual: f32,
    /// The same, in the decoder's last layer.
    pub last_layer: f32,
    pub attention: f32,
    pub activation: f32,
    pub encoder_input: f32,
    pub decoder_input: f32,
}

/// What a member remembers of a batch. It only grows: hypotheses refer to its rows by number.
pub struct DecoderState<Rows> {
    /// The source's keys and values, for each decoder layer and each byte layer that reads it.
    decoder_source: Vec<Option<Rows>>,
    speller_source: Vec<Option<Rows>>,
    /// Each decoder layer's keys and values for the patches so far.
    past: Vec<Option<Rows>>,
    /// For each patch so far, one vector for each token of the next.
    plans: Option<Rows>,
}

impl<O: Ops> Transformer<'_, O> {
    /// Logits for every target token of a batch, `[tokens, vocabulary]`, in the member's own order.
    pub fn forward(&self, batch: &Batch) -> O::Rows {
        let mut state = self.encode(&batch.sources);
        self.decode(&mut state, &batch.patches);
        self.predict(&state, &batch.outputs)
    }

    pub fn encode(&self, sources: &Sources) -> DecoderState<O::Rows> {
        let (Layout { encoder, decoder, head, .. }, ops) = (self.layout, self.ops);
        let (pattern, dropout) = (ops.pattern(&sources.pattern), self.dropout.residual);
        let mut stream = self.embed(encoder.input, &sources.ids, self.dropout.encoder_input);
        for layer in &encoder.layers {
            stream = self.attend_to_self(stream, layer, &mut None, &pattern, dropout);
            stream = self.feed_forward(stream, layer, dropout);
        }
        let encoded = self.finish(stream, encoder);
        let memory =
            |attention: Attention| ops.linear(&encoded, attention.memory, Epilogue::Memory);
        let memories = |layers: &[Layer]| {
            layers.iter().map(|layer| layer.source_attention.map(memory)).collect()
        };
        DecoderState {
            decoder_source: memories(&decoder.layers),
            speller_source: match head {
                Head::Speller { layers, .. } => memories(layers),
                _ => Vec::new(),
            },
            past: decoder.layers.iter().map(|_| None).collect(),
            plans: None,
        }
    }

    /// Runs the decoder on further patches, and adds them to `state`.
    pub fn decode(&self, state: &mut DecoderState<O::Rows>, patches: &Patches) {
        let (Layout { decoder, head, .. }, ops) = (self.layout, self.ops);
        let own_pattern = ops.pattern(&patches.own_pattern);
        let source_pattern = ops.pattern(&patches.source_pattern);
        let mut stream = self.embed(decoder.input, &patches.ids, self.dropout.decoder_input);
        for (index, layer) in decoder.layers.iter().enumerate() {
            let is_last = index + 1 == decoder.layers.len();
            let dropout = if is_last { self.dropout.last_layer } else { self.dropout.residual };
            let (past, source) = (&mut state.past[index], &state.decoder_source[index]);
            stream = self.attend_to_self(stream, layer, past, &own_pattern, dropout);
            stream = self.attend_to_source(stream, layer, source, &source_pattern, dropout);
            stream = self.feed_forward(stream, layer, dropout);
        }
        let mut plans = self.finish(stream, decoder);
        if let Head::Speller { spread, .. } = head {
            plans = ops.linear(&plans, *spread, Epilogue::Nothing);
        }
        self.extend(&mut state.plans, plans);
    }

    /// Logits for the rows of `outputs`, whose patches `state` must already hold.
    pub fn predict(&self, state: &DecoderState<O::Rows>, outputs: &Outputs) -> O::Rows {
        let (Layout { shape, head, .. }, ops) = (self.layout, self.ops);
        let plans = state.plans.as_ref().expect("patches are decoded before their tokens");
        let planned = |width| ops.select(plans, width, &outputs.places);
        match head {
            Head::Subwords(table) => ops.linear(&planned(shape.width), *table, Epilogue::Nothing),
            Head::OneHot(scale) => {
                ops.scale(ops.first_columns(planned(shape.width), shape.vocabulary()), *scale)
            }
            Head::Speller { input, layers, output, .. } => {
                let (pattern, dropout) =
                    (ops.pattern(&outputs.source_pattern), self.dropout.residual);
                let codes = ops.lookup(&outputs.ids, inputs::byte_slots(shape));
                let stream = planned(shape.byte_width);
                let mut stream = ops.linear(&codes, *input, Epilogue::AddTo { stream, dropout });
                for (layer, source) in layers.iter().zip(&state.speller_source) {
                    stream = self.attend_to_source(stream, layer, source, &pattern, dropout);
                    stream = self.feed_forward(stream, layer, dropout);
                }
                ops.linear(&ops.norm(&stream, Norm::RootMeanSquare), *output, Epilogue::Nothing)
            }
        }
    }

    fn embed(&self, input: Input, ids: &[Id], dropout: f32) -> O::Rows {
        let (ops, slots) = (self.ops, inputs::patch_slots(&self.layout.shape));
        let rows = match input {
            Input::Codes(matrix) => ops.linear(&ops.lookup(ids, slots), matrix, Epilogue::Nothing),
            Input::Sum { tokens, scale, positions, norm } => {
                let vectors = |slot: usize, table, first_id: Id| {
                    let ids = ids.iter().skip(slot).step_by(slots).copied();
                    match table {
                        Some(table) => {
                            ops.columns(table, &ids.map(|id| id - first_id).collect::<Vec<_>>())
                        }
                        None => ops.lookup(&ids.collect::<Vec<_>>(), 1),
                    }
                };
                let tokens = ops.scale(vectors(0, tokens, 0), scale);
                let sum = ops.add(tokens, vectors(1, positions, Codes::FIRST_POSITION));
                self.norm_if(sum, norm)
            }
        };
        self.drop_out(rows, dropout)
    }

    fn finish(&self, stream: O::Rows, stack: &Stack) -> O::Rows {
        self.norm_if(stream, stack.final_norm)
    }

    fn attend_to_self(
        &self,
        stream: O::Rows,
        layer: &Layer,
        past: &mut Option<O::Rows>,
        pattern: &O::Pattern<'_>,
        dropout: f32,
    ) -> O::Rows {
        let Some(attention) = layer.own_attention else { return stream };
        self.block(stream, attention.norm, attention.output, dropout, |input| {
            let memory = self.ops.linear(input, attention.memory, Epilogue::Memory);
            self.attend(input, attention, self.extend(past, memory), pattern)
        })
    }

    fn attend_to_source(
        &self,
        stream: O::Rows,
        layer: &Layer,
        source: &Option<O::Rows>,
        pattern: &O::Pattern<'_>,
        dropout: f32,
    ) -> O::Rows {
        let (Some(attention), Some(memory)) = (layer.source_attention, source) else {
            return stream;
        };
        self.block(stream, attention.norm, attention.output, dropout, |input| {
            self.attend(input, attention, memory, pattern)
        })
    }

    fn attend(
        &self,
        input: &O::Rows,
        attention: Attention,
        memory: &O::Rows,
        pattern: &O::Pattern<'_>,
    ) -> O::Rows {
        let queries = self.ops.linear(input, attention.queries, Epilogue::Nothing);
        self.ops.attend(&queries, memory, self.layout.shape.heads, pattern, self.dropout.attention)
    }

    fn feed_forward(&self, stream: O::Rows, layer: &Layer, dropout: f32) -> O::Rows {
        let ops = self.ops;
        self.block(stream, layer.norm, layer.contract, dropout, |input| {
            let hidden = match self.layout.shape.activation() {
                Activation::Relu => ops.linear(input, layer.expand, Epilogue::Relu),
                Activation::Gelu => ops.gelu(ops.linear(input, layer.expand, Epilogue::Nothing)),
            };
            self.drop_out(hidden, self.dropout.activation)
        })
    }

    /// `stream + output(inner(stream))`, with the norm before `inner` or after the sum.
    fn block(
        &self,
        stream: O::Rows,
        norm: Norm,
        output: Linear,
        dropout: f32,
        inner: impl FnOnce(&O::Rows) -> O::Rows,
    ) -> O::Rows {
        let (ops, norm_first) = (self.ops, self.layout.shape.norm_first());
        let found = if norm_first { inner(&ops.norm(&stream, norm)) } else { inner(&stream) };
        let sum = ops.linear(&found, output, Epilogue::AddTo { stream, dropout });
        self.norm_if(sum, (!norm_first).then_some(norm))
    }

    fn norm_if(&self, rows: O::Rows, norm: Option<Norm>) -> O::Rows {
        match norm {
            Some(norm) => self.ops.norm(&rows, norm),
            None => rows,
        }
    }

    fn drop_out(&self, rows: O::Rows, rate: f32) -> O::Rows {
        if rate > 0.0 { self.ops.drop_out(rows, rate) } else { rows }
    }

    fn extend<'s>(&self, store: &'s mut Option<O::Rows>, rows: O::Rows) -> &'s O::Rows {
        let all = match store.take() {
            Some(earlier) => self.ops.append(earlier, rows),
            None => rows,
        };
        store.insert(all)
    }
}
