//! `--device` and `--threads`, and the engine that they choose.

use std::{cell::Cell, error::Error, num::NonZeroUsize, panic::AssertUnwindSafe};

use anyhow::{Result, anyhow};
use byteglot_burn::{BurnEngine, gpu, search_on_gpu, train::Hardware};
use byteglot_core::{
    cpu::CpuEngine,
    file::Model,
    model::{Layout, Shape},
    search::{Engine, Ensemble, Hypothesis, Request, SearchError, SearchOptions},
};
use byteglot_cuda::CudaOps;
use pollster::block_on;

/// The most members that train on one card at once. More gain nothing, since it is then never idle.
const MOST_SHARERS: usize = 4;
/// A larger model keeps a card busy by itself, and needs all its memory.
const MOST_SHARING_PARAMETERS: u64 = 30_000_000;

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
        let shape = &model.header.shape;
        let is_wanted = self.device == Choice::Gpu || is_large(shape);
        let gpus = if is_wanted { self.gpus(shape, 1, false)? } else { Vec::new() };
        Ok(DeviceEngine::new(model, gpus.first().map(|(_, hardware)| hardware)))
    }

    /// A named place on a GPU for each of up to `members`, to work side by side. None means the CPU.
    pub fn gpus(
        &self,
        shape: &Shape,
        members: usize,
        bf16: bool,
    ) -> Result<Vec<(String, Hardware)>> {
        if self.device == Choice::Cpu {
            return Ok(Vec::new());
        }
        match cuda_queues(shape, members) {
            Ok(queues) if queues.is_empty() => {}
            Ok(queues) => {
                let place = |queue: byteglot_cuda::Device| {
                    (format!("{} (CUDA)", queue.name()), Hardware::cuda(queue, bf16))
                };
                return Ok(queues.into_iter().map(place).collect());
            }
            Err(cause) => eprintln!("warning: CUDA is installed, but did not start: {cause}"),
        }
        let gpus = match self.device {
            Choice::Gpu => block_on(gpu::all(members)).map_err(no_gpu)?,
            _ => block_on(gpu::all(members)).unwrap_or_default(),
        };
        let usable = gpus.into_iter().filter(|gpu| self.device == Choice::Gpu || !gpu.software);
        let place = |gpu: gpu::Gpu| {
            (gpu.name.clone(), Hardware::tensors(gpu.device.clone(), bf16, gpu.memory()))
        };
        Ok(usable.map(place).collect())
    }
}

/// Members are dealt out over the cards. A small model's members share a card if each can then
/// start at once.
fn cuda_queues(
    shape: &Shape,
    members: usize,
) -> Result<Vec<byteglot_cuda::Device>, Box<dyn Error>> {
    let mut cards = byteglot_cuda::Device::all()?;
    cards.truncate(members);
    if Layout::new(shape).parameters() > MOST_SHARING_PARAMETERS
        || members > MOST_SHARERS * cards.len()
    {
        return Ok(cards);
    }
    let mut queues = Vec::new();
    for (index, card) in cards.iter().enumerate() {
        queues.extend(card.split((members - index).div_ceil(cards.len()))?);
    }
    Ok(queues)
}

/// Whether translating is worth a GPU. A small model's step is over on the CPU sooner than a GPU can
/// be asked for it.
pub fn is_large(shape: &Shape) -> bool {
    Layout::new(shape).parameters() > 100_000_000
}

fn no_gpu(cause: String) -> anyhow::Error {
    anyhow!("no GPU started ({}); try --device cpu", cause.lines().next().unwrap_or_default())
}

/// Translates on the chosen device. If that is a GPU and it fails, the CPU finishes the job.
pub struct DeviceEngine {
    cpu: CpuEngine,
    gpu: Option<GpuEngine>,
    gpu_failed: Cell<bool>,
}

enum GpuEngine {
    Burn(BurnEngine),
    Cuda(Ensemble<CudaOps>),
}

impl DeviceEngine {
    pub fn new(model: &Model, gpu: Option<&Hardware>) -> Self {
        let gpu = gpu.and_then(|hardware| match hardware {
            Hardware::Cpu(_) => None,
            Hardware::Tensors { device, .. } => {
                Some(GpuEngine::Burn(BurnEngine::new(model, device)))
            }
            Hardware::Cuda { device, .. } => {
                Some(GpuEngine::Cuda(CudaOps::ensemble(model, device)))
            }
        });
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
            let search = || match gpu {
                GpuEngine::Burn(engine) => block_on(engine.search(requests, options)),
                GpuEngine::Cuda(ensemble) => block_on(search_on_gpu(ensemble, requests, options)),
            };
            // Both report some faults of the device by panicking.
            match std::panic::catch_unwind(AssertUnwindSafe(search)) {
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
