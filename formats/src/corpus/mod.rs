//! Sentence pairs, and the account of what was left out while reading them.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::{Encoding, Place};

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
    pub source: Option<String>,
    /// The same for the target text.
    pub target: Option<String>,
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
    /// By reason.
    pub skipped: BTreeMap<&'static str, Skipped>,
    /// Whole files that were passed over, and choices that were made for the user.
    pub notes: Vec<String>,
}

impl ReadReport {
    pub(crate) fn skip(&mut self, reason: &'static str, place: Place) {
        self.skipped.entry(reason).or_insert(Skipped { count: 0, first: place }).count += 1;
    }
}

impl fmt::Display for ReadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (reason, Skipped { count, first }) in &self.skipped {
            writeln!(f, "skipped {count}: {reason} (first at {first})")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}

/// Puts text on one line, with single spaces, in composed form.
pub(crate) fn tidy(text: &str) -> String {
    let is_gap = |c| matches!(c, ' ' | '\t'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut line = String::with_capacity(text.len());
    for word in text.trim().split(is_gap).filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    if line.is_ascii() || is_nfc(&line) { line } else { line.nfc().collect() }
}
