//! `byteglot import`

use std::path::PathBuf;

use anyhow::{Context, Result};
use byteglot_core::{file::Precision, model::Layout};

use crate::{files, import::import, models};

#[derive(clap::Args)]
pub struct Args {
    /// A Hugging Face folder, or a name on the hub such as facebook/nllb-200-distilled-600M
    #[arg(value_name = "FOLDER|NAME")]
    source: PathBuf,
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Save int8 weights, a quarter of the size, for a model that will only translate
    #[arg(long)]
    int8: bool,
    /// The checkpoint's licence [default: the one that its README.md states]
    #[arg(long, alias = "license", value_name = "NAME")]
    licence: Option<String>,
    /// Replace an existing --out
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<()> {
    files::check_new(&args.out, args.force)?;
    let precision = if args.int8 { Precision::Int8 } else { Precision::F32 };
    let model = import(&args.source, precision, args.licence.as_deref())
        .with_context(|| format!("cannot import {}", args.source.display()))?;
    models::save(&model, &args.out)?;
    let header = &model.header;
    eprintln!(
        "Wrote {}. Parameters: {:.1} million. Languages: {}. {}",
        args.out.display(),
        Layout::new(&header.shape).parameters() as f64 / 1e6,
        header.languages.len(),
        header.card.licence
    );
    Ok(())
}
