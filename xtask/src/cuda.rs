//! A CUDA build for machines that cannot reach GitHub.
//!
//! burn's `cuda` feature downloads LLVM while it builds. NVRTC can compile the kernels instead, so
//! this build skips the download and satisfies the linker with an LLVM whose every function traps.

use std::fs;

use anyhow::{Result, ensure};

use crate::shell::{Run, WITHOUT_GPU, cache, cargo, program};

pub fn run() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "use `cargo build --release --features cuda` here");
    let target = cache("cuda");
    fs::create_dir_all(&target)?;
    let (source, object) = (target.join("traps.c"), target.join("traps.o"));
    let binary = target.join("release/byteglot");

    // The flags are the same for both links, so that only the command is compiled twice.
    let flags = format!(
        "-Clink-arg={}\x1f-Clink-arg=-Wl,--unresolved-symbols=ignore-all",
        object.display()
    );
    let link_with_traps = |symbols: &[&str]| -> Result<()> {
        let trap = |symbol| format!("void {symbol}(void) {{ __builtin_trap(); }}\n");
        fs::write(&source, symbols.iter().map(trap).collect::<String>())?;
        program("cc").args(["-c", "-fPIC"]).arg(&source).arg("-o").arg(&object).run()?;
        cargo("clean --release --package byteglot").env("CARGO_TARGET_DIR", &target).run()?;
        cargo("build --release --package byteglot --package xtask --bin byteglot")
            .args(WITHOUT_GPU)
            .args(["--features", "byteglot/cuda,xtask/nvrtc"])
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_ENCODED_RUSTFLAGS", &flags)
            // The LLVM bundler downloads nothing for docs.rs.
            .env("DOCS_RS", "1")
            .run()
    };

    link_with_traps(&[])?;
    let undefined = program("nm").args(["-D", "-u"]).arg(&binary).read()?;
    // Symbols of the system's libraries carry a version (`malloc@GLIBC_2.2.5`), or are weak.
    let missing = undefined.lines().filter_map(|line| line.trim().strip_prefix("U "));
    link_with_traps(&missing.filter(|symbol| !symbol.contains('@')).collect::<Vec<_>>())?;
    program(&binary).arg("--version").run()?;
    println!("The CUDA build is {}", binary.display());
    Ok(())
}
