//! Remembers recent searches, so that an edit redoes one sentence and not the whole text.

use std::collections::HashMap;
use std::sync::Arc;

use crate::search::Hypothesis;

/// The cache holds at most twice this.
const GENERATION_BYTES: usize = 4 << 20;
/// Roughly what an entry's containers take, besides their contents.
const OVERHEAD_BYTES: usize = 256;

/// Everything that a search's result depends on, but the engine.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Query {
    pub source: Vec<u8>,
    pub prefix: Vec<u8>,
    /// Positions among the model's languages.
    pub from: usize,
    pub to: usize,
    pub beam: usize,
    pub n_best: usize,
    pub raw: bool,
}

pub struct Answer {
    /// Best first.
    pub hypotheses: Vec<Hypothesis>,
    /// The best one ran into the bound on its length.
    pub is_unfinished: bool,
}

/// Two generations: when the young one is full, it replaces the old one. An entry that is used
/// becomes young again.
#[derive(Default)]
pub struct Cache {
    young: HashMap<Query, Arc<Answer>>,
    old: HashMap<Query, Arc<Answer>>,
    young_bytes: usize,
}

impl Cache {
    pub fn get(&mut self, query: &Query) -> Option<Arc<Answer>> {
        if let Some(answer) = self.young.get(query) {
            return Some(answer.clone());
        }
        let (query, answer) = self.old.remove_entry(query)?;
        self.insert(query, answer.clone());
        Some(answer)
    }

    pub fn insert(&mut self, query: Query, answer: Arc<Answer>) {
        // Each byte of a hypothesis has two floats beside it.
        let hypotheses = answer.hypotheses.iter().map(|h| OVERHEAD_BYTES + 9 * h.bytes.len());
        let bytes =
            OVERHEAD_BYTES + query.source.len() + query.prefix.len() + hypotheses.sum::<usize>();
        if self.young_bytes + bytes > GENERATION_BYTES {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += bytes;
        self.young.insert(query, answer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_bounded_and_keeps_what_is_in_use() {
        let query = |n: usize| Query {
            source: format!("{n:1000}").into(),
            prefix: Vec::new(),
            from: 0,
            to: 1,
            beam: 1,
            n_best: 1,
            raw: false,
        };
        let mut cache = Cache::default();
        for n in 0..20_000 {
            cache.insert(
                query(n),
                Arc::new(Answer { hypotheses: Vec::new(), is_unfinished: false }),
            );
            assert!(cache.get(&query(0)).is_some());
        }
        assert!(cache.get(&query(1)).is_none());
        assert!((cache.young.len() + cache.old.len()) * 1000 <= 2 * GENERATION_BYTES);
    }
}
