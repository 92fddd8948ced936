//! A member's matrices, as floats or as 8-bit integers.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    math,
    model::{Layout, MatrixSpec, Permutation, Role},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    #[default]
    Int8,
    F32,
}

impl Precision {
    pub fn of(self, spec: &MatrixSpec) -> Self {
        if spec.role.is_multiplied() { self } else { Self::F32 }
    }

    pub(super) fn stored_bytes(self, spec: &MatrixSpec) -> u64 {
        match self.of(spec) {
            Self::Int8 => 4 * spec.outputs as u64 + spec.size() as u64,
            Self::F32 => 4 * spec.size() as u64,
        }
    }
}

/// One matrix, `[inputs, outputs]`.
#[derive(Clone, Debug, PartialEq)]
pub enum Weights {
    Int8(Quantised),
    /// Shared, because a large model does not fit in memory twice.
    F32(Arc<[f32]>),
}

/// A weight is its value times its column's scale. Values lie within ±127.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantised {
    pub scales: Vec<f32>,
    pub values: Vec<i8>,
}

impl Weights {
    pub fn to_f32(&self) -> Arc<[f32]> {
        match self {
            Self::F32(weights) => weights.clone(),
            Self::Int8(Quantised { scales, values }) => {
                let scaled = values.iter().zip(scales.iter().cycle());
                scaled.map(|(&value, scale)| f32::from(value) * scale).collect()
            }
        }
    }

    pub fn to_int8(&self, outputs: usize) -> Cow<'_, Quantised> {
        let weights = match self {
            Self::Int8(quantised) => return Cow::Borrowed(quantised),
            Self::F32(weights) => weights,
        };
        let mut scales = vec![f32::MIN_POSITIVE; outputs];
        for row in weights.chunks_exact(outputs) {
            for (scale, weight) in scales.iter_mut().zip(row) {
                *scale = math::larger(*scale, weight.abs() / 127.0);
            }
        }
        let values = weights.iter().zip(scales.iter().cycle());
        let values = values.map(|(weight, scale)| (weight / scale).round() as i8).collect();
        Cow::Owned(Quantised { scales, values })
    }

    pub(super) fn to_bytes(&self, spec: &MatrixSpec, precision: Precision) -> Vec<u8> {
        let little_endian = |floats: &[f32]| {
            floats.iter().flat_map(|float| float.to_le_bytes()).collect::<Vec<_>>()
        };
        match precision.of(spec) {
            Precision::F32 => little_endian(&self.to_f32()),
            Precision::Int8 => {
                let quantised = self.to_int8(spec.outputs);
                [&little_endian(&quantised.scales), bytemuck::cast_slice(&quantised.values)]
                    .concat()
            }
        }
    }

    /// Returns `None` if a value is one that no writer stores.
    pub(super) fn read(spec: &MatrixSpec, precision: Precision, bytes: &[u8]) -> Option<Self> {
        let floats = |bytes: &[u8]| {
            let floats: Arc<[f32]> =
                bytes.as_chunks().0.iter().map(|&float| f32::from_le_bytes(float)).collect();
            floats.iter().all(|float| float.is_finite()).then_some(floats)
        };
        match precision.of(spec) {
            Precision::F32 => floats(bytes).map(Self::F32),
            Precision::Int8 => {
                let (scales, values) = bytes.split_at(4 * spec.outputs);
                let in_range = !values.contains(&i8::MIN.cast_unsigned());
                let values = bytemuck::cast_slice(values).to_vec();
                in_range
                    .then_some(Self::Int8(Quantised { scales: floats(scales)?.to_vec(), values }))
            }
        }
    }
}

/// One network of the ensemble.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub permutation: Permutation,
    /// In the order of [`Layout::matrices`].
    pub matrices: Vec<Weights>,
}

impl Member {
    /// An untrained member, whose layers each keep the size of what passes through them.
    pub fn random(layout: &Layout, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let matrices = layout.matrices.iter().map(|spec| {
            let (middle, spread) = match spec.role {
                Role::Bias => (0.0, 0.1),
                Role::Gain => (1.0, 0.1),
                Role::Scalar => (2.0, 0.1),
                _ => (0.0, (3.0 / spec.inputs as f32).sqrt()),
            };
            Weights::F32(
                (0..spec.size()).map(|_| middle + (2.0 * rng.f32() - 1.0) * spread).collect(),
            )
        });
        let permutation = if layout.shape.subwords() > 0 {
            Permutation::identity()
        } else {
            Permutation::random(seed)
        };
        Self { permutation, matrices: matrices.collect() }
    }
}
