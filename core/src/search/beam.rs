//! Beam search over bytes.
//!
//! A finished hypothesis keeps its place in the beam, which narrows until nothing is left to
//! extend. So a beam of one is greedy search.

use super::{Hypothesis, Request, SearchError, SearchOptions};
use crate::{
    text::GuardState,
    tokens::{END, Token, VOCABULARY},
};

/// A hypothesis whose next token is wanted.
pub struct Query<'a> {
    /// Its place among the requests.
    pub sentence: usize,
    /// Its place in the previous step's queries, without its last byte. `None` at the first step.
    pub parent: Option<usize>,
    pub bytes: &'a [u8],
}

/// Gives the probabilities of the next token.
#[allow(async_fn_in_trait, reason = "scorers in a browser are not Send, so no bound is wanted")]
pub trait Scorer {
    /// One distribution for each query. Queries come sentence by sentence.
    async fn advance(
        &mut self,
        queries: &[Query<'_>],
    ) -> Result<Vec<[f32; VOCABULARY]>, SearchError>;

    /// How far the members differed on a token of the last step.
    fn disagreement(&self, query: usize, token: Token) -> f32;
}

#[derive(Clone, Default)]
struct Partial {
    parent: Option<usize>,
    bytes: Vec<u8>,
    log_probability: f32,
    guard: GuardState,
    /// Its last entry in the trail.
    last_note: Option<usize>,
}

/// The members' view of one byte. Notes link backwards, so hypotheses share their common past.
struct Note {
    previous: Option<usize>,
    probability: f32,
    disagreement: f32,
}

struct Candidate {
    log_probability: f32,
    /// Its place in the beam.
    partial: usize,
    token: Token,
}

struct Beam<'a> {
    request: &'a Request,
    live: Vec<Partial>,
    finished: Vec<Hypothesis>,
    trail: Vec<Note>,
}

/// For each request, its best hypotheses, best first.
pub async fn search(
    scorer: &mut impl Scorer,
    requests: &[&Request],
    options: &SearchOptions,
) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
    let start = |&request| Beam {
        request,
        live: vec![Partial::default()],
        finished: Vec::new(),
        trail: Vec::new(),
    };
    let mut beams: Vec<Beam> = requests.iter().map(start).collect();
    loop {
        let queries: Vec<Query> = (beams.iter().enumerate())
            .flat_map(|(sentence, beam)| {
                beam.live.iter().map(move |live| Query {
                    sentence,
                    parent: live.parent,
                    bytes: &live.bytes,
                })
            })
            .collect();
        if queries.is_empty() {
            return Ok(beams.into_iter().map(|beam| beam.into_best(options)).collect());
        }
        let distributions = scorer.advance(&queries).await?;
        if distributions.iter().any(|distribution| distribution[END as usize].is_nan()) {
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
        distributions: &[[f32; VOCABULARY]],
        first_query: usize,
        scorer: &impl Scorer,
        options: &SearchOptions,
    ) {
        let candidates = self.best_candidates(distributions, options);
        let parents = std::mem::take(&mut self.live);
        for Candidate { log_probability, partial, token } in candidates {
            let parent = &parents[partial];
            let Ok(byte) = u8::try_from(token) else {
                self.finish(parent, log_probability, options);
                continue;
            };
            let query = first_query + partial;
            self.trail.push(Note {
                previous: parent.last_note,
                probability: distributions[partial][token as usize],
                disagreement: scorer.disagreement(query, token),
            });
            let mut guard = parent.guard.clone();
            self.request.guard.advance(&mut guard, byte);
            let bytes = [&parent.bytes[..], &[byte]].concat();
            let last_note = Some(self.trail.len() - 1);
            self.live.push(Partial {
                parent: Some(query),
                bytes,
                log_probability,
                guard,
                last_note,
            });
        }
    }

    /// As many of the likeliest extensions as the beam has room for, likeliest first.
    fn best_candidates(
        &self,
        distributions: &[[f32; VOCABULARY]],
        options: &SearchOptions,
    ) -> Vec<Candidate> {
        let room = options.width() - self.finished.len();
        // Someone who asks for alternatives wants them however unlikely they are.
        let margin = if options.n_best > 1 { f32::INFINITY } else { options.margin };
        let mut best: Vec<Candidate> = Vec::with_capacity(room + 1);
        for (partial, (live, distribution)) in self.live.iter().zip(distributions).enumerate() {
            let allowed = self.constrained(live, distribution);
            // Comparing probabilities spares a logarithm for nearly every token.
            let least_probability = |best: &[Candidate]| {
                let to_enter =
                    best.get(room - 1).map_or(f32::NEG_INFINITY, |last| last.log_probability);
                (to_enter - live.log_probability).exp()
            };
            let mut least =
                least_probability(&best).max(crate::math::max(&allowed) * (-margin).exp() * 0.999);
            for (token, &probability) in (0..).zip(&allowed) {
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

    fn constrained(&self, live: &Partial, distribution: &[f32; VOCABULARY]) -> [f32; VOCABULARY] {
        if let Some(&forced) = self.request.prefix.get(live.bytes.len()) {
            return std::array::from_fn(|token| f32::from(token == usize::from(forced)));
        }
        let mut allowed = *distribution;
        self.request.guard.constrain(&live.guard, &live.bytes, &mut allowed);
        allowed
    }

    fn finish(&mut self, partial: &Partial, log_probability: f32, options: &SearchOptions) {
        let notes = std::iter::successors(partial.last_note, |&note| self.trail[note].previous);
        let (mut probabilities, mut disagreement): (Vec<f32>, Vec<f32>) =
            notes.map(|note| (self.trail[note].probability, self.trail[note].disagreement)).unzip();
        probabilities.reverse();
        disagreement.reverse();
        let chosen_tokens = partial.bytes.len() + 1 - self.request.prefix.len();
        let score = log_probability / (chosen_tokens as f32).powf(options.length_penalty);
        self.finished.push(Hypothesis {
            bytes: partial.bytes.clone(),
            score,
            probabilities,
            disagreement,
        });
    }

    fn into_best(mut self, options: &SearchOptions) -> Vec<Hypothesis> {
        self.finished.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.finished.truncate(options.n_best.max(1));
        self.finished
    }
}
