//! Integer kernels for x86 processors, chosen at run time.

use std::arch::x86_64::*;

use super::{
    Rows,
    int8::{Kernel, Multiplier, PANEL, PackedMatrix, QUAD, Slab, multiply},
};

/// Yields `multiply::<$kernel>`, compiled with the features, if this processor has them all.
macro_rules! multiplier {
    ($name:literal, $kernel:ty, $($feature:tt),+) => {{
        $(#[target_feature(enable = $feature)])+
        unsafe fn function(input: &Rows, matrix: &PackedMatrix, output: &mut Rows, floor: f32) {
            // SAFETY: the features were detected below.
            unsafe { multiply::<$kernel>(input, matrix, output, floor) }
        }
        ($(is_x86_feature_detected!($feature))&&+).then_some(Multiplier { name: $name, quad_order: <$kernel>::QUAD_ORDER, function })
    }};
}

pub(super) fn multipliers() -> impl Iterator<Item = Multiplier> {
    let candidates = [
        multiplier!("AVX-512 VNNI", Avx512Vnni, "avx512f", "avx512bw", "avx512vl", "avx512vnni"),
        multiplier!("AVX-VNNI", AvxVnni, "avx2", "avxvnni"),
        multiplier!("AVX2", Avx2, "avx2"),
    ];
    candidates.into_iter().flatten()
}

/// Defines a kernel from its vector type, how many vectors of a row's sums fit the registers, and
/// the step that adds the products of four inputs to them.
macro_rules! kernel {
    ($name:ident, offset $offset:literal, [$vector:ty; $count:literal], $splat:ident, $step:expr) => {
        struct $name;

        impl Kernel for $name {
            type Input = u8;
            const INPUT_OFFSET: i32 = $offset;

            #[inline(always)]
            fn input(value: i8) -> u8 {
                value.cast_unsigned().wrapping_add($offset)
            }

            #[inline(always)]
            unsafe fn tile<const ROWS: usize>(
                rows: [&[[u8; QUAD]]; ROWS],
                panel: &[Slab],
                sums: &mut [[i32; PANEL]; 4],
            ) {
                type Columns = [$vector; $count];
                assert!(rows.iter().all(|row| row.len() == panel.len()));
                // SAFETY: the caller has the instructions. A slab and a row of sums are both a whole
                // number of `Columns`, slabs are aligned, and the rows' length is checked above.
                unsafe {
                    for group in 0..size_of::<Slab>() / size_of::<Columns>() {
                        let mut totals: [Columns; ROWS] = std::mem::zeroed();
                        for (index, slab) in panel.iter().enumerate() {
                            let weights =
                                std::ptr::from_ref(slab).cast::<Columns>().add(group).read();
                            for row in 0..ROWS {
                                let inputs =
                                    $splat(i32::from_le_bytes(*rows[row].get_unchecked(index)));
                                for vector in 0..$count {
                                    totals[row][vector] =
                                        $step(totals[row][vector], inputs, weights[vector]);
                                }
                            }
                        }
                        for row in 0..ROWS {
                            sums[row]
                                .as_mut_ptr()
                                .cast::<Columns>()
                                .add(group)
                                .write_unaligned(totals[row]);
                        }
                    }
                }
            }
        }
    };
}

kernel!(Avx512Vnni, offset 128, [__m512i; 4], _mm512_set1_epi32, _mm512_dpbusd_epi32);
kernel!(AvxVnni, offset 128, [__m256i; 2], _mm256_set1_epi32, _mm256_dpbusd_avx_epi32);
kernel!(Avx2, offset 0, [__m256i; 2], _mm256_set1_epi32, avx2_step);

/// AVX2 sums pairs of products in 16 bits, which offset inputs would saturate. Moving each input's
/// sign onto its weight keeps a pair within 2 × 127 × 127.
#[inline]
#[target_feature(enable = "avx2")]
fn avx2_step(totals: __m256i, inputs: __m256i, weights: __m256i) -> __m256i {
    let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(inputs), _mm256_sign_epi8(weights, inputs));
    _mm256_add_epi32(totals, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
}
