//! The integer kernel for Arm processors with the dot-product extension: Apple's, and most since 2018.

use std::arch::{aarch64::*, asm, is_aarch64_feature_detected};

use super::{
    int8::Multiplier,
    kernel::{kernel, multiplier},
};

pub(super) fn multipliers() -> impl Iterator<Item = Multiplier> {
    multiplier!("NEON dot products", DotProducts, is_aarch64_feature_detected, "dotprod")
        .into_iter()
}

kernel!(DotProducts, offset 0, [int32x4_t; 16], vdupq_n_s32, step);

/// Written as assembly, because the intrinsic is not yet stable.
#[inline]
#[target_feature(enable = "dotprod")]
fn step(mut totals: int32x4_t, inputs: int32x4_t, weights: int32x4_t) -> int32x4_t {
    // SAFETY: it touches only these registers.
    unsafe {
        asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) totals, in(vreg) inputs, in(vreg) weights,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    totals
}
