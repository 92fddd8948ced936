//! The further rules of `[cleaning.monolingual]`, which follow Imamura and Sumita (2021).

use byteglot_core::text::{Language, segments};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::filter::DevText;
use super::read::Text;
use super::tally::{Rule, Tally};
use super::{Lines, Monolingual};

/// Text is sampled down in runs of this many lines, so that sentences keep their neighbours.
const RUN_LINES: usize = 32;

/// Every rule is off by default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MonolingualCleaning {
    pub split_sentences: bool,
    /// Makes raised, wide and joined letters into plain ones, as well as composing accents.
    pub nfkc: bool,
    /// The fewest and the most characters that a line may have.
    pub characters: Option<[usize; 2]>,
    /// The least share of a line's characters that are in its file's main script, digits or spaces.
    pub min_text_share: f32,
    /// The most lines kept for one language, over all its files.
    pub max_lines: Option<usize>,
}

impl MonolingualCleaning {
    pub(super) fn rewrite(&self, text: Text<1>, language: &Language, dev: &DevText) -> Text<1> {
        if !self.split_sentences && !self.nfkc {
            return text;
        }
        // Splitting or NFKC could hide a dev sentence, so each is checked before it changes.
        let check = |text: &str| dev.check(text).and(dev.check(&language.normalise(text)));
        let rewrite_line = |index: usize| {
            let [line] = text.row(index);
            let splits = self.split_sentences && check(line).is_ok();
            let sentences = if splits { segments(line, language) } else { Vec::new() };
            let pieces = match sentences.len() {
                0 | 1 => vec![line],
                _ => sentences.into_iter().map(|range| &line[range]).collect(),
            };
            let converted =
                |piece: &str| if self.nfkc { piece.nfkc().collect() } else { piece.into() };
            pieces.into_iter().map(|piece| check(piece).map(|()| [converted(piece)])).collect()
        };
        let lines: Vec<Vec<_>> = (0..text.len()).into_par_iter().map(rewrite_line).collect();
        let mut rewritten = Text::new(String::new(), text.languages.clone());
        rewritten.tally = text.tally;
        lines.into_iter().flatten().for_each(|row| rewritten.push(row));
        rewritten
    }

    /// Each file of a language gives up the same share of its lines.
    pub(super) fn sample_down(&self, texts: &mut [Monolingual], tallies: &mut [Tally]) {
        let Some(most) = self.max_lines else { return };
        let sizes: Vec<_> =
            texts.iter().map(|text| (text.language.clone(), text.lines.len())).collect();
        for (index, (text, tally)) in texts.iter_mut().zip(tallies).enumerate() {
            let lines_of_first = |files: usize| -> usize {
                let own = sizes[..files].iter().filter(|(language, _)| *language == text.language);
                own.map(|(_, lines)| lines).sum()
            };
            let total = lines_of_first(sizes.len());
            if total > most {
                let kept_of_first = |files| lines_of_first(files) * most / total;
                tally.kept = kept_of_first(index + 1) - kept_of_first(index);
                (tally.kept..text.lines.len()).for_each(|_| tally.drop(Rule::SampledDown));
                text.lines = evenly_spaced_runs(&text.lines, tally.kept);
            }
        }
    }
}

fn evenly_spaced_runs(lines: &Lines, count: usize) -> Lines {
    let (left_out, runs) = (lines.len() - count, count.div_ceil(RUN_LINES));
    (0..count).map(|index| lines.get(index + left_out * (index / RUN_LINES) / runs)).collect()
}
