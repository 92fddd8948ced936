//! Translates a document into the same kind of file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use byteglot_core::translator::{AUTO, Options, Translator};
use byteglot_formats::{Document, DocumentOptions, Line, MAX_DOCUMENT_BYTES};
use pollster::block_on;

use super::{Args, notes::Notes, output::Output};
use crate::commands::UsageError;
use crate::device::DeviceEngine;

/// Enough to sort by length and keep every core busy, and few enough for progress to show.
const BATCH_TEXTS: usize = 256;

pub fn translate(
    args: &Args,
    out: Option<&Path>,
    translator: &Translator<DeviceEngine>,
    mut options: Options,
    model: &str,
) -> Result<()> {
    let name = args.input.display().to_string();
    if args.json || args.wrapped || args.n_best > 1 {
        let cause = "--json, --n-best and --wrapped are for plain text; to read it as that, give it on standard input";
        bail!(UsageError(format!("{name} is a document, and {cause}")));
    }
    let is_auto = args.from.eq_ignore_ascii_case(AUTO);
    let document_options = DocumentOptions {
        from: if is_auto { String::new() } else { args.from.clone() },
        to: translator.languages().find(&args.to)?.code.clone(),
        column: args.column.clone(),
        encoding: args.encoding.unwrap_or_default(),
    };
    let document = Document::open(
        &name,
        &read(&args.input).with_context(|| name.clone())?,
        &document_options,
    )?;
    let (passages, phrases) = document.texts().split_at(document.passage_count());

    let mut output = Output::create(out)?;
    let ending = |path: &Path| path.extension().map(|end| end.to_ascii_lowercase());
    if output.is_terminal() && ending(&args.input).is_some_and(|end| end == "docx" || end == "odt")
    {
        bail!(UsageError(format!("the translation of {name} needs a file: add --out FILE")));
    }
    if let Some(out) =
        out.filter(|out| ending(out).is_some_and(|end| Some(end) != ending(&args.input)))
    {
        eprintln!(
            "warning: {} will be the same kind of file as {name}, whatever its name",
            out.display()
        );
    }
    if passages.is_empty() {
        eprintln!("warning: {name} has nothing left to translate");
    }
    // A heading or a bold word is too short to tell its language, but the whole document is not.
    let sample = passages[..passages.len().min(BATCH_TEXTS)].join("\n");
    if let Some(language) = translator.languages().detect(&sample).filter(|_| is_auto) {
        eprintln!("note: detected {} ({})", language.name(), language.code);
        options.from.clone_from(&language.code);
    }

    let mut notes = Notes::new(translator.languages(), &options, true).counting("passage");
    let mut translations = Vec::new();
    for batch in passages.chunks(BATCH_TEXTS).chain(phrases.chunks(BATCH_TEXTS)) {
        let texts: Vec<&str> = batch.iter().map(String::as_str).collect();
        for (text, translation) in
            batch.iter().zip(block_on(translator.translate_all(&texts, &options))?)
        {
            if translations.len() < passages.len() {
                notes.record(
                    &Line { text: text.clone(), ending: "", number: translations.len() + 1 },
                    &translation,
                );
            }
            translations.push(translation.text);
        }
        notes.report_so_far();
    }
    notes.report_rest();
    output.write(&document.write(&translations, model)?)?;
    output.finish()
}

/// Reads no more than it takes for an oversized document to be refused.
fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
