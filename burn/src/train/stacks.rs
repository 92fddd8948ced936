//! Which matrices the optimiser updates together.

use byteglot_core::model::{Layout, MatrixSpec};

use super::{Hardware, Parameter, Values};

/// Past this, a matrix keeps a card busy by itself, and stacking would only take more memory.
const MOST_STACKED_VALUES: usize = 1 << 22;

/// Each lists matrices of one shape and role, by their places in the layout.
pub(super) fn stacks(layout: &Layout, hardware: &Hardware) -> Vec<Vec<usize>> {
    let most = if matches!(hardware, Hardware::Cuda { .. }) { MOST_STACKED_VALUES } else { 0 };
    let kind = |spec: &MatrixSpec| (spec.inputs, spec.outputs, spec.role);
    let mut stacks: Vec<Vec<usize>> = Vec::new();
    for (index, spec) in layout.matrices.iter().enumerate() {
        let has_room = |stack: &&mut Vec<usize>| {
            kind(&layout.matrices[stack[0]]) == kind(spec)
                && (stack.len() + 1) * spec.size() <= most
        };
        match stacks.iter_mut().find(has_room) {
            Some(stack) => stack.push(index),
            None => stacks.push(vec![index]),
        }
    }
    stacks
}

impl Parameter<Values> {
    pub(super) fn stack(layers: Vec<Self>) -> Self {
        let (weights, momentum, variance, average): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = layers
            .into_iter()
            .map(|layer| (layer.weights, layer.momentum, layer.variance, layer.average))
            .collect();
        let [momentum, variance, average] = [momentum, variance, average]
            .map(|parts| parts.into_iter().collect::<Option<_>>().map(Values::stack));
        Self { weights: Values::stack(weights), momentum, variance, average }
    }

    pub(super) fn unstack(self) -> impl Iterator<Item = Self> {
        let [mut momentum, mut variance, mut average] =
            [self.momentum, self.variance, self.average]
                .map(|part| part.into_iter().flat_map(Values::unstack));
        self.weights.unstack().into_iter().map(move |weights| Self {
            weights,
            momentum: momentum.next(),
            variance: variance.next(),
            average: average.next(),
        })
    }
}
