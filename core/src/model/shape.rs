//! The settings that fix a member's size.

use serde::{Deserialize, Serialize};

use super::{Activation, Standard};
use crate::tokens::{END, Token, VOCABULARY};

/// The sizes of one member. The default is the `compact` recipe's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shape {
    /// The most bytes in a patch.
    pub patch: usize,
    /// The length of the fixed vector that stands for a byte, a tag or a position.
    pub code_width: usize,
    /// The width of the encoder and of the decoder.
    pub width: usize,
    /// Attention heads in every layer.
    pub heads: usize,
    /// The hidden width of the encoder's and decoder's feed-forward blocks.
    pub feed_forward: usize,
    pub encoder_layers: usize,
    pub decoder_layers: usize,
    /// How many of the latest bytes the byte layers read.
    pub byte_window: usize,
    pub byte_width: usize,
    pub byte_feed_forward: usize,
    /// Layers that run once for each output byte.
    pub byte_layers: usize,
    /// How many of the byte layers, counting from the last, also attend to the source.
    pub byte_attention_layers: usize,
    /// Makes it an ordinary Transformer, which has no use for `patch`, `code_width` or `byte_…`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standard: Option<Standard>,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            patch: 6,
            code_width: 64,
            width: 256,
            heads: 4,
            feed_forward: 768,
            encoder_layers: 4,
            decoder_layers: 2,
            byte_window: 7,
            byte_width: 256,
            byte_feed_forward: 768,
            byte_layers: 2,
            byte_attention_layers: 1,
            standard: None,
        }
    }
}

impl Shape {
    /// Rows of its table of subwords. A byte model has none.
    pub fn subwords(&self) -> usize {
        self.standard.as_ref().map_or(0, |standard| standard.subwords)
    }

    /// How many tokens it chooses among.
    pub fn vocabulary(&self) -> usize {
        if self.subwords() > 0 { self.subwords() } else { VOCABULARY }
    }

    pub fn end_token(&self) -> Token {
        self.standard
            .as_ref()
            .filter(|standard| standard.subwords > 0)
            .map_or(END, |standard| standard.end_token)
    }

    pub fn norm_first(&self) -> bool {
        self.standard.as_ref().is_none_or(|standard| standard.norm_first)
    }

    pub fn activation(&self) -> Activation {
        self.standard.as_ref().map_or(Activation::Relu, |standard| standard.activation)
    }

    /// Later positions share the last one's vector. Few sentences get there.
    pub fn positions(&self) -> usize {
        match &self.standard {
            None => 512,
            Some(standard) if standard.learned_positions > 0 => standard.learned_positions,
            Some(_) => 1536,
        }
    }

    /// Says which setting is out of range. The bounds keep every size that follows from a byte
    /// model's shape within 32 bits, so that a damaged file cannot overflow one in a browser.
    pub fn check(&self) -> Result<(), String> {
        let standard = self.standard.clone().unwrap_or_default();
        let ranges = [
            ("patch", self.patch, 1..=16),
            ("code_width", self.code_width, 8..=512),
            ("width", self.width, 8..=4096),
            ("heads", self.heads, 1..=64),
            ("feed_forward", self.feed_forward, 8..=16384),
            ("encoder_layers", self.encoder_layers, 1..=48),
            ("decoder_layers", self.decoder_layers, 1..=48),
            ("byte_window", self.byte_window, 1..=32),
            ("byte_width", self.byte_width, 8..=4096),
            ("byte_feed_forward", self.byte_feed_forward, 8..=16384),
            ("byte_layers", self.byte_layers, 0..=48),
            ("byte_attention_layers", self.byte_attention_layers, 0..=self.byte_layers),
            ("subwords", standard.subwords, 0..=2_000_000),
            ("end_token", self.end_token() as usize, 0..=self.vocabulary() - 1),
            ("learned_positions", standard.learned_positions, 0..=16384),
        ];
        for (name, value, range) in ranges {
            if !range.contains(&value) {
                let (least, most) = range.into_inner();
                return Err(format!("{name} is {value}, and must be from {least} to {most}"));
            }
        }
        if self.standard.is_some() && standard.subwords == 0 && self.width < VOCABULARY {
            return Err(format!(
                "width is {}, and one-hot bytes need at least {VOCABULARY}",
                self.width
            ));
        }
        let byte_layers = self.standard.is_none().then_some(("byte_width", self.byte_width));
        for (name, width) in [("width", self.width)].into_iter().chain(byte_layers) {
            if !width.is_multiple_of(self.heads) {
                return Err(format!(
                    "{name} ({width}) must be a multiple of heads ({})",
                    self.heads
                ));
            }
        }
        Ok(())
    }

    /// A shape small enough to train in seconds, for tests and first trials.
    pub fn tiny() -> Self {
        Self {
            patch: 4,
            code_width: 16,
            width: 64,
            heads: 2,
            feed_forward: 128,
            encoder_layers: 1,
            decoder_layers: 1,
            byte_window: 4,
            byte_width: 64,
            byte_feed_forward: 128,
            byte_layers: 1,
            byte_attention_layers: 1,
            standard: None,
        }
    }
}
