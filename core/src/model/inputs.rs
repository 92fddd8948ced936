//! Sentences as rows of ids: the one place that decides what the network reads.
//!
//! | Row | Slots |
//! |---|---|
//! | a source or target patch | language, position, the two bytes before it, its bytes |
//! | the end of the source | language, position, target language, domain, [`END`] |
//! | a target byte | language, the bytes before it |
//! | any row of a standard model | a token or a tag, position |
//!
//! The decoder's rows start with some that hold no text. Each later one holds a patch, and predicts
//! the next.

use std::ops::Range;

use super::{Codes, Id, Pattern, Shape, TagPlace};
use crate::tokens::{END, Token};

/// Bytes before a patch that its row repeats, to tell the start of a word from its middle.
const CONTEXT: usize = 2;

pub fn patch_slots(shape: &Shape) -> usize {
    if shape.standard.is_some() { 2 } else { 2 + CONTEXT + shape.patch }
}

pub fn byte_slots(shape: &Shape) -> usize {
    1 + shape.byte_window
}

/// How many of the decoder's rows come before any text.
pub fn leading_rows(shape: &Shape) -> usize {
    if shape.standard.as_ref().is_some_and(|standard| standard.tags == TagPlace::First) {
        2
    } else {
        1
    }
}

/// Whether a patch that holds `tokens` is complete. It looks only backwards, so that the decoder
/// knows where patches end while it writes them.
pub fn ends_patch(shape: &Shape, tokens: &[Token]) -> bool {
    match shape.standard {
        Some(_) => !tokens.is_empty(),
        None => tokens.len() == shape.patch || tokens.last() == Some(&b' '.into()),
    }
}

/// The tags of one translation, from [`Codes::tag`].
#[derive(Clone, Copy, Debug)]
pub struct Tags {
    pub from: Id,
    pub to: Id,
    /// `None` for ordinary text.
    pub domain: Option<Id>,
}

/// The encoder's input.
#[derive(Debug, Default)]
pub struct Sources {
    /// `[patches, patch_slots]`
    pub ids: Vec<Id>,
    /// One group for each sentence.
    pub pattern: Pattern,
}

impl Sources {
    /// Adds a sentence and returns its rows.
    pub fn push(&mut self, shape: &Shape, text: &[Token], tags: Tags) -> Range<usize> {
        let slots = patch_slots(shape);
        let first_row = self.ids.len() / slots;
        match &shape.standard {
            Some(standard) => self.push_tokens(shape, text, tags, standard.tags),
            None => self.push_patches(shape, text, tags),
        }
        let rows = first_row..self.ids.len() / slots;
        self.pattern.push(rows.len(), rows.clone());
        rows
    }

    fn push_tokens(&mut self, shape: &Shape, text: &[Token], tags: Tags, place: TagPlace) {
        let tag_if = |wanted| (place == wanted).then_some(tags.from);
        let before = tag_if(TagPlace::First).into_iter().chain(tags.domain);
        let after = [shape.end_token()].into_iter().chain(tag_if(TagPlace::Last));
        for (position, id) in before.chain(text.iter().copied()).chain(after).enumerate() {
            self.ids.extend([id, Codes::position(shape, position)]);
        }
    }

    fn push_patches(&mut self, shape: &Shape, text: &[Token], tags: Tags) {
        let (mut start, mut position) = (0, 0);
        for end in 1..=text.len() {
            if end == text.len() || ends_patch(shape, &text[start..end]) {
                push_patch(&mut self.ids, shape, tags.from, position, &text[..end], start);
                (start, position) = (end, position + 1);
            }
        }
        let row_end = self.ids.len() + patch_slots(shape);
        let domain = tags.domain.unwrap_or(Codes::PADDING);
        self.ids.extend([tags.from, Codes::position(shape, position), tags.to, domain, END]);
        self.ids.resize(row_end, Codes::PADDING);
    }
}

/// The decoder's input: whole sentences in training, the newest patches in search.
#[derive(Debug, Default)]
pub struct Patches {
    /// `[patches, patch_slots]`
    pub ids: Vec<Id>,
    pub own_pattern: Pattern,
    pub source_pattern: Pattern,
}

