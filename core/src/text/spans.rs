//! Finds the stretches of a text that must reach the translation exactly as they are.

use std::ops::Range;

use unicode_script::{Script, UnicodeScript};

use super::characters::{APOSTROPHES, is_invisible, is_joiner, is_letter, is_mark, run_length};
use super::language::Language;
use super::patterns;

/// What the model reads and writes besides letters. Any other sign is carried over.
const PUNCTUATION: &str = ".,;:!?¡¿\"()[]/-‐‑–—―…«»‹›“”„‟‚";
/// The same, for languages that are not written in Latin letters.
const OTHER_PUNCTUATION: &str = "।॥。、，？！：；（）「」؟،؛۔።։";
/// A longer run of digits is a number even in a language that writes tones with digits.
const LONGEST_TONE: usize = 3;

/// A stretch that the model sees only as a marker.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub bytes: Range<usize>,
    pub kind: Kind,
}

/// Where spans join, the later kind in this list prevails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Emoji and signs, which play no part in a sentence's grammar.
    Symbol,
    /// A template variable, a code, or a word in another script.
    Word,
    Number,
    /// Whatever touches it would become part of it.
    Address,
}

/// The spans of `text`, in order. Neighbours such as `$ 30` or `§ 4` are one span, so that
/// nothing can come between them.
pub fn find_spans(text: &str, language: &Language) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut start = 0;
    let mut starts_word = true;
    while start < text.len() {
        let (length, kind) = next_token(&text[start..], starts_word, language);
        let end = start + length;
        match (kind, spans.last_mut()) {
            (None, _) => {}
            (Some(kind), Some(last)) if joins(&text[last.bytes.end..start]) => {
                *last = Span { bytes: last.bytes.start..end, kind: last.kind.max(kind) };
            }
            (Some(kind), _) => spans.push(Span { bytes: start..end, kind }),
        }
        if let Some(last) = text[start..end].chars().rfind(|&c| !is_invisible(c)) {
            starts_word = last.is_whitespace() || "([\"“«¿¡$".contains(last);
        }
        start = end;
    }
    spans
}

fn joins(between: &str) -> bool {
    let visible = between.chars().filter(|&c| !is_invisible(c));
    let visible =
        visible.map(|c| if matches!(c, '\u{A0}' | '\u{202F}' | '\u{2009}') { ' ' } else { c });
    ["", " ", "-", "–", "/", ":", ".", ",", " - ", " – "]
        .iter()
        .any(|s| visible.clone().eq(s.chars()))
}

/// The length of what starts `text` (never zero), and its kind if it is protected.
fn next_token(text: &str, starts_word: bool, language: &Language) -> (usize, Option<Kind>) {
    let Some(first) = text.chars().next() else { return (1, None) };
    if first.is_whitespace() || is_invisible(first) {
        return (first.len_utf8(), None);
    }
    let address = match first.is_alphanumeric() {
        true => patterns::address(text),
        false => patterns::path(text).filter(|_| starts_word),
    };
    if let Some(length) = address.filter(|&length| length > 0) {
        return (length, Some(Kind::Address));
    }
    if language.has_letter(first) {
        return word(text, language);
    }
    if let Some(length) = patterns::number(text, starts_word) {
        return (length, Some(Kind::Number));
    }
    if let Some(length) = patterns::template(text, starts_word) {
        return (length, Some(Kind::Word));
    }
    if language.has_punctuation(first) {
        return (first.len_utf8(), None);
    }
    let marks = run_length(&text[first.len_utf8()..], is_mark);
    (first.len_utf8() + marks, Some(Kind::Symbol))
}

fn word(text: &str, language: &Language) -> (usize, Option<Kind>) {
    let in_word = |c| language.has_letter(c) || is_invisible(c) || is_joiner(c);
    let mut end = run_length(text, in_word);
    let letters = &text[..end];
    if !letters.chars().any(is_letter) {
        // Wixarika's vowel `+` is still a plus in `2 + 2` and `+52`.
        let is_sum = text[end..].trim_start_matches(' ').starts_with(char::is_numeric);
        let is_apostrophe = letters.starts_with(APOSTROPHES);
        return (end, (is_sum && !is_apostrophe).then_some(Kind::Symbol));
    }
    if language.is_foreign(letters) {
        return (end, Some(Kind::Word));
    }
    if language.habits.reads_tone_digits {
        loop {
            let tone = run_length(&text[end..], char::is_numeric);
            if !(1..=LONGEST_TONE).contains(&text[end..end + tone].chars().count()) {
                return (end, None);
            }
            end += tone;
            end += run_length(&text[end..], in_word);
        }
    }
    match patterns::code_after(letters, &text[end..]) {
        Some(rest) => (end + rest, Some(Kind::Word)),
        None => (end, None),
    }
}

impl Language {
    /// Whether `c` can be part of a word.
    pub(super) fn has_letter(&self, c: char) -> bool {
        is_letter(c) || (!c.is_numeric() && !c.is_whitespace() && self.adopts(c))
    }

    fn adopts(&self, c: char) -> bool {
        self.spelling.letters.contains(c) || self.habits.letters.contains(c)
    }

    fn has_punctuation(&self, c: char) -> bool {
        PUNCTUATION.contains(c)
            || APOSTROPHES.contains(&c)
            || (OTHER_PUNCTUATION.contains(c) && self.habits.scripts != ["Latn"])
    }

    /// One letter of the language makes a word its own, however odd the other letters are.
    pub(crate) fn is_foreign(&self, word: &str) -> bool {
        let script = |c: char| if c.is_ascii_alphabetic() { Script::Latin } else { c.script() };
        let has_script = |c: &char| !matches!(script(*c), Script::Common | Script::Inherited);
        let is_own = |c: char| {
            self.habits.scripts.iter().any(|own| own == script(c).short_name())
                || c.to_lowercase().any(|lower| self.adopts(lower))
                || self.adopts(c)
        };
        let mut letters = word.chars().filter(has_script).peekable();
        !self.is_unseen() && letters.peek().is_some() && !letters.any(is_own)
    }
}
