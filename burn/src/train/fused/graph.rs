//! Puts a kernel and its gradient on burn's autodiff graph.

use std::fmt;

use burn::{
    backend::{
        Autodiff, Flex, TensorMetadata,
        autodiff::{
            checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
            grads::Gradients,
            ops::{Backward, Ops, OpsKind},
        },
        flex::FlexTensor,
        tensor::FloatTensor,
    },
    tensor::TensorData,
};

use crate::train::matmul::View;

pub type Flow = Autodiff<Flex>;
/// A matrix that gradients can flow through.
pub type Tracked = FloatTensor<Flow>;

pub fn matrix(values: Vec<f32>, width: usize) -> FlexTensor {
    let shape = [values.len() / width, width];
    FlexTensor::from_data(TensorData::new(values, shape))
}

pub fn values(tensor: &FlexTensor) -> &[f32] {
    tensor.as_slice().expect("kernels make contiguous f32 matrices")
}

pub fn width(tensor: &FlexTensor) -> usize {
    tensor.shape().dims::<2>()[1]
}

/// A contiguous matrix, or the transpose of one.
pub fn view(tensor: &FlexTensor) -> View<'_> {
    let [rows, columns] = tensor.shape().dims();
    match tensor.as_slice() {
        Some(values) => View::new(values, columns),
        None => View::new(&tensor.storage()[..rows * columns], rows).t(),
    }
}

/// Records that `output` was computed from `inputs`. `gradient` takes the output's gradient and
/// returns the inputs'; it may skip those that are not tracked.
pub fn record<const N: usize>(
    inputs: [&Tracked; N],
    output: FlexTensor,
    gradient: impl FnOnce(FlexTensor) -> [Option<FlexTensor>; N] + Send + 'static,
) -> Tracked {
    let step = Step(Box::new(gradient)).prepare::<NoCheckpointing>(inputs.map(Tracked::node));
    match step.compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish((), output),
        OpsKind::UnTracked(step) => step.finish(output),
    }
}

struct Step<const N: usize>(Box<dyn FnOnce(FlexTensor) -> [Option<FlexTensor>; N] + Send>);

impl<const N: usize> fmt::Debug for Step<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a fused kernel's gradient")
    }
}

impl<const N: usize> Backward<Flex, N> for Step<N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let gradients = self.0(grads.consume::<Flex>(&ops.node));
        for (parent, gradient) in ops.parents.into_iter().zip(gradients) {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                grads.register::<Flex>(parent.id, gradient);
            }
        }
    }
}
