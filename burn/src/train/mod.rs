//! Gradient steps on one member. What to train on, and for how long, is the trainer's business.

mod fused;
mod hardware;
pub mod matmul;
mod memory;
mod optimiser;
mod shards;
mod stacks;
mod values;

use burn::tensor::{DType, GradientCheckpointingStrategy, Tensor, activation};
use byteglot_core::model::{
    Codes, Dropout, Layout, Permutation, Transformer,
    inputs::{Batch, Tags},
};
use byteglot_cuda::CudaOps;
pub use hardware::Hardware;
pub use memory::MemoryPlan;
use optimiser::Update;
pub use optimiser::{Method, Optimiser, Parameter};
use rayon::prelude::*;
use shards::Pair;
pub use values::Values;

use crate::{TensorOps, ops::upload_indices};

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
    nats: Values,
    gradients: Vec<Values>,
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
    table: Values,
    parameters: Vec<Parameter<Values>>,
    steps: u64,
    /// Stays on the device until it is asked for, so that a GPU never waits for the host.
    nats: Values,
}

impl Learner {
    pub fn new(
        layout: &Layout,
        codes: &Codes,
        optimiser: &Optimiser,
        hardware: &Hardware,
        state: LearnerState,
    ) -> Self {
        let parameters = state.parameters.into_iter().zip(&layout.matrices);
        Self {
            layout: layout.clone(),
            codes: codes.clone(),
            optimiser: optimiser.clone(),
            hardware: hardware.clone(),
            plan: MemoryPlan::new(layout, optimiser, hardware),
            table: hardware.upload(codes.permuted(&state.permutation), codes.width()),
            permutation: state.permutation,
            parameters: parameters
                .map(|(parts, spec)| parts.map(|part| hardware.upload(part.clone(), spec.outputs)))
                .collect(),
            steps: state.steps,
            nats: hardware.upload(vec![0.0], 1),
        }
    }

    /// All of it as it stands on the device, so that a large model can be saved without a copy.
    pub fn state(&self) -> LearnerState<Values> {
        let (permutation, parameters) = (self.permutation.clone(), self.parameters.clone());
        LearnerState { permutation, parameters, steps: self.steps }
    }

    /// The summed loss of the steps since the last call, in nats, without label smoothing.
    pub fn take_loss(&mut self) -> f64 {
        let zero = self.hardware.upload(vec![0.0], 1);
        std::mem::replace(&mut self.nats, zero).download()[0].into()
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
        let stacks = stacks::stacks(&self.layout, &self.hardware);
        let mut waiting: Vec<_> =
            std::mem::take(&mut self.parameters).into_iter().zip(terms).map(Some).collect();
        let mut take = |&index: &usize| waiting[index].take().expect("it is in one stack");
        let work: Vec<(Vec<_>, Vec<_>)> =
            stacks.iter().map(|stack| stack.iter().map(&mut take).unzip()).collect();
        // A GPU takes its work from one thread, in order.
        let least_per_thread =
            if matches!(self.hardware, Hardware::Cpu(_)) { 1 } else { usize::MAX };
        let work = work.into_par_iter().zip(&stacks).with_min_len(least_per_thread).with_max_len(1);
        let mut updated: Vec<_> = work
            .flat_map_iter(|((parameters, terms), stack)| {
                let role = self.layout.matrices[stack[0]].role;
                let gradient = Values::stack(terms.into_iter().map(sum).collect());
                stack
                    .iter()
                    .zip(update.apply(Parameter::stack(parameters), role, gradient).unstack())
            })
            .collect();
        updated.sort_by_key(|(index, _)| **index);
        self.parameters = updated.into_iter().map(|(_, parameter)| parameter).collect();
    }

    /// The gradient of the mean loss for each matrix, without taking a step.
    pub fn gradients(&mut self, examples: &[Example], step: Step) -> Vec<Values> {
        self.gradient_terms(examples, step).into_iter().map(sum).collect()
    }

    /// For each matrix, terms that add up to its gradient. The last additions are left to the
    /// thread that updates the matrix, which is about to have it in its cache anyway.
    fn gradient_terms(&mut self, examples: &[Example], step: Step) -> Vec<Vec<Values>> {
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
        let matrices = self.parameters.iter().map(|parameter| parameter.weights.clone());
        let all_sums: Vec<Sums> = match &self.hardware {
            Hardware::Cpu(arithmetic) => {
                let matrices: Vec<_> = matrices.map(Values::into_burn).collect();
                let table = self.table.clone().into_burn();
                let weights = fused::StepWeights::new(&self.layout, &table, &matrices, *arithmetic);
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
                let matrices: Vec<_> = matrices.map(Values::into_burn).collect();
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
            Hardware::Cuda { device, bf16 } => {
                let (table, matrices) =
                    (self.table.clone().into_cuda(), matrices.map(Values::into_cuda));
                let ops = CudaOps::learning(&table, matrices, *bf16, device);
                let learn = |(index, shard): (usize, &Vec<&Pair>)| {
                    let (batch, Objective { dropout, label_smoothing, seed, token_weight }) =
                        prepare(index, shard);
                    let network = Transformer { layout: &self.layout, ops: &ops, dropout };
                    let forward = || network.forward(&batch);
                    Values::Cuda(ops.learn(
                        forward,
                        &batch.answers,
                        [label_smoothing, token_weight],
                        seed,
                    ))
                };
                let shards = shards::even(&pairs, self.plan.shard_tokens, 1);
                let nats = sum(shards.iter().enumerate().map(learn).collect());
                vec![Sums {
                    nats,
                    gradients: ops.into_gradients().into_iter().map(Values::Cuda).collect(),
                }]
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
        let codes = tracked(&self.table.clone().into_burn());
        let ops = TensorOps { codes, matrices: leaves, products };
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
        let take = |leaf: &Tensor<2>| {
            Values::Burn(leaf.grad_remove(&mut gradients).expect("every matrix is used"))
        };
        Sums {
            nats: Values::Burn(nats.inner().unsqueeze()),
            gradients: ops.matrices.iter().map(take).collect(),
        }
    }
}

fn sum(terms: Vec<Values>) -> Values {
    terms.into_iter().reduce(|sum, term| sum + term).expect("a step has examples")
}

/// Shortens the whole gradient to a length of `most`, if it is longer. Each matrix gets one term.
fn clipped(gradients: Vec<Values>, most: f32) -> Vec<Vec<Values>> {
    let squares = gradients.iter().map(|gradient| gradient.clone().square().total());
    let excess = sum(squares.collect()).sqrt().clamp_min(most) / most;
    gradients.into_iter().map(|gradient| vec![gradient / excess.clone()]).collect()
}
