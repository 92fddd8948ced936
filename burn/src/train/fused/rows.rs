//! Kernels that work row by row: norm, selection and the loss.

use burn::{backend::flex::FlexTensor, tensor::TensorData};
use byteglot_core::{
    math,
    tokens::{Token, VOCABULARY},
    vectorised,
};

use super::graph::{Tracked, matrix, record, values, width};
use crate::train::Objective;

pub fn norm(input: &Tracked) -> Tracked {
    let before = input.primitive().clone();
    let width = width(&before);
    record([input], matrix(math::norm_rows(values(&before), width), width), move |mut gradient| {
        norm_gradient(gradient.storage_mut(), values(&before), width);
        [Some(gradient)]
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

vectorised! {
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
        let mut nats = 0.0;
        for (row, &answer) in logits.chunks_exact_mut(VOCABULARY).zip(answers) {
            let logit = row[answer as usize];
            let (largest, total) = math::softmax(row);
            nats += f64::from(total.ln() + largest - logit);
            row[answer as usize] -= 1.0 - label_smoothing;
            row.iter_mut().for_each(|value| *value = token_weight * (*value - label_smoothing / VOCABULARY as f32));
        }
        nats as f32
    }
}
