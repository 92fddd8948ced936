//! Finds GPUs through wgpu, and starts them. burn itself falls back to nothing: an absent device panics on use.

use burn::tensor::Device;

/// A GPU that has started.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub device: Device,
    /// The adapter and the interface that reaches it, for people to read.
    pub name: String,
    /// A driver that imitates a GPU on the CPU. It is far slower than our own CPU kernels.
    pub software: bool,
}

impl Gpu {
    /// Its memory in bytes, if its driver says.
    pub fn memory(&self) -> Option<u64> {
        match self.device.as_dispatch() {
            #[cfg(all(feature = "train", feature = "gpu"))]
            burn::backend::DispatchDevice::Cube(device) => {
                device.client().properties().memory.max_memory()
            }
            _ => None,
        }
    }
}

/// The best GPU, or why there is none. Call it, or [`all`], once in a process.
pub async fn best() -> Result<Gpu, String> {
    #[cfg(feature = "gpu")]
    return wgpu(burn::tensor::DeviceKind::DefaultDevice).await;
    #[cfg(not(feature = "gpu"))]
    Err("this build reaches no GPU on this machine".into())
}

/// Up to `most` GPUs for training side by side: the separate cards, or else the best there is.
#[cfg_attr(not(feature = "gpu"), expect(unused, reason = "this build adds no card"))]
pub async fn all(most: usize) -> Result<Vec<Gpu>, String> {
    let mut cards: Vec<Gpu> = Vec::new();
    #[cfg(feature = "gpu")]
    while cards.len() < most
        && let Ok(card) = wgpu(burn::tensor::DeviceKind::DiscreteGpu(cards.len())).await
    {
        cards.push(card);
    }
    Ok(if cards.is_empty() { vec![best().await?] } else { cards })
}

#[cfg(feature = "gpu")]
async fn wgpu(kind: burn::tensor::DeviceKind) -> Result<Gpu, String> {
    let started = Device::wgpu_options().device_kind(kind).init_with_setup_async().await;
    let (device, setup) = started.map_err(|error| error.to_string())?;
    let adapter = setup.adapter.get_info();
    let software = adapter.device_type == burn::tensor::wgpu::wgpu::DeviceType::Cpu;
    Ok(Gpu { device, name: format!("{} ({:?})", adapter.name, adapter.backend), software })
}
