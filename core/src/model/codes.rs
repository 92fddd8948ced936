//! The fixed vectors that stand for bytes, tags and positions. Nothing here is learned or stored:
//! these formulas are part of the model format.

use super::Permutation;
use crate::tokens::VOCABULARY;

/// A row of the table of codes: a token, padding, a position or a tag, in that order.
pub type Id = u32;

/// Positions past the last share its code. A patch holds several bytes, so few sentences get there.
const POSITIONS: usize = 512;
const FIRST_POSITION: usize = VOCABULARY + 1;
const FIRST_TAG: usize = FIRST_POSITION + POSITIONS;

/// The table of codes before any permutation.
#[derive(Clone, Debug)]
pub struct Codes {
    width: usize,
    tags: Vec<String>,
    /// `[ids, width]`
    table: Vec<f32>,
}

impl Codes {
    /// Fills an unused slot. Its code is zero.
    pub const PADDING: Id = VOCABULARY as Id;

    /// `tags` names languages and domains. A tag's code follows from its name alone, so a model
    /// takes a new language without new parameters.
    pub fn new(width: usize, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let tags: Vec<String> = tags.into_iter().map(Into::into).collect();
        let mut table = Vec::with_capacity((FIRST_TAG + tags.len()) * width);
        for token in 0..VOCABULARY {
            table.extend(random_signs(token as u64, width));
        }
        table.resize(FIRST_POSITION * width, 0.0);
        let frequencies: Vec<f32> = (0..width)
            .map(|column| 1000f32.powf(-((column / 2 * 2) as f32) / width as f32))
            .collect();
        for position in 0..POSITIONS {
            table.extend(frequencies.iter().enumerate().map(|(column, frequency)| {
                let angle = position as f32 * frequency;
                // Scaled to the same mean square as the other codes.
                std::f32::consts::SQRT_2 * if column % 2 == 0 { angle.sin() } else { angle.cos() }
            }));
        }
        for tag in &tags {
            table.extend(random_signs(1 << 32 | u64::from(crc32fast::hash(tag.as_bytes())), width));
        }
        Self { width, tags, table }
    }

    pub fn position(position: usize) -> Id {
        (FIRST_POSITION + position.min(POSITIONS - 1)) as Id
    }

    pub fn tag(&self, name: &str) -> Option<Id> {
        self.tags.iter().position(|tag| tag == name).map(|index| (FIRST_TAG + index) as Id)
    }

    /// The table as a member sees it, `[ids, width]`: byte `v` has the code of `permutation(v)`.
    pub fn permuted(&self, permutation: &Permutation) -> Vec<f32> {
        let ids = 0..(self.table.len() / self.width) as Id;
        let row = |id: Id| &self.table[permutation.apply(id) as usize * self.width..][..self.width];
        ids.map(row).collect::<Vec<_>>().concat()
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
