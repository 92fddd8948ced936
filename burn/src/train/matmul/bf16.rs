//! Matrix products on AVX-512's bf16 instructions, which do twice the work of f32's. No Rust
//! library uses them: `gemm` and burn widen bf16 to f32 first.
//!
//! One instruction multiplies a pair of neighbours along the depth, so both operands are stored as
//! such pairs, each in a `u32`.

use std::{arch::x86_64::*, mem::MaybeUninit, ops::Range};

use super::View;

/// A tile of the result is this many rows by [`COLUMNS`], and stays in sixteen registers.
const ROWS: usize = 8;
const COLUMNS: usize = 32;
/// Rows of the left matrix converted at a time.
const BLOCK_ROWS: usize = 64;
/// Depth converted at a time when it is the batch, so that both operands stay in the cache.
const BLOCK_DEPTH: usize = 512;

/// How far ahead of a conversion its input is asked for.
const PREFETCH_FLOATS: usize = 2048;

pub fn available() -> bool {
    is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("avx512bw")
}

/// One pair for each column of a panel.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u32; COLUMNS]);

/// A matrix cut into panels of [`COLUMNS`] columns, padded with zeros.
pub struct Panels {
    /// `[panels, stride]`
    lines: Vec<Line>,
    pairs: usize,
    stride: usize,
    columns: usize,
}

/// The mask of the first `count` of sixteen lanes.
#[inline]
fn first_lanes(count: usize) -> __mmask16 {
    ((1u32 << count.min(16)) - 1) as __mmask16
}

/// Thirty-two values from `start` on as bf16, with zeros past the end of `row`.
#[inline]
#[target_feature(enable = "avx512bf16,avx512bw")]
fn convert(row: &[f32], start: usize) -> __m512i {
    let half = |start: usize| {
        if let Some(whole) = row.get(start..start + 16) {
            return bytemuck::pod_read_unaligned(bytemuck::cast_slice(whole));
        }
        // SAFETY: the mask stops at the end of the row.
        unsafe {
            _mm512_maskz_loadu_ps(
                first_lanes(row.len().saturating_sub(start)),
                row.as_ptr().wrapping_add(start),
            )
        }
    };
    // SAFETY: both are plain 512-bit vectors.
    unsafe { std::mem::transmute(_mm512_cvtne2ps_pbh(half(start + 16), half(start))) }
}

/// Asks for the thirty-two floats at `place`, which need not exist.
#[inline]
#[target_feature(enable = "avx512bf16,avx512bw")]
fn prefetch(place: *const f32) {
    _mm_prefetch::<_MM_HINT_T0>(place.cast());
    _mm_prefetch::<_MM_HINT_T0>(place.wrapping_add(16).cast());
}

/// Writes a row as pairs, padded with zeros to the length of `pairs`.
#[inline]
#[target_feature(enable = "avx512bf16,avx512bw")]
fn convert_row(row: &[f32], pairs: &mut [u32]) {
    for (index, chunk) in pairs.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        prefetch(row.as_ptr().wrapping_add(32 * index + PREFETCH_FLOATS));
        *chunk = bytemuck::cast(convert(row, 32 * index));
    }
}

fn stored_row<'a>(view: &View<'a>, row: usize) -> &'a [f32] {
    if row < view.stored[0] { &view.values[row * view.stride..][..view.stored[1]] } else { &[] }
}

impl Panels {
    #[target_feature(enable = "avx512bf16,avx512bw")]
    pub fn new(matrix: View) -> Self {
        if matrix.transposed {
            Self::of_transposed(&matrix)
        } else {
            Self::of_rows(&matrix, 0..matrix.stored[0])
        }
    }

    #[target_feature(enable = "avx512bf16,avx512bw")]
    fn of_rows(matrix: &View, rows: Range<usize>) -> Self {
        let (pairs, columns) = (rows.len().div_ceil(2), matrix.stored[1]);
        // An odd stride spreads the panels, which are written side by side, over the cache's sets.
        let stride = pairs | 1;
        let count = columns.div_ceil(COLUMNS) * stride;
        let ahead = PREFETCH_FLOATS.next_multiple_of(2 * matrix.stride);
        let mut lines = Vec::with_capacity(count);
        // Picks words 0, 32, 1, 33, … of two vectors, and then words 16, 48, 17, 49, …
        let interleave: [__m512i; 2] = bytemuck::cast(std::array::from_fn::<u16, 64, _>(|word| {
            (word / 2 + word % 2 * 32) as u16
        }));
        for pair in 0..pairs {
            let both = [0, 1].map(|row| stored_row(matrix, rows.start + 2 * pair + row));
            for (panel, start) in (0..columns).step_by(COLUMNS).enumerate() {
                // Saved activations have long left the cache.
                for row in both {
                    prefetch(row.as_ptr().wrapping_add(start + ahead));
                }
                let (upper, lower) = (convert(both[0], start), convert(both[1], start));
                let left = _mm512_permutex2var_epi16(upper, interleave[0], lower);
                let right = _mm512_permutex2var_epi16(upper, interleave[1], lower);
                lines.spare_capacity_mut()[panel * stride + pair]
                    .write(Line(bytemuck::cast([left, right])));
            }
        }
        lines.spare_capacity_mut()[..count]
            .chunks_exact_mut(stride)
            .for_each(|panel| panel[pairs..].fill(MaybeUninit::new(Line([0; COLUMNS]))));
        // SAFETY: the loops wrote every pair of every panel.
        unsafe { lines.set_len(count) };
        Self { lines, pairs, stride, columns }
    }

