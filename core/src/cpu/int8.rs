//! Matrix products on 8-bit integers.
//!
//! Each input row is scaled to ±127 on its own, so a row's result never depends on its batch. Sums
//! are exact 32-bit integers, so every kernel gives the same bits.

use super::{Rows, portable::Portable};
use crate::{file::Quantised, math};

/// Columns that a kernel computes together.
pub(super) const PANEL: usize = 64;
/// Consecutive inputs that one 32-bit lane multiplies and sums.
pub(super) const QUAD: usize = 4;
/// Rows that a kernel computes together: a whole beam of the default width.
const TILE_ROWS: usize = 4;
/// Rows quantised together, few enough to stay in the first-level cache beside a panel.
const BLOCK_ROWS: usize = 32;

/// Four inputs' weights for every column of a panel, column by column.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Slab(pub [[i8; QUAD]; PANEL]);

/// A matrix in the order that kernels read it, padded with zeros to whole slabs.
pub(super) struct PackedMatrix {
    outputs: usize,
    /// Slabs in each panel.
    depth: usize,
    /// `[panels, depth]`
    slabs: Vec<Slab>,
    scales: Vec<f32>,
    /// Each column's sum, to undo a kernel's [`Kernel::INPUT_OFFSET`].
    sums: Vec<i32>,
}

crate::vectorised! {
    fn pack(matrix: &Quantised, quad_order: [usize; QUAD]) -> PackedMatrix {
        let outputs = matrix.scales.len();
        let depth = (matrix.values.len() / outputs).div_ceil(QUAD);
        let mut slabs = vec![Slab([[0; QUAD]; PANEL]); outputs.div_ceil(PANEL) * depth];
        let mut sums = vec![0; outputs];
        for (input, row) in matrix.values.chunks_exact(outputs).enumerate() {
            for (panel, columns) in row.chunks(PANEL).enumerate() {
                let quads: &mut [u32] = bytemuck::cast_slice_mut(&mut slabs[panel * depth + input / QUAD].0);
                for (quad, &weight) in quads.iter_mut().zip(columns) {
                    *quad |= (u32::from(weight.cast_unsigned()) << (8 * quad_order[input % QUAD])).to_le();
                }
            }
            for (sum, &weight) in sums.iter_mut().zip(row) {
                *sum += i32::from(weight);
            }
        }
        PackedMatrix { outputs, depth, slabs, scales: matrix.scales.clone(), sums }
    }
}

/// The inner loop for one instruction set.
pub(super) trait Kernel {
    /// A quantised input, in the type that the instructions take.
    type Input: Copy + Default;
    /// Added to every input, for instructions that want it unsigned.
    const INPUT_OFFSET: i32 = 0;
    /// Where each of four inputs' weights lies in a column's four bytes.
    const QUAD_ORDER: [usize; QUAD] = [0, 1, 2, 3];

    fn input(value: i8) -> Self::Input;

    /// The products of `ROWS` rows, each as long as `panel`, with that panel.
    ///
    /// # Safety
    /// The processor must have the kernel's instructions.
    unsafe fn tile<const ROWS: usize>(
        rows: [&[[Self::Input; QUAD]]; ROWS],
        panel: &[Slab],
        sums: &mut [[i32; PANEL]; TILE_ROWS],
    );
}

/// [`multiply`] compiled for one kernel.
#[derive(Clone, Copy)]
pub(super) struct Multiplier {
    pub name: &'static str,
    pub quad_order: [usize; QUAD],
    /// Safe to call, because a `Multiplier` is only made for a processor that has its instructions.
    pub function: unsafe fn(&Rows, &PackedMatrix, &mut Rows, f32),
}

impl Multiplier {
    /// Those that this processor can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let special = super::x86::multipliers();
        #[cfg(target_arch = "aarch64")]
        let special = super::arm::multipliers();
        #[cfg(all(target_arch = "wasm32", feature = "relaxed-simd"))]
        let special = super::wasm::multipliers();
        #[cfg(not(any(
            target_arch = "x86_64",
            target_arch = "aarch64",
            all(target_arch = "wasm32", feature = "relaxed-simd")
        )))]
        let special = std::iter::empty();
        special.chain([Self {
            name: "128-bit SIMD",
            quad_order: Portable::QUAD_ORDER,
            function: multiply::<Portable>,
        }])
    }

    pub fn fastest() -> Self {
        Self::available().next().expect("the portable kernel runs everywhere")
    }

    pub fn pack(self, matrix: &Quantised) -> PackedMatrix {
        pack(matrix, self.quad_order)
    }

    /// A column's weights, followed by the zeros that pad it.
    pub fn column(self, matrix: &PackedMatrix, column: usize) -> impl Iterator<Item = f32> {
        let slabs = matrix.slabs[column / PANEL * matrix.depth..][..matrix.depth].iter();
        let weights =
            slabs.flat_map(move |slab| self.quad_order.map(|place| slab.0[column % PANEL][place]));
        weights.map(move |weight| f32::from(weight) * matrix.scales[column])
    }

    /// `output = max(output + input × matrix, floor)`
    pub fn run(self, input: &Rows, matrix: &PackedMatrix, output: &mut Rows, floor: f32) {
        // SAFETY: see `function`.
        unsafe { (self.function)(input, matrix, output, floor) }
    }
}

