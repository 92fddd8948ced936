//! `byteglot recipes`: lists the built-in recipes, or prints one.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::recipe::{Layers, built_in};

#[derive(clap::Args)]
pub struct Args {
    /// The recipe to print: a built-in one as it is written, or a file with its bases merged in
    #[arg(value_name = "NAME|FILE")]
    recipe: Option<PathBuf>,
    /// Merge in the bases of a built-in recipe too
    #[arg(long, requires = "recipe")]
    merged: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (mut out, here) = (std::io::stdout().lock(), Path::new(""));
    let Some(name) = &args.recipe else {
        for recipe in built_in::ALL {
            writeln!(out, "{:12} {}", recipe.name, recipe.summary())?;
        }
        return Ok(());
    };
    if let Some(recipe) = built_in::find(name, here)?.filter(|_| !args.merged) {
        return Ok(write!(out, "{}", recipe.text)?);
    }
    let mut layers = Layers::default();
    layers.add_named(name, here)?;
    layers.recipe()?;
    Ok(write!(out, "{}", layers.to_toml())?)
}
