//! The members as one scorer: the probability of byte v is the mean over members l of
//! `p_l[g_l(v)]`, where `g_l` is the member's permutation.

use super::{
    Hypothesis, MAX_BEAM, Request, SearchError, SearchOptions,
    beam::{self, Query, Scorer},
    plan::Planner,
};
use crate::{
    file::{Header, Member},
    math,
    model::{
        Codes, DecoderState, Layout, Ops, Permutation, Transformer,
        inputs::{Sources, Tags, Target},
    },
    tokens::{END, Token, VOCABULARY},
};

/// Operations whose results can be brought back to the search.
#[allow(async_fn_in_trait, reason = "backends in a browser are not Send, so no bound is wanted")]
pub trait Backend: Ops {
    /// The values of all the matrices, end to end. On a GPU this is the step's only wait.
    async fn read(rows: Vec<Self::Rows>) -> Result<Vec<f32>, SearchError>;
}

/// The members of a model, loaded on one backend.
pub struct Ensemble<B> {
    pub layout: Layout,
    pub codes: Codes,
    pub members: Vec<(Permutation, B)>,
}

impl<B: Backend> Ensemble<B> {
    pub fn new(header: &Header) -> Self {
        Self { layout: Layout::new(&header.shape), codes: header.codes(), members: Vec::new() }
    }

    pub fn add(&mut self, member: &Member, load: impl FnOnce(&Layout, &Codes, &Member) -> B) {
        self.members.push((member.permutation.clone(), load(&self.layout, &self.codes, member)));
    }

    pub fn tags(&self, from: &str, to: &str) -> Result<Tags, SearchError> {
        let tag = |code: &str| {
            self.codes.tag(code).ok_or_else(|| SearchError::UnknownLanguage(code.into()))
        };
        Ok(Tags { from: tag(from)?, to: tag(to)?, domain: Codes::PADDING })
    }

    /// Translates the requests whose indices are in `batch`, together.
    pub async fn search(
        &self,
        requests: &[Request],
        batch: &[usize],
        options: &SearchOptions,
    ) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
        if options.width() > MAX_BEAM {
            return Err(SearchError::BeamTooWide(options.width()));
        }
        let requests: Vec<&Request> = batch.iter().map(|&index| &requests[index]).collect();
        beam::search(&mut self.scorer(&requests)?, &requests, options).await
    }

    /// Encodes the sources, ready to score their translations.
    pub fn scorer(&self, requests: &[&Request]) -> Result<impl Scorer + use<'_, B>, SearchError> {
        if self.members.is_empty() {
            return Err(SearchError::NoMembers);
        }
        let shape = &self.layout.shape;
        let (mut sources, mut targets) = (Sources::default(), Vec::new());
        for request in requests {
            let tags = self.tags(&request.from, &request.to)?;
            targets.push(Target {
                language: tags.to,
                source_rows: sources.push(shape, &request.source, tags),
            });
        }
        Ok(EnsembleScorer {
            ensemble: self,
            states: self.transformers().map(|member| member.encode(&sources)).collect(),
            planner: Planner::new(shape, targets),
            probabilities: Vec::new(),
        })
    }

    pub fn transformers(&self) -> impl Iterator<Item = Transformer<'_, B>> {
        self.members.iter().map(|(_, ops)| Transformer { layout: &self.layout, ops })
    }
}

struct EnsembleScorer<'a, B: Ops> {
    ensemble: &'a Ensemble<B>,
    states: Vec<DecoderState<B::Rows>>,
    planner: Planner<'a>,
    /// Of the last step: `[members, queries, VOCABULARY]`, each member in its own order.
    probabilities: Vec<f32>,
}

impl<B: Backend> EnsembleScorer<'_, B> {
    /// Each member's permutation and its `[queries, VOCABULARY]`.
    fn by_member(&self) -> impl Iterator<Item = (&Permutation, &[[f32; VOCABULARY]])> {
        let rows = self.probabilities.as_chunks().0;
        let members = &self.ensemble.members;
        members
            .iter()
            .map(|(permutation, _)| permutation)
            .zip(rows.chunks_exact(rows.len() / members.len()))
    }
}

impl<B: Backend> Scorer for EnsembleScorer<'_, B> {
    async fn advance(
        &mut self,
        queries: &[Query<'_>],
    ) -> Result<Vec<[f32; VOCABULARY]>, SearchError> {
        let (patches, bytes) = self.planner.step(queries);
        let logits = self.ensemble.transformers().zip(&mut self.states).map(|(member, state)| {
            if !patches.ids.is_empty() {
                member.decode_patches(state, &patches);
            }
            member.decode_bytes(state, &bytes)
        });
        self.probabilities = B::read(logits.collect()).await?;
        softmax_rows(&mut self.probabilities);

        let share = 1.0 / self.ensemble.members.len() as f32;
        let mut means = vec![[0.0; VOCABULARY]; queries.len()];
        for (permutation, rows) in self.by_member() {
            for (mean, row) in means.iter_mut().zip(rows) {
                for (mean, &renamed) in mean.iter_mut().zip(permutation.as_bytes()) {
                    *mean += share * row[usize::from(renamed)];
                }
                mean[END as usize] += share * row[END as usize];
            }
        }
        Ok(means)
    }

    fn disagreement(&self, query: usize, token: Token) -> f32 {
        let opinions = self
            .by_member()
            .map(|(permutation, rows)| rows[query][permutation.apply(token) as usize]);
        let (lowest, highest) = opinions.fold((1.0f32, 0.0f32), |(lowest, highest), opinion| {
            (lowest.min(opinion), highest.max(opinion))
        });
        highest - lowest
    }
}

crate::vectorised! {
    fn softmax_rows(logits: &mut [f32]) {
        for row in logits.chunks_exact_mut(VOCABULARY) {
            math::softmax(row);
        }
    }
}
