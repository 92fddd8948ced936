//! Gradient steps on one member. What to train on, and for how long, is the trainer's business.

mod fused;
pub mod matmul;
mod memory;
mod optimiser;
mod shards;

use burn::tensor::{DType, Device, GradientCheckpointingStrategy, Tensor, activation};
use byteglot_core::model::{
    Codes, Dropout, Layout, Permutation, Transformer,
    inputs::{Batch, Tags},
};
use matmul::Arithmetic;
pub use memory::MemoryPlan;
use optimiser::Update;
pub use optimiser::{Method, Optimiser, Parameter};
use rayon::prelude::*;
use shards::Pair;

use crate::{
    TensorOps,
    ops::{upload, upload_indices},
};

/// Where and how the arithmetic is done.
#[derive(Clone, Debug)]
pub enum Hardware {
    /// Fused kernels, on the threads of the current rayon pool.
    Cpu(Arithmetic),
    /// burn's own operations, which is how a GPU trains. `memory` is in bytes, if it is known.
    Tensors { device: Device, products: DType, memory: Option<u64> },
}

impl Hardware {
    pub fn cpu(prefer_bf16: bool) -> Self {
        Self::Cpu(Arithmetic::new(prefer_bf16))
    }

    pub fn tensors(device: Device, prefer_bf16: bool, memory: Option<u64>) -> Self {
        let bf16 = prefer_bf16 && device.supports_dtype(DType::BF16);
        Self::Tensors { device, products: if bf16 { DType::BF16 } else { DType::F32 }, memory }
    }

    pub fn is_bf16(&self) -> bool {
        match self {
            Self::Cpu(arithmetic) => arithmetic.is_bf16(),
            Self::Tensors { products, .. } => *products == DType::BF16,
        }
    }

    fn device(&self) -> Device {
        match self {
            Self::Cpu(_) => Device::flex(),
            Self::Tensors { device, .. } => device.clone(),
        }
    }
}

/// One pair to learn from, as prepared bytes.
#[derive(Clone, Debug)]
pub struct Example {
    pub source: Vec<u8>,
    pub target: Vec<u8>,
    pub tags: Tags,
}

impl Example {
    /// Its target bytes and the token that ends them.
    pub fn tokens(&self) -> usize {
        self.target.len() + 1
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    pub learning_rate: f32,
    pub dropout: Dropout,
    pub label_smoothing: f32,
    /// Decides the dropout masks.
    pub seed: u64,
}

/// The loss that one shard's gradient is taken of.
#[derive(Clone, Copy)]
struct Objective {
    dropout: Dropout,
    label_smoothing: f32,
    seed: u64,
    /// One over the tokens of the whole step, so that the shards' gradients add up to a mean.
    token_weight: f32,
}

/// Some examples' summed loss, as `[1, 1]`, and their part of each matrix's gradient.
struct Sums {
    nats: Tensor<2>,
    gradients: Vec<Tensor<2>>,
}

/// Everything that exact resumption needs of a [`Learner`].
#[derive(Clone, Debug, PartialEq)]
pub struct LearnerState<T = Vec<f32>> {
    pub permutation: Permutation,
    /// In the order of [`Layout::matrices`].
    pub parameters: Vec<Parameter<T>>,
    /// Steps that the optimiser has taken.
    pub steps: u64,
}

pub struct Learner {
    layout: Layout,
    codes: Codes,
    optimiser: Optimiser,
    hardware: Hardware,
    plan: MemoryPlan,
    permutation: Permutation,
    /// The codes as this member sees them.
    table: Tensor<2>,
    parameters: Vec<Parameter<Tensor<2>>>,
    steps: u64,
    /// Stays on the device until it is asked for, so that a GPU never waits for the host.
    nats: Tensor<2>,
}

impl Learner {
    pub fn new(
        layout: &Layout,
        codes: &Codes,
        optimiser: &Optimiser,
        hardware: &Hardware,
        state: LearnerState,
    ) -> Self {
        let device = hardware.device();
        let parameters = state.parameters.into_iter().zip(&layout.matrices);
        Self {
            layout: layout.clone(),
            codes: codes.clone(),
            optimiser: optimiser.clone(),
            hardware: hardware.clone(),
            plan: MemoryPlan::new(layout, optimiser, hardware),
            table: upload(codes.permuted(&state.permutation), codes.width(), &device),
            permutation: state.permutation,
            parameters: parameters
                .map(|(parts, spec)| parts.map(|part| upload(part.clone(), spec.outputs, &device)))
                .collect(),
            steps: state.steps,
            nats: Tensor::zeros([1, 1], &device),
        }
    }

