//! Muon and AdamW, one matrix or stack of matrices at a time.
//!
//! They are written here, and not taken from burn-optim, so that matrices can be updated on
//! separate threads and Muon's products can use the bf16 kernels.

use burn::tensor::DType;
use byteglot_core::model::Role;
use serde::{Deserialize, Serialize};

use super::{
    Hardware, Values,
    fused::{on_cpu, primitive, view},
};

/// Each row is the (a, b, c) of one step x ← ax + bx³ + cx⁵ on the singular values. Each is the
/// minimax fit to 1 on the range that the step before leaves, with 2% to spare for bf16. Together
/// they take 0.006–1 to 0.93–1.07.
const NEWTON_SCHULZ: [[f32; 3]; 4] = [
    [7.2182, -19.5470, 13.7314],
    [4.0559, -3.4678, 0.7691],
    [3.1226, -2.3628, 0.5038],
    [2.1258, -1.4711, 0.3763],
];

/// The root mean square of a typical Adam update. Muon's is scaled to it, so one rate serves both.
const ADAM_UPDATE_SIZE: f32 = 0.2;

/// Fourth powers vanish in f32 below about its square, as they do once a small corpus is known by heart.
const LEAST_BOUND: f32 = 1e-16;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Muon for the layers' matrices, and Adam for the output's, biases and the like.
    Muon,
    Adam,
}

impl Method {
    pub(super) fn orthogonalises(self, role: Role) -> bool {
        self == Self::Muon && role.is_multiplied() && role != Role::Output
    }
}

/// A recipe's `[optimiser]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Optimiser {
    pub method: Method,
    /// How much of the running mean of gradients is kept at each step.
    pub momentum: f32,
    /// The same for Adam's running mean of squared gradients.
    pub variance_momentum: f32,
    /// Weights shrink by this times the learning rate at each step.
    pub weight_decay: f32,
    /// Multiply matrices in bf16 where the hardware can. Weights and sums stay f32.
    pub bf16: bool,
    /// Save a moving average of the weights over about this many steps. 0 saves the last weights.
    pub average_steps: u32,
    /// The longest that the whole gradient may be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clip_norm: Option<f32>,
}

impl Default for Optimiser {
    fn default() -> Self {
        Self {
            method: Method::Muon,
            momentum: 0.9,
            variance_momentum: 0.98,
            weight_decay: 0.05,
            bf16: true,
            average_steps: 0,
            clip_norm: None,
        }
    }
}

/// A matrix and what the optimiser remembers of it, on a device or off it.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter<T> {
    pub weights: T,
    pub momentum: Option<T>,
    pub variance: Option<T>,
    pub average: Option<T>,
}

impl<T> Parameter<T> {
    pub fn new(weights: T) -> Self {
        Self { weights, momentum: None, variance: None, average: None }
    }

    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> Parameter<U> {
        let [momentum, variance, average] =
            [&self.momentum, &self.variance, &self.average].map(|part| part.as_ref().map(&convert));
        Parameter { weights: convert(&self.weights), momentum, variance, average }
    }
}

/// What one step does to every matrix.
pub(super) struct Update<'a> {
    pub optimiser: &'a Optimiser,
    pub hardware: &'a Hardware,
    pub learning_rate: f32,
    /// Counting from one.
    pub step: u64,
}

