//! Kernels that work row by row, or value by value.

use burn::{backend::flex::FlexTensor, tensor::TensorData};
use byteglot_core::{math, tokens::Token, vectorised};

use super::{
    dropout::{self, Dropout},
    graph::{Tracked, matrix, record, values, width},
    leaf::{self, Leaf},
};
use crate::train::Objective;

pub fn norm(input: &Tracked) -> Tracked {
    let before = input.primitive().clone();
    let width = width(&before);
    record([input], matrix(math::norm_rows(values(&before), width), width), move |mut gradient| {
        norm_gradient(gradient.storage_mut(), values(&before), width);
        [Some(gradient)]
    })
}

pub fn layer_norm(input: &Tracked, gain: Leaf, bias: Leaf) -> Tracked {
    let before = input.primitive().clone();
    let output = math::layer_norm_rows(values(&before), gain.values(), bias.values());
    record([input], matrix(output, width(&before)), move |mut gradient| {
        let rows = values(&gradient).chunks_exact(width(&before));
        bias.change_gradient(|sum| rows.for_each(|row| leaf::add(sum, row)));
        gain.change_gradient(|sum| {
            layer_norm_gradient(gradient.storage_mut(), values(&before), gain.values(), sum)
        });
        [Some(gradient)]
    })
}

pub fn gelu(input: Tracked) -> Tracked {
    let before = input.primitive().clone();
    record([&input], changed(&input, math::gelu), move |mut gradient| {
        gelu_gradient(gradient.storage_mut(), values(&before));
        [Some(gradient)]
    })
}

pub fn drop_out(input: Tracked, dropout: Dropout) -> Tracked {
    record(
        [&input],
        changed(&input, |values| dropout::drop_out(values, 0, dropout)),
        move |mut gradient| {
            dropout::drop_out(gradient.storage_mut(), 0, dropout);
            [Some(gradient)]
        },
    )
}

pub fn scale(input: Tracked, factor: f32) -> Tracked {
    record([&input], changed(&input, |values| multiply(values, factor)), move |mut gradient| {
        multiply(gradient.storage_mut(), factor);
        [Some(gradient)]
    })
}

pub fn learned_scale(input: Tracked, scalar: Leaf) -> Tracked {
    let (before, factor) = (input.primitive().clone(), scalar.values()[0]);
    let output = changed(&input, |values| multiply(values, factor));
    record([&input, &scalar.node()], output, move |mut gradient| {
        scalar.add_gradient(vec![math::dot(values(&gradient), values(&before))]);
        multiply(gradient.storage_mut(), factor);
        [Some(gradient), None]
    })
}

pub fn add(first: Tracked, second: Tracked) -> Tracked {
    let sum = changed(&first, |sum| leaf::add(sum, values(second.primitive())));
    record([&first, &second], sum, |gradient| [Some(gradient.clone()), Some(gradient)])
}

pub fn columns(table: Leaf, columns: Vec<u32>) -> Tracked {
    let table_width = width(&table.weight.values);
    let length = table.values().len() / table_width;
    let output = matrix(math::select_columns(table.values(), table_width, &columns), length);
    record([&table.node()], output, move |gradient| {
        table.change_gradient(|sum| {
            for (&column, terms) in columns.iter().zip(values(&gradient).chunks_exact(length)) {
                let sums = sum[column as usize..].iter_mut().step_by(table_width);
                sums.zip(terms).for_each(|(sum, term)| *sum += term);
            }
        });
        [None]
    })
}

pub fn first_columns(input: Tracked, count: usize) -> Tracked {
    let resized =
        |rows: &FlexTensor, to| matrix(math::resize_rows(values(rows), width(rows), to), to);
    let full_width = width(input.primitive());
    record([&input], resized(input.primitive(), count), move |gradient| {
        [Some(resized(&gradient, full_width))]
    })
}

