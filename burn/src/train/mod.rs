//! Gradient steps on one member. What to train on, and for how long, is the trainer's business.

mod fused;
pub mod matmul;
mod optimiser;

use burn::tensor::{DType, Device, Tensor, activation};
use byteglot_core::{
    model::{
        Codes, Layout, Permutation, Transformer,
        inputs::{Batch, Tags},
    },
    tokens::Token,
};
use matmul::Arithmetic;
use optimiser::Update;
pub use optimiser::{Method, Optimiser, Parameter};
use rayon::prelude::*;

use crate::{
    TensorOps,
    ops::{upload, upload_indices},
};

/// The most bytes of source and target that one CPU thread takes through the model at once. Fewer
/// keep more in the cache; more spread the cost of reading the weights.
const CPU_SHARD_BYTES: usize = 6144;
/// The same for a GPU, counting every sentence as long as the longest, because attention pads.
const GPU_SHARD_BYTES: usize = 160_000;

/// Where and how the arithmetic is done.
#[derive(Clone, Debug)]
pub enum Hardware {
    /// Fused kernels, on the threads of the current rayon pool.
    Cpu(Arithmetic),
    /// burn's own operations, which is how a GPU trains.
    Tensors { device: Device, products: DType },
}

impl Hardware {
    pub fn cpu(prefer_bf16: bool) -> Self {
        Self::Cpu(Arithmetic::new(prefer_bf16))
    }

    pub fn tensors(device: Device, prefer_bf16: bool) -> Self {
        let bf16 = prefer_bf16 && device.supports_dtype(DType::BF16);
        Self::Tensors { device, products: if bf16 { DType::BF16 } else { DType::F32 } }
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

    fn size(&self) -> usize {
        self.source.len() + self.tokens()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    pub learning_rate: f32,
    pub dropout: f32,
    pub label_smoothing: f32,
    /// Decides the dropout masks.
    pub seed: u64,
}

/// The loss that one shard's gradient is taken of.
#[derive(Clone, Copy)]
struct Objective {
    dropout: f32,
    label_smoothing: f32,
    seed: u64,
    /// One over the tokens of the whole step, so that the shards' gradients add up to a mean.
    token_weight: f32,
}

/// Everything that exact resumption needs of a [`Learner`].
#[derive(Clone, Debug, PartialEq)]
pub struct LearnerState {
    pub permutation: Permutation,
    /// In the order of [`Layout::matrices`].
    pub parameters: Vec<Parameter<Vec<f32>>>,
    /// Steps that the optimiser has taken.
    pub steps: u64,
}

pub struct Learner {
    layout: Layout,
    optimiser: Optimiser,
    hardware: Hardware,
    permutation: Permutation,
    codes: Tensor<2>,
    parameters: Vec<Parameter<Tensor<2>>>,
    steps: u64,
    /// Stays on the device until it is asked for, so that a GPU never waits for the host.
    nats: Tensor<1>,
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
            optimiser: optimiser.clone(),
            hardware: hardware.clone(),
            codes: upload(codes.permuted(&state.permutation), layout.shape.code_width, &device),
            permutation: state.permutation,
            parameters: parameters
                .map(|(parts, spec)| parts.map(|part| upload(part.clone(), spec.outputs, &device)))
                .collect(),
            steps: state.steps,
            nats: Tensor::zeros([1], &device),
        }
    }

    pub fn state(&self) -> LearnerState {
        let download =
            |tensor: &Tensor<2>| tensor.to_data().try_into_vec().expect("parameters are f32");
        let parameters = self.parameters.iter().map(|parameter| parameter.map(download)).collect();
        LearnerState { permutation: self.permutation.clone(), parameters, steps: self.steps }
    }

    /// The summed loss of the steps since the last call, in nats, without label smoothing.
    pub fn take_loss(&mut self) -> f64 {
        let zero = self.nats.zeros_like();
        std::mem::replace(&mut self.nats, zero).into_scalar::<f32>().into()
    }

