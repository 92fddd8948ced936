//! `byteglot expand`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use byteglot_core::{model::Layout, text::Language};
use byteglot_formats::Encoding;

use super::UsageError;
use crate::{
    data::{CorpusSpec, DataSpec, Dataset, MonolingualSpec, Selection},
    files, models,
    recipe::Recipe,
    subwords,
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
    /// Untranslated text, one sentence a line. May be repeated
    #[arg(long, value_name = "LANGUAGE=FILE", value_parser = super::train::monolingual)]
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
    let (recipe, root) = args.recipe()?;
    let mut model = models::open(Some(&args.model))?;
    let name = args.model.display();
    ensure!(model.header.subwords.is_some(), "{name} reads bytes, so it needs no expanding");
    let dataset = Dataset::load(&DataSpec {
        corpora: &recipe.corpora,
        monolingual: &recipe.monolingual,
        dev: &recipe.dev,
        spellings: &recipe.languages,
        cleaning: &recipe.cleaning,
        root: &root,
        encoding: args.encoding.unwrap_or_default(),
        known_languages: &model.header.languages,
        // Training will set the same pairs aside, and a vocabulary must not be fitted to them.
        hold_out: true,
    })?;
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

impl Args {
    fn recipe(&self) -> Result<(Recipe, PathBuf)> {
        let (mut recipe, folder) =
            Recipe::find(self.recipe.as_deref().unwrap_or(Path::new("compact")))?;
        if let (Some(from), Some(to), [first, others @ ..]) = (&self.from, &self.to, &self.data[..])
        {
            recipe.corpora.push(CorpusSpec {
                with: others.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
                select: self.select.clone(),
                ..CorpusSpec::new(std::path::absolute(first)?, from, to)
            });
        }
        for text in &self.monolingual {
            let path = std::path::absolute(&text.path)?;
            recipe.monolingual.push(MonolingualSpec { path, ..text.clone() });
        }
        if recipe.corpora.is_empty() && recipe.monolingual.is_empty() {
            bail!(UsageError("there is no text: give --data, --monolingual or --recipe".into()));
        }
        Ok((recipe, self.corpora.clone().unwrap_or(folder)))
    }
}
