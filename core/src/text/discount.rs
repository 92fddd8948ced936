//! Two habits of small models that cannot be forbidden, only made less likely: saying the same
//! thing again later in the sentence, and ending before the source has been covered.
//!
//! A discount fades as the model's probability nears one, so what it is sure of stays as it is.
//! The figures were chosen on samples of the dev sets.

use crate::tokens::{END, VOCABULARY};

/// A byte is a repetition if it has already followed the same this many characters.
const CONTEXT_CHARACTERS: f32 = 4.0;
/// How far back a repetition is looked for.
const MEMORY_BYTES: usize = 256;
const REPETITION_KEEPS: f32 = 0.3;
/// An ending is early before this share of the source's length.
const EARLY_SHARE: f32 = 0.85;
const EARLY_END_KEEPS: f32 = 0.1;
/// A word or two may well have a much shorter translation.
const SHORT_SOURCE_BYTES: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Discounts {
    context_bytes: usize,
    early_bytes: usize,
}

impl Discounts {
    /// The widths are each language's bytes for a character.
    pub fn new(source_bytes: usize, source_width: f32, target_width: f32) -> Self {
        let expected = source_bytes as f32 * (target_width / source_width).min(1.0);
        let early_bytes =
            if source_bytes < SHORT_SOURCE_BYTES { 0 } else { (EARLY_SHARE * expected) as usize };
        Self { context_bytes: (CONTEXT_CHARACTERS * target_width).round() as usize, early_bytes }
    }

    pub fn apply(&self, output: &[u8], probabilities: &mut [f32; VOCABULARY]) {
        let recent = &output[output.len().saturating_sub(MEMORY_BYTES)..];
        if let Some(start) = recent.len().checked_sub(self.context_bytes) {
            let context = &recent[start..];
            let mut discounted = [false; 256];
            for run in recent
                .windows(context.len() + 1)
                .filter(|run| run[0] == context[0] && run.starts_with(context))
            {
                let byte = usize::from(run[context.len()]);
                if !std::mem::replace(&mut discounted[byte], true) {
                    discount(&mut probabilities[byte], REPETITION_KEEPS);
                }
            }
        }
        if output.len() < self.early_bytes {
            for ending in [END as usize, b'.'.into(), b'?'.into()] {
                discount(&mut probabilities[ending], EARLY_END_KEEPS);
            }
        }
    }
}

fn discount(probability: &mut f32, kept: f32) {
    let certainty = *probability * *probability * *probability;
    *probability *= kept + (1.0 - kept) * certainty;
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(source_bytes: usize, output: &str, probability: f32, token: usize) -> f32 {
        let mut probabilities = [probability; VOCABULARY];
        Discounts::new(source_bytes, 1.0, 1.0).apply(output.as_bytes(), &mut probabilities);
        (100.0 * probabilities[token] / probability).round()
    }

    #[test]
    fn only_doubtful_repetitions_and_early_ends_are_discounted() {
        let (output, end) = ("de la casa de la casa de la ", END as usize);
        assert_eq!(after(10, output, 0.1, b'c'.into()), 30.0);
        assert_eq!(after(10, output, 1.0, b'c'.into()), 100.0);
        assert_eq!(after(10, output, 0.1, b'm'.into()), 100.0);
        assert_eq!(after(60, output, 0.1, end), 10.0);
        assert_eq!(after(60, output, 1.0, end), 100.0);
        assert_eq!(after(30, output, 0.1, end), 100.0);
        assert_eq!(after(12, "sí", 0.1, end), 100.0);
    }
}