    pub fn step(&mut self, examples: &[Example], step: Step) {
        let terms = self.gradient_terms(examples, step);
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
        let token_weight = 1.0 / examples.iter().map(Example::tokens).sum::<usize>() as f32;
        let objective = |shard: usize| {
            let seed = fastrand::Rng::with_seed(step.seed.wrapping_add(shard as u64)).u64(..);
            Objective {
                dropout: step.dropout,
                label_smoothing: step.label_smoothing,
                seed,
                token_weight,
            }
        };
        let add = |(nats, gradients): Shard, (more_nats, more): Shard| {
            (
                nats + more_nats,
                gradients.into_iter().zip(more).map(|(sum, term)| sum + term).collect(),
            )
        };
        let sums: Vec<Shard> = match &self.hardware {
            Hardware::Cpu(arithmetic) => {
                let matrices =
                    self.parameters.iter().map(|parameter| parameter.weights.clone()).collect();
                let weights = fused::StepWeights::new(&self.codes, matrices, *arithmetic);
                let threads = rayon::current_num_threads();
                let shards: Vec<_> =
                    even_shards(examples, threads).into_iter().enumerate().collect();
                let learn = |(index, shard): &(usize, Vec<&Example>)| {
                    let (batch, answers) = self.batch(shard);
                    weights.gradients(&self.layout, &batch, &answers, objective(*index))
                };
                shards
                    .par_chunks(shards.len().div_ceil(threads))
                    .filter_map(|own| own.iter().map(learn).reduce(add))
                    .collect()
            }
            Hardware::Tensors { products, .. } => {
                let shards = shards_of_like_length(examples).into_iter().enumerate();
                let learn = |(index, shard): (usize, Vec<&Example>)| {
                    self.tensor_gradients(&shard, *products, objective(index))
                };
                shards.map(learn).reduce(add).into_iter().collect()
            }
        };
        let mut terms = vec![Vec::new(); self.parameters.len()];
        for (nats, gradients) in sums {
            self.nats = self.nats.clone() + nats;
            terms.iter_mut().zip(gradients).for_each(|(terms, gradient)| terms.push(gradient));
        }
        terms
    }

    /// A shard's rows, and its answers as this member names them.
    fn batch(&self, shard: &[&Example]) -> (Batch, Vec<Token>) {
        let mut batch = Batch::default();
        for example in shard {
            batch.push(&self.layout.shape, &example.source, &example.target, example.tags);
        }
        let answers = batch.answers.iter().map(|&answer| self.permutation.apply(answer)).collect();
        (batch, answers)
    }

    fn tensor_gradients(&self, shard: &[&Example], products: DType, objective: Objective) -> Shard {
        let (batch, answers) = self.batch(shard);
        let leaves: Vec<_> = self
            .parameters
            .iter()
            .map(|parameter| parameter.weights.clone().autodiff().require_grad())
            .collect();
        let ops = TensorOps {
            codes: self.codes.clone().autodiff(),
            matrices: leaves.iter().map(|leaf| leaf.clone().cast(products)).collect(),
            dropout: objective.dropout,
        };
        let device = ops.codes.device();
        device.seed(objective.seed);
        let logits = Transformer { layout: &self.layout, ops: &ops }.forward(&batch);
        let log_probabilities = activation::log_softmax(logits, 1);
        let answers = upload_indices(&answers, &device).unsqueeze_dim(1);
        let nats = -log_probabilities.clone().gather(1, answers).sum();
        let uniform_nats = -log_probabilities.mean_dim(1).sum();
        let smoothing = objective.label_smoothing;
        let loss =
            (nats.clone() * (1.0 - smoothing) + uniform_nats * smoothing) * objective.token_weight;
        let mut gradients = loss.backward();
        let take =
            |leaf: &Tensor<2>| leaf.grad_remove(&mut gradients).expect("every matrix is used");
        (nats.inner(), leaves.iter().map(take).collect())
    }
}

/// Some examples' summed loss, and their part of each matrix's gradient.
type Shard = (Tensor<1>, Vec<Tensor<2>>);

fn sum(terms: Vec<Tensor<2>>) -> Tensor<2> {
    terms.into_iter().reduce(|sum, term| sum + term).expect("a step has examples")
}

fn longest_first(examples: &[Example]) -> Vec<&Example> {
    let mut sorted: Vec<&Example> = examples.iter().collect();
    sorted.sort_by_key(|example| std::cmp::Reverse(example.size()));
    sorted
}

/// The same number of shards for each thread, all with about the same work.
fn even_shards(examples: &[Example], threads: usize) -> Vec<Vec<&Example>> {
    let total: usize = examples.iter().map(Example::size).sum();
    let count = total.div_ceil(CPU_SHARD_BYTES).next_multiple_of(threads).min(examples.len());
    let mut shards = vec![(0, Vec::new()); count];
    for example in longest_first(examples) {
        let (work, lightest) =
            shards.iter_mut().min_by_key(|(work, _)| *work).expect("there is a shard");
        // A target byte passes through the byte layers too, which about triples its cost.
        *work += example.source.len() + 3 * example.tokens();
        lightest.push(example);
    }
    shards.into_iter().map(|(_, shard)| shard).collect()
}

fn shards_of_like_length(examples: &[Example]) -> Vec<Vec<&Example>> {
    let mut shards: Vec<Vec<&Example>> = Vec::new();
    for example in longest_first(examples) {
        match shards.last_mut() {
            Some(shard) if (shard.len() + 1) * shard[0].size() <= GPU_SHARD_BYTES => {
                shard.push(example)
            }
            _ => shards.push(vec![example]),
        }
    }
    shards
}
