//! Finds the words that translate each other, from how often they share a pair.

use std::{collections::HashMap, ops::Range};

use crate::train::noise::words;

/// Words that begin with the same this many bytes count as one, which pools their inflections.
const STEM_BYTES: usize = 6;
/// Added to the denominator of Dice's coefficient, so that rare words need more evidence.
const DOUBT: f32 = 3.0;
const WEAKEST_LINK: f32 = 0.25;

type Stem = [u8; STEM_BYTES];

pub struct Links {
    strengths: HashMap<[Stem; 2], f32>,
}

impl Links {
    pub fn new(pairs: &[[&[u8]; 2]]) -> Self {
        Self { strengths: strengths(pairs) }
    }

    /// The places of the words that are each other's one best match, in the source's order.
    pub fn within(&self, source: &[u8], target: &[u8]) -> Vec<[Range<usize>; 2]> {
        let [sources, targets] = [source, target].map(|text| {
            bare_words(text).map(|word| (stem(&text[word.clone()]), word)).collect::<Vec<_>>()
        });
        let mut candidates = Vec::new();
        for (source_stem, from) in &sources {
            for (target_stem, to) in &targets {
                let strength = self.strengths.get(&[*source_stem, *target_stem]);
                candidates.extend(strength.map(|&strength| (strength, [from, to])));
            }
        }
        let has_no_rival = |&&(strength, [from, to]): &&(f32, [&Range<usize>; 2])| {
            let is_rival = |&(other, [start, end]): &(f32, [&Range<usize>; 2])| {
                other >= strength && (start == from) != (end == to)
            };
            !candidates.iter().any(is_rival)
        };
        candidates.iter().filter(has_no_rival).map(|(_, link)| link.map(Range::clone)).collect()
    }
}

/// Dice's coefficient of each two stems that could be linked.
fn strengths(pairs: &[[&[u8]; 2]]) -> HashMap<[Stem; 2], f32> {
    let [sources, targets] = [0, 1].map(|side| Index::of(pairs.iter().map(|pair| pair[side])));
    let mut strengths = HashMap::new();
    // One source stem at a time, so that memory does not grow with the square of the vocabulary.
    let (mut together, mut met) = (vec![0u32; targets.stems.len()], Vec::new());
    for (stem, lines) in sources.stems.iter().filter(|(_, lines)| lines.len() > 1) {
        for &other in lines.iter().flat_map(|&line| &targets.lines[line as usize]) {
            if together[other as usize] == 0 {
                met.push(other as usize);
            }
            together[other as usize] += 1;
        }
        for other in met.drain(..) {
            let (count, (other_stem, other_lines)) =
                (std::mem::take(&mut together[other]), &targets.stems[other]);
            let dice = 2.0 * count as f32 / ((lines.len() + other_lines.len()) as f32 + DOUBT);
            if count > 1 && dice >= WEAKEST_LINK {
                strengths.insert([*stem, *other_stem], dice);
            }
        }
    }
    strengths
}

/// One side of a corpus, both ways round.
#[derive(Default)]
struct Index {
    /// Each stem, and the lines that have it.
    stems: Vec<(Stem, Vec<u32>)>,
    /// Each line's stems, as places in `stems`.
    lines: Vec<Vec<u32>>,
}

impl Index {
    fn of<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Self {
        let (mut index, mut places) = (Self::default(), HashMap::new());
        for (number, line) in (0..).zip(lines) {
            let mut own = Vec::new();
            for stem in bare_words(line).map(|word| stem(&line[word])) {
                let place = *places.entry(stem).or_insert_with(|| {
                    index.stems.push((stem, Vec::new()));
                    index.stems.len() - 1
                });
                let lines = &mut index.stems[place].1;
                if lines.last() != Some(&number) {
                    lines.push(number);
                    own.push(place as u32);
                }
            }
            index.lines.push(own);
        }
        index
    }
}

fn stem(word: &[u8]) -> Stem {
    std::array::from_fn(|index| word.get(index).map_or(0, u8::to_ascii_lowercase))
}

/// Without Spanish's opening marks, which belong to the sentence.
pub fn bare_words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    words(text).map(|word| {
        let is_opening = |mark: &&str| text[word.clone()].starts_with(mark.as_bytes());
        word.start + ["¿", "¡"].into_iter().find(is_opening).map_or(0, str::len)..word.end
    })
}
