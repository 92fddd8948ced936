//! What the model reads and writes: the 256 byte values, and one token that ends a sentence.

use std::ops::RangeInclusive;

/// A byte value or [`END`]; in a subword model, a place in its vocabulary.
pub type Token = u32;

/// Ends a sentence. It is the one token that no member permutes.
pub const END: Token = 256;

/// How many tokens a byte model chooses among at each step.
pub const VOCABULARY: usize = 257;

/// Bytes that UTF-8 never uses, and that stand for protected spans. A sentence with more spans
/// than markers reuses them in turn.
pub const MARKERS: RangeInclusive<u8> = 0xF8..=0xFF;

/// Stands for a masked span in denoising. UTF-8 never uses this byte either.
pub const MASK: u8 = 0xF5;
