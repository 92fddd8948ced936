//! The members as one scorer: the probability of byte v is the mean over members l of
//! `p_l[g_l(v)]`, where `g_l` is the member's permutation.

use super::{
    Hypothesis, MAX_BEAM, Request, SearchError, SearchOptions, Task,
    beam::{self, Query, Scorer},
    plan::{Planner, Step},
};
use crate::{
    file::{Header, Member},
    math,
    model::{
        Codes, DecoderState, Dropout, Layout, Ops, Permutation, Transformer,
        inputs::{Batch, Sources, Tags, Target},
    },
    tokens::Token,
};

/// Operations whose results can be brought back to the search.
#[allow(async_fn_in_trait, reason = "backends in a browser are not Send, so no bound is wanted")]
pub trait Backend: Ops + Sized {
    /// Takes every member one step on.
    fn advance(members: &mut [Running<'_, Self>], step: &Step) -> Vec<Self::Rows> {
        members.iter_mut().map(|member| member.advance(step)).collect()
    }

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
        Ok(Tags { from: tag(from)?, to: tag(to)?, domain: None })
    }

    pub fn task<'a>(&'a self, request: &'a Request) -> Task<'a> {
        Task::new(request, &self.layout.shape, &self.codes)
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
        let tasks: Vec<Task> = batch.iter().map(|&index| self.task(&requests[index])).collect();
        beam::search(&mut self.scorer(&tasks)?, &tasks, options).await
    }

    /// Scores translations of these tasks, step by step.
    pub fn scorer(&self, tasks: &[Task]) -> Result<impl Scorer + use<'_, B>, SearchError> {
        if self.members.is_empty() {
            return Err(SearchError::NoMembers);
        }
        let shape = &self.layout.shape;
        let (mut sources, mut targets) = (Sources::default(), Vec::new());
        for Task { request, .. } in tasks {
            let tags = self.tags(&request.from, &request.to)?;
            targets.push(Target {
                language: tags.to,
                source_rows: sources.push(shape, &self.codes.tokens(&request.source), tags),
            });
        }
        Ok(EnsembleScorer {
            ensemble: self,
            members: self.transformers().map(|network| Running { network, state: None }).collect(),
            planner: Planner::new(shape, sources, targets),
            probabilities: Vec::new(),
        })
    }

    /// Each member's logits for the tokens of prepared `target` and its end, given the tokens
    /// before: `[members, tokens, vocabulary]`, each member in its own order.
    pub async fn logits(
        &self,
        source: &[u8],
        target: &[u8],
        from: &str,
        to: &str,
    ) -> Result<Vec<f32>, SearchError> {
        self.forward(&self.batch(&[(source, target)], from, to)?.0).await
    }

    /// For each prepared pair, minus the logarithm of the probability of its target. They go
    /// through the model together, so give it a few at a time.
    pub async fn nats(
        &self,
        pairs: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)],
        from: &str,
        to: &str,
    ) -> Result<Vec<f64>, SearchError> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let (batch, lengths) = self.batch(pairs, from, to)?;
        let mut probabilities = self.forward(&batch).await?;
        softmax_rows(&mut probabilities, self.layout.shape.vocabulary());
        let mut nats = batch.answers.iter().enumerate().map(|(row, &answer)| {
            let sum: f32 = self.opinions(&probabilities, row, answer).sum();
            -f64::from(sum / self.members.len() as f32).ln()
        });
        Ok(lengths.into_iter().map(|length| nats.by_ref().take(length).sum()).collect())
    }

    pub fn transformers(&self) -> impl Iterator<Item = Transformer<'_, B>> {
        let (layout, dropout) = (&self.layout, Dropout::default());
        self.members.iter().map(move |(_, ops)| Transformer { layout, ops, dropout })
    }

    /// Also gives the number of answers that each pair has in it.
    fn batch(
        &self,
        pairs: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)],
        from: &str,
        to: &str,
    ) -> Result<(Batch, Vec<usize>), SearchError> {
        let (tags, mut batch, mut lengths) = (self.tags(from, to)?, Batch::default(), Vec::new());
        for (source, target) in pairs {
            let [source, target] =
                [source.as_ref(), target.as_ref()].map(|side| self.codes.tokens(side));
            batch.push(&self.layout.shape, &source, &target, tags);
            lengths.push(target.len() + 1);
        }
        Ok((batch, lengths))
    }

    async fn forward(&self, batch: &Batch) -> Result<Vec<f32>, SearchError> {
        if self.members.is_empty() {
            return Err(SearchError::NoMembers);
        }
        B::read(self.transformers().map(|member| member.forward(batch)).collect()).await
    }

    /// Each member's permutation and its part of `[members, rows, vocabulary]`.
    fn by_member<'a>(&self, values: &'a [f32]) -> impl Iterator<Item = (&Permutation, &'a [f32])> {
        let permutations = self.members.iter().map(|(permutation, _)| permutation);
        permutations.zip(values.chunks_exact(values.len() / self.members.len()))
    }

    fn opinions(
        &self,
        probabilities: &[f32],
        row: usize,
        token: Token,
    ) -> impl Iterator<Item = f32> {
        let start = row * self.layout.shape.vocabulary();
        self.by_member(probabilities)
            .map(move |(permutation, rows)| rows[start + permutation.apply(token) as usize])
    }
}

