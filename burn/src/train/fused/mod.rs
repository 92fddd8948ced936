//! The model's operations for training on the CPU: one fused kernel each, with a hand-written
//! gradient, recorded on burn's autodiff graph.
//!
//! A kernel uses one thread. Each thread takes its own share of the batch through the whole model,
//! so threads meet once a step and not at every operation.

mod attention;
mod dropout;
mod graph;
mod leaf;
mod linear;
mod rows;

use std::{cell::Cell, sync::Arc};

use burn::{
    backend::{Flex, flex::FlexTensor, ops::FloatTensorOps},
    tensor::Tensor,
};
use byteglot_core::{
    math,
    model::{
        Epilogue, Id, Layout, Linear, Matrix, Norm, Ops, Pattern, Scale, Transformer, inputs::Batch,
    },
};
use dropout::Dropout;
pub(super) use graph::view;
use graph::{Flow, Tracked, matrix, values, width};
use leaf::{Leaf, Weight};
use rayon::prelude::*;

use super::{Objective, Sums, Values, matmul::Arithmetic};

/// A member's weights for one step, packed once for all threads.
pub(super) struct StepWeights<'a> {
    layout: &'a Layout,
    codes: FlexTensor,
    matrices: Vec<Arc<Weight>>,
}

pub(super) fn primitive(tensor: &Tensor<2>) -> FlexTensor {
    tensor.clone().try_into_primitive::<Flex>().expect("fused kernels run on the CPU")
}

pub(super) fn on_cpu(values: Vec<f32>, width: usize) -> Values {
    Values::Burn(Tensor::from_primitive::<Flex>(matrix(values, width)))
}

impl<'a> StepWeights<'a> {
    pub fn new(
        layout: &'a Layout,
        codes: &Tensor<2>,
        matrices: &[Tensor<2>],
        arithmetic: Arithmetic,
    ) -> Self {
        let matrices = matrices.par_iter().zip(&layout.matrices).map(|(matrix, spec)| {
            Arc::new(Weight::new(primitive(matrix), spec.role.is_multiplied(), arithmetic))
        });
        Self { layout, codes: primitive(codes), matrices: matrices.collect() }
    }

    /// Takes one thread's shards through the model in turn. Their answers are already permuted.
    pub fn gradients(&self, shards: impl Iterator<Item = (Batch, Objective)>) -> Sums {
        let leaves: Vec<Leaf> = self.matrices.iter().cloned().map(Leaf::new).collect();
        let mut nats = 0.0;
        for (batch, objective) in shards {
            let ops = FusedOps {
                codes: &self.codes,
                leaves: &leaves,
                seed: Cell::new(objective.seed as u32),
            };
            let network =
                Transformer { layout: self.layout, ops: &ops, dropout: objective.dropout };
            let loss = rows::cross_entropy(network.forward(&batch), &batch.answers, objective);
            nats += values(loss.primitive())[0];
            loss.backward();
        }
        let gradient = |leaf: &Leaf| on_cpu(leaf.take_gradient(), width(&leaf.weight.values));
        Sums { nats: on_cpu(vec![nats], 1), gradients: leaves.iter().map(gradient).collect() }
    }
}

struct FusedOps<'a> {
    codes: &'a FlexTensor,
    leaves: &'a [Leaf],
    /// Of the next mask.
    seed: Cell<u32>,
}

impl FusedOps<'_> {
    fn leaf(&self, matrix: Matrix) -> Leaf {
        self.leaves[matrix.0].clone()
    }

    fn mask(&self, rate: f32) -> Dropout {
        let dropout = Dropout { rate, seed: self.seed.get() };
        if rate > 0.0 {
            self.seed.set(dropout.next_seed());
        }
        dropout
    }
}

impl Ops for FusedOps<'_> {
    type Rows = Tracked;
    type Pattern<'a> = Arc<Pattern>;

    fn lookup(&self, ids: &[Id], slots: usize) -> Tracked {
        let width = width(self.codes);
        Tracked::new(matrix(math::select_rows(values(self.codes), width, ids), slots * width))
    }

    fn columns(&self, table: Matrix, columns: &[u32]) -> Tracked {
        rows::columns(self.leaf(table), columns.to_vec())
    }

    fn linear(&self, input: &Tracked, linear: Linear, then: Epilogue<Tracked>) -> Tracked {
        let bias = linear.bias.map(|bias| self.leaf(bias));
        let layer = linear::Layer { weights: self.leaf(linear.weights), bias };
        match then {
            Epilogue::Nothing | Epilogue::Memory => layer.plain(input),
            Epilogue::Relu => layer.rectified(input),
            Epilogue::AddTo { stream, dropout } => layer.added(input, &stream, self.mask(dropout)),
        }
    }

    fn norm(&self, input: &Tracked, norm: Norm) -> Tracked {
        match norm {
            Norm::RootMeanSquare => rows::norm(input),
            Norm::Layer { gain, bias } => rows::layer_norm(input, self.leaf(gain), self.leaf(bias)),
        }
    }

    fn gelu(&self, input: Tracked) -> Tracked {
        rows::gelu(input)
    }

    fn scale(&self, input: Tracked, scale: Scale) -> Tracked {
        match scale {
            Scale::Fixed(factor) => rows::scale(input, factor),
            Scale::Learned(scalar) => rows::learned_scale(input, self.leaf(scalar)),
        }
    }

    fn add(&self, first: Tracked, second: Tracked) -> Tracked {
        rows::add(first, second)
    }

    fn drop_out(&self, input: Tracked, rate: f32) -> Tracked {
        rows::drop_out(input, self.mask(rate))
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
        dropout: f32,
    ) -> Tracked {
        attention::attend(queries, memory, heads, pattern.clone(), self.mask(dropout))
    }

    fn select(&self, input: &Tracked, width: usize, rows: &[u32]) -> Tracked {
        rows::select(input, width, rows.to_vec())
    }

    fn first_columns(&self, input: Tracked, count: usize) -> Tracked {
        rows::first_columns(input, count)
    }

    fn append(&self, first: Tracked, second: Tracked) -> Tracked {
        Flow::float_cat(vec![first, second], 0)
    }
}
