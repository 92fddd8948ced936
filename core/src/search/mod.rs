//! One beam search over the mean of the members' probabilities, whatever computes them.
//!
//! [`beam`] chooses which hypotheses go on and knows nothing of the network. [`Ensemble`] scores
//! them on any [`Backend`]. An [`Engine`] spreads a list of sentences over batches and threads.

pub mod batches;
pub mod beam;
mod ensemble;
mod plan;
mod task;

pub use ensemble::{Backend, Ensemble, Running};
pub use plan::Step;
pub use task::Task;

use crate::text::Guard;

pub const MAX_BEAM: usize = 64;

/// One prepared sentence to translate.
#[derive(Clone, Debug)]
pub struct Request {
    pub source: Vec<u8>,
    /// Language codes, as in the model's header.
    pub from: String,
    pub to: String,
    /// Bytes that the translation must start with.
    pub prefix: Vec<u8>,
    pub guard: Guard,
}

/// A finished translation.
#[derive(Clone, Debug, PartialEq)]
pub struct Hypothesis {
    pub bytes: Vec<u8>,
    /// Its log-probability divided by `(tokens + 1) ^ length_penalty`. Higher is better.
    pub score: f32,
    /// For each byte, the members' mean probability.
    pub probabilities: Vec<f32>,
    /// For each byte, the highest member's probability less the lowest's.
    pub disagreement: Vec<f32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SearchOptions {
    /// Hypotheses kept at each step, at most [`MAX_BEAM`]. One is greedy search.
    pub beam: usize,
    /// Translations to return. The beam widens to hold them.
    pub n_best: usize,
    /// The power of its length that a finished hypothesis's log-probability is divided by. Zero
    /// favours short output.
    pub length_penalty: f32,
    /// A hypothesis this many nats behind the best is dropped, unless `n_best` asks for several.
    pub margin: f32,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { beam: 4, n_best: 1, length_penalty: 1.0, margin: 2.5 }
    }
}

impl SearchOptions {
    fn width(&self) -> usize {
        self.beam.max(self.n_best).max(1)
    }
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SearchError {
    #[error("the model has no language {0:?}")]
    UnknownLanguage(String),
    #[error("no member of the model is loaded yet")]
    NoMembers,
    #[error("a beam of {0} is too wide: the limit is {MAX_BEAM}")]
    BeamTooWide(usize),
    #[error("the model gave a probability that is not a number; its weights are unusable")]
    NotANumber,
    /// The same requests can still be run on the CPU.
    #[error("the GPU failed: {0}")]
    Device(String),
}

/// Something that translates prepared sentences.
#[allow(async_fn_in_trait, reason = "engines in a browser are not Send, so no bound is wanted")]
pub trait Engine {
    /// For each request, at least one hypothesis, best first.
    async fn search(
        &self,
        requests: &[Request],
        options: &SearchOptions,
    ) -> Result<Vec<Vec<Hypothesis>>, SearchError>;
}
