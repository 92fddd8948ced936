//! Cuts a step's examples into the parts that go through the model together.

use byteglot_core::{model::inputs::Tags, tokens::Token};

/// An example in the model's tokens.
pub(super) struct Pair {
    pub source: Vec<Token>,
    pub target: Vec<Token>,
    pub tags: Tags,
}

impl Pair {
    /// Its target and the token that ends it.
    pub fn answers(&self) -> usize {
        self.target.len() + 1
    }

    fn size(&self) -> usize {
        self.source.len() + self.answers()
    }
}

fn longest_first(pairs: &[Pair]) -> Vec<&Pair> {
    let mut sorted: Vec<&Pair> = pairs.iter().collect();
    sorted.sort_by_key(|pair| std::cmp::Reverse(pair.size()));
    sorted
}

/// The same number of shards for each thread, all with about the same work.
pub(super) fn even(pairs: &[Pair], most_tokens: usize, threads: usize) -> Vec<Vec<&Pair>> {
    let total: usize = pairs.iter().map(Pair::size).sum();
    let count = total.div_ceil(most_tokens).next_multiple_of(threads).min(pairs.len());
    let mut shards = vec![(0, Vec::new()); count];
    for pair in longest_first(pairs) {
        let (work, lightest) =
            shards.iter_mut().min_by_key(|(work, _)| *work).expect("there is a shard");
        // A target byte passes through the byte layers too, which about triples its cost.
        *work += pair.source.len() + 3 * pair.answers();
        lightest.push(pair);
    }
    shards.into_iter().map(|(_, shard)| shard).collect()
}

/// Each shard stays within `most_tokens` even if its pairs are all padded to the longest.
pub(super) fn of_like_length(pairs: &[Pair], most_tokens: usize) -> Vec<Vec<&Pair>> {
    let mut shards: Vec<Vec<&Pair>> = Vec::new();
    for pair in longest_first(pairs) {
        match shards.last_mut() {
            Some(shard) if (shard.len() + 1) * shard[0].size() <= most_tokens => shard.push(pair),
            _ => shards.push(vec![pair]),
        }
    }
    shards
}
