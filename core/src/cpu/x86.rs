//! Integer kernels for x86 processors, chosen at run time.

use std::arch::x86_64::*;

use super::{
    int8::Multiplier,
    kernel::{kernel, multiplier},
};

pub(super) fn multipliers() -> impl Iterator<Item = Multiplier> {
    let candidates = [
        multiplier!(
            "AVX-512 VNNI",
            Avx512Vnni,
            is_x86_feature_detected,
            "avx512f",
            "avx512bw",
            "avx512vl",
            "avx512vnni"
        ),
        multiplier!("AVX-VNNI", AvxVnni, is_x86_feature_detected, "avx2", "avxvnni"),
        multiplier!("AVX2", Avx2, is_x86_feature_detected, "avx2"),
    ];
    candidates.into_iter().flatten()
}

kernel!(Avx512Vnni, offset 128, [__m512i; 16], _mm512_set1_epi32, _mm512_dpbusd_epi32);
kernel!(AvxVnni, offset 128, [__m256i; 8], _mm256_set1_epi32, _mm256_dpbusd_avx_epi32);
kernel!(Avx2, offset 0, [__m256i; 8], _mm256_set1_epi32, avx2_step);

/// AVX2 sums pairs of products in 16 bits, which offset inputs would saturate. Moving each input's
/// sign onto its weight keeps a pair within 2 × 127 × 127.
#[inline]
#[target_feature(enable = "avx2")]
fn avx2_step(totals: __m256i, inputs: __m256i, weights: __m256i) -> __m256i {
    let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(inputs), _mm256_sign_epi8(weights, inputs));
    _mm256_add_epi32(totals, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
}
