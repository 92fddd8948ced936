//! Sentences as rows of ids: the one place that decides what the network reads.
//!
//! | Row | Slots |
//! |---|---|
//! | a source or target patch | language, position, the two bytes before it, its bytes |
//! | the end of the source | language, position, target language, domain, [`END`] |
//! | a target byte | language, the bytes before it |
//!
//! The decoder's row n holds patch n − 1 and predicts patch n. Its first row holds no bytes.

use std::ops::Range;

use super::{Codes, Id, Pattern, Shape};
use crate::tokens::{END, Token};

/// Bytes before a patch that its row repeats, to tell the start of a word from its middle.
const CONTEXT: usize = 2;

pub fn patch_slots(shape: &Shape) -> usize {
    2 + CONTEXT + shape.patch
}

pub fn byte_slots(shape: &Shape) -> usize {
    1 + shape.byte_window
}

/// Whether a patch that holds `bytes` is complete. It looks only backwards, so that the decoder
/// knows where patches end while it writes them.
pub fn ends_patch(shape: &Shape, bytes: &[u8]) -> bool {
    bytes.len() == shape.patch || bytes.last() == Some(&b' ')
}

/// The tags of one translation, from [`Codes::tag`].
#[derive(Clone, Copy, Debug)]
pub struct Tags {
    pub from: Id,
    pub to: Id,
    /// [`Codes::PADDING`] for ordinary text, which is what translation asks for.
    pub domain: Id,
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
    pub fn push(&mut self, shape: &Shape, text: &[u8], tags: Tags) -> Range<usize> {
        let slots = patch_slots(shape);
        let first_row = self.ids.len() / slots;
        let (mut start, mut position) = (0, 0);
        for end in 1..=text.len() {
            if end == text.len() || ends_patch(shape, &text[start..end]) {
                push_patch(&mut self.ids, shape, tags.from, position, &text[..end], start);
                (start, position) = (end, position + 1);
            }
        }
        let rows = first_row..first_row + position + 1;
        self.ids.extend([tags.from, Codes::position(position), tags.to, tags.domain, END]);
        self.ids.resize(rows.end * slots, Codes::PADDING);
        self.pattern.push(rows.len(), rows.clone());
        rows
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
        written: &[u8],
        start: usize,
    ) {
        push_patch(&mut self.ids, shape, target.language, position, written, start);
        self.source_pattern.push(1, target.source_rows.clone());
    }
}

/// The byte layers' input: one row for each token to predict.
#[derive(Debug, Default)]
pub struct Bytes {
    /// `[tokens, byte_slots]`
    pub ids: Vec<Id>,
    /// For each token, `decoder row * shape.patch + its place in its patch`.
    pub places: Vec<u32>,
    pub source_pattern: Pattern,
}

impl Bytes {
    /// Adds the row that predicts what follows `written`, `offset` bytes into the patch that the
    /// decoder's row `patch_row` predicts.
    pub fn push(
        &mut self,
        shape: &Shape,
        target: &Target,
        written: &[u8],
        patch_row: usize,
        offset: usize,
    ) {
        self.ids.push(target.language);
        self.ids.extend(last_bytes(written, shape.byte_window));
        self.places.push((patch_row * shape.patch + offset) as u32);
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
    pub bytes: Bytes,
    /// The right answer for each row of `bytes`, before any permutation.
    pub answers: Vec<Token>,
}

impl Batch {
    pub fn push(&mut self, shape: &Shape, source: &[u8], text: &[u8], tags: Tags) {
        let source_rows = self.sources.push(shape, source, tags);
        let target = Target { language: tags.to, source_rows };
        let first_row = self.patches.ids.len() / patch_slots(shape);
        let (mut start, mut position) = (0, 0);
        self.patches.push(shape, &target, position, &[], start);
        for end in 0..=text.len() {
            if ends_patch(shape, &text[start..end]) {
                position += 1;
                self.patches.push(shape, &target, position, &text[..end], start);
                start = end;
            }
            self.bytes.push(shape, &target, &text[..end], first_row + position, end - start);
        }
        self.patches.own_pattern.causal = true;
        self.patches.own_pattern.push(position + 1, first_row..first_row + position + 1);
        self.answers.extend(text.iter().map(|&byte| Token::from(byte)).chain([END]));
    }
}

/// Adds the row of the patch `text[start..]`.
fn push_patch(
    ids: &mut Vec<Id>,
    shape: &Shape,
    language: Id,
    position: usize,
    text: &[u8],
    start: usize,
) {
    let row_end = ids.len() + patch_slots(shape);
    ids.extend([language, Codes::position(position)]);
    ids.extend(last_bytes(&text[..start], CONTEXT));
    ids.extend(text[start..].iter().map(|&byte| Id::from(byte)));
    ids.resize(row_end, Codes::PADDING);
}

/// The last `count` bytes, nearest first, with [`END`] for those before the start.
fn last_bytes(text: &[u8], count: usize) -> impl Iterator<Item = Id> {
    text.iter().rev().map(|&byte| Id::from(byte)).chain(std::iter::repeat(END)).take(count)
}