    /// All of it as it stands on the device, so that a large model can be saved without a copy.
    pub fn state(&self) -> LearnerState<Tensor<2>> {
        let (permutation, parameters) = (self.permutation.clone(), self.parameters.clone());
        LearnerState { permutation, parameters, steps: self.steps }
    }

    /// The summed loss of the steps since the last call, in nats, without label smoothing.
    pub fn take_loss(&mut self) -> f64 {
        let zero = self.nats.zeros_like();
        std::mem::replace(&mut self.nats, zero).into_scalar::<f32>().into()
    }

    pub fn step(&mut self, examples: &[Example], step: Step) {
        let terms = match self.optimiser.clip_norm {
            Some(most) => clipped(self.gradients(examples, step), most),
            None => self.gradient_terms(examples, step),
        };
        self.steps += 1;
        let update = Update {
            optimiser: &self.optimiser,
            hardware: &self.hardware,
            learning_rate: step.learning_rate,
            step: self.steps,
        };
        let work: Vec<_> = std::mem::take(&mut self.parameters)
            .into_iter()
            .zip(&self.layout.matrices)
            .zip(terms)
            .collect();
        // A GPU takes its work from one thread, in order.
        let least_per_thread =
            if matches!(self.hardware, Hardware::Cpu(_)) { 1 } else { usize::MAX };
        self.parameters = (work.into_par_iter().with_min_len(least_per_thread).with_max_len(1))
            .map(|((parameter, spec), terms)| update.apply(parameter, spec.role, sum(terms)))
            .collect();
    }

    /// The gradient of the mean loss for each matrix, without taking a step.
    pub fn gradients(&mut self, examples: &[Example], step: Step) -> Vec<Tensor<2>> {
        self.gradient_terms(examples, step).into_iter().map(sum).collect()
    }

    /// For each matrix, terms that add up to its gradient. The last additions are left to the
    /// thread that updates the matrix, which is about to have it in its cache anyway.
    fn gradient_terms(&mut self, examples: &[Example], step: Step) -> Vec<Vec<Tensor<2>>> {
        let codes = &self.codes;
        let pairs: Vec<Pair> = (examples.par_iter().with_min_len(64))
            .map(|Example { source, target, tags }| Pair {
                source: codes.tokens(source),
                target: codes.tokens(target),
                tags: *tags,
            })
            .collect();
        let token_weight = 1.0 / pairs.iter().map(Pair::answers).sum::<usize>() as f32;
        let prepare = |index: usize, shard: &[&Pair]| {
            let seed = fastrand::Rng::with_seed(step.seed.wrapping_add(index as u64)).u64(..);
            let Step { dropout, label_smoothing, .. } = step;
            (self.batch(shard), Objective { dropout, label_smoothing, seed, token_weight })
        };
        let matrices: Vec<_> =
            self.parameters.iter().map(|parameter| parameter.weights.clone()).collect();
        let all_sums: Vec<Sums> = match &self.hardware {
            Hardware::Cpu(arithmetic) => {
                let weights =
                    fused::StepWeights::new(&self.layout, &self.table, &matrices, *arithmetic);
                let threads = rayon::current_num_threads();
                let shards = shards::even(&pairs, self.plan.shard_tokens, threads);
                let shards: Vec<_> = shards.into_iter().enumerate().collect();
                (shards.par_chunks(shards.len().div_ceil(threads)))
                    .map(|own| {
                        weights.gradients(own.iter().map(|(index, shard)| prepare(*index, shard)))
                    })
                    .collect()
            }
            Hardware::Tensors { products, .. } => {
                let shards = shards::of_like_length(&pairs, self.plan.shard_tokens);
                let learn = |(index, shard): (usize, &Vec<&Pair>)| {
                    let (batch, objective) = prepare(index, shard);
                    self.tensor_gradients(&matrices, &batch, *products, objective)
                };
                let add = |so_far: Sums, more: Sums| Sums {
                    nats: so_far.nats + more.nats,
                    gradients: so_far
                        .gradients
                        .into_iter()
                        .zip(more.gradients)
                        .map(|(a, b)| a + b)
                        .collect(),
                };
                shards.iter().enumerate().map(learn).reduce(add).into_iter().collect()
            }
        };
        let mut terms = vec![Vec::new(); self.parameters.len()];
        for Sums { nats, gradients } in all_sums {
            self.nats = self.nats.clone() + nats;
            terms.iter_mut().zip(gradients).for_each(|(terms, gradient)| terms.push(gradient));
        }
        terms
    }

