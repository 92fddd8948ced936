//! Joins short pairs into longer ones, for corpora of flashcards and dictionary examples, which are
//! far shorter than what people ask to have translated.

use std::collections::HashMap;

use byteglot_burn::train::Example;
use byteglot_core::tokens::MARKERS;
use fastrand::Rng;

/// No side grows past this.
const LONGEST_BYTES: usize = 200;

/// Each example, with `chance`, goes on with the next one that has its tags. No word is added to a
/// batch or lost from it, so the directions keep their shares.
pub fn join(examples: Vec<Example>, chance: f64, rng: &mut Rng) -> Vec<Example> {
    let mut joined: Vec<Example> = Vec::new();
    let mut waiting = HashMap::new();
    for example in examples {
        let tags = (example.tags.from, example.tags.to, example.tags.domain);
        let index = match waiting.remove(&tags).filter(|&index| fits(&joined[index], &example)) {
            Some(index) => {
                append(&mut joined[index], example, rng);
                index
            }
            None => {
                joined.push(example);
                joined.len() - 1
            }
        };
        if rng.f64() < chance {
            waiting.insert(tags, index);
        }
    }
    joined
}

fn fits(first: &Example, second: &Example) -> bool {
    let side_fits = |first: &[u8], second: &[u8]| {
        first.len() + second.len() + 2 <= LONGEST_BYTES
            // Users' text is cut at such marks, so the model never meets one inside a sentence.
            && !matches!(first.last(), Some(b'?' | b'!'))
            && !first.iter().any(|byte| MARKERS.contains(byte) && second.contains(byte))
    };
    side_fits(&first.source, &second.source) && side_fits(&first.target, &second.target)
}

/// The second sentence becomes a clause of the first.
fn append(first: &mut Example, mut second: Example, rng: &mut Rng) {
    let gap: &[u8] = if rng.bool() { b", " } else { b" " };
    let starts_with_name = |own: &[u8], other: &[u8]| {
        let word = own.split(|byte| b" ,.".contains(byte)).next().unwrap_or_default();
        word.len() > 2 && other.windows(word.len()).any(|run| run == word)
    };
    let names = [
        starts_with_name(&second.source, &second.target),
        starts_with_name(&second.target, &second.source),
    ];
    let sides = [(&mut first.source, &mut second.source), (&mut first.target, &mut second.target)];
    for ((text, clause), is_name) in sides.into_iter().zip(names) {
        while text.pop_if(|byte| b".,;: ".contains(byte)).is_some() {}
        if !is_name && let Some(initial) = clause.first_mut() {
            initial.make_ascii_lowercase();
        }
        text.extend(gap);
        text.append(clause);
    }
}
