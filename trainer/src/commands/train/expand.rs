//! `byteglot expand`. It reads its text as `train` would, so it leaves out the same dev set.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use byteglot_core::{model::Layout, text::Language};

use super::TextArgs;
use crate::{files, models, subwords};

#[derive(clap::Args)]
pub struct Args {
    /// A subword model, such as `byteglot import` writes
    model: PathBuf,
    #[command(flatten)]
    texts: TextArgs,
    /// A recipe whose texts, spellings and cleaning to use
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<PathBuf>,
    /// Also drop the subwords and the languages that this text does not use
    #[arg(long)]
    trim: bool,
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace an existing --out
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<()> {
    files::check_new(&args.out, args.force)?;
    let mut model = models::open(Some(&args.model))?;
    let name = args.model.display();
    ensure!(model.header.subwords.is_some(), "{name} reads bytes, so it needs no expanding");
    let recipe = Some(args.recipe.unwrap_or("adapt".into()));
    let training = super::Args { texts: args.texts, recipe, ..Default::default() };
    let dataset = training.plan(Some(&model))?.dataset;
    eprintln!("{}", dataset.cleaning.to_string().trim_end());

    subwords::expand(&mut model, &dataset).with_context(|| format!("cannot expand {name}"))?;
    // Their habits are left for training to learn, from the text and the rules that it is given.
    for Language { code, spelling, .. } in &dataset.languages {
        if !model.header.languages.iter().any(|known| known.is_called(code)) {
            model.header.languages.push(Language::unseen(code, spelling.clone()));
        }
    }
    if args.trim {
        subwords::trim(&mut model, &dataset).with_context(|| format!("cannot trim {name}"))?;
    }
    models::save(&model, &args.out)?;
    let millions = Layout::new(&model.header.shape).parameters() as f64 / 1e6;
    eprintln!("Wrote {}, with {millions:.1} million parameters.", args.out.display());
    Ok(())
}
