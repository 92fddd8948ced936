//! Translation on the CPU, natively and in wasm.

#[cfg(target_arch = "aarch64")]
mod arm;
mod attention;
#[cfg(feature = "large-models")]
mod float;
mod int8;
#[cfg(any(
    target_arch = "x86_64",
    target_arch = "aarch64",
    all(target_arch = "wasm32", feature = "relaxed-simd")
))]
mod kernel;
mod ops;
mod portable;
#[cfg(all(target_arch = "wasm32", feature = "relaxed-simd"))]
mod wasm;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use ops::{CpuOps, Rows};
#[cfg(feature = "threads")]
use rayon::prelude::*;

use crate::{
    file::{Header, Member, Model, Precision},
    model::Layout,
    search::{Backend, Engine, Ensemble, Hypothesis, Request, SearchError, SearchOptions, batches},
};

/// Searches in the model's precision, on the threads of the current rayon pool if there are any.
pub struct CpuEngine {
    pub ensemble: Ensemble<CpuOps>,
    precision: Precision,
}

impl CpuEngine {
    pub fn new(model: &Model) -> Self {
        let mut engine = Self::empty(&model.header);
        model.members.iter().for_each(|member| engine.add_member(member));
        engine
    }

    /// An engine whose members are still to come.
    pub fn empty(header: &Header) -> Self {
        Self { ensemble: Ensemble::new(header), precision: header.precision }
    }

    pub fn add_member(&mut self, member: &Member) {
        self.ensemble.add(member, |layout, codes, member| {
            CpuOps::new(layout, codes, member, self.precision)
        });
    }

    /// The instruction set that the kernels use on this processor.
    pub fn instruction_set() -> &'static str {
        int8::Multiplier::fastest().name
    }
}

impl Engine for CpuEngine {
    async fn search(
        &self,
        requests: &[Request],
        options: &SearchOptions,
    ) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
        let search =
            |batch: &Vec<usize>| pollster::block_on(self.ensemble.search(requests, batch, options));
        let split = |threads| {
            batches::split(requests, options, batch_bytes(&self.ensemble.layout), threads)
        };
        #[cfg(feature = "threads")]
        let (batches, found) = {
            let batches = split(rayon::current_num_threads());
            // Inside the pool, even a lone batch hands members to idle threads cheaply.
            let found: Result<_, _> =
                rayon::scope(|_| batches.par_iter().with_max_len(1).map(search).collect());
            (batches, found)
        };
        #[cfg(not(feature = "threads"))]
        let (batches, found) = {
            let batches = split(1);
            let found: Result<_, _> = batches.iter().map(search).collect();
            (batches, found)
        };
        Ok(batches::join(&batches, found?))
    }
}

/// Source bytes times beam width in one batch: enough rows to keep the kernels busy, and few enough
/// for their keys and values to stay in the cache. Subword models have a row for several bytes.
fn batch_bytes(layout: &Layout) -> usize {
    if layout.shape.subwords() > 0 { 8192 } else { 2048 }
}

impl Backend for CpuOps {
    #[cfg(feature = "threads")]
    fn advance(
        members: &mut [crate::search::Running<'_, Self>],
        step: &crate::search::Step,
    ) -> Vec<Rows> {
        members.par_iter_mut().map(|member| member.advance(step)).collect()
    }

    async fn read(rows: Vec<Rows>) -> Result<Vec<f32>, SearchError> {
        let join = |mut all: Vec<f32>, more: Vec<f32>| {
            all.extend(more);
            all
        };
        Ok(rows.into_iter().map(|rows| rows.values).reduce(join).unwrap_or_default())
    }
}
