//! A stage's `noise` table: how the text that it denoises is damaged.

use anyhow::Result;
use byteglot_core::text::MAX_SENTENCE_BYTES;
use serde::{Deserialize, Serialize};

use super::within;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    /// The share of words that are masked.
    pub masked: f64,
    /// The mean of the Poisson distribution of a span's words.
    pub span: f64,
    /// The share of spans that become a wrong word and not a mask.
    pub replaced: f64,
    /// Whether the sentences of a sample change places.
    pub shuffle: bool,
    /// Neighbouring lines are joined into samples of up to this many bytes.
    pub sample_bytes: usize,
}

impl Default for Noise {
    fn default() -> Self {
        Self { masked: 0.3, span: 3.5, replaced: 0.1, shuffle: true, sample_bytes: 0 }
    }
}

impl Noise {
    pub(super) fn check(&self) -> Result<()> {
        within("noise.masked", self.masked, 0.0..=1.0)?;
        within("noise.span", self.span, 0.5..=100.0)?;
        within("noise.replaced", self.replaced, 0.0..=1.0)?;
        within("noise.sample_bytes", self.sample_bytes, 0..=MAX_SENTENCE_BYTES)
    }
}
