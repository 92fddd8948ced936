//! The few operations that a backend supplies.

use std::ops::Range;

use super::Id;

/// Added to a row's mean square before [`Ops::norm`] divides by its root.
pub const NORM_EPSILON: f32 = 1e-5;

/// Arithmetic on one member's weights.
///
/// Every value is a matrix whose rows are the patches or tokens of many sentences, end to end and
/// without padding. Only attention needs to know where a sentence ends. A backend that does not
/// train ignores the rates of dropout.
pub trait Ops {
    /// `[rows, width]`
    type Rows;
    /// A [`Pattern`] in the form that [`Ops::attend`] wants, made once for all layers.
    type Pattern<'a>;

    /// One row for every `slots` ids, holding their fixed codes side by side.
    fn lookup(&self, ids: &[Id], slots: usize) -> Self::Rows;

    /// Some columns of a learned table, each as a row.
    fn columns(&self, table: Matrix, columns: &[u32]) -> Self::Rows;

    fn linear(&self, input: &Self::Rows, linear: Linear, then: Epilogue<Self::Rows>) -> Self::Rows;

    fn norm(&self, input: &Self::Rows, norm: Norm) -> Self::Rows;

    fn gelu(&self, input: Self::Rows) -> Self::Rows;

    fn scale(&self, input: Self::Rows, scale: Scale) -> Self::Rows;

    fn add(&self, first: Self::Rows, second: Self::Rows) -> Self::Rows;

    fn drop_out(&self, input: Self::Rows, rate: f32) -> Self::Rows;

    fn pattern<'a>(&self, pattern: &'a Pattern) -> Self::Pattern<'a>;

    /// Scaled dot-product attention. A row of `memory` holds a key and then a value.
    fn attend(
        &self,
        queries: &Self::Rows,
        memory: &Self::Rows,
        heads: usize,
        pattern: &Self::Pattern<'_>,
        dropout: f32,
    ) -> Self::Rows;

    /// Cuts `input` into shorter rows of `width`, and picks some of them.
    fn select(&self, input: &Self::Rows, width: usize, rows: &[u32]) -> Self::Rows;

    fn first_columns(&self, input: Self::Rows, count: usize) -> Self::Rows;

    /// The rows of `first`, then those of `second`.
    fn append(&self, first: Self::Rows, second: Self::Rows) -> Self::Rows;
}

/// A matrix, by its place in [`Layout::matrices`](super::Layout::matrices).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix(pub usize);

#[derive(Clone, Copy, Debug)]
pub struct Linear {
    pub weights: Matrix,
    pub bias: Option<Matrix>,
}

#[derive(Clone, Copy, Debug)]
pub enum Norm {
    /// Scales each row to a mean square of one.
    RootMeanSquare,
    /// Takes away the row's mean first, and applies a gain and a bias afterwards.
    Layer { gain: Matrix, bias: Matrix },
}

#[derive(Clone, Copy, Debug)]
pub enum Scale {
    Fixed(f32),
    Learned(Matrix),
}

/// What happens to a matrix product while it is still in the cache.
pub enum Epilogue<Rows> {
    Nothing,
    Relu,
    /// It is keys and values, which only [`Ops::append`] and [`Ops::attend`] will see.
    Memory,
    /// Applies dropout to it, and adds it to a residual stream.
    AddTo {
        stream: Rows,
        dropout: f32,
    },
}

/// Which rows of memory each query may read.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// In order, their queries cover every row once.
    pub groups: Vec<Group>,
    /// Whether a group's n-th query stops at its n-th key.
    pub causal: bool,
    /// If present, a group's `keys` are places in this list of rows. That is how hypotheses share
    /// their common past, and why reordering a beam copies no keys.
    pub key_rows: Option<Vec<u32>>,
}

/// Queries that share their keys.
#[derive(Clone, Debug)]
pub struct Group {
    pub queries: Range<usize>,
    pub keys: Range<usize>,
}

impl Pattern {
    /// Adds the next `queries` rows, which read `keys`.
    pub fn push(&mut self, queries: usize, keys: Range<usize>) {
        match self.groups.last_mut() {
            Some(last) if last.keys == keys => last.queries.end += queries,
            last => {
                let start = last.map_or(0, |group| group.queries.end);
                self.groups.push(Group { queries: start..start + queries, keys });
            }
        }
    }

    /// The row of memory behind one of a group's `keys`.
    pub fn key_row(&self, key: usize) -> usize {
        self.key_rows.as_ref().map_or(key, |rows| rows[key] as usize)
    }

    /// The keys that `query`, one of the group's, may read.
    pub fn visible_keys(&self, group: &Group, query: usize) -> Range<usize> {
        let Range { start, end } = group.keys;
        start..if self.causal { start + query - group.queries.start + 1 } else { end }
    }
}
