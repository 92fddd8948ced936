//! A matrix on whatever hardware trains, so that the optimiser is written once.

use std::ops::{Add, Div, Mul, Sub};

use burn::tensor::Tensor;
use byteglot_cuda::Matrix;

#[derive(Clone)]
#[allow(
    clippy::large_enum_variant,
    reason = "a box would only add an allocation to each operation"
)]
pub enum Values {
    Burn(Tensor<2>),
    /// It may be a stack of matrices, on each of which the operations work apart.
    Cuda(Matrix),
}

/// The same expression on either kind.
macro_rules! on_either {
    ($values:expr, |$inner:ident| $result:expr) => {
        match $values {
            Values::Burn($inner) => Values::Burn($result),
            Values::Cuda($inner) => Values::Cuda($result),
        }
    };
}

const ONE_KIND: &str = "a learner's matrices are all on one device";

impl Values {
    pub fn download(&self) -> Vec<f32> {
        match self {
            Self::Burn(tensor) => tensor.to_data().try_into_vec().expect("parameters are f32"),
            Self::Cuda(matrix) => matrix.download(),
        }
    }

    pub fn dims(&self) -> [usize; 2] {
        match self {
            Self::Burn(tensor) => tensor.dims(),
            Self::Cuda(matrix) => matrix.dims(),
        }
    }

    pub(super) fn into_burn(self) -> Tensor<2> {
        let Self::Burn(tensor) = self else { unreachable!("{ONE_KIND}") };
        tensor
    }

    pub(super) fn into_cuda(self) -> Matrix {
        let Self::Cuda(matrix) = self else { unreachable!("{ONE_KIND}") };
        matrix
    }

    /// Only CUDA can stack more than one.
    pub(super) fn stack(layers: Vec<Self>) -> Self {
        match <[Self; 1]>::try_from(layers) {
            Ok([only]) => only,
            Err(layers) => {
                Self::Cuda(Matrix::stack(layers.into_iter().map(Self::into_cuda).collect()))
            }
        }
    }

    pub(super) fn unstack(self) -> Vec<Self> {
        match self {
            Self::Burn(_) => vec![self],
            Self::Cuda(stack) => stack.unstack().into_iter().map(Self::Cuda).collect(),
        }
    }

    /// The sum, as `[1, 1]`.
    pub(super) fn total(self) -> Self {
        match self {
            Self::Burn(tensor) => Self::Burn(tensor.sum().unsqueeze()),
            Self::Cuda(matrix) => Self::Cuda(matrix.total()),
        }
    }

    pub(super) fn identity(&self, size: usize) -> Self {
        match self {
            Self::Burn(tensor) => Self::Burn(Tensor::eye(size, &tensor.device())),
            Self::Cuda(matrix) => Self::Cuda(matrix.identity(size)),
        }
    }

    pub(super) fn transpose(self) -> Self {
        on_either!(self, |values| values.transpose())
    }

    pub(super) fn square(self) -> Self {
        on_either!(self, |values| values.square())
    }

    pub(super) fn sqrt(self) -> Self {
        on_either!(self, |values| values.sqrt())
    }

    pub(super) fn clamp_min(self, least: f32) -> Self {
        on_either!(self, |values| values.clamp_min(least))
    }
}

macro_rules! operators {
    (with a matrix: $($name:ident $method:ident),*; with a number: $($scalar:ident $scale:ident),*) => {
        $(impl $name for Values {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                match self {
                    Self::Burn(tensor) => Self::Burn(tensor.$method(other.into_burn())),
                    Self::Cuda(matrix) => Self::Cuda(matrix.$method(other.into_cuda())),
                }
            }
        })*
        $(impl $scalar<f32> for Values {
            type Output = Self;
            fn $scale(self, number: f32) -> Self {
                on_either!(self, |values| $scalar::$scale(values, number))
            }
        })*
    };
}

operators!(with a matrix: Add add, Sub sub, Div div; with a number: Add add, Mul mul, Div div);
