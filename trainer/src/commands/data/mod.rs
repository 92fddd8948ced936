//! `byteglot data`: commands about corpora.

mod check;
mod export;
mod fetch;

use std::path::PathBuf;

use anyhow::Result;
use byteglot_formats::{Encoding, Pair, ReadOptions, ReadReport};
use clap::Subcommand;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Report what a corpus holds, and what is wrong with it.
    Check(check::Args),
    /// Print a corpus's pairs as they are read, unfiltered: source, a tab, target.
    Export(export::Args),
    /// Download a public corpus, and check it against its hashes.
    Fetch(fetch::Args),
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::Check(args) => check::run(args),
        Command::Export(args) => export::run(args),
        Command::Fetch(args) => fetch::run(args),
    }
}

/// Which corpus to read, and how.
#[derive(clap::Args)]
struct CorpusArgs {
    /// Corpus files, folders, or prefixes of line-aligned files (`train` for train.gn and train.es).
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The source language, or its column, tier or marker [default: found from the files].
    #[arg(long, value_name = "LANGUAGE")]
    from: Option<String>,
    /// The target language, or its column, tier or marker [default: found from the files].
    #[arg(long, value_name = "LANGUAGE")]
    to: Option<String>,
    #[command(flatten)]
    select: crate::data::Selection,
    /// The files' encoding, if it is not UTF-8 or UTF-16 with a byte-order mark.
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
}

impl CorpusArgs {
    fn options(&self) -> ReadOptions {
        self.select.options(self.encoding.unwrap_or_default())
    }

    fn read(&self, sink: impl FnMut(Pair)) -> Result<ReadReport> {
        let (from, to) = (self.from.as_deref(), self.to.as_deref());
        let report = byteglot_formats::read_corpus(&self.paths, from, to, &self.options(), sink)?;
        if report.read == 0 {
            eprint!("{report}");
            anyhow::bail!("{} holds no pairs", self.paths[0].display());
        }
        Ok(report)
    }
}
