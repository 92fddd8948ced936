//! `--device` and `--threads`, and the engine that they choose.

use std::{cell::Cell, num::NonZeroUsize, panic::AssertUnwindSafe};

use anyhow::{Result, anyhow};
use byteglot_burn::{BurnEngine, Device, gpu};
use byteglot_core::{
    cpu::CpuEngine,
    file::Model,
    model::Layout,
    search::{Engine, Hypothesis, Request, SearchError, SearchOptions},
};
use pollster::block_on;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Choice {
    /// A real GPU, if one starts, for training and for large models; otherwise the CPU
    #[default]
    Auto,
    Cpu,
    /// Any GPU, a software one too
    Gpu,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct DeviceArgs {
    /// Where the arithmetic is done
    #[arg(long, value_enum, default_value_t)]
    pub device: Choice,
    /// CPU threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    pub threads: Option<NonZeroUsize>,
}

fn thread_count(text: &str) -> Result<NonZeroUsize, String> {
    text.parse()
        .ok()
        .filter(|count: &NonZeroUsize| count.get() <= 1024)
        .ok_or("it must be from 1 to 1024".into())
}

impl DeviceArgs {
    /// Sizes the process's thread pool. Call it once, before any parallel work.
    pub fn start_threads(&self) -> Result<()> {
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?)
    }

    pub fn engine(&self, model: &Model) -> Result<DeviceEngine> {
        let gpu = match self.device {
            Choice::Gpu => Some(block_on(gpu::best()).map_err(no_gpu)?),
            Choice::Auto if is_large(model) => {
                block_on(gpu::best()).ok().filter(|gpu| !gpu.software)
            }
            Choice::Auto | Choice::Cpu => None,
        };
        Ok(DeviceEngine::new(model, gpu.as_ref().map(|gpu| &gpu.device)))
    }

    /// Up to `most` GPUs to train on. None means the CPU.
    pub fn training_gpus(&self, most: usize) -> Result<Vec<gpu::Gpu>> {
        match self.device {
            Choice::Cpu => Ok(Vec::new()),
            Choice::Gpu => block_on(gpu::all(most)).map_err(no_gpu),
            Choice::Auto => Ok(block_on(gpu::all(most))
                .into_iter()
                .flatten()
                .filter(|gpu| !gpu.software)
                .collect()),
        }
    }
}

/// Whether translating is worth a GPU. A small model's step is over on the CPU sooner than a GPU can
/// be asked for it.
pub fn is_large(model: &Model) -> bool {
    Layout::new(&model.header.shape).parameters() > 100_000_000
}

fn no_gpu(cause: String) -> anyhow::Error {
    anyhow!("no GPU started ({}); try --device cpu", cause.lines().next().unwrap_or_default())
}

/// Translates on the chosen device. If that is a GPU and it fails, the CPU finishes the job.
pub struct DeviceEngine {
    cpu: CpuEngine,
    gpu: Option<BurnEngine>,
    gpu_failed: Cell<bool>,
}

impl DeviceEngine {
    pub fn new(model: &Model, gpu: Option<&Device>) -> Self {
        let gpu = gpu.map(|device| BurnEngine::new(model, device));
        Self { cpu: CpuEngine::new(model), gpu, gpu_failed: Cell::new(false) }
    }
}

impl Engine for DeviceEngine {
    async fn search(
        &self,
        requests: &[Request],
        options: &SearchOptions,
    ) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
        if let Some(gpu) = self.gpu.as_ref().filter(|_| !self.gpu_failed.get()) {
            // burn reports some faults of the device by panicking.
            match std::panic::catch_unwind(AssertUnwindSafe(|| {
                block_on(gpu.search(requests, options))
            })) {
                Ok(Err(SearchError::Device(_))) | Err(_) => {
                    eprintln!("warning: the GPU failed, so the CPU takes over");
                    self.gpu_failed.set(true);
                }
                Ok(result) => return result,
            }
        }
        self.cpu.search(requests, options).await
    }
}
