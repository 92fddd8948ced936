//! One sentence on its way to the model, with all that is needed to undo its preparation.

use std::ops::Range;

use super::characters::{is_invisible, is_letter};
use super::glossary::TermFinder;
use super::language::Language;
use super::prepare::Canonical;
use super::spans::{Kind, find_spans};

pub struct Protected<'a> {
    pub(super) original: &'a str,
    pub(super) canonical: Canonical,
    /// What each marker stands for, in the source's order.
    pub(super) hidden: Vec<Hidden>,
    /// The start of the translation, if the user has written it.
    pub(super) typed: &'a str,
    /// `typed` as the model is to write it.
    pub prefix: Vec<u8>,
}

pub(super) struct Hidden {
    pub text: String,
    /// `None` for a glossary's term.
    pub kind: Option<Kind>,
    /// It had no space before it in the source, as `</b>` often has not.
    pub touches_left: bool,
    pub touches_right: bool,
    /// The user's start of the translation has it already.
    pub is_typed: bool,
}

impl<'a> Protected<'a> {
    pub fn new(sentence: &'a str, language: &Language, glossary: &TermFinder) -> Protected<'a> {
        let spans = find_spans(sentence, language);
        let terms = glossary.find(sentence, &spans);
        let mut found: Vec<(Range<usize>, String, Option<Kind>)> = Vec::new();
        for span in spans.into_iter() {
            if !terms.iter().any(|(term, _)| term.contains(&span.bytes.start)) {
                found.push((span.bytes.clone(), sentence[span.bytes].to_owned(), Some(span.kind)));
            }
        }
        found.extend(terms.into_iter().map(|(bytes, text)| (bytes, text, None)));
        found.sort_by_key(|(bytes, ..)| bytes.start);

        let canonical = Canonical::new(
            sentence,
            found.iter().map(|(bytes, ..)| bytes.clone()).zip(0..),
            language,
        );
        let is_visible = |c: &char| !is_invisible(*c);
        let hidden = found.into_iter().map(|(bytes, text, kind)| Hidden {
            text,
            kind,
            touches_left: sentence[..bytes.start].chars().rfind(is_visible).is_some_and(is_letter),
            touches_right: sentence[bytes.end..].chars().find(is_visible).is_some_and(is_letter),
            is_typed: false,
        });
        Protected {
            original: sentence,
            canonical,
            hidden: hidden.collect(),
            typed: "",
            prefix: Vec::new(),
        }
    }

    /// A sentence with nothing hidden, in the case that it came in.
    pub fn raw(sentence: &'a str, language: &Language) -> Protected<'a> {
        let mut text = language.normalise(sentence);
        text.retain(|c| Canonical::marker_of(c).is_none());
        let canonical = Canonical { text, was_all_capitals: false };
        Protected {
            original: sentence,
            canonical,
            hidden: Vec::new(),
            typed: "",
            prefix: Vec::new(),
        }
    }

    /// Makes the translation start with `typed`, which is in the language `to`.
    pub fn start_with(&mut self, typed: &'a str, to: &Language) {
        let mut marked: Vec<(Range<usize>, usize)> = Vec::new();
        for (index, hidden) in self.hidden.iter_mut().enumerate() {
            let is_free = |range: &Range<usize>| {
                let in_number = typed[..range.start].ends_with(char::is_numeric)
                    || typed[range.end..].starts_with(char::is_numeric);
                !in_number
                    && marked
                        .iter()
                        .all(|(other, _)| other.end <= range.start || range.end <= other.start)
            };
            let mut places =
                typed.match_indices(&hidden.text).map(|(at, text)| at..at + text.len());
            if let Some(range) = places.find(is_free) {
                marked.push((range, index));
                hidden.is_typed = true;
            }
        }
        marked.sort_by_key(|(range, _)| range.start);
        self.typed = typed;
        self.prefix = Canonical::new(typed, marked, to).bytes();
        if typed.ends_with(char::is_whitespace) && !self.prefix.is_empty() {
            self.prefix.push(b' ');
        }
    }

    /// What the model reads.
    pub fn bytes(&self) -> Vec<u8> {
        self.canonical.bytes()
    }

    /// False where a glossary has translated every word.
    pub fn needs_model(&self) -> bool {
        self.hidden.is_empty() || self.canonical.text.chars().any(is_letter)
    }
}
