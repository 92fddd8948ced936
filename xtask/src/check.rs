//! `cargo xtask test`: linters and tests, in steps that can be run apart.

use std::env::consts::EXE_SUFFIX;
use std::time::Instant;

use anyhow::{Result, bail};
use clap::ValueEnum;

use crate::setup::{self, CHROMIUM, FIREFOX, npm_script, python_linter};
use crate::shell::{Run, WITHOUT_GPU, cache, cargo, target_folder};
use crate::{notices, wasm};

#[derive(clap::Args)]
pub struct Args {
    /// Run only these steps.
    steps: Vec<Step>,
    /// Add what is too slow for CI: the WebGPU build and its tests, clippy on the GPU code, and
    /// the main flow in Firefox.
    #[arg(long)]
    full: bool,
    /// Build the command without GPU support, which is most of a first run's time.
    #[arg(long)]
    no_gpu: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Step {
    /// rustfmt.
    Format,
    /// The licences of the crates that we hand out.
    Licences,
    /// ruff and mypy, on benches/.
    Python,
    /// The Rust tests, with GPU code on software Vulkan and on the CUDA emulator.
    Rust,
    Clippy,
    /// The wasm builds, which the next two steps use.
    Wasm,
    /// Biome and tsc.
    Typescript,
    /// The page and the npm package, against the command that the `rust` step built.
    Browser,
}

pub fn run(args: Args) -> Result<()> {
    let all = Step::value_variants().iter();
    let mut summary = Vec::new();
    let mut failures = 0;
    // One failure does not hide the next: a run is too slow to find them one at a time.
    for &step in all.filter(|step| args.steps.is_empty() || args.steps.contains(step)) {
        eprintln!("\n== {step:?}");
        let start = Instant::now();
        let outcome = match step.run(&args) {
            Ok(()) => "passed".to_owned(),
            Err(error) => {
                failures += 1;
                format!("FAILED: {error:#}")
            }
        };
        let (name, seconds) = (format!("{step:?}"), start.elapsed().as_secs());
        summary.push(format!("{name:<10} {seconds:>5} s  {outcome}"));
    }
    eprintln!("\n{}", summary.join("\n"));
    if failures > 0 {
        bail!("{failures} of {} steps failed", summary.len());
    }
    Ok(())
}

impl Step {
    fn run(self, args: &Args) -> Result<()> {
        match self {
            Step::Format => setup::rust_linters().and_then(|()| cargo("fmt --all --check").run()),
            Step::Licences => [notices::COMMAND, notices::PAGE]
                .into_iter()
                .try_for_each(|selection| notices::collect(selection).map(drop)),
            Step::Python => python(),
            Step::Rust => rust(args),
            Step::Clippy => clippy(args),
            Step::Wasm => wasm::compile(args.full),
            Step::Typescript => npm_script("lint", &[])?.run(),
            Step::Browser => browser(args),
        }
    }
}

fn python() -> Result<()> {
    python_linter("ruff")?.args(["check", "--no-cache", "benches"]).run()?;
    python_linter("ruff")?.args(["format", "--no-cache", "--check", "benches"]).run()?;
    // The peers' packages are gigabytes, and only running the benchmarks needs them.
    python_linter("mypy")?
        .args(["--disallow-untyped-defs", "--ignore-missing-imports", "benches", "--cache-dir"])
        .arg(cache("mypy"))
        .run()
}

fn rust(args: &Args) -> Result<()> {
    // One selection of packages and features for both calls, so that burn is compiled once. The
    // wasm crate is tested in a browser. xtask's dependencies would change those of burn.
    let tests = || {
        let mut command = cargo("test --workspace --exclude xtask --exclude byteglot-wasm");
        command.args(WITHOUT_GPU.iter().filter(|_| args.no_gpu));
        command
    };
    tests().arg("--no-run").run()?;
    let mut command = tests();
    command.args(["--no-fail-fast", "--"]);
    if !args.no_gpu {
        match setup::use_software_vulkan(&mut command) {
            // The other ignored tests are those that need a GPU.
            Ok(()) => {
                _ = command.args(["--include-ignored", "--skip=a_published_", "--skip=on_cuda_"])
            }
            Err(error) => eprintln!("warning: GPU tests are skipped: no Vulkan driver: {error:#}"),
        }
    }
    command.run()?;
    let mut command = tests();
    match setup::use_cuda_emulator(&mut command) {
        Ok(()) => command.args(["--tests", "--", "--ignored", "on_cuda_"]).run()?,
        Err(error) if cfg!(target_os = "linux") => return Err(error),
        Err(error) => eprintln!("warning: CUDA tests are skipped: {error:#}"),
    }
    cargo("test --package xtask").run()
}

fn clippy(args: &Args) -> Result<()> {
    setup::rust_linters()?;
    let mut command = cargo("clippy --workspace --all-targets");
    command.args(["--features", "byteglot-wasm/cpu,byteglot-wasm/files"]);
    command.args((!args.full || args.no_gpu).then_some("--no-default-features"));
    command.args(["--", "--deny", "warnings"]).run()
}

fn browser(args: &Args) -> Result<()> {
    let mut tests = npm_script("test", &[])?;
    tests.env(CHROMIUM.variable, CHROMIUM.path()?);
    tests.env("BYTEGLOT_COMMAND", target_folder().join(format!("debug/byteglot{EXE_SUFFIX}")));
    if args.full {
        tests.env(FIREFOX.variable, FIREFOX.path()?).env("BYTEGLOT_FULL", "1");
    }
    tests.run()
}
