//! `byteglot info`: what a model is, what it translates, and how well.

use std::fmt::{self, Write as _};
use std::io::Write as _;
use std::path::PathBuf;

use anyhow::Result;
use byteglot_core::file::{Card, Model, Precision};
use byteglot_core::model::{Layout, Shape};
use serde::Serialize;

use crate::models;

#[derive(clap::Args)]
pub struct Args {
    /// A .byteglot file [default: the model inside this command]
    model: Option<PathBuf>,
    /// Print a JSON object, with the whole card
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Info<'a> {
    members: usize,
    /// In each member.
    parameters: u64,
    precision: Precision,
    directions: &'a [(String, String)],
    languages: Vec<LanguageInfo<'a>>,
    shape: &'a Shape,
    card: &'a Card,
}

#[derive(Serialize)]
struct LanguageInfo<'a> {
    code: &'a str,
    name: &'a str,
    own_name: Option<&'a str>,
    /// What `translate --spelling` takes.
    spellings: Vec<&'a str>,
}

pub fn run(args: Args) -> Result<()> {
    let Model { header, members } = models::open(args.model.as_deref())?;
    let languages = header.languages.iter().map(|language| LanguageInfo {
        code: &language.code,
        name: language.name(),
        own_name: language.spelling.own_name.as_deref(),
        spellings: language.spelling.outputs.keys().map(String::as_str).collect(),
    });
    let info = Info {
        members: members.len(),
        parameters: Layout::new(&header.shape).parameters(),
        precision: header.precision,
        directions: &header.directions,
        languages: languages.collect(),
        shape: &header.shape,
        card: &header.card,
    };
    let mut text = if args.json { serde_json::to_string_pretty(&info)? } else { describe(&info)? };
    // A model from elsewhere gets no say over the terminal.
    text.retain(|c| c == '\n' || !c.is_control());
    Ok(writeln!(std::io::stdout(), "{}", text.trim_end())?)
}

fn describe(info: &Info) -> Result<String, fmt::Error> {
    let card = info.card;
    let mut text = String::new();
    for line in [&card.name, &card.fitness].into_iter().filter(|line| !line.is_empty()) {
        writeln!(text, "{}", line.trim())?;
    }
    let weights = match info.precision {
        Precision::Int8 => "8-bit integers",
        Precision::F32 => "32-bit floats",
    };
    let millions = info.parameters as f64 / 1e6;
    writeln!(
        text,
        "Members: {}, each with {millions:.2} million parameters as {weights}",
        info.members
    )?;
    let [cpu, gpu] =
        [card.compute.cpu_seconds, card.compute.gpu_seconds].map(|seconds| seconds / 60.0);
    writeln!(text, "Minutes of training: {cpu:.0} on a CPU, {gpu:.0} on a GPU")?;

    writeln!(text, "\nLanguages")?;
    for LanguageInfo { code, name, own_name, spellings } in &info.languages {
        write!(text, "  {code:4} {name}")?;
        if let Some(own_name) = own_name.filter(|own_name| own_name != name) {
            write!(text, " ({own_name})")?;
        }
        if !spellings.is_empty() {
            write!(text, "; --spelling {}", spellings.join(" or "))?;
        }
        writeln!(text)?;
    }

    writeln!(text, "\nDirections")?;
    // NLLB has over 40,000.
    let (count, is_long) = (info.directions.len(), info.directions.len() > 100);
    if is_long {
        writeln!(text, "  {count} in all; --json lists those that are not scored")?;
    }
    for (from, to) in info.directions {
        let direction = format!("{from} → {to}");
        match card.scores_for(from, to) {
            Some(scores) => writeln!(
                text,
                "  {direction:11} chrF {:4.1}   (input copied {:4.1}, wrong lines {:4.1})",
                scores.chrf, scores.copy_chrf, scores.wrong_lines_chrf
            )?,
            None if is_long => {}
            None => writeln!(text, "  {direction:11} not scored")?,
        }
    }
    if !card.scoring.is_empty() {
        writeln!(text, "{}", card.scoring.trim())?;
    }

    if !card.licence.is_empty() {
        writeln!(text, "\nLicence: {}", card.licence.trim())?;
    }
    if !card.sources.is_empty() {
        writeln!(
            text,
            "Data: {} sources; --json gives the credit and terms of each",
            card.sources.len()
        )?;
    }
    Ok(text)
}
