//! Attention, one sentence and one head at a time, so that no work goes to padding.

use std::{borrow::Cow, sync::Arc};

use byteglot_core::{
    math,
    model::{Group, Pattern},
    vectorised,
};

use super::{
    dropout::{Dropout, drop_out},
    graph::{Tracked, matrix, record, values, width},
};
use crate::train::matmul::{View, add_product};

/// One head of one sentence.
struct Block<'a> {
    group: &'a Group,
    /// The head's first column, and how many it has.
    column: usize,
    head_width: usize,
    /// Of the queries. Memory is twice as wide.
    width: usize,
    /// Between rows of its `[queries, keys]` shares, which are padded to whole vectors.
    stride: usize,
}

impl Block<'_> {
    fn share_count(&self) -> usize {
        self.group.queries.len() * self.stride
    }

    fn shares<'v>(&self, shares: &'v [f32]) -> View<'v> {
        View::strided(shares, [self.group.queries.len(), self.group.keys.len()], self.stride)
    }

    fn query_start(&self) -> usize {
        self.group.queries.start * self.width + self.column
    }

    fn key_start(&self) -> usize {
        self.group.keys.start * 2 * self.width + self.column
    }

    fn value_start(&self) -> usize {
        self.key_start() + self.width
    }

    /// Its part of a matrix shaped like the queries.
    fn queries<'v>(&self, all: &'v [f32]) -> View<'v> {
        View::strided(
            &all[self.query_start()..],
            [self.group.queries.len(), self.head_width],
            self.width,
        )
    }

    /// Its keys and its values.
    fn memory<'v>(&self, all: &'v [f32]) -> [View<'v>; 2] {
        let dims = [self.group.keys.len(), self.head_width];
        [self.key_start(), self.value_start()]
            .map(|start| View::strided(&all[start..], dims, 2 * self.width))
    }
}

fn blocks(pattern: &Pattern, width: usize, heads: usize) -> impl Iterator<Item = Block<'_>> {
    let head_width = width / heads;
    pattern.groups.iter().flat_map(move |group| {
        let stride = group.keys.len().next_multiple_of(16);
        (0..width).step_by(head_width).map(move |column| Block {
            group,
            column,
            head_width,
            width,
            stride,
        })
    })
}

/// `start` is the place of the first of `shares` among those of all blocks.
fn thinned(shares: &[f32], start: usize, dropout: Dropout) -> Cow<'_, [f32]> {
    let mut kept = Cow::Borrowed(shares);
    if dropout.rate > 0.0 {
        drop_out(kept.to_mut(), start, dropout);
    }
    kept
}

pub fn attend(
    queries: &Tracked,
    memory: &Tracked,
    heads: usize,
    pattern: Arc<Pattern>,
    dropout: Dropout,
) -> Tracked {
    let (all_queries, all_memory) = (queries.primitive().clone(), memory.primitive().clone());
    let width = width(&all_queries);
    let scale = 1.0 / ((width / heads) as f32).sqrt();

    let mut output = vec![0.0; values(&all_queries).len()];
    let mut all_shares =
        Vec::with_capacity(blocks(&pattern, width, heads).map(|block| block.share_count()).sum());
    for block in blocks(&pattern, width, heads) {
        let start = all_shares.len();
        all_shares.resize(start + block.share_count(), 0.0);
        let shares = &mut all_shares[start..];
        let [keys, contents] = block.memory(values(&all_memory));
        add_product(shares, block.stride, scale, block.queries(values(&all_queries)), keys.t());
        scores_to_shares(shares, &block, &pattern);
        let kept = thinned(shares, start, dropout);
        add_product(&mut output[block.query_start()..], width, 1.0, block.shares(&kept), contents);
    }

    record([queries, memory], matrix(output, width), move |gradient| {
        let mut of_queries = vec![0.0; values(&all_queries).len()];
        let mut of_memory = vec![0.0; values(&all_memory).len()];
        let (mut of_scores, mut rest) = (Vec::new(), &all_shares[..]);
        for block in blocks(&pattern, width, heads) {
            let start = all_shares.len() - rest.len();
            let shares =
                rest.split_off(..block.share_count()).expect("every block kept its shares");
            let (of_output, [keys, contents]) =
                (block.queries(values(&gradient)), block.memory(values(&all_memory)));
            add_product(
                &mut of_memory[block.value_start()..],
                2 * width,
                1.0,
                block.shares(&thinned(shares, start, dropout)).t(),
                of_output,
            );

            of_scores.clear();
            of_scores.resize(shares.len(), 0.0);
            add_product(&mut of_scores, block.stride, 1.0, of_output, contents.t());
            if dropout.rate > 0.0 {
                drop_out(&mut of_scores, start, dropout);
            }
            softmax_gradient(&mut of_scores, shares, block.stride);

            let (of_scores, queries) =
                (block.shares(&of_scores), block.queries(values(&all_queries)));
            add_product(&mut of_queries[block.query_start()..], width, scale, of_scores, keys);
            add_product(
                &mut of_memory[block.key_start()..],
                2 * width,
                scale,
                of_scores.t(),
                queries,
            );
        }
        [Some(matrix(of_queries, width)), Some(matrix(of_memory, 2 * width))]
    })
}

vectorised! {
    fn scores_to_shares(scores: &mut [f32], block: &Block, pattern: &Pattern) {
        for (row, query) in scores.chunks_exact_mut(block.stride).zip(block.group.queries.clone()) {
            math::softmax_of_first(row, pattern.visible_keys(block.group, query).len());
        }
    }

    fn softmax_gradient(gradient: &mut [f32], shares: &[f32], stride: usize) {
        for (gradient, shares) in gradient.chunks_exact_mut(stride).zip(shares.chunks_exact(stride)) {
            let expected = math::dot(gradient, shares);
            for (gradient, share) in gradient.iter_mut().zip(shares) {
                *gradient = share * (*gradient - expected);
            }
        }
    }
}
