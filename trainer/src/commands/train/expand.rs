//! `byteglot expand`. It reads its text as `train` would, so it leaves out the same dev set.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use byteglot_core::{model::Layout, text::Language};
use byteglot_formats::Encoding;

use crate::{
    data::{MonolingualSpec, Selection},
    files, models, subwords,
};

#[derive(clap::Args)]
pub struct Args {
    /// A subword model, such as `byteglot import` writes
    model: PathBuf,
    /// A corpus: a prefix (PATH.gn, PATH.es), a file or a folder. Several are read as one
    #[arg(long, value_name = "PATH", num_args = 1.., requires_all = ["from", "to"])]
    data: Vec<PathBuf>,
    #[arg(long, value_name = "LANGUAGE")]
    from: Option<String>,
    #[arg(long, value_name = "LANGUAGE")]
    to: Option<String>,
    #[command(flatten)]
    select: Selection,
    /// Pairs that the vocabulary must not be fitted to [default: a sample held out of the data]
    #[arg(long, value_name = "PATH", requires_all = ["from", "to"])]
    dev: Option<PathBuf>,
    /// Untranslated text, one sentence a line. May be repeated
    #[arg(long, value_name = "LANGUAGE=FILE", value_parser = super::monolingual)]
    monolingual: Vec<MonolingualSpec>,
    /// A recipe whose texts, spellings and cleaning to use
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<PathBuf>,
    /// Where a recipe's relative corpus paths start [default: the recipe's folder]
    #[arg(long, value_name = "FOLDER")]
    corpora: Option<PathBuf>,
    /// Also drop the subwords and the languages that this text does not use
    #[arg(long)]
    trim: bool,
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace an existing --out
    #[arg(long)]
    force: bool,
    /// Of the text files, if it is not UTF-8 or marked UTF-16
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
}

pub fn run(args: Args) -> Result<()> {
    files::check_new(&args.out, args.force)?;
    let mut model = models::open(Some(&args.model))?;
    let name = args.model.display();
    ensure!(model.header.subwords.is_some(), "{name} reads bytes, so it needs no expanding");
    let Args { data, from, to, select, dev, monolingual, corpora, encoding, .. } = args;
    let recipe = Some(args.recipe.unwrap_or("adapt".into()));
    let texts = super::Args { data, from, to, select, dev, monolingual, ..Default::default() };
    let dataset = super::Args { recipe, corpora, encoding, ..texts }.plan(Some(&model))?.dataset;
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
