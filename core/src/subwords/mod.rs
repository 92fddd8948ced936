//! Subword vocabularies, for baselines and teachers. Only the feature `large-models` has them.
//!
//! A vocabulary from elsewhere has no markers, but any translator copies numbers. So each marker
//! goes through the model as a number of two digits.

#[cfg(not(feature = "large-models"))]
mod absent;
#[cfg(feature = "large-models")]
mod tokenizer;

#[cfg(not(feature = "large-models"))]
pub use absent::Subwords;
#[cfg(feature = "large-models")]
pub use tokenizer::Subwords;

use crate::tokens::MARKERS;

const STAND_INS: [&str; 8] = ["23", "37", "41", "58", "64", "76", "85", "92"];

pub(crate) fn stand_in(marker: u8) -> Option<&'static str> {
    MARKERS.zip(STAND_INS).find(|(known, _)| *known == marker).map(|(_, number)| number)
}

/// Prepared text as a tokenizer reads it, with a number for each marker.
pub fn as_text(prepared: &[u8]) -> String {
    let mut text = String::with_capacity(prepared.len());
    for chunk in prepared.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|&byte| stand_in(byte)));
    }
    text
}

/// Turns the numbers that stand for the markers of `source` back into them. Each byte of `text`
/// comes with a note, and a marker keeps that of its first digit.
pub(crate) fn restore_markers<N: Copy>(text: &[(u8, N)], source: &[u8]) -> Vec<(u8, N)> {
    let marker = |digits: &[(u8, N)]| {
        let is_meant = |number: &str| number.bytes().eq(digits.iter().map(|(digit, _)| *digit));
        let found = source.iter().find(|&&byte| stand_in(byte).is_some_and(is_meant))?;
        Some((*found, digits[0].1))
    };
    let runs = text.chunk_by(|(a, _), (b, _)| a.is_ascii_digit() == b.is_ascii_digit());
    runs.flat_map(|run| run.chunks(2).map(marker).collect::<Option<_>>().unwrap_or(run.to_vec()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_sources_own_stand_ins_become_markers() {
        let text = b"a 23, 3723 x41 237".map(|byte| (byte, ()));
        let restored = restore_markers(&text, b"\xF8 y \xF9");
        let bytes: Vec<u8> = restored.into_iter().map(|(byte, ())| byte).collect();
        assert_eq!(bytes, b"a \xF8, \xF9\xF8 x41 237");
    }
}
