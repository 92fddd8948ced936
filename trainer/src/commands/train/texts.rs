//! The options that name the text, which `train` and `expand` share.

use std::path::PathBuf;

use byteglot_formats::Encoding;

use crate::data::{MonolingualSpec, Selection};

#[derive(Default, clap::Args)]
pub struct TextArgs {
    /// A corpus: a prefix (PATH.gn, PATH.es), a file or a folder. Several are read as one
    #[arg(long, value_name = "PATH", num_args = 1.., requires_all = ["from", "to"])]
    pub data: Vec<PathBuf>,
    #[arg(long, value_name = "LANGUAGE")]
    pub from: Option<String>,
    #[arg(long, value_name = "LANGUAGE")]
    pub to: Option<String>,
    #[command(flatten)]
    pub select: Selection,
    /// Pairs to score and never train on [default: a sample held out of the data]
    #[arg(long, value_name = "PATH", requires_all = ["from", "to"])]
    pub dev: Option<PathBuf>,
    /// Untranslated text, one sentence a line, for the model to denoise. May be repeated
    #[arg(long, value_name = "LANGUAGE=FILE", value_parser = monolingual)]
    pub monolingual: Vec<MonolingualSpec>,
    /// Where a recipe's relative corpus paths start [default: the recipe's folder]
    #[arg(long, value_name = "FOLDER")]
    pub corpora: Option<PathBuf>,
    /// Of the text files, if it is not UTF-8 or marked UTF-16
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<Encoding>,
}

fn monolingual(text: &str) -> Result<MonolingualSpec, &'static str> {
    let (language, path) = text.split_once('=').ok_or("it must be a language, `=` and a file")?;
    Ok(MonolingualSpec { path: path.into(), language: language.into(), ..Default::default() })
}
