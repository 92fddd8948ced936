//! `byteglot data export`: any corpus as tab-separated text.

use std::io::{self, BufWriter, Seek, Write};

use anyhow::{Context, Result};

use super::CorpusArgs;

const MEMORY_BYTES: usize = 16 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: CorpusArgs,
}

pub fn run(args: Args) -> Result<()> {
    // Unequal sides only show at the end of the files, and by then misaligned pairs must not have
    // been printed.
    let mut held = BufWriter::new(tempfile::spooled_tempfile(MEMORY_BYTES));
    let mut written = Ok(());
    let report = args.corpus.read(|pair| {
        if written.is_ok() {
            written = writeln!(held, "{}\t{}", pair.source, pair.target);
        }
    })?;
    written.and_then(|()| held.rewind()).context("cannot write a temporary file")?;
    io::copy(held.get_mut(), &mut io::stdout().lock())?;
    let [from, to] = &report.languages;
    eprint!("{report}");
    eprintln!("read {} pairs, {from} to {to}", report.read);
    Ok(())
}
