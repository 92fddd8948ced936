//! Beam search over tokens.
//!
//! A finished hypothesis keeps its place in the beam, which narrows until nothing is left to
//! extend. So a beam of one is greedy search.

use super::{
    Hypothesis, SearchError, SearchOptions, Task,
    task::{Opinion, Written},
};
use crate::tokens::Token;

/// A hypothesis whose next token is wanted.
pub struct Query<'a> {
    /// Its place among the tasks.
    pub sentence: usize,
    /// Its place in the previous step's queries, without its last token. `None` at the first step.
    pub parent: Option<usize>,
    pub tokens: &'a [Token],
}

/// Gives the probabilities of the next token.
#[allow(async_fn_in_trait, reason = "scorers in a browser are not Send, so no bound is wanted")]
pub trait Scorer {
    /// `[queries, vocabulary]`. Queries come sentence by sentence.
    async fn advance(&mut self, queries: &[Query<'_>]) -> Result<Vec<f32>, SearchError>;

    /// How far the members differed on a token of the last step.
    fn disagreement(&self, query: usize, token: Token) -> f32;
}

#[derive(Default)]
struct Partial {
    parent: Option<usize>,
    written: Written,
    log_probability: f32,
    /// Its last entry in the trail.
    last_note: Option<usize>,
}

/// Notes link backwards, so hypotheses share their common past.
struct Note {
    previous: Option<usize>,
    opinion: Opinion,
}

struct Candidate {
    log_probability: f32,
    /// Its place in the beam.
    partial: usize,
    token: Token,
}

struct Beam<'a> {
    task: &'a Task<'a>,
    live: Vec<Partial>,
    finished: Vec<Hypothesis>,
    trail: Vec<Note>,
    /// Room for one constrained distribution.
    allowed: Vec<f32>,
}

/// For each task, its best hypotheses, best first.
pub async fn search(
    scorer: &mut impl Scorer,
    tasks: &[Task<'_>],
    options: &SearchOptions,
) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
    let start = |task| Beam {
        task,
        live: vec![Partial::default()],
        finished: Vec::new(),
        trail: Vec::new(),
        allowed: Vec::new(),
    };
    let mut beams: Vec<Beam> = tasks.iter().map(start).collect();
    loop {
        let queries: Vec<Query> = (beams.iter().enumerate())
            .flat_map(|(sentence, beam)| {
                beam.live.iter().map(move |live| Query {
                    sentence,
                    parent: live.parent,
                    tokens: &live.written.tokens,
                })
            })
            .collect();
        if queries.is_empty() {
            return Ok(beams.into_iter().map(|beam| beam.into_best(options)).collect());
        }
        let probabilities = scorer.advance(&queries).await?;
        let distributions: Vec<&[f32]> =
            probabilities.chunks_exact(probabilities.len() / queries.len()).collect();
        // Softmax spreads one bad logit over its whole row.
        if distributions.iter().any(|distribution| distribution[0].is_nan()) {
            return Err(SearchError::NotANumber);
        }
        let mut first_query = 0;
        for beam in beams.iter_mut().filter(|beam| !beam.live.is_empty()) {
            let own = &distributions[first_query..][..beam.live.len()];
            beam.step(own, first_query, scorer, options);
            first_query += own.len();
        }
    }
}

impl Beam<'_> {
    fn step(
        &mut self,
        distributions: &[&[f32]],
        first_query: usize,
        scorer: &impl Scorer,
        options: &SearchOptions,
    ) {
        let candidates = self.best_candidates(distributions, options);
        let parents = std::mem::take(&mut self.live);
        for Candidate { log_probability, partial, token } in candidates {
            let parent = &parents[partial];
            if token == self.task.end {
                self.finish(parent, log_probability, options);
                continue;
            }
            let query = first_query + partial;
            let opinion = Opinion {
                probability: distributions[partial][token as usize],
                disagreement: scorer.disagreement(query, token),
            };
            self.trail.push(Note { previous: parent.last_note, opinion });
            self.live.push(Partial {
                parent: Some(query),
                written: self.task.extended(&parent.written, token),
                log_probability,
                last_note: Some(self.trail.len() - 1),
            });
        }
    }

    /// As many of the likeliest extensions as the beam has room for, likeliest first.
    fn best_candidates(
        &mut self,
        distributions: &[&[f32]],
        options: &SearchOptions,
    ) -> Vec<Candidate> {
        let room = options.width() - self.finished.len();
        // Someone who asks for alternatives wants them however unlikely they are.
        let margin = if options.n_best > 1 { f32::INFINITY } else { options.margin };
        let mut best: Vec<Candidate> = Vec::with_capacity(room + 1);
        for (partial, (live, &distribution)) in self.live.iter().zip(distributions).enumerate() {
            distribution.clone_into(&mut self.allowed);
            self.task.constrain(&live.written, &mut self.allowed);
            // Comparing probabilities spares a logarithm for nearly every token.
            let least_probability = |best: &[Candidate]| {
                let to_enter =
                    best.get(room - 1).map_or(f32::NEG_INFINITY, |last| last.log_probability);
                (to_enter - live.log_probability).exp()
            };
            let within_margin = crate::math::max(&self.allowed) * (-margin).exp() * 0.999;
            let mut least = least_probability(&best).max(within_margin);
            for (token, &probability) in (0..).zip(&self.allowed) {
                if probability > least {
                    let log_probability = live.log_probability + probability.ln();
                    let place =
                        best.partition_point(|other| other.log_probability >= log_probability);
                    best.insert(place, Candidate { log_probability, partial, token });
                    best.truncate(room);
                    least = least.max(least_probability(&best));
                }
            }
        }
        let floor = best.first().map_or(0.0, |first| first.log_probability) - margin;
        best.retain(|candidate| candidate.log_probability >= floor);
        best
    }

    fn finish(&mut self, partial: &Partial, log_probability: f32, options: &SearchOptions) {
        let notes = std::iter::successors(partial.last_note, |&note| self.trail[note].previous);
        let mut opinions: Vec<Opinion> = notes.map(|note| self.trail[note].opinion).collect();
        opinions.reverse();
        let chosen_tokens = (opinions.len() + 1).saturating_sub(self.task.prefix.len()).max(1);
        let score = log_probability / (chosen_tokens as f32).powf(options.length_penalty);
        self.finished.push(self.task.hypothesis(&partial.written, &opinions, score));
    }

    fn into_best(mut self, options: &SearchOptions) -> Vec<Hypothesis> {
        self.finished.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.finished.truncate(options.n_best.max(1));
        self.finished
    }
}
