//! Float loops that the compiler turns into SIMD, shared by inference and training.
//!
//! They keep several running sums and add them in a fixed order, so every processor gets the same
//! bits. They are inlined so that they take on the instruction set of the function that calls them.

pub(crate) const LANES: usize = 16;

/// Adding this to a float of small magnitude leaves the nearest integer in its low bits.
pub(crate) const ROUNDING_BIAS: f32 = 12_582_912.0;

/// Compiles the functions inside once for each generation of x86, and picks one at run time.
#[macro_export]
macro_rules! vectorised {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl",
            "x86_64+avx2+fma",
        ))]
        $function
    )*};
}

/// Combines `term(a[i], b[i])` over all i. `start` must leave a value unchanged by `combine`.
#[inline(always)]
fn reduce(
    a: &[f32],
    b: &[f32],
    start: f32,
    term: impl Fn(f32, f32) -> f32,
    combine: impl Fn(f32, f32) -> f32,
) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [start; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        lanes = std::array::from_fn(|lane| combine(lanes[lane], term(a[lane], b[lane])));
    }
    // Without this barrier the compiler shapes the loop above after the narrow sums below.
    let lanes = std::hint::black_box(lanes);
    let eight: [f32; 8] = std::array::from_fn(|lane| combine(lanes[lane], lanes[lane + 8]));
    let four: [f32; 4] = std::array::from_fn(|lane| combine(eight[lane], eight[lane + 4]));
    let total = combine(combine(four[0], four[2]), combine(four[1], four[3]));
    a_rest.iter().zip(b_rest).fold(total, |total, (&a, &b)| combine(total, term(a, b)))
}

/// Unlike `f32::max`, this is one instruction, because it makes no promise about NaN.
#[inline(always)]
pub fn larger(a: f32, b: f32) -> f32 {
    if a < b { b } else { a }
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, 0.0, |a, b| a * b, |a, b| a + b)
}

#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    reduce(values, values, 0.0, |value, _| value, |a, b| a + b)
}

#[inline(always)]
pub fn max(values: &[f32]) -> f32 {
    reduce(values, values, f32::NEG_INFINITY, |value, _| value, larger)
}

#[inline(always)]
pub fn max_magnitude(values: &[f32]) -> f32 {
    reduce(values, values, 0.0, |value, _| value.abs(), larger)
}

/// `target += scale * values`
#[inline(always)]
pub fn add_scaled(target: &mut [f32], scale: f32, values: &[f32]) {
    for (target, value) in target.iter_mut().zip(values) {
        *target += scale * value;
    }
}

/// eˣ for x ≤ 0, to about six digits. It stops falling at e⁻⁶⁰, clear of the slow subnormals.
#[inline(always)]
fn exp_of_negative(x: f32) -> f32 {
    let power = larger(x, -60.0) * std::f32::consts::LOG2_E;
    let biased = power + ROUNDING_BIAS;
    let rest = (power - (biased - ROUNDING_BIAS)) * std::f32::consts::LN_2;
    let taylor = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let fraction =
        taylor.iter().fold(1.0 / 720.0, |sum: f32, coefficient| sum * rest + coefficient);
    fraction * f32::from_bits(biased.to_bits().wrapping_add(127) << 23)
}

/// Turns logits into probabilities, and returns the largest logit and the sum that it divided by.
#[inline(always)]
pub fn softmax(values: &mut [f32]) -> (f32, f32) {
    let largest = max(values);
    values.iter_mut().for_each(|value| *value = exp_of_negative(*value - largest));
    let total = sum(values);
    let scale = 1.0 / total;
    values.iter_mut().for_each(|value| *value *= scale);
    (largest, total)
}

/// Softmax of the first `count` values. The rest are padding, and come out as next to nothing.
#[inline(always)]
pub fn softmax_of_first(values: &mut [f32], count: usize) {
    for (index, value) in (0u32..).zip(values.iter_mut()) {
        *value = if index < count as u32 { *value } else { f32::NEG_INFINITY };
    }
    softmax(values);
}