    #[target_feature(enable = "avx512bf16,avx512bw")]
    fn of_transposed(matrix: &View) -> Self {
        let (pairs, columns) = (matrix.stored[1].div_ceil(2), matrix.stored[0]);
        let mut lines = Vec::with_capacity(columns.div_ceil(COLUMNS) * pairs);
        for first_column in (0..columns).step_by(COLUMNS) {
            for first_pair in (0..pairs).step_by(16) {
                let mut halves = [[_mm512_setzero_si512(); 16]; 2];
                for (half, square) in halves.iter_mut().enumerate() {
                    for (index, vector) in square.iter_mut().enumerate() {
                        *vector = convert(
                            stored_row(matrix, first_column + 16 * half + index),
                            2 * first_pair,
                        );
                    }
                    *square = transpose(*square);
                }
                let whole =
                    (0..16.min(pairs - first_pair)).map(|pair| [halves[0][pair], halves[1][pair]]);
                lines.extend(whole.map(|line| Line(bytemuck::cast(line))));
            }
        }
        Self { lines, pairs, stride: pairs, columns }
    }

    fn panel(&self, first_column: usize) -> &[Line] {
        &self.lines[first_column / COLUMNS * self.stride..][..self.pairs]
    }

    /// `start + left × self`, for a `left` that is not transposed.
    #[target_feature(enable = "avx512bf16,avx512bw")]
    pub fn product(
        &self,
        left: View,
        start: Option<&[f32]>,
        finish: &mut dyn FnMut(usize, &mut [f32]),
    ) -> Vec<f32> {
        let [rows, depth] = left.stored;
        assert!(!left.transposed && depth.div_ceil(2) == self.pairs);
        let (columns, stride) = (self.columns, self.pairs.next_multiple_of(16));
        let mut block = vec![0; BLOCK_ROWS * stride];
        let mut result = Vec::with_capacity(rows * columns);
        for first_row in (0..rows).step_by(BLOCK_ROWS) {
            let block_rows = BLOCK_ROWS.min(rows - first_row);
            for (row, pairs) in (first_row..rows).zip(block.chunks_exact_mut(stride)) {
                convert_row(stored_row(&left, row), pairs);
            }
            let span = first_row * columns..(first_row + block_rows) * columns;
            match start {
                Some(start) => result.extend_from_slice(&start[span.clone()]),
                None => result.resize(span.end, 0.0),
            }
            let target = &mut result[span.clone()];
            for column in (0..columns).step_by(COLUMNS) {
                for row in (0..block_rows).step_by(ROWS) {
                    add_tile(
                        target,
                        columns,
                        [row, column],
                        &block[row * stride..],
                        [stride, 1],
                        self.panel(column),
                    );
                }
            }
            finish(span.start, target);
        }
        result
    }

    /// `target += selfᵀ × right`. With `lower_only`, tiles wholly above the diagonal are skipped.
    #[target_feature(enable = "avx512bf16,avx512bw")]
    fn add_transposed_product(&self, right: &Self, target: &mut [f32], lower_only: bool) {
        for first_row in (0..self.columns).step_by(COLUMNS) {
            let lines = self.panel(first_row);
            // SAFETY: a line is `COLUMNS` integers and nothing else.
            let left: &[u32] =
                unsafe { std::slice::from_raw_parts(lines.as_ptr().cast(), lines.len() * COLUMNS) };
            for column in
                (0..if lower_only { first_row + 1 } else { right.columns }).step_by(COLUMNS)
            {
                for row in (first_row..self.columns.min(first_row + COLUMNS)).step_by(ROWS) {
                    add_tile(
                        target,
                        right.columns,
                        [row, column],
                        &left[row - first_row..],
                        [1, COLUMNS],
                        right.panel(column),
                    );
                }
            }
        }
    }
}

