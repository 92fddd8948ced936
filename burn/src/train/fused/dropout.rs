//! Dropout that stores no mask.

use byteglot_core::vectorised;

/// A mask that is a hash of each value's place, so the backward pass computes it again and nothing
/// is stored or drawn serially.
#[derive(Clone, Copy)]
pub struct Dropout {
    pub rate: f32,
    pub seed: u32,
}

impl Dropout {
    /// The seed of an unrelated mask.
    pub fn next_seed(self) -> u32 {
        scramble(self.seed.wrapping_add(0x9E37_79B9))
    }
}

#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85EB_CA6B);
    (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35)
}

vectorised! {
    /// `start` is the place of the first of `values` in their matrix.
    pub fn drop_out(values: &mut [f32], start: usize, dropout: Dropout) {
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
    use byteglot_core::math;

    use super::*;

    #[test]
    fn dropout_drops_its_rate_and_masks_are_independent() {
        let mask = |dropout| {
            let mut values = vec![1.0; 100_000];
            drop_out(&mut values, 0, dropout);
            values
        };
        let dropout = Dropout { rate: 0.25, seed: 7 };
        let (first, second) =
            (mask(dropout), mask(Dropout { seed: dropout.next_seed(), ..dropout }));
        assert!((math::sum(&first) / 1e5 - 1.0).abs() < 0.01, "the mean is kept");
        let both = first.iter().zip(&second).filter(|(a, b)| **a == 0.0 && **b == 0.0).count();
        assert!((both as f32 / 1e5 - 0.0625).abs() < 0.004, "{both}");
    }
}