impl Update<'_> {
    pub fn apply(
        &self,
        parameter: Parameter<Values>,
        role: Role,
        gradient: Values,
    ) -> Parameter<Values> {
        let Optimiser {
            method,
            momentum: kept,
            variance_momentum,
            weight_decay,
            average_steps,
            ..
        } = *self.optimiser;
        let accumulate = |sum: Option<Values>, kept: f32, term: Values| match sum {
            Some(sum) => sum * kept + term,
            None => term,
        };
        // Both are kept as decaying sums. Dividing by this makes them means, unbiased from step one.
        let terms = |kept: f32| (1.0 - kept.powf(self.step as f32)) / (1.0 - kept);
        let momentum = accumulate(parameter.momentum, kept, gradient.clone());

        let (change, variance) = if method.orthogonalises(role) {
            let [rows, columns] = gradient.dims();
            let size = self.learning_rate * ADAM_UPDATE_SIZE * (rows.max(columns) as f32).sqrt();
            // Nesterov's look-ahead. Its scale is free, because orthogonalising forgets it.
            (self.orthogonalise(gradient * (1.0 / kept.max(1e-3)) + momentum.clone(), size), None)
        } else {
            let variance = accumulate(parameter.variance, variance_momentum, gradient.square());
            let spread = (variance.clone() / terms(variance_momentum)).sqrt() + 1e-9;
            (momentum.clone() / spread * (self.learning_rate / terms(kept)), Some(variance))
        };
        let decay = if role.is_multiplied() { self.learning_rate * weight_decay } else { 0.0 };
        let weights = parameter.weights * (1.0 - decay) - change;

        let average = (average_steps > 0).then(|| {
            // A short run averages over its last quarter, so that the untrained start is forgotten.
            let share = 1.0 / (average_steps as f32).min(self.step as f32 / 4.0).max(1.0);
            accumulate(parameter.average, 1.0 - share, weights.clone() * share)
        });
        Parameter { weights, momentum: Some(momentum), variance, average }
    }

    /// The matrix with the same singular vectors, and every singular value near `size`.
    fn orthogonalise(&self, matrix: Values, size: f32) -> Values {
        let [rows, columns] = matrix.dims();
        let tall = rows > columns;
        let identity = matrix.identity(rows.min(columns));
        let mut matrix = matrix;
        for (step, [a, b, c]) in NEWTON_SCHULZ.into_iter().enumerate() {
            let mut gram =
                self.gram(if tall { matrix.clone().transpose() } else { matrix.clone() });
            // The fourth root of Σσ⁴ bounds the largest σ more tightly than the usual root of Σσ².
            let bound = (step == 0).then(|| gram.clone().square().total().sqrt() + LEAST_BOUND);
            if let Some(bound) = &bound {
                gram = gram / bound.clone();
            }
            let last = if step + 1 == NEWTON_SCHULZ.len() { size } else { 1.0 };
            let mut factor = self.gram(gram.clone()) * (c * last)
                + gram * (b * last)
                + identity.clone() * (a * last);
            if let Some(bound) = bound {
                factor = factor / bound.sqrt();
            }
            matrix = if tall { self.product(matrix, factor) } else { self.product(factor, matrix) };
        }
        matrix
    }

    fn product(&self, left: Values, right: Values) -> Values {
        match self.hardware {
            Hardware::Cpu(arithmetic) => {
                let [_, width] = right.dims();
                let [left, right] = [left, right].map(|side| primitive(&side.into_burn()));
                on_cpu(arithmetic.product(view(&left), view(&right)), width)
            }
            Hardware::Tensors { products, .. } => {
                let [left, right] = [left, right].map(|side| side.into_burn().cast(*products));
                Values::Burn(left.matmul(right).cast(DType::F32))
            }
            Hardware::Cuda { bf16, .. } => {
                Values::Cuda(left.into_cuda().product(right.into_cuda(), *bf16))
            }
        }
    }

    fn gram(&self, factor: Values) -> Values {
        match self.hardware {
            Hardware::Cpu(arithmetic) => {
                let [rows, _] = factor.dims();
                on_cpu(arithmetic.gram(view(&primitive(&factor.into_burn()))), rows)
            }
            _ => self.product(factor.clone(), factor.transpose()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vanishing_gradient_never_makes_a_larger_step() {
        let (optimiser, hardware) = (Optimiser::default(), Hardware::cpu(false));
        let update =
            Update { optimiser: &optimiser, hardware: &hardware, learning_rate: 1.0, step: 1 };
        let mut rng = fastrand::Rng::with_seed(1);
        for power in 0..45 {
            let values = (0..32 * 48).map(|_| (rng.f32() - 0.5) * 0.1f32.powi(power)).collect();
            let step = update.orthogonalise(on_cpu(values, 48), 1.0);
            // It has 32 singular values, none much above one.
            let squares = step.square().total().download()[0];
            assert!(squares < 40.0, "{squares} at 1e-{power}");
        }
    }
}
