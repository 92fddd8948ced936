//! The command line: one module for each subcommand.

mod data;
mod score;

use clap::{Parser, Subcommand};

/// Train and run offline translators for languages that have little data.
#[derive(Parser)]
#[command(name = "byteglot", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check, export or download corpora.
    Data(data::Args),
    /// Score translations against references: chrF, chrF++ and BLEU.
    Score(score::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<()> {
        match self.command {
            Command::Data(args) => data::run(args),
            Command::Score(args) => score::run(args),
        }
    }
}

/// A mistake in the command line that only shows once it runs. It exits with status 2, like the
/// mistakes that clap finds.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);
