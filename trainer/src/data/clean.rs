//! Turns repaired text into training bytes, without the rows that break a rule or repeat.

use std::collections::HashSet;

use byteglot_core::text::{Language, prepare_line};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::filter::{DevText, Filter, is_in_wrong_language};
use super::read::Text;
use super::tally::{Rule, Tally};
use super::{Cleaning, Lines, find};

/// Filters and prepares files one after another, remembering what it has seen in the earlier ones.
pub struct Cleaner<'a> {
    cleaning: &'a Cleaning,
    languages: &'a [Language],
    dev_text: DevText,
    /// Hashes of kept rows, once for each direction that they train.
    seen: HashSet<u64>,
}

impl<'a> Cleaner<'a> {
    pub fn new(cleaning: &'a Cleaning, languages: &'a [Language], dev_text: DevText) -> Self {
        Self { cleaning, languages, dev_text, seen: HashSet::new() }
    }

    pub fn clean_monolingual(&mut self, text: Text<1>) -> ([Lines; 1], Tally) {
        let language = find(self.languages, &text.languages[0]).expect("learned");
        let text = self.cleaning.monolingual.rewrite(text, language, &self.dev_text);
        self.clean(text, false, |[line], [language]| Some([prepare_line(line, language)]))
    }

    pub fn clean<const SIDES: usize>(
        &mut self,
        text: Text<SIDES>,
        both_ways: bool,
        prepare: impl Fn([&str; SIDES], [&Language; SIDES]) -> Option<[Vec<u8>; SIDES]> + Sync,
    ) -> ([Lines; SIDES], Tally) {
        // Rows are prepared a block at a time, so that few of them are ever held unpacked.
        const BLOCK_ROWS: usize = 8192;
        let languages =
            text.languages.each_ref().map(|code| find(self.languages, code).expect("learned"));
        let filter = Filter::new(&text, self.cleaning);
        let prepare_row = |index: usize| {
            let row = text.row(index);
            filter.check(row)?;
            for (side, language) in row.iter().zip(languages) {
                self.dev_text.check(&language.normalise(side))?;
            }
            if !self.cleaning.keep_wrong_language && is_in_wrong_language(&row, &languages) {
                return Err(Rule::Language);
            }
            let prepared = prepare(row, languages).ok_or(Rule::Unusable)?;
            if prepared.iter().any(Vec::is_empty) {
                Err(Rule::Empty)
            } else if prepared.iter().any(|side| side.len() > self.cleaning.max_bytes) {
                Err(Rule::TooLong)
            } else {
                Ok(prepared)
            }
        };

        let mut is_new = |row: &[Vec<u8>; SIDES]| {
            let sides = || text.languages.iter().zip(row);
            let forwards = self.seen.insert(row_hash(sides()));
            let backwards = both_ways && self.seen.insert(row_hash(sides().rev()));
            forwards || backwards || self.cleaning.keep_duplicates
        };
        let mut kept: [Lines; SIDES] = std::array::from_fn(|_| Lines::default());
        let mut tally = text.tally.clone();
        for start in (0..text.len()).step_by(BLOCK_ROWS) {
            let block = (start..text.len().min(start + BLOCK_ROWS)).into_par_iter();
            for row in block.map(prepare_row).collect::<Vec<_>>() {
                match row {
                    Ok(row) if is_new(&row) => {
                        kept.iter_mut().zip(row).for_each(|(lines, side)| lines.push(&side));
                    }
                    Ok(_) => tally.drop(Rule::Duplicate),
                    Err(rule) => tally.drop(rule),
                }
            }
        }
        kept.iter_mut().for_each(Lines::shrink_to_fit);
        tally.kept = kept[0].len();
        (kept, tally)
    }
}

/// Rows that differ only in ASCII case, spaces, quotes and stops are duplicates. Accents and
/// apostrophes count, because they tell words apart.
fn row_hash<'a>(sides: impl Iterator<Item = (&'a String, &'a Vec<u8>)>) -> u64 {
    let bytes =
        sides.flat_map(|(language, side)| [language.as_bytes(), b"\t", side, b"\n"]).flatten();
    let folded = bytes.filter(|byte| !b" .,;:\"".contains(byte)).map(u8::to_ascii_lowercase);
    xxh3_64(&folded.collect::<Vec<u8>>())
}
