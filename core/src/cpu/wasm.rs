//! Integer kernels for relaxed SIMD's dot product, which browsers run as VNNI or as Arm's `sdot`.
//!
//! The standard defines it only for inputs of seven bits. With the eighth, each processor does what
//! its own instruction does, so a kernel is offered only if it gets the extreme cases right.

use std::{arch::wasm32::*, hint::black_box};

use super::{
    int8::Multiplier,
    kernel::{kernel, multiplier},
};

/// A module with an instruction that the browser lacks would not have loaded.
macro_rules! is_compiled_in {
    ($feature:tt) => {
        true
    };
}

pub(super) fn multipliers() -> impl Iterator<Item = Multiplier> {
    let signed = multiplier!("signed dot products", Signed, is_compiled_in, "relaxed-simd");
    let unsigned = multiplier!("unsigned dot products", Unsigned, is_compiled_in, "relaxed-simd");
    let signed = signed.filter(|_| is_exact([-127, 127]));
    signed.into_iter().chain(unsigned.filter(|_| is_exact([1, 255])))
}

kernel!(Signed, offset 0, [v128; 8], i32x4_splat, step);
kernel!(Unsigned, offset 128, [v128; 8], i32x4_splat, step);

#[inline]
#[target_feature(enable = "relaxed-simd")]
fn step(totals: v128, inputs: v128, weights: v128) -> v128 {
    i32x4_relaxed_dot_i8x16_i7x16_add(weights, inputs, totals)
}

/// Whether the least and the greatest input give true sums. Without VNNI, x86 saturates.
#[target_feature(enable = "relaxed-simd")]
fn is_exact(inputs: [i32; 2]) -> bool {
    let cases = inputs.into_iter().flat_map(|input| [[input, 127], [input, -127]]);
    black_box(cases).all(|[input, weight]| {
        let sums = step(i32x4_splat(1), i8x16_splat(input as i8), i8x16_splat(weight as i8));
        i32x4_extract_lane::<0>(sums) == 1 + 4 * input * weight
    })
}
