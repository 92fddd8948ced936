//! The model's operations for training on the CPU: one fused kernel each, with a hand-written
//! gradient, recorded on burn's autodiff graph.
//!
//! A kernel uses one thread. Each thread takes its own share of the batch through the whole model,
//! so threads meet once a step and not at every operation.

mod attention;
mod graph;
mod linear;
mod rows;

use std::{cell::Cell, sync::Arc};

use burn::{
    backend::{Flex, flex::FlexTensor, ops::FloatTensorOps},
    tensor::Tensor,
};
use byteglot_core::{
    math,
    model::{Epilogue, Id, Layout, Matrix, Ops, Pattern, Transformer, inputs::Batch},
    tokens::Token,
};
use graph::{Flow, Tracked, values};
pub(super) use graph::{matrix, view};
use linear::{Dropout, Weight};
use rayon::prelude::*;

use super::{Objective, matmul::Arithmetic};

/// A member's weights for one step, packed once for all threads.
pub(super) struct StepWeights {
    codes: FlexTensor,
    matrices: Vec<Arc<Weight>>,
}

pub(super) fn primitive(tensor: &Tensor<2>) -> FlexTensor {
    tensor.clone().try_into_primitive::<Flex>().expect("fused kernels run on the CPU")
}

impl StepWeights {
    pub fn new(codes: &Tensor<2>, matrices: Vec<Tensor<2>>, arithmetic: Arithmetic) -> Self {
        let matrices =
            matrices.par_iter().map(|matrix| Arc::new(Weight::new(primitive(matrix), arithmetic)));
        Self { codes: primitive(codes), matrices: matrices.collect() }
    }

    /// The summed loss of `batch` in nats, and the objective's gradient for each matrix.
    pub fn gradients(
        &self,
        layout: &Layout,
        batch: &Batch,
        answers: &[Token],
        objective: Objective,
    ) -> (Tensor<1>, Vec<Tensor<2>>) {
        let ops = FusedOps {
            weights: self,
            leaves: self
                .matrices
                .iter()
                .map(|weight| Tracked::new(weight.values.clone()).require_grad())
                .collect(),
            dropout: Cell::new(Dropout { rate: objective.dropout, seed: objective.seed as u32 }),
        };
        let logits = Transformer { layout, ops: &ops }.forward(batch);
        let loss = rows::cross_entropy(logits, answers, objective);
        let nats = Tensor::from_primitive::<Flex>(loss.primitive().clone());
        let mut gradients = loss.backward();
        let take = |leaf: &Tracked| leaf.grad_remove(&mut gradients).expect("every matrix is used");
        (nats, ops.leaves.iter().map(take).map(Tensor::from_primitive::<Flex>).collect())
    }
}

struct FusedOps<'a> {
    weights: &'a StepWeights,
    /// This thread's own nodes for the matrices, which keep its graph apart from the others'.
    leaves: Vec<Tracked>,
    /// For the next product that is added to a stream.
    dropout: Cell<Dropout>,
}

impl Ops for FusedOps<'_> {
    type Rows = Tracked;
    type Pattern<'a> = Arc<Pattern>;

    fn lookup(&self, ids: &[Id], slots: usize) -> Tracked {
        let [_, width] = view(&self.weights.codes).dims();
        Tracked::new(matrix(
            math::select_rows(values(&self.weights.codes), width, ids),
            slots * width,
        ))
    }

    fn linear(&self, input: &Tracked, matrix: Matrix, then: Epilogue<Tracked>) -> Tracked {
        let (weight, leaf) = (self.weights.matrices[matrix.0].clone(), &self.leaves[matrix.0]);
        match then {
            Epilogue::Nothing => linear::plain(input, weight, leaf),
            Epilogue::Relu => linear::rectified(input, weight, leaf),
            Epilogue::AddTo(stream) => {
                let dropout = self.dropout.replace(self.dropout.get().next());
                linear::added(input, weight, leaf, &stream, dropout)
            }
        }
    }

    fn norm(&self, input: &Tracked) -> Tracked {
        rows::norm(input)
    }

    fn pattern(&self, pattern: &Pattern) -> Arc<Pattern> {
        assert!(pattern.key_rows.is_none(), "training has no cache of keys");
        Arc::new(pattern.clone())
    }

    fn attend(
        &self,
        queries: &Tracked,
        memory: &Tracked,
        heads: usize,
        pattern: &Arc<Pattern>,
    ) -> Tracked {
        attention::attend(queries, memory, heads, pattern.clone())
    }

    fn select(&self, input: &Tracked, width: usize, rows: &[u32]) -> Tracked {
        rows::select(input, width, rows.to_vec())
    }

    fn append(&self, first: Tracked, second: Tracked) -> Tracked {
        Flow::float_cat(vec![first, second], 0)
    }
}
