//! From text to ids, and the fixed vectors that stand for bytes, tags and positions. No vector here
//! is learned or stored: these formulas are part of the model format.

use super::{Permutation, Shape};
use crate::{
    subwords::Subwords,
    tokens::{Token, VOCABULARY},
};

/// A row of the table of codes: a token, padding, a position or a tag, in that order. With
/// subwords, tokens and tags are columns of the learned table instead.
pub type Id = u32;

/// A model's ids, and its table of codes before any permutation.
#[derive(Clone, Debug)]
pub struct Codes {
    width: usize,
    /// `[ids, width]`
    table: Vec<f32>,
    tags: Vec<(String, Id)>,
    subwords: Option<Subwords>,
}

impl Codes {
    /// Fills an unused slot. Its code is zero.
    pub const PADDING: Id = VOCABULARY as Id;
    pub const FIRST_POSITION: Id = Self::PADDING + 1;

    /// `tags` names languages and domains. Without subwords a tag's code follows from its name
    /// alone, so a model takes a new language without new parameters.
    pub fn new(
        shape: &Shape,
        subwords: Option<&Subwords>,
        tags: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let (width, one_hot) = match shape.standard {
            Some(_) => (shape.width, true),
            None => (shape.code_width, false),
        };
        let mut table = Vec::new();
        for token in 0..VOCABULARY {
            if one_hot {
                table.extend((0..width).map(|column| f32::from(column == token)));
            } else {
                table.extend(random_signs(token as u64, width));
            }
        }
        table.resize(Self::FIRST_POSITION as usize * width, 0.0);
        match &shape.standard {
            None => interleaved_sinusoids(&mut table, shape.positions(), width),
            Some(standard) if standard.learned_positions > 0 => {
                table.resize(table.len() + shape.positions() * width, 0.0)
            }
            Some(_) => fairseq_sinusoids(&mut table, shape.positions(), width),
        }

        // As long as the code of a byte.
        let size = if one_hot { (width as f32).sqrt().recip() } else { 1.0 };
        let tags = tags.into_iter().map(Into::into).filter_map(|name: String| {
            let id = match subwords {
                Some(subwords) => *subwords.tags().get(&name)?,
                None => {
                    let seed = 1 << 32 | u64::from(crc32fast::hash(name.as_bytes()));
                    table.extend(random_signs(seed, width).map(|sign| sign * size));
                    (table.len() / width - 1) as Id
                }
            };
            Some((name, id))
        });
        Self { tags: tags.collect(), width, table, subwords: subwords.cloned() }
    }

    pub fn position(shape: &Shape, position: usize) -> Id {
        Self::FIRST_POSITION + position.min(shape.positions() - 1) as Id
    }

    pub fn tag(&self, name: &str) -> Option<Id> {
        self.tags.iter().find(|(tag, _)| tag == name).map(|(_, id)| *id)
    }

    /// Prepared text as the model reads and writes it.
    pub fn tokens(&self, text: &[u8]) -> Vec<Token> {
        match &self.subwords {
            Some(subwords) => subwords.encode(text),
            None => text.iter().map(|&byte| byte.into()).collect(),
        }
    }

    pub fn subwords(&self) -> Option<&Subwords> {
        self.subwords.as_ref()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The table as a member sees it, `[ids, width]`: byte `v` has the code of `permutation(v)`.
    pub fn permuted(&self, permutation: &Permutation) -> Vec<f32> {
        let ids = 0..(self.table.len() / self.width) as Id;
        let row = |id: Id| &self.table[permutation.apply(id) as usize * self.width..][..self.width];
        ids.map(row).collect::<Vec<_>>().concat()
    }
}

/// Sine and cosine by turns, scaled to the same mean square as the other codes.
fn interleaved_sinusoids(table: &mut Vec<f32>, positions: usize, width: usize) {
    let frequencies: Vec<f32> =
        (0..width).map(|column| 1000f32.powf(-((column / 2 * 2) as f32) / width as f32)).collect();
    for position in 0..positions {
        table.extend(frequencies.iter().enumerate().map(|(column, frequency)| {
            let angle = position as f32 * frequency;
            std::f32::consts::SQRT_2 * if column % 2 == 0 { angle.sin() } else { angle.cos() }
        }));
    }
}

/// All the sines and then all the cosines, with positions counted from 2.
fn fairseq_sinusoids(table: &mut Vec<f32>, positions: usize, width: usize) {
    let half = width / 2;
    let step = (10_000f64.ln() / (half - 1) as f64) as f32;
    let frequencies: Vec<f32> = (0..half).map(|column| (column as f32 * -step).exp()).collect();
    for position in 2..positions + 2 {
        let start = table.len();
        table.resize(start + width, 0.0);
        let (sines, cosines) = table[start..].split_at_mut(half);
        for ((sine, cosine), frequency) in sines.iter_mut().zip(cosines).zip(&frequencies) {
            (*sine, *cosine) = (position as f32 * frequency).sin_cos();
        }
    }
}

/// Signs from SplitMix64, spelt out here because a library's generator may change between versions.
fn random_signs(seed: u64, count: usize) -> impl Iterator<Item = f32> {
    (0..count as u64).map(move |column| {
        let mut bits = (seed << 16 | column).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        if bits >> 63 == 0 { 1.0 } else { -1.0 }
    })
}
