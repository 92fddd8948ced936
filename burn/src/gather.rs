//! Picks rows of a matrix, with a gradient that is quick on a GPU.
//!
//! burn's gradient for `select` adds rows one after another, in case one was picked twice. Training
//! never picks a row twice, so its gradient is just another pick, the other way round.

use burn::tensor::{Device, Int, Tensor};

use crate::ops::upload_indices;

pub(crate) struct Gather {
    /// `None` is padding: any row will do, and no gradient comes back from it.
    #[cfg(feature = "train")]
    picks: Vec<Option<usize>>,
    indices: Tensor<1, Int>,
}

impl Gather {
    pub fn new(picks: Vec<Option<usize>>, device: &Device) -> Self {
        let indices: Vec<u32> = picks.iter().map(|pick| pick.unwrap_or(0) as u32).collect();
        Self {
            indices: upload_indices(&indices, device),
            #[cfg(feature = "train")]
            picks,
        }
    }

    pub fn apply(&self, input: Tensor<2>) -> Tensor<2> {
        #[cfg(feature = "train")]
        if input.is_autodiff() {
            return tracked::gather(input, self.indices.clone(), &self.picks);
        }
        input.select(0, self.indices.clone())
    }
}

#[cfg(feature = "train")]
mod tracked {
    #[cfg(feature = "gpu")]
    use burn::backend::Cube;
    use burn::{
        backend::{
            Autodiff, Backend, Dispatch, Flex,
            autodiff::{
                checkpoint::{base::Checkpointer, strategy::CheckpointStrategy},
                grads::Gradients,
                ops::{Backward, Ops, OpsKind, unary},
            },
            backend_extension,
            tensor::{FloatTensor, IntTensor},
        },
        tensor::{Int, Tensor},
    };

    use crate::ops::{upload, upload_indices};

    pub fn gather(input: Tensor<2>, indices: Tensor<1, Int>, picks: &[Option<usize>]) -> Tensor<2> {
        let [rows, _] = input.dims();
        let (mut places, mut picked) = (vec![0; rows], vec![0.0; rows]);
        for (place, row) in (0..).zip(picks).filter_map(|(place, pick)| Some((place, (*pick)?))) {
            assert!(picked[row] == 0.0, "training picks no row twice");
            (places[row], picked[row]) = (place, 1.0);
        }
        let device = input.device();
        let (places, picked) = (upload_indices(&places, &device), upload(picked, 1, &device));
        Tensor::from_dispatch(Dispatch::gather_once(
            input.into_dispatch(),
            indices.into_dispatch(),
            places.into_dispatch(),
            picked.into_dispatch(),
        ))
    }

    #[backend_extension(Flex, Cube: cfg(feature = "gpu"), Autodiff)]
    pub trait GatherOnce: Backend {
        /// For each input row, `places` says where it went, and `picked` (1 or 0) whether it did.
        #[allow(unused_variables, reason = "only the gradient needs them")]
        fn gather_once(
            input: FloatTensor<Self>,
            indices: IntTensor<Self>,
            places: IntTensor<Self>,
            picked: FloatTensor<Self>,
        ) -> FloatTensor<Self> {
            Self::float_select(input, 0, indices)
        }
    }

    impl GatherOnce for Flex {}
    #[cfg(feature = "gpu")]
    impl GatherOnce for Cube {}

    #[derive(Debug)]
    struct GatherBack;

    impl<B: Backend> Backward<B, 1> for GatherBack {
        type State = (IntTensor<B>, FloatTensor<B>);

        fn backward(self, ops: Ops<Self::State, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
            let (places, picked) = ops.state;
            unary::<B, _>(ops.parents, ops.node, grads, |grad| {
                B::float_mul(B::float_select(grad, 0, places), picked)
            });
        }
    }

    impl<B: GatherOnce, C: CheckpointStrategy> GatherOnce for Autodiff<B, C> {
        fn gather_once(
            input: FloatTensor<Self>,
            indices: IntTensor<Self>,
            places: IntTensor<Self>,
            picked: FloatTensor<Self>,
        ) -> FloatTensor<Self> {
            let (input, node) = input.into_parts();
            let output = B::float_select(input, 0, indices);
            match Backward::<B, 1>::prepare::<C>(GatherBack, [node]).compute_bound().stateful() {
                OpsKind::Tracked(step) => step.finish((places, picked.into_primitive()), output),
                OpsKind::UnTracked(step) => step.finish(output),
            }
        }
    }
}