/// What a row is multiplied by to give it a mean square of one.
#[inline(always)]
pub fn norm_scale(row: &[f32]) -> f32 {
    1.0 / (dot(row, row) / row.len() as f32 + crate::model::NORM_EPSILON).sqrt()
}

/// The standard normal distribution's share below `x`, and its density there, to about six digits
/// (Abramowitz and Stegun, 7.1.26).
#[inline(always)]
pub fn normal(x: f32) -> (f32, f32) {
    let bell = exp_of_negative(-0.5 * x * x);
    let t = 1.0 / (1.0 + 0.327_591_1 * std::f32::consts::FRAC_1_SQRT_2 * x.abs());
    let coefficients = [1.061_405_4, -1.453_152, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    let tail =
        0.5 * bell * coefficients.iter().fold(0.0, |sum, coefficient| (sum + coefficient) * t);
    (if x < 0.0 { tail } else { 1.0 - tail }, bell / std::f32::consts::TAU.sqrt())
}

/// Gives `row` a mean of zero and a mean square of one, and returns what it was multiplied by.
#[inline(always)]
pub fn standardise(row: &mut [f32]) -> f32 {
    let mean = sum(row) / row.len() as f32;
    row.iter_mut().for_each(|value| *value -= mean);
    let scale = norm_scale(row);
    row.iter_mut().for_each(|value| *value *= scale);
    scale
}

vectorised! {
    pub fn layer_norm_rows(values: &[f32], gain: &[f32], bias: &[f32]) -> Vec<f32> {
        let mut normed = values.to_vec();
        for row in normed.chunks_exact_mut(gain.len()) {
            standardise(row);
            for (value, (gain, bias)) in row.iter_mut().zip(gain.iter().zip(bias)) {
                *value = *value * gain + bias;
            }
        }
        normed
    }

    pub fn gelu(values: &mut [f32]) {
        values.iter_mut().for_each(|value| *value *= normal(*value).0);
    }

    pub fn add_to_rows(values: &mut [f32], row: &[f32]) {
        values.chunks_exact_mut(row.len()).for_each(|target| add_scaled(target, 1.0, row));
    }

    /// Each row of `[rows, width]`, scaled to a mean square of one.
    pub fn norm_rows(values: &[f32], width: usize) -> Vec<f32> {
        let mut normed = Vec::with_capacity(values.len());
        for row in values.chunks_exact(width) {
            let scale = norm_scale(row);
            normed.extend(row.iter().map(|value| value * scale));
        }
        normed
    }
}

/// Some rows of `[rows, width]`.
pub fn select_rows(values: &[f32], width: usize, rows: &[u32]) -> Vec<f32> {
    let mut selected = Vec::with_capacity(rows.len() * width);
    for &row in rows {
        selected.extend_from_slice(&values[row as usize * width..][..width]);
    }
    selected
}

/// Some columns of `[rows, width]`, as `[columns, rows]`.
pub fn select_columns(values: &[f32], width: usize, columns: &[u32]) -> Vec<f32> {
    let column = |&column: &u32| values[column as usize..].iter().step_by(width).copied();
    columns.iter().flat_map(column).collect()
}

/// Each row of `[rows, width]`, cut or padded with zeros to `new_width`.
pub fn resize_rows(values: &[f32], width: usize, new_width: usize) -> Vec<f32> {
    let (mut resized, kept) = (vec![0.0; values.len() / width * new_width], width.min(new_width));
    for (new, old) in resized.chunks_exact_mut(new_width).zip(values.chunks_exact(width)) {
        new[..kept].copy_from_slice(&old[..kept]);
    }
    resized
}

#[cfg(test)]
mod tests {
    #[test]
    fn softmax_matches_the_standard_library() {
        let logits: Vec<f32> = (0..257).map(|index| (index as f32 * 0.7).sin() * 20.0).collect();
        let total: f64 = logits.iter().map(|&logit| f64::from(logit).exp()).sum();
        let mut probabilities = logits.clone();
        super::softmax(&mut probabilities);
        for (logit, probability) in logits.into_iter().zip(probabilities) {
            let expected = f64::from(logit).exp() / total;
            assert!((f64::from(probability) / expected - 1.0).abs() < 1e-5, "{logit}");
        }
    }
}
