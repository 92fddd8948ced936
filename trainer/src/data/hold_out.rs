//! Makes dev sets out of the corpora, for users who have none.

use std::collections::BTreeMap;

use super::filter::{Filter, fingerprint};
use super::read::Text;
use super::{DataSpec, DevSet};

const MAX_PAIRS: usize = 500;
/// Shorter pairs are mostly dictionary entries, which say little about translating sentences.
const SENTENCE_CHARACTERS: usize = 30;

/// One dev set for each pair of languages that has ten pairs or more.
///
/// It takes the pairs whose text hashes lowest, so the choice does not depend on the order of the
/// files, and a corpus that grows mostly keeps its sample.
pub fn sample(corpora: &[Text<2>], spec: &DataSpec) -> Vec<DevSet> {
    // By languages, in the order first seen; then by fingerprint, which also drops repeats.
    let mut candidates: BTreeMap<[&str; 2], BTreeMap<u64, [&str; 2]>> = BTreeMap::new();
    let mut orientation = BTreeMap::new();
    // A one-way corpus may be machine output, so it serves only where there is no other.
    let any_both_ways = spec.corpora.iter().any(|corpus| corpus.both_ways);
    for (text, _) in
        corpora.iter().zip(spec.corpora).filter(|(_, corpus)| corpus.both_ways == any_both_ways)
    {
        let languages = text.languages.each_ref().map(String::as_str);
        let first_seen = *orientation.entry(sorted(languages)).or_insert(languages);
        let filter = Filter::new(text, spec.cleaning);
        let rows = (0..text.len()).map(|index| text.row(index));
        for mut row in rows.filter(|&row| filter.check(row).is_ok()) {
            if first_seen != languages {
                row.reverse();
            }
            if let Some(print) = fingerprint(row[0]) {
                candidates.entry(first_seen).or_default().entry(print).or_insert(row);
            }
        }
    }
    let sets = candidates
        .into_iter()
        .map(|(languages, rows)| choose(languages, rows.into_values().collect()));
    sets.filter(|set| !set.sources.is_empty()).collect()
}

fn sorted(mut languages: [&str; 2]) -> [&str; 2] {
    languages.sort_unstable();
    languages
}

fn choose([from, to]: [&str; 2], mut rows: Vec<[&str; 2]>) -> DevSet {
    let is_sentence = |row: &[&str; 2]| row.concat().chars().count() >= SENTENCE_CHARACTERS;
    // A twentieth, or a tenth of a corpus so small that a twentieth would be mere noise.
    let share = |pairs: usize| (pairs / 20).clamp((pairs / 10).min(50), MAX_PAIRS);
    if rows.iter().filter(|row| is_sentence(row)).count() >= 2 * share(rows.len()) {
        rows.retain(is_sentence);
    }
    rows.truncate(share(rows.len()));
    let (sources, targets) = rows.iter().map(|row| (row[0].to_owned(), row[1].to_owned())).unzip();
    DevSet { name: "held out".into(), from: from.into(), to: to.into(), sources, targets }
}
