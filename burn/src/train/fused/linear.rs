//! Matrix products, fused with what follows them.

use std::sync::Arc;

use burn::backend::flex::FlexTensor;
use byteglot_core::{math, vectorised};

use super::graph::{Tracked, matrix, record, values, view, width};
use crate::train::matmul::{Arithmetic, Packed};

/// A matrix, packed for the forward pass and for the backward one.
pub struct Weight {
    pub values: FlexTensor,
    forward: Packed,
    backward: Packed,
    arithmetic: Arithmetic,
}

impl Weight {
    pub fn new(values: FlexTensor, arithmetic: Arithmetic) -> Self {
        let (forward, backward) =
            (arithmetic.pack(view(&values)), arithmetic.pack(view(&values).t()));
        Self { values, forward, backward, arithmetic }
    }

    fn apply(
        &self,
        input: &Tracked,
        start: Option<&[f32]>,
        finish: impl FnMut(usize, &mut [f32]),
    ) -> FlexTensor {
        matrix(
            self.forward.product(view(input.primitive()), view(&self.values), start, finish),
            width(&self.values),
        )
    }

    /// Takes the product's gradient to those of `input` and of the weight.
    fn gradient(
        self: Arc<Self>,
        input: &Tracked,
    ) -> impl FnOnce(&FlexTensor) -> [Option<FlexTensor>; 2] + use<> {
        let (tracked, input) = (input.is_tracked(), input.primitive().clone());
        move |gradient| {
            let of_input =
                || self.backward.product(view(gradient), view(&self.values).t(), None, |_, _| ());
            let of_weight = self.arithmetic.product(view(&input).t(), view(gradient));
            [
                tracked.then(|| matrix(of_input(), width(&input))),
                Some(matrix(of_weight, width(gradient))),
            ]
        }
    }
}

pub fn plain(input: &Tracked, weight: Arc<Weight>, leaf: &Tracked) -> Tracked {
    let output = weight.apply(input, None, |_, _| ());
    let through_product = weight.gradient(input);
    record([input, leaf], output, |gradient| through_product(&gradient))
}

pub fn rectified(input: &Tracked, weight: Arc<Weight>, leaf: &Tracked) -> Tracked {
    let output = weight.apply(input, None, |_, block| rectify(block));
    let through_product = weight.gradient(input);
    record([input, leaf], output.clone(), move |mut gradient| {
        keep_where_positive(gradient.storage_mut(), values(&output));
        through_product(&gradient)
    })
}

/// `stream + dropout(input × weight)`
pub fn added(
    input: &Tracked,
    weight: Arc<Weight>,
    leaf: &Tracked,
    stream: &Tracked,
    dropout: Dropout,
) -> Tracked {
    let before = values(stream.primitive());
    let output = if dropout.rate == 0.0 {
        weight.apply(input, Some(before), |_, _| ())
    } else {
        weight.apply(input, None, |start, block| {
            drop_out(block, start, dropout);
            add(block, &before[start..]);
        })
    };
    let through_product = weight.gradient(input);
    record([input, leaf, stream], output, move |gradient| {
        let mut kept = gradient.clone();
        if dropout.rate > 0.0 {
            drop_out(kept.storage_mut(), 0, dropout);
        }
        let [of_input, of_weight] = through_product(&kept);
        [of_input, of_weight, Some(gradient)]
    })
}

/// A mask that is a hash of each value's place, so the backward pass computes it again and nothing
/// is stored or drawn serially.
#[derive(Clone, Copy)]
pub struct Dropout {
    pub rate: f32,
    pub seed: u32,
}

impl Dropout {
    /// The same rate with an unrelated mask.
    pub fn next(self) -> Self {
        Self { seed: scramble(self.seed.wrapping_add(0x9E37_79B9)), ..self }
    }
}

#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85EB_CA6B);
    (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35)
}

vectorised! {
    fn rectify(values: &mut [f32]) {
        values.iter_mut().for_each(|value| *value = math::larger(*value, 0.0));
    }

    fn keep_where_positive(gradient: &mut [f32], output: &[f32]) {
        for (gradient, &output) in gradient.iter_mut().zip(output) {
            *gradient = if output > 0.0 { *gradient } else { 0.0 };
        }
    }

    fn add(target: &mut [f32], values: &[f32]) {
        math::add_scaled(target, 1.0, values);
    }

    /// `start` is the place of the first of `values` in their matrix.
    fn drop_out(values: &mut [f32], start: usize, dropout: Dropout) {
        let threshold = (f64::from(dropout.rate) * f64::from(u32::MAX)) as u32;
        let scale = 1.0 / (1.0 - dropout.rate);
        for (place, value) in values.iter_mut().enumerate() {
            let draw = scramble(((start + place) as u32).wrapping_mul(0x9E37_79B9) ^ dropout.seed);
            *value *= if draw < threshold { 0.0 } else { scale };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropout_drops_its_rate_and_masks_are_independent() {
        let mask = |dropout| {
            let mut values = vec![1.0; 100_000];
            drop_out(&mut values, 0, dropout);
            values
        };
        let dropout = Dropout { rate: 0.25, seed: 7 };
        let (first, second) = (mask(dropout), mask(dropout.next()));
        assert!((math::sum(&first) / 1e5 - 1.0).abs() < 0.01, "the mean is kept");
        let both = first.iter().zip(&second).filter(|(a, b)| **a == 0.0 && **b == 0.0).count();
        assert!((both as f32 / 1e5 - 0.0625).abs() < 0.004, "{both}");
    }
}
