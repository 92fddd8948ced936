//! Recognises a language by its runs of one to four letters (naive Bayes, over hashed runs).

use serde::{Deserialize, Serialize};

use super::characters::{APOSTROPHES, is_letter};

const BUCKET_BITS: u32 = 14;
const BUCKETS: usize = 1 << BUCKET_BITS;
const LONGEST_RUN: usize = 4;
/// Costs are stored as the characters from `A` to `Z`, which JSON holds without escapes.
const CHEAPEST: u8 = b'A';
const DEAREST: u8 = b'Z';
const STEPS_PER_NAT: f32 = 1.5;
/// The share of probability spread evenly, so that a small corpus and a large one are equally
/// surprised by a run that neither has.
const SMOOTHING: f32 = 0.01;

/// For each bucket of runs, how rare it is in the language.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile(String);

impl Profile {
    /// The mean surprise of the runs in `text`, in nats. `None` if it has no letters.
    pub fn surprise(&self, text: &str) -> Option<f32> {
        let (mut steps, mut runs) = (0u64, 0u64);
        for_each_run(text, |bucket| {
            let cost = self.0.as_bytes().get(bucket).copied().unwrap_or(DEAREST);
            steps += u64::from(cost.saturating_sub(CHEAPEST));
            runs += 1;
        });
        (runs > 0).then(|| steps as f32 / runs as f32 / STEPS_PER_NAT)
    }
}

pub struct RunCounts(Vec<u64>);

impl RunCounts {
    pub fn new() -> RunCounts {
        RunCounts(vec![0; BUCKETS])
    }

    pub fn add(&mut self, text: &str) {
        for_each_run(text, |bucket| self.0[bucket] += 1);
    }

    pub fn profile(&self) -> Profile {
        let total = self.0.iter().sum::<u64>().max(1) as f32;
        let cost = |&count: &u64| {
            let probability = (1.0 - SMOOTHING) * count as f32 / total + SMOOTHING / BUCKETS as f32;
            let steps = (-probability.ln() * STEPS_PER_NAT).round() as u8;
            char::from((CHEAPEST + steps).min(DEAREST))
        };
        Profile(self.0.iter().map(cost).collect())
    }
}

/// Visits the runs of each word, counting the word's two edges as letters.
fn for_each_run(text: &str, mut visit: impl FnMut(usize)) {
    let in_word = |c: char| is_letter(c) || c == '+' || APOSTROPHES.contains(&c);
    for word in text.split(|c| !in_word(c)).filter(|word| word.chars().any(is_letter)) {
        let letters = word.chars().flat_map(char::to_lowercase);
        let letters = letters.map(|c| if APOSTROPHES.contains(&c) { '\'' } else { c });
        // hashes[n] covers the last n + 1 letters.
        let mut hashes = [0u32; LONGEST_RUN];
        for (index, c) in [' '].into_iter().chain(letters).chain([' ']).enumerate() {
            hashes.rotate_right(1);
            hashes[0] = 0;
            for (n, hash) in hashes.iter_mut().enumerate().take(index + 1) {
                *hash = (hash.rotate_left(13) ^ u32::from(c)).wrapping_mul(0x9E37_79B1);
                if n > 0 || c != ' ' {
                    visit((*hash >> (32 - BUCKET_BITS)) as usize);
                }
            }
        }
    }
}