/// One member, part of the way through a batch.
pub struct Running<'a, B: Ops> {
    network: Transformer<'a, B>,
    state: Option<DecoderState<B::Rows>>,
}

impl<B: Ops> Running<'_, B> {
    /// The logits of the step's queries. The first step encodes the sources too.
    pub fn advance(&mut self, step: &Step) -> B::Rows {
        let state = self.state.get_or_insert_with(|| self.network.encode(&step.sources));
        if !step.patches.ids.is_empty() {
            self.network.decode(state, &step.patches);
        }
        self.network.predict(state, &step.outputs)
    }
}

struct EnsembleScorer<'a, B: Ops> {
    ensemble: &'a Ensemble<B>,
    members: Vec<Running<'a, B>>,
    planner: Planner<'a>,
    /// Of the last step: `[members, queries, vocabulary]`, each member in its own order.
    probabilities: Vec<f32>,
}

impl<B: Backend> Scorer for EnsembleScorer<'_, B> {
    async fn advance(&mut self, queries: &[Query<'_>]) -> Result<Vec<f32>, SearchError> {
        let logits = B::advance(&mut self.members, &self.planner.step(queries));
        let vocabulary = self.ensemble.layout.shape.vocabulary();
        self.probabilities = B::read(logits).await?;
        softmax_rows(&mut self.probabilities, vocabulary);

        let share = 1.0 / self.ensemble.members.len() as f32;
        let mut means = vec![0.0; queries.len() * vocabulary];
        for (permutation, rows) in self.ensemble.by_member(&self.probabilities) {
            for (mean, row) in means.chunks_exact_mut(vocabulary).zip(rows.chunks_exact(vocabulary))
            {
                let names = permutation.as_bytes();
                let permuted = names.len().min(vocabulary);
                for (mean, &renamed) in mean.iter_mut().zip(names) {
                    *mean += share * row[usize::from(renamed)];
                }
                math::add_scaled(&mut mean[permuted..], share, &row[permuted..]);
            }
        }
        Ok(means)
    }

    fn disagreement(&self, query: usize, token: Token) -> f32 {
        let opinions = self.ensemble.opinions(&self.probabilities, query, token);
        let (lowest, highest) = opinions.fold((1.0f32, 0.0f32), |(lowest, highest), opinion| {
            (lowest.min(opinion), highest.max(opinion))
        });
        highest - lowest
    }
}

crate::vectorised! {
    fn softmax_rows(logits: &mut [f32], width: usize) {
        for row in logits.chunks_exact_mut(width) {
            math::softmax(row);
        }
    }
}
