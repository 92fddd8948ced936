//! Splits a text into the sentences that the model translates, each by itself.
//!
//! A text is gaps and segments in turn. Gaps are copied: white space, list markers, the quotation
//! marks around a sentence, and anything else that has no word to translate.

use std::ops::Range;

use unicode_normalization::char::decompose_canonical;

use super::characters::{FULL_STOPS, clean, is_invisible, is_letter, is_mark};
use super::language::Language;
use super::prepare::{MAX_SENTENCE_BYTES, SHORT_WORDS};
use super::spans::{Kind, Span, find_spans};

/// A longer sentence is translated in parts, because small models lose their way in it.
const LONGEST_SEGMENT_BYTES: usize = 400;
/// What a span counts for in a segment's length, however long it is.
const SPAN_BYTES: usize = 8;

const LINE_BREAKS: [char; 7] = ['\n', '\r', '\u{B}', '\u{C}', '\u{85}', '\u{2028}', '\u{2029}'];
const QUOTES: [(char, char); 6] =
    [('"', '"'), ('“', '”'), ('«', '»'), ('(', ')'), ('[', ']'), ('‘', '’')];
pub const CLOSERS: [char; 7] = ['"', '”', '»', ')', ']', '’', '\''];
/// Ends of sentences in scripts that put no space after them.
const WIDE_ENDINGS: [char; 3] = ['。', '？', '！'];

/// Spanish and English abbreviations, which text in the other languages borrows.
const ABBREVIATIONS: &str = "sr sra srta sres sras dr dra lic ing prof profa arq gral cnel tte pdte \
    ud uds vd av avda dpto depto pág págs art arts núm nro inc tel aprox ej cf vs ee uu gs bs sto sta \
    mr mrs ms jr st mt fig vol ltd corp approx dept";
/// These are abbreviations only before a number.
const NUMBER_ABBREVIATIONS: [&str; 7] = ["no", "n", "p", "pp", "cap", "s/", "nº"];

/// The ranges of `text`, in bytes and in order, that hold something to translate.
pub fn segments(text: &str, language: &Language) -> Vec<Range<usize>> {
    let mut segments = Vec::new();
    for (offset, text) in lines(text) {
        let line = Line { text, spans: find_spans(text, language), language };
        let parts = line.sentences().into_iter().map(|sentence| line.peel(sentence));
        let parts = parts.flat_map(|sentence| line.parts(sentence, LONGEST_SEGMENT_BYTES));
        let parts = parts.filter(|part| line.has_words(part));
        segments.extend(parts.map(|part| offset + part.start..offset + part.end));
    }
    segments
}

/// Where each sentence of one line ends, in bytes, with its closing quotation marks.
pub fn sentence_ends(text: &str, language: &Language) -> Vec<usize> {
    let line = Line { text, spans: find_spans(text, language), language };
    line.sentences().into_iter().map(|sentence| sentence.end).collect()
}

/// Whole lines, split only where a model could not read them otherwise.
pub fn raw_segments(text: &str, language: &Language) -> Vec<Range<usize>> {
    let mut segments = Vec::new();
    for (offset, text) in lines(text) {
        let line = Line { text, spans: Vec::new(), language };
        let fits = language.normalise(text).len() <= MAX_SENTENCE_BYTES;
        let parts =
            line.parts(0..text.len(), if fits { usize::MAX } else { LONGEST_SEGMENT_BYTES });
        segments.extend(parts.into_iter().map(|part| offset + part.start..offset + part.end));
    }
    segments
}

/// Copies a gap. Where it touches a sentence, a lone no-break space and invisible characters are
/// cleaned as they are within the sentence.
pub fn copy_gap(gap: &str, follows_sentence: bool, precedes_sentence: bool, output: &mut String) {
    let is_soft = |c: char| is_invisible(c) || matches!(c, ' ' | '\u{A0}' | '\u{202F}');
    let rest = if follows_sentence { gap.trim_start_matches(is_soft) } else { gap };
    let middle = if precedes_sentence { rest.trim_end_matches(is_soft) } else { rest };
    let edge = |edge: &str| match edge.matches(char::is_whitespace).count() {
        0 | 1 => clean(edge),
        _ => edge.to_owned(),
    };
    output.extend([&edge(&gap[..gap.len() - rest.len()]), middle, &edge(&rest[middle.len()..])]);
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive(LINE_BREAKS).scan(0, |next, line| {
        let offset = std::mem::replace(next, *next + line.len());
        Some((offset, line.trim_end_matches(LINE_BREAKS)))
    })
}

struct Line<'a> {
    text: &'a str,
    spans: Vec<Span>,
    language: &'a Language,
}

