//! The integer kernel for 128-bit SIMD: wasm, older Arm, and x86 without AVX2.

use wide::{i16x8, i32x4};

use super::int8::{Kernel, PANEL, QUAD, Slab};

pub(super) struct Portable;

impl Kernel for Portable {
    type Input = i16;
    /// The low bytes of a column's two 16-bit lanes go with its first two inputs, and the high
    /// bytes with the other two. Shifts then widen them, with no shuffle.
    const QUAD_ORDER: [usize; QUAD] = [0, 2, 1, 3];

    #[inline(always)]
    fn input(value: i8) -> i16 {
        value.into()
    }

    #[inline(always)]
    unsafe fn tile<const ROWS: usize>(
        rows: [&[[i16; QUAD]]; ROWS],
        panel: &[Slab],
        sums: &mut [[i32; PANEL]; 4],
    ) {
        assert!(rows.iter().all(|row| row.len() == panel.len()));
        // Eight columns at a time, which with four rows fills half of x86's registers with sums.
        for group in 0..PANEL / 8 {
            let mut totals = [[i32x4::ZERO; 2]; ROWS];
            for (index, slab) in panel.iter().enumerate() {
                let weights: [i16x8; 2] = bytemuck::cast(slab.0.as_chunks::<8>().0[group]);
                let (low, high) =
                    (weights.map(|lanes| (lanes << 8) >> 8), weights.map(|lanes| lanes >> 8));
                for (row, totals) in rows.iter().zip(&mut totals) {
                    // SAFETY: the rows' length is checked above.
                    let pairs: [i32; 2] = bytemuck::cast(unsafe { *row.get_unchecked(index) });
                    let [first, second]: [i16x8; 2] =
                        pairs.map(|pair| bytemuck::cast(i32x4::splat(pair)));
                    totals[0] += first.dot(low[0]) + second.dot(high[0]);
                    totals[1] += first.dot(low[1]) + second.dot(high[1]);
                }
            }
            for (sums, totals) in sums.iter_mut().zip(totals) {
                sums.as_chunks_mut::<8>().0[group] = bytemuck::cast(totals);
            }
        }
    }
}
