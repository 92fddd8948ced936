//! Matrix products in f32, for models that are stored so.

use std::ops::Range;

use rayon::prelude::*;

use super::Rows;

/// Up to this many rows, reading the weights is the whole cost, and packing them would double it.
const FEW_ROWS: usize = 8;
/// Columns that one thread takes at a time.
const STRIPE: usize = 512;
/// Rows of weights that are read side by side.
const STREAMS: usize = 8;
/// A smaller matrix is done before another thread could start on it.
const SHARED_WEIGHTS: usize = 1 << 19;

/// `output += input × weights`, where `weights` is `[input.width, output.width]`.
pub(super) fn multiply(input: &Rows, weights: &[f32], output: &mut Rows) {
    let (rows, depth, columns) = (input.count(), input.width, output.width);
    assert!(weights.len() == depth * columns && output.count() == rows);
    if rows > FEW_ROWS || !depth.is_multiple_of(STREAMS) {
        return multiply_packed(input, weights, output);
    }
    let stripe = |index: usize| index * STRIPE..columns.min((index + 1) * STRIPE);
    let stripes = (0..columns.div_ceil(STRIPE)).into_par_iter();
    let products: Vec<_> =
        (stripes.with_min_len(if weights.len() < SHARED_WEIGHTS { usize::MAX } else { 1 }))
            .map(|index| multiply_stripe(input, weights, stripe(index)))
            .collect();
    for (index, product) in products.iter().enumerate() {
        let terms = product.chunks_exact(stripe(index).len());
        for (row, terms) in output.values.chunks_exact_mut(columns).zip(terms) {
            crate::math::add_scaled(&mut row[stripe(index)], 1.0, terms);
        }
    }
}

crate::vectorised! {
    /// `[rows, stripe]`
    fn multiply_stripe(input: &Rows, weights: &[f32], stripe: Range<usize>) -> Vec<f32> {
        let (columns, width) = (weights.len() / input.width, stripe.len());
        let mut product = vec![0.0; input.count() * width];
        for (first, block) in (0..).step_by(STREAMS).zip(weights.chunks_exact(STREAMS * columns)) {
            let streams: [&[f32]; STREAMS] = std::array::from_fn(|row| &block[row * columns + stripe.start..][..width]);
            for (sums, row) in product.chunks_exact_mut(width).zip(input.values.chunks_exact(input.width)) {
                let factors: [f32; STREAMS] = std::array::from_fn(|stream| row[first + stream]);
                for column in 0..width {
                    sums[column] += (0..STREAMS).map(|stream| factors[stream] * streams[stream][column]).sum::<f32>();
                }
            }
        }
        product
    }
}

fn multiply_packed(input: &Rows, weights: &[f32], output: &mut Rows) {
    let (depth, columns) = (input.width, output.width);
    // SAFETY: the caller checked the sizes.
    unsafe {
        gemm::gemm(
            input.count(),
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