/// # Safety
/// The processor must have the kernel's instructions.
#[inline(always)]
pub(super) unsafe fn multiply<K: Kernel>(
    input: &Rows,
    matrix: &PackedMatrix,
    output: &mut Rows,
    floor: f32,
) {
    let PackedMatrix { outputs, depth, .. } = *matrix;

    let mut quantised = vec![[K::Input::default(); QUAD]; input.count().min(BLOCK_ROWS) * depth];
    let mut row_scales = [0.0; BLOCK_ROWS];
    let mut sums = [[0; PANEL]; TILE_ROWS];

    let input_blocks = input.values.chunks(BLOCK_ROWS * input.width);
    for (input_block, output_block) in
        input_blocks.zip(output.values.chunks_mut(BLOCK_ROWS * outputs))
    {
        let block_rows = input_block.len() / input.width;
        for (index, row) in input_block.chunks_exact(input.width).enumerate() {
            row_scales[index] =
                quantise::<K>(row, quantised[index * depth..][..depth].as_flattened_mut());
        }
        for (panel_index, panel) in matrix.slabs.chunks_exact(depth).enumerate() {
            let columns = panel_index * PANEL..outputs.min((panel_index + 1) * PANEL);
            for first in (0..block_rows).step_by(TILE_ROWS) {
                let row = |index: usize| &quantised[(first + index) * depth..][..depth];
                let tile_rows = TILE_ROWS.min(block_rows - first);
                // SAFETY: the caller's promise.
                unsafe {
                    match tile_rows {
                        1 => K::tile([row(0)], panel, &mut sums),
                        2 => K::tile([row(0), row(1)], panel, &mut sums),
                        3 => K::tile([row(0), row(1), row(2)], panel, &mut sums),
                        _ => K::tile([row(0), row(1), row(2), row(3)], panel, &mut sums),
                    }
                }
                for (index, row_sums) in (first..first + tile_rows).zip(&sums) {
                    let targets =
                        output_block[index * outputs..][columns.clone()].iter_mut().zip(row_sums);
                    let column_terms =
                        matrix.scales[columns.clone()].iter().zip(&matrix.sums[columns.clone()]);
                    for ((target, &sum), (scale, &column_sum)) in targets.zip(column_terms) {
                        let exact = sum.wrapping_sub(K::INPUT_OFFSET.wrapping_mul(column_sum));
                        *target = math::larger(
                            *target + exact as f32 * (row_scales[index] * scale),
                            floor,
                        );
                    }
                }
            }
        }
    }
}

/// Writes `row` as integers within ±127, and returns what one of them is worth.
#[inline(always)]
fn quantise<K: Kernel>(row: &[f32], quantised: &mut [K::Input]) -> f32 {
    let magnitude = math::larger(math::max_magnitude(row), 1e-20);
    let factor = 127.0 / magnitude;
    for (target, value) in quantised.iter_mut().zip(row) {
        *target = K::input((value * factor + math::ROUNDING_BIAS).to_bits() as i8);
    }
    magnitude / 127.0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The extremes come first, because 16-bit intermediate sums would saturate on them.
    #[test]
    fn every_kernel_gives_the_exact_integer_product() {
        let mut rng = fastrand::Rng::with_seed(1);
        let cases = [
            (4, 1024, 64, 127..=127),
            (4, 1024, 64, -127..=-127),
            (1, 9, 257, -127..=127),
            (39, 130, 70, -127..=127),
        ];
        for (rows, inputs, outputs, range) in cases {
            let values: Vec<i8> = (0..inputs * outputs).map(|_| rng.i8(range.clone())).collect();
            let mut input = Rows::zeros(rows, inputs);
            for row in input.values.chunks_exact_mut(inputs) {
                row.fill_with(|| rng.i8(range.clone()).into());
                row[0] = 127.0; // makes the row's scale exactly one
            }
            let mut expected = Vec::new();
            for row in input.values.chunks_exact(inputs) {
                let product = |column| {
                    (0..inputs)
                        .map(|k| row[k] as i32 * i32::from(values[k * outputs + column]))
                        .sum::<i32>()
                };
                expected.extend((0..outputs).map(|column| product(column) as f32));
            }
            let matrix = Quantised { scales: vec![1.0; outputs], values };
            for multiplier in Multiplier::available() {
                let (packed, mut found) = (multiplier.pack(&matrix), Rows::zeros(rows, outputs));
                multiplier.run(&input, &packed, &mut found, f32::NEG_INFINITY);
                let last_column = matrix
                    .values
                    .iter()
                    .skip(outputs - 1)
                    .step_by(outputs)
                    .map(|&weight| f32::from(weight));
                assert!(multiplier.column(&packed, outputs - 1).take(inputs).eq(last_column));
                assert_eq!(
                    found.values, expected,
                    "{} on {rows}x{inputs}x{outputs}",
                    multiplier.name
                );
            }
        }
    }
}
