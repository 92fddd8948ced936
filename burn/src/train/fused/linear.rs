//! Matrix products, fused with what follows them.

use burn::backend::flex::FlexTensor;
use byteglot_core::{math, vectorised};

use super::{
    dropout::{Dropout, drop_out},
    graph::{Tracked, matrix, record, values, view, width},
    leaf::{Leaf, Weight, add},
};

#[derive(Clone)]
pub struct Layer {
    pub weights: Leaf,
    pub bias: Option<Leaf>,
}

impl Layer {
    pub fn plain(self, input: &Tracked) -> Tracked {
        let output = self.apply(input, None, |_, _| ());
        let (node, through_product) = (self.weights.node(), self.gradient(input));
        record([input, &node], output, |gradient| [through_product(&gradient), None])
    }

    pub fn rectified(self, input: &Tracked) -> Tracked {
        let output = self.apply(input, None, |_, block| rectify(block));
        let (node, through_product) = (self.weights.node(), self.gradient(input));
        record([input, &node], output.clone(), move |mut gradient| {
            keep_where_positive(gradient.storage_mut(), values(&output));
            [through_product(&gradient), None]
        })
    }

    /// `stream + dropout(input × weights + bias)`
    pub fn added(self, input: &Tracked, stream: &Tracked, dropout: Dropout) -> Tracked {
        let before = values(stream.primitive());
        let output = if dropout.rate == 0.0 {
            self.apply(input, Some(before), |_, _| ())
        } else {
            self.apply(input, None, |start, block| {
                drop_out(block, start, dropout);
                add(block, &before[start..]);
            })
        };
        let through_product = self.gradient(input);
        record([input, stream], output, move |gradient| {
            let mut kept = gradient.clone();
            if dropout.rate > 0.0 {
                drop_out(kept.storage_mut(), 0, dropout);
            }
            [through_product(&kept), Some(gradient)]
        })
    }

    fn apply(
        &self,
        input: &Tracked,
        start: Option<&[f32]>,
        mut finish: impl FnMut(usize, &mut [f32]),
    ) -> FlexTensor {
        let Weight { values: weights, forward, .. } = &*self.weights.weight;
        // Blocks are whole rows.
        let finish = |first: usize, block: &mut [f32]| {
            self.bias.iter().for_each(|bias| math::add_to_rows(block, bias.values()));
            finish(first, block);
        };
        matrix(
            forward.product(view(input.primitive()), view(weights), start, finish),
            width(weights),
        )
    }

    /// Takes the product's gradient to the leaves, and gives that of `input` if it needs one.
    fn gradient(self, input: &Tracked) -> impl FnOnce(&FlexTensor) -> Option<FlexTensor> + use<> {
        let (tracked, input) = (input.is_tracked(), input.primitive().clone());
        move |gradient| {
            let Weight { values: weights, backward, arithmetic, .. } = &*self.weights.weight;
            self.weights.add_gradient(arithmetic.product(view(&input).t(), view(gradient)));
            if let Some(bias) = &self.bias {
                let rows = values(gradient).chunks_exact(width(gradient));
                bias.change_gradient(|sum| rows.for_each(|row| add(sum, row)));
            }
            let of_input = || backward.product(view(gradient), view(weights).t(), None, |_, _| ());
            tracked.then(|| matrix(of_input(), width(&input)))
        }
    }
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
}
