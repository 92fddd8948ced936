//! Everything that is handed to users, in dist/.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;

use anyhow::Result;

use crate::setup::npm_script;
use crate::shell::{Run, WITHOUT_GPU, cargo, program, root, target_folder};
use crate::wasm;

#[derive(clap::Args)]
pub struct Args {
    /// Leave GPU support out of the page, the package and the command.
    #[arg(long)]
    no_gpu: bool,
    /// Leave out the command's archive.
    #[arg(long)]
    no_command: bool,
}

pub fn run(args: Args) -> Result<()> {
    wasm::compile(!args.no_gpu)?;
    npm_script("build", &["site", "single", "package"])?.run()?;
    if !args.no_command {
        archive_command(args.no_gpu)?;
    }
    println!("The results are in {}", root().join("dist").display());
    Ok(())
}

fn archive_command(no_gpu: bool) -> Result<()> {
    cargo("build --release").args(WITHOUT_GPU.iter().filter(|_| no_gpu)).run()?;
    let mut notices = Vec::new();
    for entry in fs::read_dir(root())? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        notices.extend((name.starts_with("LICENSE") || name == "README.md").then_some(name));
    }
    // Windows has had tar since 2018, and it chooses the format by the name's ending.
    let ending = if cfg!(windows) { "zip" } else { "tar.gz" };
    let name = format!("dist/byteglot-{}-{ARCH}-{OS}.{ending}", env!("CARGO_PKG_VERSION"));
    program("tar")
        .args(["-caf", &name])
        .args(notices)
        .arg("-C")
        .arg(target_folder().join("release"))
        .arg(format!("byteglot{EXE_SUFFIX}"))
        .run()
}
