//! Compiles the wasm crate, once for each job, so that the page loads only what it uses.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;
use wasmparser::{Validator, WasmFeatures};

use crate::setup::{WASM_TARGET, wasm_target};
use crate::shell::{Run, cache, cargo, root};
use crate::{dot_products, notices};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Build {
    /// Translation on the CPU: small, and all that most visitors load.
    Cpu,
    /// The readers and writers of documents and corpora.
    Files,
    /// Translation on WebGPU: large, and slow to compile.
    Gpu,
}

impl Build {
    /// What every page needs. It works without the GPU build.
    pub const REQUIRED: [Build; 2] = [Build::Cpu, Build::Files];

    /// The wasm crate's feature, and the folder in web/generated/.
    fn name(self) -> &'static str {
        match self {
            Build::Cpu => "cpu",
            Build::Files => "files",
            Build::Gpu => "gpu",
        }
    }

    fn folder(self) -> PathBuf {
        root().join("web/generated").join(self.name())
    }

    fn module(self) -> PathBuf {
        self.folder().join("bindings_bg.wasm")
    }

    /// Removes an earlier result, which may no longer match the other builds.
    pub fn discard(self) -> Result<()> {
        if self.folder().exists() {
            fs::remove_dir_all(self.folder())?;
        }
        Ok(())
    }

    pub fn compile(self) -> Result<()> {
        let profile = if self == Build::Gpu { "wasm-gpu" } else { "wasm" };
        let target = cache("wasm");
        wasm_target()?;
        cargo("build --package byteglot-wasm")
            .args(["--target", WASM_TARGET])
            .args(["--no-default-features", "--features", self.name(), "--profile", profile])
            .env("CARGO_TARGET_DIR", &target)
            // Replaces any flags meant for native builds, such as target-cpu.
            .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
            .run()?;
        Bindgen::new()
            .input_path(target.join(WASM_TARGET).join(profile).join("byteglot_wasm.wasm"))
            .out_name("bindings")
            .web(true)?
            .typescript(true)
            .omit_default_module_path(true)
            .remove_name_section(true)
            .generate(self.folder())?;
        if self == Build::Cpu {
            fs::write(self.module(), dot_products::hide(&fs::read(self.module())?)?)?;
            // Every page has this build, so it carries the notices of all three.
            fs::write(self.folder().join(notices::FILE), notices::collect(notices::PAGE)?)?;
        }
        // Only recent browsers have WebGPU.
        if self == Build::Gpu { Ok(()) } else { self.check_features() }
    }

    /// Rust turns on more of wasm as time passes. Version 2, which has SIMD, is all that the
    /// oldest browsers in docs/page.md run, and all that the page checks for.
    fn check_features(self) -> Result<()> {
        Validator::new_with_features(WasmFeatures::WASM2)
            .validate_all(&fs::read(self.module())?)
            .context("the build uses a wasm feature that the oldest browsers lack")?;
        Ok(())
    }
}

/// Compiles what every page needs, and the GPU build if asked.
pub fn compile(with_gpu: bool) -> Result<()> {
    Build::REQUIRED.into_iter().try_for_each(Build::compile)?;
    if with_gpu { Build::Gpu.compile() } else { Build::Gpu.discard() }
}
