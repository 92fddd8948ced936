//! Says what a run will need before it starts, and refuses one that cannot fit.

use anyhow::{Result, ensure};
use byteglot_burn::train::{Hardware, MemoryPlan, Optimiser};
use byteglot_core::model::Layout;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// `held_bytes` are those of models that stay open beside the one in training.
pub fn check(
    layout: &Layout,
    optimiser: &Optimiser,
    devices: &[Hardware],
    held_bytes: u64,
) -> Result<()> {
    let weights = 4 * layout.parameters();
    let mut on_host = held_bytes;
    for hardware in devices {
        let MemoryPlan { bytes, state_bytes, .. } = MemoryPlan::new(layout, optimiser, hardware);
        // Scoring and saving copy the weights. Resuming reads the whole state beside that.
        match hardware {
            Hardware::Cpu(_) => on_host += bytes + weights,
            _ => {
                on_host += state_bytes + weights;
                require(
                    "GPU memory",
                    bytes,
                    hardware.gpu_memory(),
                    "use a larger card, or --device cpu",
                )?;
            }
        }
    }
    require("memory", on_host, host_memory(), "use fewer --threads, or a larger machine")
}

fn require(kind: &str, needed: u64, found: Option<u64>, remedy: &str) -> Result<()> {
    let gigabytes = |bytes: u64| format!("{:.1} GB", bytes as f64 / f64::from(1 << 30));
    let of_all = found.map(|found| format!(", of {}", gigabytes(found))).unwrap_or_default();
    let statement = format!("about {} of {kind}{of_all}", gigabytes(needed));
    ensure!(
        found.is_none_or(|found| needed <= found),
        "training cannot fit: it needs {statement}; make the model or its vocabulary smaller, or {remedy}"
    );
    eprintln!("Training needs {statement}.");
    Ok(())
}

/// Of the machine, or of the container if that has less.
fn host_memory() -> Option<u64> {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()),
    )
    .ok()?;
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    (total > 0).then_some(total)
}