    /// A shard's rows, with its answers as this member names them.
    fn batch(&self, shard: &[&Pair]) -> Batch {
        let mut batch = Batch::default();
        for Pair { source, target, tags } in shard {
            batch.push(&self.layout.shape, source, target, *tags);
        }
        batch.answers.iter_mut().for_each(|answer| *answer = self.permutation.apply(*answer));
        batch
    }

    fn tensor_gradients(
        &self,
        matrices: &[Tensor<2>],
        batch: &Batch,
        products: DType,
        objective: Objective,
    ) -> Sums {
        let tracked = |tensor: &Tensor<2>| match self.plan.recompute {
            true => (tensor.clone().autodiff())
                .with_gradient_checkpointing_strategy(GradientCheckpointingStrategy::Balanced),
            false => tensor.clone().autodiff(),
        };
        let leaves = matrices.iter().map(|matrix| tracked(matrix).require_grad()).collect();
        let ops = TensorOps { codes: tracked(&self.table), matrices: leaves, products };
        let device = ops.codes.device();
        device.seed(objective.seed);
        let network = Transformer { layout: &self.layout, ops: &ops, dropout: objective.dropout };
        let log_probabilities = activation::log_softmax(network.forward(batch), 1);
        let answers = upload_indices(&batch.answers, &device).unsqueeze_dim(1);
        let nats = -log_probabilities.clone().gather(1, answers).sum();
        let uniform_nats = -log_probabilities.mean_dim(1).sum();
        let smoothing = objective.label_smoothing;
        let loss =
            (nats.clone() * (1.0 - smoothing) + uniform_nats * smoothing) * objective.token_weight;
        let mut gradients = loss.backward();
        let take =
            |leaf: &Tensor<2>| leaf.grad_remove(&mut gradients).expect("every matrix is used");
        Sums { nats: nats.inner().unsqueeze(), gradients: ops.matrices.iter().map(take).collect() }
    }
}

pub fn download(tensor: &Tensor<2>) -> Vec<f32> {
    tensor.to_data().try_into_vec().expect("parameters are f32")
}

fn sum(terms: Vec<Tensor<2>>) -> Tensor<2> {
    terms.into_iter().reduce(|sum, term| sum + term).expect("a step has examples")
}

/// Shortens the whole gradient to a length of `most`, if it is longer. Each matrix gets one term.
fn clipped(gradients: Vec<Tensor<2>>, most: f32) -> Vec<Vec<Tensor<2>>> {
    let squares = gradients.iter().map(|gradient| gradient.clone().square().sum().unsqueeze());
    let factor = sum(squares.collect()).sqrt().clamp_min(most).recip() * most;
    gradients.into_iter().map(|gradient| vec![gradient * factor.clone()]).collect()
}
