//! Finds where one side of a corpus has gained or lost a line.
//!
//! A sentence and its translation have like lengths, and share numbers, names and a question
//! mark. Each source is scored against the targets a few lines up and down, and the Viterbi
//! algorithm finds the likeliest offset for every line, at a cost for each change.

use byteglot_formats::{Pair, Place};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

const MAX_OFFSET: usize = 6;
const OFFSETS: usize = 2 * MAX_OFFSET + 1;

// Scores are log likelihoods, in nats.
const CHANGE_COST: f32 = 9.0;
/// What each line costs away from its own, so that a stretch without evidence stays aligned.
const OFFSET_COST: f32 = 0.2;
const SHARED_ANCHOR: f32 = 1.5;
const UNLIKE_ENDING: f32 = -1.0;
/// The spread of the log ratio of lengths between a sentence and its translation.
const SPREAD: f32 = 0.2;

/// A stretch whose translations seem to stand `offset` pairs further down, or up if negative.
#[derive(Debug, Serialize)]
pub struct Slip {
    pub first: Place,
    pub last: Place,
    pub pairs: usize,
    pub offset: isize,
}

struct Clues {
    log_length: f32,
    asks: bool,
    /// Hashes of its first numbers and capitalised words; 0 for none.
    anchors: [u16; 4],
}

impl Clues {
    fn of(text: &str) -> Self {
        let words = text.split(|c: char| !c.is_alphanumeric()).enumerate();
        let is_anchor = |&(nth, word): &(usize, &str)| {
            word.starts_with(|c: char| {
                c.is_numeric() || c.is_uppercase() && nth > 1 && word.len() > 3
            })
        };
        // A name may take a suffix in translation, so its start stands for it.
        let hash =
            |(_, word): (usize, &str)| xxh3_64(&word.as_bytes()[..word.len().min(4)]) as u16 | 1;
        let mut hashes = words.filter(is_anchor).map(hash);
        Self {
            log_length: (text.chars().count() as f32 + 10.0).ln(),
            asks: text.contains('?'),
            anchors: std::array::from_fn(|_| hashes.next().unwrap_or(0)),
        }
    }

    fn score(&self, target: &Self, usual_ratio: f32) -> f32 {
        let z = (target.log_length - self.log_length - usual_ratio) / SPREAD;
        let shares =
            self.anchors.iter().any(|anchor| *anchor != 0 && target.anchors.contains(anchor));
        // Student's t, since free translations stray far.
        -2.0 * (1.0 + z * z / 3.0).ln()
            + if shares { SHARED_ANCHOR } else { 0.0 }
            + if self.asks == target.asks { 0.0 } else { UNLIKE_ENDING }
    }
}

/// The clues of each pair, and the mean log ratio of their lengths, which no slip changes.
fn clues(pairs: &[Pair]) -> (Vec<[Clues; 2]>, f32) {
    let clues: Vec<_> =
        pairs.iter().map(|pair| [Clues::of(&pair.source), Clues::of(&pair.target)]).collect();
    let sum: f64 =
        clues.iter().map(|[source, target]| f64::from(target.log_length - source.log_length)).sum();
    let ratio = (sum / clues.len() as f64) as f32;
    (clues, ratio)
}

pub fn find(pairs: &[Pair]) -> Vec<Slip> {
    pairs.chunk_by(|a, b| a.place.file == b.place.file).flat_map(find_in_file).collect()
}

fn find_in_file(pairs: &[Pair]) -> Vec<Slip> {
    let (clues, ratio) = clues(pairs);
    // State `s` pairs source `i` with target `i + s - MAX_OFFSET`.
    let mut scores = [-CHANGE_COST; OFFSETS];
    scores[MAX_OFFSET] = 0.0;
    let best_of = |scores: &[f32; OFFSETS]| {
        (0..OFFSETS).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(MAX_OFFSET)
    };
    let mut came_from = Vec::with_capacity(pairs.len());
    for (index, [source, own]) in clues.iter().enumerate() {
        let best = best_of(&scores);
        let (top, mut origins) = (scores[best], [0_u8; OFFSETS]);
        for state in 0..OFFSETS {
            let target = (index + state).checked_sub(MAX_OFFSET).and_then(|other| clues.get(other));
            let fit = source.score(target.map_or(own, |[_, target]| target), ratio);
            let stays = scores[state] >= top - CHANGE_COST;
            origins[state] = if stays { state } else { best } as u8;
            scores[state] = (scores[state] - top).max(-CHANGE_COST) + fit
                - if state == MAX_OFFSET { 0.0 } else { OFFSET_COST };
        }
        came_from.push(origins);
    }
    // A slip that runs to the end must be as convincing as one that has to change back.
    scores[MAX_OFFSET] += CHANGE_COST / 2.0;
    let (mut state, mut states) = (best_of(&scores), vec![0; pairs.len()]);
    for (index, origins) in came_from.iter().enumerate().rev() {
        states[index] = state;
        state = origins[state].into();
    }

    let (mut slips, mut start) = (Vec::new(), 0);
    for stretch in states.chunk_by(|a, b| a == b) {
        let (first, last) =
            (pairs[start].place.clone(), pairs[start + stretch.len() - 1].place.clone());
        let offset = stretch[0] as isize - MAX_OFFSET as isize;
        slips.extend((offset != 0).then_some(Slip { first, last, pairs: stretch.len(), offset }));
        start += stretch.len();
    }
    slips
}

/// Points for a chart: the number of a pair, and by what percentage the lengths of the pairs around
/// it typically differ.
pub fn mismatch(pairs: &[Pair]) -> Vec<[f64; 2]> {
    let (clues, ratio) = clues(pairs);
    let size = (pairs.len() / 100).max(10);
    let point = |(nth, chunk): (usize, &[[Clues; 2]])| {
        let sum: f32 = chunk
            .iter()
            .map(|[source, target]| (target.log_length - source.log_length - ratio).abs())
            .sum();
        [(nth * size + 1) as f64, f64::from((sum / chunk.len() as f32).exp_m1() * 100.0)]
    };
    clues.chunks(size).enumerate().map(point).collect()
}
