//! `byteglot data check`: a report on a corpus.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use byteglot_formats::{Pair, ReadReport, read_corpus};

use super::CorpusArgs;
use crate::{check::Check, commands::UsageError};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: CorpusArgs,
    /// A dev set to look for in the corpus [default: dev and test beside train in a folder]
    #[arg(long, value_name = "PATH")]
    dev: Vec<PathBuf>,
    /// Also write the report as a page with charts
    #[arg(long, visible_alias = "out", value_name = "FILE.html")]
    html: Option<PathBuf>,
    /// Print the report as JSON, with the place of every faulty pair
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    // No corpus is HTML, so this keeps a slip of the hand from overwriting one.
    let is_page = |path: &PathBuf| {
        path.extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"))
    };
    if args.html.as_ref().is_some_and(|path| !is_page(path)) {
        bail!(UsageError("--html takes a file name that ends in .html".into()));
    }
    let mut pairs = Vec::new();
    let reading = args.corpus.read(|pair| pairs.push(pair))?;
    let dev = read_dev(&args, &reading)?;
    let check = Check::new(&pairs, reading, dev.as_deref());
    if let Some(path) = &args.html {
        let page = check.html(&args.corpus.paths[0].display().to_string());
        std::fs::write(path, page).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("wrote {}", path.display());
    }
    let report = if args.json { serde_json::to_string(&check)? } else { check.text() };
    Ok(writeln!(io::stdout(), "{}", report.trim_end())?)
}

fn read_dev(args: &Args, reading: &ReadReport) -> Result<Option<Vec<Pair>>> {
    let paths = if args.dev.is_empty() { &reading.held_out } else { &args.dev };
    if paths.is_empty() {
        return Ok(None);
    }
    let ([from, to], mut pairs) = (&reading.languages, Vec::new());
    read_corpus(paths, Some(from), Some(to), &args.corpus.options(), |pair| pairs.push(pair))?;
    Ok(Some(pairs))
}
