//! Finds the text that a tokenizer does not give back unchanged. A model cannot learn to write it.

use std::collections::{BTreeMap, BTreeSet};

use byteglot_core::subwords::{Subwords, as_text};
use rayon::prelude::*;

use super::texts;
use crate::data::Dataset;

const SHOWN_CHARACTERS: usize = 8;

#[derive(Default)]
struct Changes {
    lines: usize,
    changed: usize,
    /// How many lines lost each character.
    lost: BTreeMap<char, usize>,
    /// The shortest changed line, before and after.
    example: Option<[String; 2]>,
}

pub fn report(subwords: &Subwords, dataset: &Dataset) {
    let mut languages: BTreeMap<&str, Changes> = BTreeMap::new();
    for (language, lines) in texts(dataset) {
        let changed = (0..lines.len()).into_par_iter().filter_map(|index| {
            let line = lines.get(index);
            let (before, after) =
                (as_text(line), as_text(&subwords.decode(&subwords.encode(line))));
            (before != after.trim()).then_some([before, after])
        });
        let changes = languages.entry(language).or_default();
        changes.lines += lines.len();
        changed.collect::<Vec<_>>().into_iter().for_each(|pair| changes.add(pair));
    }
    for (language, Changes { lines, changed, lost, example }) in languages {
        let Some([before, after]) = example else { continue };
        eprintln!("warning: the tokenizer changes {changed} of {lines} lines in {language}");
        let mut lost = Vec::from_iter(lost);
        lost.sort_by_key(|(_, lines)| std::cmp::Reverse(*lines));
        for (character, lines) in lost.into_iter().take(SHOWN_CHARACTERS) {
            eprintln!("  {character} (U+{:04X}) is lost from {lines}", u32::from(character));
        }
        eprintln!("  given: {before}\n   back: {after}");
    }
}

impl Changes {
    fn add(&mut self, [before, after]: [String; 2]) {
        self.changed += 1;
        for character in &BTreeSet::from_iter(before.chars()) - &after.chars().collect() {
            *self.lost.entry(character).or_default() += 1;
        }
        if self.example.as_ref().is_none_or(|[shortest, _]| before.len() < shortest.len()) {
            self.example = Some([before, after]);
        }
    }
}