/// `leftᵀ × right`, for two matrices with the same rows: the gradient of a weight.
#[target_feature(enable = "avx512bf16,avx512bw")]
pub fn sum_of_outer_products(left: View, right: View) -> Vec<f32> {
    let depth = left.stored[0];
    assert!(!left.transposed && !right.transposed && depth == right.stored[0]);
    let mut result = vec![0.0; left.stored[1] * right.stored[1]];
    // Equal blocks, and even ones so that no pair straddles two.
    let step = depth.div_ceil(depth.div_ceil(BLOCK_DEPTH)).next_multiple_of(2);
    for start in (0..depth).step_by(step) {
        let rows = start..depth.min(start + step);
        Panels::of_rows(&left, rows.clone()).add_transposed_product(
            &Panels::of_rows(&right, rows),
            &mut result,
            false,
        );
    }
    result
}

/// `matrix × matrixᵀ`
#[target_feature(enable = "avx512bf16,avx512bw")]
pub fn gram(matrix: View) -> Vec<f32> {
    let panels = Panels::new(matrix.t());
    let size = panels.columns;
    let mut result = vec![0.0; size * size];
    panels.add_transposed_product(&panels, &mut result, true);
    for row in (0..size).step_by(16) {
        let lanes = first_lanes(size - row);
        for column in (0..row / COLUMNS * COLUMNS).step_by(16) {
            let mut square = [_mm512_setzero_si512(); 16];
            for (vector, row) in square.iter_mut().zip(row..size) {
                *vector = bytemuck::pod_read_unaligned(bytemuck::cast_slice(
                    &result[row * size + column..][..16],
                ));
            }
            for (vector, column) in transpose(square).into_iter().zip(column..) {
                let mirrored = &mut result[column * size + row..(column + 1) * size];
                // SAFETY: the mask stops at the end of the row.
                unsafe { _mm512_mask_storeu_epi32(mirrored.as_mut_ptr().cast(), lanes, vector) };
            }
        }
    }
    result
}

/// Transposes sixteen vectors of sixteen 32-bit lanes, by four perfect shuffles.
#[inline]
#[target_feature(enable = "avx512bf16,avx512bw")]
fn transpose(mut square: [__m512i; 16]) -> [__m512i; 16] {
    let interleave: [__m512i; 2] =
        bytemuck::cast(std::array::from_fn::<u32, 32, _>(|lane| (lane / 2 + lane % 2 * 16) as u32));
    for _ in 0..4 {
        let before = square;
        for (index, vector) in square.iter_mut().enumerate() {
            *vector = _mm512_permutex2var_epi32(
                before[index / 2],
                interleave[index % 2],
                before[index / 2 + 8],
            );
        }
    }
    square
}

/// Adds one tile of a product to `target`, as much of it as fits. `left_steps` leads to the next
/// row and to the next pair of `left`, which must hold all [`ROWS`] rows.
#[inline]
#[target_feature(enable = "avx512bf16,avx512bw")]
fn add_tile(
    target: &mut [f32],
    columns: usize,
    corner: [usize; 2],
    left: &[u32],
    left_steps: [usize; 2],
    right: &[Line],
) {
    let ([first_row, first_column], [row_step, pair_step]) = (corner, left_steps);
    assert!(
        (ROWS - 1) * row_step + (right.len() - 1) * pair_step < left.len()
            && first_column < columns
    );
    let rows = ROWS.min(target.len() / columns - first_row);
    let masks = [
        first_lanes(columns - first_column),
        first_lanes((columns - first_column).saturating_sub(16)),
    ];
    let corner = target.as_mut_ptr().wrapping_add(first_row * columns + first_column);
    let place = |row: usize, half: usize| corner.wrapping_add(row * columns + 16 * half);
    for row in 0..rows {
        prefetch(place(row, 0));
    }
    let mut sums = [[_mm512_setzero_ps(); 2]; ROWS];
    // SAFETY: the assertion bounds every read of `left`. `rows` and `masks` bound those of `target`.
    unsafe {
        for (pair, line) in right.iter().enumerate() {
            let halves: [__m512bh; 2] = std::mem::transmute(*line);
            for (row, sums) in sums.iter_mut().enumerate() {
                let value = left.get_unchecked(row * row_step + pair * pair_step).cast_signed();
                let value: __m512bh = std::mem::transmute(_mm512_set1_epi32(value));
                sums[0] = _mm512_dpbf16_ps(sums[0], value, halves[0]);
                sums[1] = _mm512_dpbf16_ps(sums[1], value, halves[1]);
            }
        }
        for (row, sums) in sums.into_iter().enumerate() {
            for half in 0..2 {
                let mask = if row < rows { masks[half] } else { 0 };
                let before = _mm512_maskz_loadu_ps(mask, place(row, half));
                _mm512_mask_storeu_ps(place(row, half), mask, _mm512_add_ps(before, sums[half]));
            }
        }
    }
}