impl Patches {
    /// Adds the row that follows the patch `written[start..]`. The caller extends `own_pattern`.
    pub fn push(
        &mut self,
        shape: &Shape,
        target: &Target,
        position: usize,
        written: &[Token],
        start: usize,
    ) {
        if let Some(standard) = &shape.standard {
            let is_tag = position == 1 || standard.tags == TagPlace::Last;
            let leading = if is_tag { target.language } else { shape.end_token() };
            self.ids
                .extend([*written.last().unwrap_or(&leading), Codes::position(shape, position)]);
        } else {
            push_patch(&mut self.ids, shape, target.language, position, written, start);
        }
        self.source_pattern.push(1, target.source_rows.clone());
    }
}

/// One row for each token to predict.
#[derive(Debug, Default)]
pub struct Outputs {
    /// For each token, `decoder row * tokens in a full patch + its place in its patch`.
    pub places: Vec<u32>,
    /// The byte layers' input, `[tokens, byte_slots]`.
    pub ids: Vec<Id>,
    pub source_pattern: Pattern,
}

impl Outputs {
    /// Adds the row that predicts what follows `written`, `offset` tokens into the patch that the
    /// decoder's row `patch_row` predicts.
    pub fn push(
        &mut self,
        shape: &Shape,
        target: &Target,
        written: &[Token],
        patch_row: usize,
        offset: usize,
    ) {
        if shape.standard.is_some() {
            return self.places.push(patch_row as u32);
        }
        self.places.push((patch_row * shape.patch + offset) as u32);
        self.ids.push(target.language);
        self.ids.extend(last_bytes(written, shape.byte_window));
        self.source_pattern.push(1, target.source_rows.clone());
    }
}

/// What the rows of one translation have in common.
#[derive(Clone, Debug)]
pub struct Target {
    pub language: Id,
    pub source_rows: Range<usize>,
}

/// Whole pairs, for one forward pass that predicts every target token from those before it.
#[derive(Debug, Default)]
pub struct Batch {
    pub sources: Sources,
    pub patches: Patches,
    pub outputs: Outputs,
    /// The right answer for each row of `outputs`, before any permutation.
    pub answers: Vec<Token>,
}

impl Batch {
    /// Both sides come from [`Codes::tokens`].
    pub fn push(&mut self, shape: &Shape, source: &[Token], text: &[Token], tags: Tags) {
        let source_rows = self.sources.push(shape, source, tags);
        let target = Target { language: tags.to, source_rows };
        let first_row = self.patches.ids.len() / patch_slots(shape);
        let (mut start, mut position) = (0, leading_rows(shape) - 1);
        (0..=position).for_each(|position| self.patches.push(shape, &target, position, &[], 0));
        for end in 0..=text.len() {
            if ends_patch(shape, &text[start..end]) {
                position += 1;
                self.patches.push(shape, &target, position, &text[..end], start);
                start = end;
            }
            self.outputs.push(shape, &target, &text[..end], first_row + position, end - start);
        }
        self.patches.own_pattern.causal = true;
        self.patches.own_pattern.push(position + 1, first_row..first_row + position + 1);
        self.answers.extend(text.iter().copied().chain([shape.end_token()]));
    }
}

/// Adds the row of the patch `text[start..]`.
fn push_patch(
    ids: &mut Vec<Id>,
    shape: &Shape,
    language: Id,
    position: usize,
    text: &[Token],
    start: usize,
) {
    let row_end = ids.len() + patch_slots(shape);
    ids.extend([language, Codes::position(shape, position)]);
    ids.extend(last_bytes(&text[..start], CONTEXT));
    ids.extend(&text[start..]);
    ids.resize(row_end, Codes::PADDING);
}

/// The last `count` bytes, nearest first, with [`END`] for those before the start.
fn last_bytes(text: &[Token], count: usize) -> impl Iterator<Item = Id> {
    text.iter().rev().copied().chain(std::iter::repeat(END)).take(count)
}
