//! Everything that is handed to users, in dist/.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;

use anyhow::Result;

use crate::setup::npm_script;
use crate::shell::{Run, WITHOUT_GPU, cargo, program, root, target_folder};
use crate::{notices, wasm};

#[derive(clap::Args)]
pub struct Args {
    /// Leave GPU support out of the page, the package and the command.
    #[arg(long)]
    no_gpu: bool,
    /// Leave out the command's archive.
    #[arg(long)]
    no_command: bool,
    /// Leave out the site, the one-file page and the npm package.
    #[arg(long, conflicts_with = "no_command")]
    no_page: bool,
}

pub fn run(args: Args) -> Result<()> {
    if !args.no_page {
        wasm::compile(!args.no_gpu)?;
        npm_script("build", &["site", "single", "package"])?.run()?;
    }
    if !args.no_command {
        archive_command(args.no_gpu)?;
    }
    println!("The results are in {}", root().join("dist").display());
    Ok(())
}

fn archive_command(no_gpu: bool) -> Result<()> {
    cargo("build --release").args(WITHOUT_GPU.iter().filter(|_| no_gpu)).run()?;
    let name = format!("byteglot-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let folder = target_folder().join(&name);
    fs::create_dir_all(folder.join("completions"))?;
    fs::create_dir_all(root().join("dist"))?;

    let command = folder.join(format!("byteglot{EXE_SUFFIX}"));
    fs::copy(target_folder().join(format!("release/byteglot{EXE_SUFFIX}")), &command)?;
    for file in ["README.md", "LICENSE", "LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(file), folder.join(file))?;
    }
    fs::copy(root().join("models/README.md"), folder.join("MODEL.md"))?;
    fs::write(folder.join(notices::FILE), notices::collect(notices::COMMAND)?)?;
    program(&command).arg("manual").arg(folder.join("man")).run()?;
    for (shell, file) in [
        ("bash", "byteglot.bash"),
        ("zsh", "_byteglot"),
        ("fish", "byteglot.fish"),
        ("powershell", "byteglot.ps1"),
    ] {
        let script = program(&command).args(["completions", shell]).read()?;
        fs::write(folder.join("completions").join(file), script)?;
    }

    // Windows has had tar since 2018, and it chooses the format by the name's ending.
    let ending = if cfg!(windows) { "zip" } else { "tar.gz" };
    program("tar")
        .args(["-caf", &format!("dist/{name}.{ending}"), "-C"])
        .arg(target_folder())
        .arg(name)
        .run()
}
