//! Turns a step of the search into rows for the network. Every member runs the same plan.

use super::beam::Query;
use crate::model::{
    Shape,
    inputs::{self, Outputs, Patches, Sources, Target},
};

/// Where a hypothesis stands in its current patch.
#[derive(Clone, Copy)]
struct Cursor {
    /// The decoder's row that predicts this patch.
    row: usize,
    /// Where the patch starts, in tokens.
    start: usize,
}

/// What every member is to compute next.
pub struct Step {
    /// Empty after the first step.
    pub(super) sources: Sources,
    pub(super) patches: Patches,
    pub(super) outputs: Outputs,
}

pub(super) struct Planner<'a> {
    shape: &'a Shape,
    sources: Sources,
    targets: Vec<Target>,
    /// One for each query of the last step.
    cursors: Vec<Cursor>,
    /// For each row of the decoder so far, the row before it in its hypothesis.
    previous_rows: Vec<Option<usize>>,
}

impl<'a> Planner<'a> {
    pub fn new(shape: &'a Shape, sources: Sources, targets: Vec<Target>) -> Self {
        Self { shape, sources, targets, cursors: Vec::new(), previous_rows: Vec::new() }
    }

    /// An output row for every query, and a patch row for those that have just completed a patch.
    pub fn step(&mut self, queries: &[Query]) -> Step {
        let (mut patches, mut outputs) = (Patches::default(), Outputs::default());
        let parents = std::mem::take(&mut self.cursors);
        for query in queries {
            let cursor = match query.parent.map(|parent| parents[parent]) {
                Some(cursor) if !inputs::ends_patch(self.shape, &query.tokens[cursor.start..]) => {
                    cursor
                }
                Some(completed) => self.start_patch(&mut patches, query, Some(completed)),
                None => (0..inputs::leading_rows(self.shape))
                    .fold(None, |before, _| Some(self.start_patch(&mut patches, query, before)))
                    .expect("a translation has a first row"),
            };
            let offset = query.tokens.len() - cursor.start;
            outputs.push(
                self.shape,
                &self.targets[query.sentence],
                query.tokens,
                cursor.row,
                offset,
            );
            self.cursors.push(cursor);
        }
        Step { sources: std::mem::take(&mut self.sources), patches, outputs }
    }

    fn start_patch(
        &mut self,
        patches: &mut Patches,
        query: &Query,
        completed: Option<Cursor>,
    ) -> Cursor {
        let row = self.previous_rows.len();
        self.previous_rows.push(completed.map(|cursor| cursor.row));

        let key_rows = patches.own_pattern.key_rows.get_or_insert_default();
        let first_key = key_rows.len();
        key_rows.extend(
            std::iter::successors(Some(row), |&row| self.previous_rows[row]).map(|row| row as u32),
        );
        key_rows[first_key..].reverse();
        let keys = first_key..key_rows.len();

        let start = completed.map_or(0, |cursor| cursor.start);
        patches.push(
            self.shape,
            &self.targets[query.sentence],
            keys.len() - 1,
            query.tokens,
            start,
        );
        patches.own_pattern.push(1, keys);
        Cursor { row, start: query.tokens.len() }
    }
}
