//! Matrix products in f32, for models that are stored so.

use std::sync::Arc;

use super::Rows;

/// `output += input × weights`, where `weights` is `[input.width, output.width]`.
pub(super) fn multiply(input: &Rows, weights: &Arc<[f32]>, output: &mut Rows) {
    let (rows, depth, columns) = (input.count(), input.width, output.width);
    assert!(weights.len() == depth * columns && output.count() == rows);
    // SAFETY: the sizes are checked above.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            output.values.as_mut_ptr(),
            1,
            columns as isize,
            true,
            input.values.as_ptr(),
            1,
            depth as isize,
            weights.as_ptr(),
            1,
            columns as isize,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::Rayon(0),
        );
    }
}
