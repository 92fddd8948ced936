//! The integer kernel for 128-bit SIMD: wasm, NEON, and x86 without AVX2.

use wide::{i8x16, i16x8, i32x4};

use super::int8::{Kernel, PANEL, QUAD, Slab};

pub(super) struct Portable;

impl Kernel for Portable {
    type Input = i16;

    #[inline(always)]
    fn input(value: i8) -> i16 {
        value.into()
    }

    #[inline(always)]
    unsafe fn tile<const ROWS: usize>(rows: [&[[i16; QUAD]]; ROWS], panel: &[Slab], sums: &mut [[i32; PANEL]; 4]) {
        let rows = rows.map(|row| &row[..panel.len()]);
        // Four columns at a time. A vector of sums holds two columns, each as two halves.
        for group in 0..PANEL / 4 {
            let mut halves = [[i32x4::ZERO; 2]; ROWS];
            for (index, slab) in panel.iter().enumerate() {
                let weights: i8x16 = bytemuck::cast(slab.0.as_chunks::<4>().0[group]);
                let weights = [i16x8::from_i8x16_low(weights), i16x8::from_i8x16_high(weights)];
                for (row, halves) in rows.iter().zip(&mut halves) {
                    let inputs: i16x8 = bytemuck::cast(wide::u64x2::splat(bytemuck::cast(row[index])));
                    halves[0] += inputs.dot(weights[0]);
                    halves[1] += inputs.dot(weights[1]);
                }
            }
            for (sums, halves) in sums.iter_mut().zip(halves) {
                let columns: [[i32; 2]; 4] = bytemuck::cast(halves);
                sums.as_chunks_mut().0[group] = columns.map(|[first, second]| first.wrapping_add(second));
            }
        }
    }
}