impl Line<'_> {
    fn span_at(&self, position: usize) -> Option<&Span> {
        let index = self.spans.partition_point(|span| span.bytes.end <= position);
        self.spans.get(index).filter(|span| span.bytes.start <= position)
    }

    /// The characters of `range` and their positions, with `None` in the place of each span.
    fn units(&self, range: Range<usize>) -> impl Iterator<Item = (usize, Option<char>)> {
        let mut next = range.start;
        std::iter::from_fn(move || {
            let position = next;
            let c = self.text.get(position..range.end)?.chars().next()?;
            let span = self.span_at(position);
            next = span.map_or(position + c.len_utf8(), |span| span.bytes.end);
            Some((position, span.is_none().then_some(c)))
        })
    }

    fn has_words(&self, range: &Range<usize>) -> bool {
        self.units(range.clone()).any(|(_, c)| c.is_some_and(|c| is_letter(c) && !is_mark(c)))
    }

    /// The stretches between spaces. A space inside a span divides nothing.
    fn words(&self) -> Vec<Range<usize>> {
        let mut words = Vec::new();
        let mut start = None;
        for (position, c) in self.units(0..self.text.len()) {
            match c {
                Some(c) if c.is_whitespace() => {
                    words.extend(start.take().map(|start| start..position))
                }
                Some(c) if is_invisible(c) => {}
                Some(c) if WIDE_ENDINGS.contains(&c) => {
                    words.push(start.take().unwrap_or(position)..position + c.len_utf8());
                }
                _ => start = start.or(Some(position)),
            }
        }
        words.extend(start.map(|start| start..self.text.len()));
        words
    }

    fn sentences(&self) -> Vec<Range<usize>> {
        let words = self.words();
        let mut sentences = Vec::new();
        let mut first = 0;
        for (index, word) in words.iter().enumerate() {
            let text = clean(&self.text[word.clone()]);
            let Some(next) = words.get(index + 1) else {
                sentences.push(words[first].start..word.end);
                break;
            };
            if index == first && (is_list_marker(&text) || self.is_decoration(word)) {
                first += 1;
                continue;
            }
            // Two spaces within prose are a slip of the thumb, but beside a short phrase they set
            // off a column.
            let space = &self.text[word.end..next.start];
            let beside_phrase =
                index - first < SHORT_WORDS || words.len() - index - 1 <= SHORT_WORDS;
            let width = space.chars().filter(|c| c.is_whitespace()).count();
            let is_column = space.contains('\t') || width > 2 || (width == 2 && beside_phrase);
            if is_column || self.ends_sentence(&text, &self.text[next.clone()]) {
                sentences.push(words[first].start..word.end);
                first = index + 1;
            }
        }
        sentences
    }

    fn is_decoration(&self, word: &Range<usize>) -> bool {
        self.span_at(word.start)
            .is_some_and(|span| span.kind == Kind::Symbol && span.bytes.end >= word.end)
    }

    fn ends_sentence(&self, word: &str, next: &str) -> bool {
        let bare = word.trim_end_matches(CLOSERS);
        let initial = next.chars().find(|c| c.is_alphanumeric());
        let runs_on = initial.is_some_and(char::is_lowercase);
        if next.starts_with([',', ';', '.']) {
            return false;
        }
        if bare.ends_with(['?', '!', '؟', '？', '！']) {
            // In `“¿Vienes?” preguntó` and `—¿Vienes? —preguntó` the sentence goes on.
            return !(runs_on && (bare.len() < word.len() || next.starts_with(['—', '–', '-'])));
        }
        if bare.ends_with('…') || bare.ends_with("..") {
            return initial.is_some_and(char::is_uppercase);
        }
        let Some(stem) = bare.strip_suffix('.') else { return bare.ends_with(FULL_STOPS) };
        let stem = stem.trim_start_matches(|c: char| !c.is_alphanumeric());
        let lower = stem.to_lowercase();
        let own = self.language.spelling.abbreviations.iter().map(|own| own.trim_end_matches('.'));
        if ABBREVIATIONS.split(' ').any(|known| known == lower)
            || own.into_iter().any(|known| known.to_lowercase() == lower)
            || (initial.is_some_and(char::is_numeric) && NUMBER_ABBREVIATIONS.contains(&&*lower))
        {
            return false;
        }
        let is_initial = stem.chars().count() == 1 && stem.starts_with(char::is_uppercase);
        // `etc.`, `a.m.` and `3.` end a sentence only if what follows looks like a new one.
        let is_doubtful = lower == "etc" || stem.contains('.') || stem.ends_with(char::is_numeric);
        !(is_initial || (is_doubtful && runs_on))
    }

    /// Leaves to the gaps a dialogue's dash, an opening tag, a closing emoji, and the quotation marks and brackets
    /// that enclose the whole sentence or that belong with its neighbours.
    fn peel(&self, mut range: Range<usize>) -> Range<usize> {
        // A bounded number of layers keeps a line of nothing but brackets linear.
        for _ in 0..4 {
            range = self.trim(range);
            let text = &self.text[range.clone()];
            let (Some(first), Some(last)) = (text.chars().next(), text.chars().next_back()) else {
                break;
            };
            let Some(inner) = text.get(first.len_utf8()..text.len() - last.len_utf8()) else {
                break;
            };
            let opens = QUOTES
                .iter()
                .any(|&(open, close)| first == open && open != '‘' && !inner.contains(close));
            let closes = QUOTES
                .iter()
                .any(|&(open, close)| last == close && open != '‘' && !inner.contains(open));
            if (opens || matches!(first, '—' | '–' | '-')) && self.span_at(range.start).is_none()
            {
                range.start += first.len_utf8();
            }
            match self.span_at(range.end - 1) {
                None if closes => range.end -= last.len_utf8(),
                Some(span) if self.trails(span) => range.end = span.bytes.start.max(range.start),
                _ => {}
            }
            if let Some(span) = self.span_at(range.start).filter(|span| self.is_tag(span)) {
                range.start = span.bytes.end.min(range.end);
            }
        }
        self.trim(range)
    }

    /// An emoji after the last word, or anything after the final punctuation: `.</p>`, `.*`.
    fn trails(&self, span: &Span) -> bool {
        let before = &self.text[..span.bytes.start];
        (span.kind == Kind::Symbol && before.ends_with(char::is_whitespace))
            || (span.kind != Kind::Number && before.ends_with(['.', '!', '?', '…']))
    }

    fn is_tag(&self, span: &Span) -> bool {
        let text = &self.text[span.bytes.clone()];
        span.kind == Kind::Word
            && text.starts_with('<')
            && text.ends_with('>')
            && !text.contains("</")
    }

    fn trim(&self, range: Range<usize>) -> Range<usize> {
        let text = &self.text[range.clone()];
        let start = range.end - text.trim_start().len();
        start..start + text.trim().len()
    }

    /// Cuts `range` into parts of at most `limit` bytes, each time at the best boundary in reach.
    fn parts(&self, mut range: Range<usize>, limit: usize) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        while let Some(cut) = self.best_cut(range.clone(), limit) {
            parts.push(self.trim(range.start..cut));
            range.start = cut;
        }
        parts.push(self.trim(range));
        parts.retain(|part| !part.is_empty());
        parts
    }

    fn best_cut(&self, range: Range<usize>, limit: usize) -> Option<usize> {
        let mut length = 0;
        let mut best = None;
        let mut previous = None;
        for (position, c) in self.units(range).filter(|(_, c)| !c.is_some_and(is_invisible)) {
            if length > limit / 3 {
                let quality = match (previous, c) {
                    (Some('.' | ';' | ':' | '?' | '!'), Some(c)) if c.is_whitespace() => 5,
                    (Some(',' | ')'), Some(c)) if c.is_whitespace() => 4,
                    (_, Some(c)) if c.is_whitespace() => 3,
                    (_, Some(c)) if is_mark(c) => 0,
                    (Some(c), _) if is_letter(c) => 1,
                    _ => 2,
                };
                best = best.max(Some((quality, position)));
            }
            // Decomposed lengths are the same however the accents were typed.
            match c {
                Some(c) if c.is_whitespace() => length += 1,
                Some(c) => decompose_canonical(c, |part| length += part.len_utf8()),
                None => length += SPAN_BYTES,
            }
            if length > limit {
                return best.map(|(_, position)| position);
            }
            previous = c;
        }
        None
    }
}

/// `-`, `•`, `3.`, `(b)` or `IV.`
pub fn is_list_marker(word: &str) -> bool {
    let Some(label) =
        word.trim_start_matches('(').strip_suffix([')', '.']).or(word.strip_suffix(".-"))
    else {
        return matches!(word, "-" | "–" | "—" | "•" | "*" | "·");
    };
    let all = |allowed: &str| {
        !label.is_empty() && label.len() < 9 && label.chars().all(|c| allowed.contains(c))
    };
    let is_one_letter = label.len() == 1 && label.starts_with(|c: char| c.is_ascii_alphabetic());
    all("0123456789.") || all("IVX") || (word.ends_with(')') && all("ivx")) || is_one_letter
}
