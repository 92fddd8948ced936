//! Sentence pairs, and the account of what was left out while reading them.

mod choice;
mod elan;
mod json;
mod lexicon;
mod localisation;
mod overlap;
#[cfg(feature = "files")]
pub(crate) mod parallel;
mod po;
mod records;
mod table;
mod toolbox;
#[cfg(feature = "spreadsheets")]
mod workbook;

use std::{collections::BTreeMap, fmt, path::PathBuf, sync::Arc};

use serde::Serialize;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::{
    Encoding, Error, ErrorKind, Place, error::Result, format::Format,
    syntax::delimited::WORD_JOINER,
};

/// A text and its translation, each on one line and in Unicode's composed form (NFC).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pair {
    pub source: String,
    pub target: String,
    pub place: Place,
}

/// How to read a corpus. Fill in the rest with `..Default::default()`.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub encoding: Encoding,
    /// The column, tier or marker of the source text, where the language's code does not name it.
    /// Files in a folder may each use another of these names.
    pub source: Vec<String>,
    /// The same for the target text.
    pub target: Vec<String>,
    /// The sheet of a workbook to read, instead of every sheet that has both columns.
    pub sheet: Option<String>,
    /// Keeps each line exactly as it is, empty ones too, as scoring against a reference needs.
    pub verbatim: bool,
}

/// How often something was left out for one reason.
#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    pub count: usize,
    pub first: Place,
}

/// What was read and what was not. It displays as one line for each reason.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ReadReport {
    /// Pairs, or lines of monolingual text.
    pub read: usize,
    /// The source and target languages as asked for, or as found.
    pub languages: [String; 2],
    /// By reason.
    pub skipped: BTreeMap<&'static str, Skipped>,
    /// Whole files that were passed over, and choices that were made for the user.
    pub notes: Vec<String>,
    /// The prefixes of `dev` and `test` files that lay beside `train` in a folder, and were not read.
    pub held_out: Vec<PathBuf>,
}

impl fmt::Display for ReadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (reason, Skipped { count, first }) in &self.skipped {
            writeln!(f, "skipped {count}: {reason} (first at {first})")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}

/// Reads the pairs of one file that holds both languages. `name` tells its format.
pub fn pairs_from_bytes(
    name: &str,
    bytes: &[u8],
    from: &str,
    to: &str,
    options: &ReadOptions,
    mut sink: impl FnMut(Pair),
) -> Result<ReadReport> {
    let mut reading = Reading::new([Some(from), Some(to)], options, &mut sink);
    reading.read(name, Format::of(name, bytes), bytes)?;
    Ok(reading.finish())
}

/// Reads a glossary: terms and their translations in two columns, or in any corpus format.
///
/// A term with no translation is paired with itself, which keeps a name as it is.
pub fn glossary_from_bytes(
    name: &str,
    bytes: &[u8],
    from: &str,
    to: &str,
    encoding: Encoding,
) -> Result<(Vec<Pair>, ReadReport)> {
    let (mut terms, options) = (Vec::new(), ReadOptions { encoding, ..ReadOptions::default() });
    let mut sink = |pair| terms.push(pair);
    let mut reading = Reading::new([Some(from), Some(to)], &options, &mut sink);
    reading.is_glossary = true;
    reading.read(name, Format::of(name, bytes), bytes)?;
    let report = reading.finish();
    Ok((terms, report))
}

/// A corpus being read: what is wanted, and where the readers put what they find.
pub(crate) struct Reading<'a> {
    /// `None` until a file tells, if the user did not.
    pub languages: [Option<String>; 2],
    pub options: &'a ReadOptions,
    pub has_many_files: bool,
    is_glossary: bool,
    pub file: Arc<str>,
    pub report: ReadReport,
    sink: &'a mut dyn FnMut(Pair),
}