pub fn select(input: &Tracked, narrow_width: usize, rows: Vec<u32>) -> Tracked {
    let (size, full_width) = (values(input.primitive()).len(), width(input.primitive()));
    let output =
        matrix(math::select_rows(values(input.primitive()), narrow_width, &rows), narrow_width);
    record([input], output, move |gradient| {
        let mut of_input = vec![0.0; size];
        for (&row, gradient) in rows.iter().zip(values(&gradient).chunks_exact(narrow_width)) {
            math::add_scaled(&mut of_input[row as usize * narrow_width..], 1.0, gradient);
        }
        [Some(matrix(of_input, full_width))]
    })
}

/// The root of the graph. Its value is the plain loss in nats, for reports, and its gradient is the
/// objective's.
pub fn cross_entropy(logits: Tracked, answers: &[Token], objective: Objective) -> Tracked {
    let mut gradient = logits.primitive().clone();
    let nats = logits_to_gradient(gradient.storage_mut(), answers, objective);
    record([&logits], FlexTensor::from_data(TensorData::new(vec![nats], [1])), |_| [Some(gradient)])
}

fn changed(input: &Tracked, change: impl FnOnce(&mut [f32])) -> FlexTensor {
    let mut copy = input.primitive().clone();
    change(copy.storage_mut());
    copy
}

vectorised! {
    fn multiply(values: &mut [f32], factor: f32) {
        values.iter_mut().for_each(|value| *value *= factor);
    }

    fn gelu_gradient(gradient: &mut [f32], input: &[f32]) {
        for (gradient, &value) in gradient.iter_mut().zip(input) {
            let (below, density) = math::normal(value);
            *gradient *= below + value * density;
        }
    }

    /// With n the standardised row, s its scale and g = gain·dy: dx = s·(g − mean(g) − n·mean(g·n)).
    fn layer_norm_gradient(gradient: &mut [f32], input: &[f32], gain: &[f32], of_gain: &mut [f32]) {
        let (width, mut normed) = (gain.len(), gain.to_vec());
        for (gradient, row) in gradient.chunks_exact_mut(width).zip(input.chunks_exact(width)) {
            normed.copy_from_slice(row);
            let scale = math::standardise(&mut normed);
            for ((gradient, normed), (gain, of_gain)) in gradient.iter_mut().zip(&normed).zip(gain.iter().zip(&mut *of_gain)) {
                *of_gain += *gradient * normed;
                *gradient *= gain;
            }
            let (mean, along_row) = (math::sum(gradient) / width as f32, math::dot(gradient, &normed) / width as f32);
            for (gradient, normed) in gradient.iter_mut().zip(&normed) {
                *gradient = scale * (*gradient - mean - normed * along_row);
            }
        }
    }

    /// With y = s·x and s = 1 / rms(x): dx = s·dy − x·s³·mean(x·dy).
    fn norm_gradient(gradient: &mut [f32], input: &[f32], width: usize) {
        for (gradient, row) in gradient.chunks_exact_mut(width).zip(input.chunks_exact(width)) {
            let scale = math::norm_scale(row);
            let along_row = scale.powi(3) * math::dot(row, gradient) / width as f32;
            for (gradient, value) in gradient.iter_mut().zip(row) {
                *gradient = scale * *gradient - along_row * value;
            }
        }
    }

    fn logits_to_gradient(logits: &mut [f32], answers: &[Token], objective: Objective) -> f32 {
        let Objective { label_smoothing, token_weight, .. } = objective;
        let (vocabulary, mut nats) = (logits.len() / answers.len(), 0.0);
        for (row, &answer) in logits.chunks_exact_mut(vocabulary).zip(answers) {
            let logit = row[answer as usize];
            let (largest, total) = math::softmax(row);
            nats += f64::from(total.ln() + largest - logit);
            row[answer as usize] -= 1.0 - label_smoothing;
            row.iter_mut().for_each(|value| *value = token_weight * (*value - label_smoothing / vocabulary as f32));
        }
        nats as f32
    }
}
