//! Terms whose translation the user has fixed.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::characters::{APOSTROPHES, capitalise, is_invisible};
use super::language::Language;
use super::spans::Span;

/// One row of a glossary.
///
/// It matches whole words, in any equivalent spelling. A term in lower case matches in any case,
/// and one with a capital only with a capital, so that `Rosa` leaves `rosa` to the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub source: String,
    /// Empty keeps the source as it is, as for a name.
    #[serde(default)]
    pub target: String,
}

/// A glossary, indexed for one source language.
pub struct TermFinder {
    language: Language,
    /// Of the terms that differ only in case, the later come last.
    terms: HashMap<String, Vec<Term>>,
    /// For a first token, the most tokens of any term that starts with it.
    longest: HashMap<String, usize>,
}

impl TermFinder {
    pub fn new(glossary: &[Term], language: &Language) -> TermFinder {
        let language = language.clone();
        let mut finder = TermFinder { language, terms: HashMap::new(), longest: HashMap::new() };
        for term in glossary {
            let tokens = finder.tokens(&term.source);
            let Some(first) = tokens.first() else { continue };
            let longest =
                finder.longest.entry(finder.key(&term.source[first.clone()])).or_default();
            *longest = tokens.len().max(*longest);
            finder.terms.entry(finder.key(&term.source)).or_default().push(term.clone());
        }
        finder
    }

    /// Where terms occur in `text`, in order, and what each becomes. The longest match wins. A
    /// term may contain a whole span but not part of one, so no address is broken.
    pub fn find(&self, text: &str, spans: &[Span]) -> Vec<(Range<usize>, String)> {
        let tokens = if self.terms.is_empty() { Vec::new() } else { self.tokens(text) };
        let splits_span =
            |at: usize| spans.iter().any(|span| span.bytes.start < at && at < span.bytes.end);
        let mut found: Vec<(Range<usize>, String)> = Vec::new();
        for (index, first) in tokens.iter().enumerate() {
            if found.last().is_some_and(|(last, _)| first.start < last.end)
                || splits_span(first.start)
            {
                continue;
            }
            let Some(&longest) = self.longest.get(&self.key(&text[first.clone()])) else {
                continue;
            };
            let ends =
                tokens[index..].iter().take(longest).rev().filter(|last| !splits_span(last.end));
            let mut ranges = ends.map(|last| first.start..last.end);
            found.extend(
                ranges.find_map(|range| Some((range.clone(), self.translate(&text[range])?))),
            );
        }
        found
    }

    fn translate(&self, words: &str) -> Option<String> {
        let has_capital = |text: &str| text.chars().any(char::is_uppercase);
        let terms = self.terms.get(&self.key(words))?.iter();
        let fitting = terms.filter(|term| has_capital(words) || !has_capital(&term.source));
        let term = fitting.max_by_key(|term| has_capital(&term.source))?;
        // A glossary's cell may hold line breaks, and a translation may not.
        let target = term.target.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(if target.is_empty() {
            words.to_owned()
        } else if has_capital(words) && !has_capital(&term.source) {
            capitalise(&target)
        } else {
            target
        })
    }

    fn key(&self, text: &str) -> String {
        self.language.normalise(&text.to_lowercase())
    }

    /// Each word, and each other character but spaces.
    fn tokens(&self, text: &str) -> Vec<Range<usize>> {
        let in_word = |c: char| self.language.has_letter(c) || c.is_numeric();
        let mut tokens: Vec<Range<usize>> = Vec::new();
        let mut word_is_open = false;
        for (start, c) in text.char_indices().filter(|&(_, c)| !is_invisible(c)) {
            let end = start + c.len_utf8();
            let continues = in_word(c)
                || (APOSTROPHES.contains(&c) && word_is_open && text[end..].starts_with(in_word));
            match tokens.last_mut() {
                Some(word) if continues && word_is_open => word.end = end,
                _ if c.is_whitespace() => {}
                _ => tokens.push(start..end),
            }
            word_is_open = continues;
        }
        tokens
    }
}