impl<'a> Reading<'a> {
    pub(crate) fn new(
        languages: [Option<&str>; 2],
        options: &'a ReadOptions,
        sink: &'a mut dyn FnMut(Pair),
    ) -> Self {
        Self {
            languages: languages.map(|language| language.map(String::from)),
            options,
            has_many_files: false,
            is_glossary: false,
            file: "".into(),
            report: ReadReport::default(),
            sink,
        }
    }

    pub(crate) fn finish(self) -> ReadReport {
        ReadReport { languages: self.languages.map(Option::unwrap_or_default), ..self.report }
    }

    /// Reads a file that holds both languages.
    pub(crate) fn read(&mut self, name: &str, format: Format, bytes: &[u8]) -> Result<()> {
        self.file = name.into();
        self.read_format(format, bytes).map_err(|error| error.in_file(name))
    }

    fn read_format(&mut self, format: Format, bytes: &[u8]) -> Result<()> {
        let encoding = self.options.encoding;
        let text = || format.decode(bytes, encoding);
        let records = match format {
            Format::Tmx => localisation::tmx(&text()?)?,
            Format::Xliff => localisation::xliff(&text()?)?,
            Format::Po => po::read(&text()?)?,
            Format::Flex => lexicon::flex(&text()?)?,
            Format::Lift => lexicon::lift(&text()?)?,
            Format::Json => json::read(&text()?)?,
            Format::Toolbox => toolbox::read(&text()?),
            Format::Table | Format::Text => table::delimited(&text()?, self)?,
            Format::Elan => return elan::read(&text()?, self),
            #[cfg(feature = "spreadsheets")]
            Format::Workbook => return workbook::read(bytes, self),
            _ => {
                let cause = "no pairs can be read from this kind of file; use line-aligned text, CSV, \
                    TSV, XLSX, ODS, JSON Lines, TMX, XLIFF, PO, FLEx, ELAN, Toolbox, LIFT, or two \
                    USFM, SRT or VTT files";
                return Err(Error::new(ErrorKind::Unsupported, cause));
            }
        };
        records.emit(self)
    }

    pub(crate) fn pair(&mut self, line: usize, source: &str, target: &str) {
        let verbatim = self.options.verbatim;
        let [source, mut target] =
            [source, target].map(|text| if verbatim { text.into() } else { tidy(text) });
        if self.is_glossary && target.is_empty() {
            target.clone_from(&source);
        }
        let is_damaged = |text: &str| self.options.encoding.damaged && text.contains('\u{fffd}');
        match (source.is_empty(), target.is_empty()) {
            (true, true) if !verbatim => self.skip("no text in either language", line),
            (true, false) if !verbatim => self.skip("no source text", line),
            (false, true) if !verbatim => self.skip("no target text", line),
            _ if is_damaged(&source) || is_damaged(&target) => self.skip("damaged bytes", line),
            _ => {
                self.report.read += 1;
                (self.sink)(Pair {
                    source,
                    target,
                    place: Place { file: self.file.clone(), line },
                });
            }
        }
    }

    pub(crate) fn skip(&mut self, reason: &'static str, line: usize) {
        let first = Place { file: self.file.clone(), line };
        self.report.skipped.entry(reason).or_insert(Skipped { count: 0, first }).count += 1;
    }

    fn note(&mut self, note: impl fmt::Display) {
        self.report.notes.push(format!("{}: {note}", self.file));
    }
}

/// Puts text on one line, with single spaces, in composed form.
pub(crate) fn tidy(text: &str) -> String {
    let is_gap = |c| matches!(c, ' ' | '\t'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let is_edge = |c: char| c.is_whitespace() || c == '\u{feff}' || c == WORD_JOINER;
    let text = text.trim_matches(is_edge);
    if text.bytes().all(|byte| (b' '..0x7f).contains(&byte)) && !text.contains("  ") {
        return text.to_owned();
    }
    let mut line = String::with_capacity(text.len());
    for word in text.split(is_gap).filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    if line.is_ascii() || is_nfc(&line) { line } else { line.nfc().collect() }
}
