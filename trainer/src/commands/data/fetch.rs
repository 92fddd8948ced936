//! `byteglot data fetch`: downloads a public corpus.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::commands::UsageError;
use crate::data::canonical;
use crate::data::fetch::{Downloader, File, Manifest, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// `americasnlp2021`, or a manifest of your own in TOML.
    name: PathBuf,
    /// The folder to fill [default: corpora/NAME].
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Only the pairs with this language. May be repeated.
    #[arg(long, value_name = "LANGUAGE")]
    language: Vec<String>,
    /// Another server that holds the same files at the same paths.
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let mut manifest = Manifest::find(&args.name)?;
    let folder = args
        .out
        .unwrap_or_else(|| Path::new("corpora").join(args.name.file_stem().unwrap_or_default()));
    for language in &args.language {
        let is_known = manifest.files.iter().any(|file| has_language(file, language));
        ensure!(is_known, UsageError(format!("{} has no {language}", args.name.display())));
    }
    if !args.language.is_empty() {
        manifest
            .files
            .retain(|file| args.language.iter().any(|language| has_language(file, language)));
    }

    let (downloader, url) = (Downloader::default(), args.mirror.unwrap_or(manifest.url));
    for (number, file) in (1..).zip(&manifest.files) {
        let outcome = match downloader.fetch(&url, file, &folder)? {
            Outcome::Downloaded => "downloaded",
            Outcome::AlreadyThere => "already there",
        };
        eprintln!("{number}/{} {}: {outcome}", manifest.files.len(), file.local.display());
    }
    eprintln!("Credit: {}\nTerms: {}", manifest.credit, manifest.terms);
    println!("{}", folder.display());
    Ok(())
}

/// A pair's files lie in a folder such as `gn-es`.
fn has_language(file: &File, language: &str) -> bool {
    let folder = file.local.parent().unwrap_or(&file.local).to_string_lossy();
    folder.split('-').any(|code| code == canonical(language))
}
