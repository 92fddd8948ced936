//! chrF, chrF++ and BLEU, equal to sacreBLEU's defaults.
//!
//! Every figure comes from [`Statistics`], which are counted per sentence and add up. So a corpus,
//! a sentence and a bootstrap sample are scored by the same code, and text is read only once.

mod bleu;
pub mod bootstrap;
mod chrf;
pub mod likelihood;

use std::collections::HashMap;
use std::hash::Hash;
use std::iter::Sum;
use std::ops::AddAssign;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The three metrics, each from 0 to 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    pub bleu: f64,
    pub chrf: f64,
    #[serde(rename = "chrf++")]
    pub chrf_plus_plus: f64,
    /// Characters written for each character of the references, spaces aside.
    pub length_ratio: f64,
}

impl Scores {
    /// Scores a corpus with one reference for each hypothesis.
    pub fn of(
        hypotheses: &[impl AsRef<str> + Sync],
        references: &[impl AsRef<str> + Sync],
    ) -> Self {
        Statistics::of_each(hypotheses, references).iter().sum::<Statistics>().scores()
    }
}

/// The counts behind [`Scores`], for one sentence or summed over many.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    chrf: [Overlap; chrf::CHARACTER_ORDERS],
    // Kept apart from `chrf` because, given several references, each metric takes its own best.
    chrf_plus_plus: [Overlap; chrf::CHARACTER_ORDERS + chrf::WORD_ORDERS],
    bleu: [Overlap; bleu::ORDERS],
}

impl Statistics {
    /// Counts one sentence against its references.
    pub fn of(hypothesis: &str, references: &[&str]) -> Self {
        let (chrf, chrf_plus_plus) = chrf::count(hypothesis, references);
        Self { chrf, chrf_plus_plus, bleu: bleu::count(hypothesis, references) }
    }

    /// Counts each hypothesis against the reference at the same index.
    pub fn of_each(
        hypotheses: &[impl AsRef<str> + Sync],
        references: &[impl AsRef<str> + Sync],
    ) -> Vec<Self> {
        assert_eq!(hypotheses.len(), references.len(), "each hypothesis needs a reference");
        let pairs = hypotheses.par_iter().zip(references);
        pairs
            .map(|(hypothesis, reference)| Self::of(hypothesis.as_ref(), &[reference.as_ref()]))
            .collect()
    }

    /// The scores of a corpus.
    pub fn scores(&self) -> Scores {
        let characters = self.chrf[0];
        Scores {
            bleu: bleu::score(&self.bleu),
            chrf: chrf::score(&self.chrf),
            chrf_plus_plus: chrf::score(&self.chrf_plus_plus),
            length_ratio: characters.hypothesis as f64 / characters.reference.max(1) as f64,
        }
    }

    /// The scores of one sentence. BLEU leaves out the orders that a short one cannot have.
    pub fn sentence_scores(&self) -> Scores {
        let orders = self.bleu.iter().filter(|order| order.hypothesis > 0).count();
        Scores { bleu: bleu::score(&self.bleu[..orders.max(1)]), ..self.scores() }
    }

    fn overlaps(&self) -> impl Iterator<Item = &Overlap> {
        self.chrf.iter().chain(&self.chrf_plus_plus).chain(&self.bleu)
    }
}

impl AddAssign<&Statistics> for Statistics {
    fn add_assign(&mut self, other: &Statistics) {
        let totals = self.chrf.iter_mut().chain(&mut self.chrf_plus_plus).chain(&mut self.bleu);
        for (total, part) in totals.zip(other.overlaps()) {
            total.hypothesis += part.hypothesis;
            total.reference += part.reference;
            total.shared += part.shared;
        }
    }
}

impl<'a> Sum<&'a Statistics> for Statistics {
    fn sum<I: Iterator<Item = &'a Statistics>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

/// The metrics' settings in sacreBLEU's notation, to be quoted beside scores.
#[derive(Serialize)]
pub struct Signatures {
    pub bleu: String,
    pub chrf: String,
    #[serde(rename = "chrf++")]
    pub chrf_plus_plus: String,
}

impl Signatures {
    pub fn new(references: usize) -> Self {
        let common = format!("nrefs:{references}|case:mixed");
        Self {
            bleu: format!("{common}|eff:no|tok:13a|smooth:exp"),
            chrf: format!("{common}|eff:yes|nc:6|nw:0|space:no"),
            chrf_plus_plus: format!("{common}|eff:yes|nc:6|nw:2|space:no"),
        }
    }
}

/// How many n-grams of one order each side has, and how many they share.
#[derive(Clone, Copy, Debug, Default)]
struct Overlap {
    hypothesis: u64,
    reference: u64,
    shared: u64,
}

type Ngrams<'a, T> = HashMap<&'a [T], u64>;

fn ngrams<T: Hash + Eq>(items: &[T], order: usize) -> Ngrams<'_, T> {
    let mut counts = HashMap::with_capacity(items.len());
    for ngram in items.windows(order) {
        *counts.entry(ngram).or_default() += 1;
    }
    counts
}

/// An n-gram is shared as often as it occurs on the side that has fewer of it.
fn shared<T: Hash + Eq>(hypothesis: &Ngrams<T>, reference: &Ngrams<T>) -> u64 {
    hypothesis.iter().filter_map(|(ngram, count)| Some(count.min(reference.get(ngram)?))).sum()
}

/// White space as Python sees it, which includes four ASCII separators.
fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&character)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests;
