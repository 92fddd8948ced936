//! `byteglot completions` and `byteglot manual`

use std::{fs, io::Write, path::PathBuf};

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::Cli;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManualArgs {
    /// Where to write them, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn completions(args: CompletionsArgs) -> Result<()> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "byteglot", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

pub fn manual(ManualArgs { folder }: ManualArgs) -> Result<()> {
    (fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &folder)))
        .with_context(|| format!("cannot write in {}", folder.display()))
}
