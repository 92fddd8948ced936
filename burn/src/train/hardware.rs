//! Where and how the arithmetic is done.

use burn::tensor::{DType, Device};
use byteglot_cuda::Matrix;

use super::{Values, matmul::Arithmetic};
use crate::ops::upload;

#[derive(Clone, Debug)]
pub enum Hardware {
    /// Fused kernels, on the threads of the current rayon pool.
    Cpu(Arithmetic),
    /// burn's own operations, which reach any GPU. `memory` is in bytes, if it is known.
    Tensors { device: Device, products: DType, memory: Option<u64> },
    /// cuBLAS and fused kernels.
    Cuda { device: byteglot_cuda::Device, bf16: bool },
}

impl Hardware {
    pub fn cpu(prefer_bf16: bool) -> Self {
        Self::Cpu(Arithmetic::new(prefer_bf16))
    }

    pub fn tensors(device: Device, prefer_bf16: bool, memory: Option<u64>) -> Self {
        let bf16 = prefer_bf16 && device.supports_dtype(DType::BF16);
        Self::Tensors { device, products: if bf16 { DType::BF16 } else { DType::F32 }, memory }
    }

    pub fn cuda(device: byteglot_cuda::Device, prefer_bf16: bool) -> Self {
        Self::Cuda { bf16: prefer_bf16 && device.has_bf16(), device }
    }

    pub fn is_bf16(&self) -> bool {
        match self {
            Self::Cpu(arithmetic) => arithmetic.is_bf16(),
            Self::Tensors { products, .. } => *products == DType::BF16,
            Self::Cuda { bf16, .. } => *bf16,
        }
    }

    /// The bytes of a GPU that one member may use, if that is known.
    pub fn gpu_memory(&self) -> Option<u64> {
        match self {
            Self::Cpu(_) => None,
            Self::Tensors { memory, .. } => *memory,
            Self::Cuda { device, .. } => Some(device.memory()),
        }
    }

    /// How many members train on its card at once.
    pub fn sharers(&self) -> usize {
        if let Self::Cuda { device, .. } = self { device.sharers() } else { 1 }
    }

    pub(super) fn upload(&self, values: Vec<f32>, width: usize) -> Values {
        match self {
            Self::Cpu(_) => Values::Burn(upload(values, width, &Device::flex())),
            Self::Tensors { device, .. } => Values::Burn(upload(values, width, device)),
            Self::Cuda { device, .. } => Values::Cuda(Matrix::upload(&values, width, device)),
        }
    }
}
