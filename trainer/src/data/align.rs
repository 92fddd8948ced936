//! Finds which punctuation marks of a paragraph and of its translation stand at the same place.
//!
//! As in Gale and Church (1993), matching stretches have about equal lengths. In place of the one
//! best alignment, all are summed, which gives each match a probability.

/// A place where a text could be cut.
#[derive(Clone, Copy)]
pub struct Mark {
    /// Where the text before it ends, in bytes.
    pub offset: usize,
    pub pause: Pause,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Comma,
    /// Or a semicolon.
    Colon,
    Sentence,
}

/// How much likelier two marks are as one boundary than as two unrelated ones, apart from their
/// positions. Translations keep most sentences, and fewer than half of the commas.
fn odds(marks: [Mark; 2]) -> f64 {
    match marks.map(|mark| mark.pause) {
        [Pause::Sentence, Pause::Sentence] => 20_000.0,
        [Pause::Colon, Pause::Colon] => 4000.0,
        [Pause::Comma, Pause::Comma] => 100.0,
        [Pause::Comma, _] | [_, Pause::Comma] => 50.0,
        _ => 400.0,
    }
}

const LEAST_PROBABILITY: f64 = 0.9;
/// The work grows with the square of this. It allows for about five pages.
const MAX_MARKS: usize = 256;
/// How many of the target's marks are tried for each of the source's.
const NEAREST: usize = 5;
/// Of the difference between two matching lengths, for each character.
const VARIANCE: f64 = 5.0;
/// The share of stretches in which a translator added or left out something.
const LOOSE_SHARE: f64 = 0.03;
const LOOSE_CHARACTERS: f64 = 100.0;

/// Two marks that may match, or the start or the end of both texts.
struct Match {
    /// In characters, on a scale that makes both texts equally long.
    positions: [f64; 2],
    marks: Option<[Mark; 2]>,
}

impl Match {
    /// The log weight of going from this match straight to `next`.
    fn log_step(&self, next: &Match) -> f64 {
        let [source, target] = [0, 1].map(|side| next.positions[side] - self.positions[side]);
        if source <= 0.0 || target <= 0.0 {
            return f64::NEG_INFINITY;
        }
        let laplace = |scale: f64| (-(source - target).abs() / scale).exp() / (2.0 * scale);
        let variance = VARIANCE * (source + target) / 2.0;
        let density = (1.0 - LOOSE_SHARE) * laplace((variance / 2.0).sqrt())
            + LOOSE_SHARE * laplace(LOOSE_CHARACTERS);
        (density * next.marks.map_or(1.0, odds)).ln()
    }
}

/// The marks that almost surely match, in order. No mark may be at the start or end of its text.
pub fn sure_matches(texts: [&str; 2], marks: [&[Mark]; 2]) -> Vec<[Mark; 2]> {
    if marks.iter().any(|marks| marks.len() > MAX_MARKS) {
        return Vec::new();
    }
    let matches = candidates(texts, marks);
    // The log of the total weight of all alignments up to each match, and on from it.
    let (mut before, mut after) = (vec![0.0; matches.len()], vec![0.0; matches.len()]);
    for (index, here) in matches.iter().enumerate().skip(1) {
        before[index] = log_sum((0..index).map(|from| before[from] + matches[from].log_step(here)));
    }
    for (index, here) in matches.iter().enumerate().rev().skip(1) {
        let later = index + 1..matches.len();
        after[index] = log_sum(later.map(|to| here.log_step(&matches[to]) + after[to]));
    }
    // Two matches that cross exclude each other, so both cannot be this likely.
    let is_sure =
        |&index: &usize| (before[index] + after[index] - after[0]).exp() > LEAST_PROBABILITY;
    (0..matches.len()).filter(is_sure).filter_map(|index| matches[index].marks).collect()
}

/// In the order of the source, between the start and the end.
fn candidates(texts: [&str; 2], marks: [&[Mark]; 2]) -> Vec<Match> {
    let lengths = texts.map(|text| text.chars().count() as f64);
    let length = (lengths[0] + lengths[1]) / 2.0;
    let [sources, mut targets] = [0, 1].map(|side| {
        let position = |mark: &Mark| texts[side][..mark.offset].chars().count() as f64;
        let placed =
            marks[side].iter().map(|mark| (position(mark) * length / lengths[side], *mark));
        placed.collect::<Vec<_>>()
    });
    let mut matches = vec![Match { positions: [0.0; 2], marks: None }];
    for (position, mark) in sources {
        // A likelier kind of mark is looked for further away.
        let distance =
            |&(at, other): &(f64, Mark)| (at - position).abs() / odds([mark, other]).sqrt();
        targets.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        matches.extend(targets.iter().take(NEAREST).map(|&(other_position, other)| Match {
            positions: [position, other_position],
            marks: Some([mark, other]),
        }));
    }
    matches.push(Match { positions: [length; 2], marks: None });
    matches
}

fn log_sum(logs: impl Iterator<Item = f64>) -> f64 {
    let logs: Vec<f64> = logs.filter(|log| log.is_finite()).collect();
    let most = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    most + logs.iter().map(|log| (log - most).exp()).sum::<f64>().ln()
}
