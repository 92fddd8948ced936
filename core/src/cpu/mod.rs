//! Translation on the CPU, natively and in wasm.

mod attention;
#[cfg(feature = "large-models")]
mod float;
mod int8;
mod ops;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use ops::{CpuOps, Rows};
#[cfg(feature = "threads")]
use rayon::prelude::*;

use crate::{
    file::{Header, Member, Model, Precision},
    search::{Backend, Engine, Ensemble, Hypothesis, Request, SearchError, SearchOptions, batches},
};

/// Source bytes times beam width in one batch: enough rows to keep the kernels busy, and few
/// enough for their keys and values to stay in the cache.
const BATCH_BYTES: usize = 2048;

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
        #[cfg(feature = "threads")]
        let threads = rayon::current_num_threads();
        #[cfg(not(feature = "threads"))]
        let threads = 1;
        let batches = batches::split(requests, options, BATCH_BYTES, threads);
        #[cfg(feature = "threads")]
        let each_batch = batches.par_iter();
        #[cfg(not(feature = "threads"))]
        let each_batch = batches.iter();
        let found = each_batch
            .map(|batch| pollster::block_on(self.ensemble.search(requests, batch, options)));
        Ok(batches::join(&batches, found.collect::<Result<_, _>>()?))
    }
}

impl Backend for CpuOps {
    async fn read(rows: Vec<Rows>) -> Result<Vec<f32>, SearchError> {
        let join = |mut all: Vec<f32>, more: Vec<f32>| {
            all.extend(more);
            all
        };
        Ok(rows.into_iter().map(|rows| rows.values).reduce(join).unwrap_or_default())
    }
}
