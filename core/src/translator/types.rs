//! What a [`Translator`](super::Translator) takes and gives. The command's `--json` and the page
//! use these as they are.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::search::{SearchError, SearchOptions};
use crate::text::{MAX_SENTENCE_BYTES, Term, Word};

/// As [`Options::from`], asks for each text's language to be detected.
pub const AUTO: &str = "auto";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// A language's code or name, or [`AUTO`].
    pub from: String,
    pub to: String,
    /// Hypotheses kept at each step. One is fastest.
    pub beam: usize,
    /// Translations wanted for each sentence. Those after the best are its `alternatives`.
    pub n_best: usize,
    /// The model alone: each line as one sentence, with no protected spans, glossary or guards.
    pub raw: bool,
    pub glossary: Vec<Term>,
    /// One of the target language's `outputs`, or [`Options::MODEL_SPELLING`]. `None` takes the
    /// language's default.
    pub spelling: Option<String>,
}

impl Options {
    /// The spelling that the model was trained in.
    pub const MODEL_SPELLING: &str = "model";

    pub fn new(from: &str, to: &str) -> Options {
        Options { from: from.to_owned(), to: to.to_owned(), ..Options::default() }
    }
}

impl Default for Options {
    fn default() -> Options {
        let SearchOptions { beam, n_best, .. } = SearchOptions::default();
        let (from, to) = (AUTO.to_owned(), String::new());
        Options { from, to, beam, n_best, raw: false, glossary: Vec::new(), spelling: None }
    }
}

/// A translated text. Its ranges count UTF-8 bytes, until [`Translation::count_in_utf16`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Translation {
    pub text: String,
    /// The source's code. If it was detected and equals `to`, the text was copied.
    pub from: String,
    pub to: String,
    /// The language that it went through, because the model lacks the direction itself.
    pub via: Option<String>,
    pub warnings: Vec<Warning>,
    /// What lies between these is copied from the source.
    pub sentences: Vec<Sentence>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// Where it is in the source.
    pub source: Range<usize>,
    /// Where its translation is in [`Translation::text`].
    pub output: Range<usize>,
    /// That translation.
    pub text: String,
    /// The geometric mean of its bytes' probabilities, from 0 to 1.
    pub confidence: f32,
    /// The mean gap between the most and the least convinced member, from 0 to 1.
    pub disagreement: f32,
    pub words: Vec<Word>,
    /// Other translations, best first, all different.
    pub alternatives: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Warning {
    /// The text seems to be in the language with the code `likely`, not in the one chosen.
    WrongLanguage { likely: String },
    /// All its words are in a script that the source language does not use, so they were copied.
    ForeignScript,
    /// The model did not finish a sentence within the length allowed.
    Unfinished,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TranslateError {
    #[error("the model has no language {name:?}; it has {}", known.join(", "))]
    UnknownLanguage { name: String, known: Vec<String> },
    #[error("the model cannot translate from {from} to {to}")]
    NoDirection { from: String, to: String },
    #[error("this model cannot detect languages; name the one to translate from")]
    NoDetection,
    #[error("{language} has no spelling {name:?}; it has {}", known.join(", "))]
    UnknownSpelling { language: String, name: String, known: Vec<String> },
    #[error(
        "a sentence takes {0} bytes in the model's spelling, and the limit is {MAX_SENTENCE_BYTES}"
    )]
    TooLong(usize),
    #[error(transparent)]
    Search(#[from] SearchError),
}

impl Translation {
    /// Whole texts other than `text`: the first has each sentence's first alternative, and so on.
    pub fn alternatives(&self) -> Vec<String> {
        let count = self.sentences.iter().map(|sentence| sentence.alternatives.len()).max();
        let text_at = |rank: usize| {
            let (mut text, mut position) = (String::new(), 0);
            for sentence in &self.sentences {
                text.push_str(&self.text[position..sentence.output.start]);
                text.push_str(sentence.alternatives.get(rank).unwrap_or(&sentence.text));
                position = sentence.output.end;
            }
            text + &self.text[position..]
        };
        (0..count.unwrap_or(0)).map(text_at).collect()
    }

    /// Makes every range count UTF-16 units, as JavaScript's strings do. Call it once and last,
    /// with the text that was translated.
    pub fn count_in_utf16(&mut self, source: &str) {
        let (mut in_source, mut in_output) =
            (Utf16Counter::new(source), Utf16Counter::new(&self.text));
        for sentence in &mut self.sentences {
            in_source.convert(&mut sentence.source.start);
            in_source.convert(&mut sentence.source.end);
            in_output.convert(&mut sentence.output.start);
            for word in &mut sentence.words {
                in_output.convert(&mut word.output.start);
                in_output.convert(&mut word.output.end);
            }
            in_output.convert(&mut sentence.output.end);
        }
    }
}

/// Converts positions that come in rising order.
struct Utf16Counter<'a> {
    text: &'a str,
    bytes: usize,
    units: usize,
}

impl Utf16Counter<'_> {
    fn new(text: &str) -> Utf16Counter<'_> {
        Utf16Counter { text, bytes: 0, units: 0 }
    }

    fn convert(&mut self, position: &mut usize) {
        self.units +=
            self.text.get(self.bytes..*position).unwrap_or_default().encode_utf16().count();
        self.bytes = std::mem::replace(position, self.units);
    }
}
