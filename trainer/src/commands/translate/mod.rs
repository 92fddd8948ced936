//! `byteglot translate`: one line out for each line in.

mod document;
mod input;
mod notes;
mod output;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use byteglot_core::search::{MAX_BEAM, SearchOptions};
use byteglot_core::translator::{
    AUTO, Options, RecentLanguages, TranslateError, Translation, Translator,
};
use byteglot_formats::{Encoding, Line};
use clap::builder::RangedU64ValueParser;
use pollster::block_on;
use serde::Serialize;

use self::input::Batches;
use self::notes::Notes;
use self::output::Output;
use super::UsageError;
use crate::device::{DeviceArgs, DeviceEngine};
use crate::models;

#[derive(clap::Args)]
pub struct Args {
    /// Text or a document (.docx, .odt, .md, .html, .srt, .vtt, .csv, .flextext, .eaf, .usfm), or -
    /// for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    input: PathBuf,
    /// The text's language, by code or name; auto detects it for each line
    #[arg(long, value_name = "LANGUAGE", default_value = AUTO)]
    from: String,
    /// The language wanted; `byteglot info` lists them
    #[arg(long, value_name = "LANGUAGE")]
    to: String,
    /// Write here, once the whole translation is done [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// A .byteglot file [default: the model inside this command]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Use only the model's first N members: faster, and a little worse
    #[arg(long, value_name = "N")]
    members: Option<usize>,
    /// Hypotheses kept at each step, from 1 (fastest) to 64
    #[arg(long, value_name = "N", value_parser = width(), default_value_t = SearchOptions::default().beam)]
    beam: usize,
    /// Give up to N different translations of each line, separated by tabs or listed in the JSON
    #[arg(long, value_name = "N", value_parser = width(), default_value_t = 1)]
    n_best: usize,
    /// Two columns: a term, and its translation or nothing to keep it as it is
    #[arg(long, value_name = "FILE", conflicts_with = "raw")]
    glossary: Option<PathBuf>,
    /// The glossary's encoding, if it is not UTF-8
    #[arg(long, value_name = "NAME", requires = "glossary")]
    glossary_encoding: Option<Encoding>,
    /// Which of the language's spellings to write, where it has several
    #[arg(long, value_name = "NAME")]
    spelling: Option<String>,
    /// The column of a table or the tier of an ELAN file to translate, if --from does not name it
    #[arg(long, visible_aliases = ["tier", "source"], value_name = "NAME")]
    column: Option<String>,
    /// Join the lines of each paragraph first, for prose with hard line breaks
    #[arg(long)]
    wrapped: bool,
    /// The input's encoding, such as windows-1252 [default: UTF-8, or UTF-16 with a byte-order mark]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// Print a JSON object for each line, with sentences, confidence and warnings
    #[arg(long)]
    json: bool,
    /// The model alone: no sentence splitting, protected spans or guards
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

fn width() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_BEAM as u64)
}

pub fn run(args: Args) -> Result<()> {
    let out = args.out.as_deref().filter(|out| *out != Path::new("-"));
    let read = [Some(&args.input), args.model.as_ref(), args.glossary.as_ref()];
    output::refuse_overwriting(out, read.into_iter().flatten())?;

    args.device.start_threads()?;
    let mut model = models::open(args.model.as_deref())?;
    models::keep_members(&mut model, args.members)?;
    let translator = Translator::new(&model.header, args.device.engine(&model)?);
    let model_name = model.header.card.name.clone();
    drop(model);

    let mut options = Options {
        beam: args.beam,
        n_best: args.n_best,
        raw: args.raw,
        spelling: args.spelling.clone(),
        ..Options::new(&args.from, &args.to)
    };
    // An empty text shows a wrong language at once, before anyone has typed a line.
    block_on(translator.translate("", &options))
        .map_err(|error: TranslateError| UsageError(error.to_string()))?;
    if let Some(path) = &args.glossary {
        let encoding = args.glossary_encoding.unwrap_or_default();
        options.glossary = input::glossary(path, encoding, translator.languages(), &options)?;
    }
    if byteglot_formats::is_document(&args.input.to_string_lossy()) {
        return document::translate(&args, out, &translator, options, &model_name);
    }
    if args.column.is_some() {
        return Err(
            UsageError("--column is for .csv, .tsv, .eaf and .flextext files".into()).into()
        );
    }
    translate_lines(&args, out, &translator, &options)
}

fn translate_lines(
    args: &Args,
    out: Option<&Path>,
    translator: &Translator<DeviceEngine>,
    options: &Options,
) -> Result<()> {
    let batches = Batches::open(&args.input, args.encoding.unwrap_or_default(), args.wrapped)?;
    let mut output = Output::create(out)?;
    let mut notes = Notes::new(translator.languages(), options, !output.is_terminal());
    let mut recent = RecentLanguages::default();
    for batch in batches {
        let lines = batch?;
        let texts: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        let translations = block_on(translator.translate_lines(&texts, options, &mut recent))?;
        let mut bytes = Vec::new();
        for (line, translation) in lines.iter().zip(&translations) {
            notes.record(line, translation);
            if args.json {
                write_json(&mut bytes, line, translation)?;
            } else {
                write_plain(&mut bytes, line, translation, output.is_terminal())?;
            }
        }
        notes.report_so_far();
        output.write(&bytes)?;
    }
    notes.report_rest();
    output.finish()
}

fn write_plain(
    out: &mut impl Write,
    line: &Line,
    translation: &Translation,
    is_terminal: bool,
) -> io::Result<()> {
    write!(out, "{}", translation.text)?;
    for alternative in translation.alternatives() {
        write!(out, "\t{alternative}")?;
    }
    // A file's last line keeps its lack of an ending, but a prompt should not follow on it.
    write!(out, "{}", if line.ending.is_empty() && is_terminal { "\n" } else { line.ending })
}

fn write_json(out: &mut impl Write, line: &Line, translation: &Translation) -> io::Result<()> {
    #[derive(Serialize)]
    struct Record<'a> {
        line: usize,
        source: &'a str,
        #[serde(flatten)]
        translation: &'a Translation,
        alternatives: Vec<String>,
    }
    let alternatives = translation.alternatives();
    let record = Record { line: line.number, source: &line.text, translation, alternatives };
    serde_json::to_writer(&mut *out, &record)?;
    writeln!(out)
}
