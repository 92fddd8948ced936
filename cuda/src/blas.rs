//! Products of matrices that are stored row by row, on cuBLAS, which stores them column by column.

use cudarc::cublas::{
    result::{gemm_ex, gemm_strided_batched_ex},
    sys::{
        cublasComputeType_t::{CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
        cublasGemmAlgo_t::CUBLAS_GEMM_DFALT,
        cublasOperation_t::{self, CUBLAS_OP_N, CUBLAS_OP_T},
        cudaDataType::{self, CUDA_R_16BF, CUDA_R_32F},
    },
};

use crate::device::{Device, FAILED};

/// `rows` and `width` are as it is stored.
#[derive(Clone, Copy)]
pub struct View {
    pub address: u64,
    pub rows: usize,
    pub width: usize,
    pub bf16: bool,
    pub transposed: bool,
}

impl View {
    pub fn t(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    pub fn dims(self) -> [usize; 2] {
        if self.transposed { [self.width, self.rows] } else { [self.rows, self.width] }
    }

    fn operation(self) -> cublasOperation_t {
        if self.transposed { CUBLAS_OP_T } else { CUBLAS_OP_N }
    }

    fn kind(self) -> cudaDataType {
        if self.bf16 { CUDA_R_16BF } else { CUDA_R_32F }
    }
}

pub struct Product {
    pub scale: f32,
    /// Add to the output, and do not replace it.
    pub accumulate: bool,
    /// Each view is the first of this many matrices, which lie end to end.
    pub layers: usize,
    /// f32 factors may be rounded to ten bits, for the tensor cores.
    pub rounded: bool,
}

impl Default for Product {
    fn default() -> Self {
        Self { scale: 1.0, accumulate: false, layers: 1, rounded: false }
    }
}

impl Device {
    /// cuBLAS sees each matrix as its transpose, so it is asked for outputᵀ = rightᵀ × leftᵀ.
    #[rustfmt::skip]
    pub(crate) fn multiply(&self, output: View, left: View, right: View, product: Product) {
        let ([rows, inner], [also_inner, columns]) = (left.dims(), right.dims());
        assert!(inner == also_inner && output.dims() == [rows, columns] && !output.transposed);
        let [rows, inner, columns] = [rows, inner, columns].map(|size| size as i32);
        let (scale, kept) = (product.scale, f32::from(u8::from(product.accumulate)));
        let (scale, kept) = ((&raw const scale).cast(), (&raw const kept).cast());
        let sums = if product.rounded { CUBLAS_COMPUTE_32F_FAST_TF32 } else { CUBLAS_COMPUTE_32F };
        let size = |view: View| (view.rows * view.width) as i64;
        let handle = *self.blas.handle();
        self.bind();
        // SAFETY: the two scalars are read before the call returns, and the rest is on the card.
        unsafe {
            // Only the plain call splits a long sum over the card, as a weight's gradient needs.
            if product.layers == 1 {
                gemm_ex(
                    handle, right.operation(), left.operation(), columns, rows, inner, scale,
                    right.address as _, right.kind(), right.width as i32,
                    left.address as _, left.kind(), left.width as i32,
                    kept, output.address as _, output.kind(), columns,
                    sums, CUBLAS_GEMM_DFALT,
                )
            } else {
                gemm_strided_batched_ex(
                    handle, right.operation(), left.operation(), columns, rows, inner, scale,
                    right.address as _, right.kind(), right.width as i32, size(right),
                    left.address as _, left.kind(), left.width as i32, size(left),
                    kept, output.address as _, output.kind(), columns, size(output),
                    product.layers as i32, sums, CUBLAS_GEMM_DFALT,
                )
            }
        }
        .expect(FAILED);
    }
}
