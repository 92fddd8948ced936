//! chrF (Popović 2015): an F-score over character n-grams. chrF++ adds word n-grams.

use std::hash::Hash;

use super::{Overlap, is_space, ngrams, shared, words};

pub const CHARACTER_ORDERS: usize = 6;
pub const WORD_ORDERS: usize = 2;
/// Recall counts this many times as much as precision.
const BETA: f64 = 2.0;

type AllOrders = [Overlap; CHARACTER_ORDERS + WORD_ORDERS];

/// The counts of chrF and of chrF++, each against the reference that scores best by it.
pub fn count(hypothesis: &str, references: &[&str]) -> ([Overlap; CHARACTER_ORDERS], AllOrders) {
    let candidates: Vec<AllOrders> =
        references.iter().map(|reference| count_one(hypothesis, reference)).collect();
    let best = |orders: usize| {
        // `min_by` keeps the first of equals, as sacreBLEU does.
        let better_first =
            |a: &AllOrders, b: &AllOrders| score(&b[..orders]).total_cmp(&score(&a[..orders]));
        candidates.iter().copied().min_by(better_first).unwrap_or_default()
    };
    let by_characters = best(CHARACTER_ORDERS);
    (std::array::from_fn(|order| by_characters[order]), best(CHARACTER_ORDERS + WORD_ORDERS))
}

fn count_one(hypothesis: &str, reference: &str) -> AllOrders {
    let sides = [hypothesis, reference];
    let characters = sides.map(|text| text.chars().filter(|&c| !is_space(c)).collect::<Vec<_>>());
    let tokens = sides.map(words_and_punctuation);
    std::array::from_fn(|index| match index.checked_sub(CHARACTER_ORDERS) {
        None => overlap(&characters, index + 1),
        Some(index) => overlap(&tokens, index + 1),
    })
}

fn overlap<T: Hash + Eq>([hypothesis, reference]: &[Vec<T>; 2], order: usize) -> Overlap {
    // sacreBLEU does not hold n-grams against a hypothesis where the reference can have none.
    if reference.len() < order {
        return Overlap::default();
    }
    Overlap {
        hypothesis: hypothesis.windows(order).len() as u64,
        reference: reference.windows(order).len() as u64,
        shared: shared(&ngrams(hypothesis, order), &ngrams(reference, order)),
    }
}

/// Splits one ASCII punctuation mark off each word: the last if there is one, else the first.
fn words_and_punctuation(text: &str) -> Vec<&str> {
    let is_mark = |character: char| character.is_ascii_punctuation();
    let split = words(text).flat_map(|word| {
        let at =
            if word.ends_with(is_mark) { word.len() - 1 } else { word.starts_with(is_mark).into() };
        <[&str; 2]>::from(word.split_at(at))
    });
    split.filter(|token| !token.is_empty()).collect()
}

pub fn score(orders: &[Overlap]) -> f64 {
    let (mut precision, mut recall, mut counted) = (0.0, 0.0, 0.0);
    for order in orders.iter().filter(|order| order.hypothesis > 0 && order.reference > 0) {
        precision += order.shared as f64 / order.hypothesis as f64;
        recall += order.shared as f64 / order.reference as f64;
        counted += 1.0;
    }
    if precision + recall == 0.0 {
        return 0.0;
    }
    let (precision, recall, weight) = (precision / counted, recall / counted, BETA * BETA);
    100.0 * ((1.0 + weight) * precision * recall / (weight * precision + recall))
}
