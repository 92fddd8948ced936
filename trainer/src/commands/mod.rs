//! The command line: one module for each subcommand.

mod data;
mod evaluate;
mod experiment;
mod import;
mod info;
mod merge;
mod recipes;
mod score;
mod shell;
mod train;
mod translate;

use clap::{Parser, Subcommand};

/// Train and run offline translators for languages that have little data.
#[derive(Parser)]
#[command(name = "byteglot", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Translate text: one line out for each line in.
    Translate(translate::Args),
    /// Describe a model: its members, languages, directions and scores.
    Info(info::Args),
    /// Check, export or download corpora.
    Data(data::Args),
    /// Train a model on translated text.
    Train(Box<train::Args>),
    /// List the built-in recipes, or print one.
    Recipes(recipes::Args),
    /// Convert a Hugging Face checkpoint: BART, mBART, mBART-50, M2M100 or NLLB.
    Import(import::Args),
    /// Give an imported model tags and characters for new text, and optionally trim it to that text.
    Expand(Box<train::expand::Args>),
    /// Join members that were trained apart into one model.
    Merge(merge::Args),
    /// Score translations against references: chrF, chrF++ and BLEU. Or score them under a model.
    Score(score::Args),
    /// Translate dev sets with a model, and score each direction beside two controls.
    Evaluate(evaluate::Args),
    /// Train and compare a grid of recipes and seeds.
    Experiment(experiment::Args),
    /// Print the script that completes this command in a shell.
    Completions(shell::CompletionsArgs),
    /// Write the man pages.
    Manual(shell::ManualArgs),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<()> {
        match self.command {
            Command::Translate(args) => translate::run(args),
            Command::Info(args) => info::run(args),
            Command::Data(args) => data::run(args),
            Command::Train(args) => train::run(*args),
            Command::Recipes(args) => recipes::run(args),
            Command::Import(args) => import::run(args),
            Command::Expand(args) => train::expand::run(*args),
            Command::Merge(args) => merge::run(args),
            Command::Score(args) => score::run(args),
            Command::Evaluate(args) => evaluate::run(args),
            Command::Experiment(args) => experiment::run(args),
            Command::Completions(args) => shell::completions(args),
            Command::Manual(args) => shell::manual(args),
        }
    }
}

/// A mistake in the command line that only shows once it runs. It exits with status 2, like the
/// mistakes that clap finds.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);
