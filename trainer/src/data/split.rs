//! Cuts paragraphs that are too long for a model into shorter pairs, or shorter lines.

use byteglot_core::text::{Language, MAX_SENTENCE_BYTES, segments, sentence_ends};
use rayon::prelude::*;

use super::align::{self, Mark, Pause};
use super::filter::DevText;
use super::read::Text;
use super::{Cleaning, find};

pub struct Splitter<'a> {
    /// `None` leaves all text as it is.
    max_bytes: Option<usize>,
    languages: &'a [Language],
    dev_text: &'a DevText,
}

impl<'a> Splitter<'a> {
    pub fn new(cleaning: &Cleaning, languages: &'a [Language], dev_text: &'a DevText) -> Self {
        // Whoever lowers the limit usually wants less text to train on.
        let splits = cleaning.split_long.unwrap_or(cleaning.max_bytes >= MAX_SENTENCE_BYTES);
        let max_bytes = splits.then_some(cleaning.max_bytes.min(MAX_SENTENCE_BYTES));
        Self { max_bytes, languages, dev_text }
    }

    pub fn corpus(&self, text: Text<2>) -> Text<2> {
        self.split(text, pair)
    }

    pub fn monolingual(&self, text: Text<1>) -> Text<1> {
        self.split(text, |[line], [language], _| {
            segments(line, language).into_iter().map(|range| [&line[range]]).collect()
        })
    }

    /// A piece that is still too long stays, for cleaning to drop and count.
    fn split<const SIDES: usize>(
        &self,
        text: Text<SIDES>,
        cut: impl for<'t> Fn([&'t str; SIDES], [&Language; SIDES], usize) -> Vec<[&'t str; SIDES]>
        + Sync,
    ) -> Text<SIDES> {
        let Some(max_bytes) = self.max_bytes else { return text };
        let languages =
            text.languages.each_ref().map(|code| find(self.languages, code).expect("learned"));
        // The pieces of a dev paragraph would no longer be recognised as it.
        let is_dev = |row: [&str; SIDES]| {
            let mut sides = row.iter().zip(languages);
            sides.any(|(side, language)| self.dev_text.check(&language.normalise(side)).is_err())
        };
        let pieces_of = |index: usize| {
            let row = text.row(index);
            let is_long = row.iter().any(|side| side.len() > max_bytes);
            let pieces = (is_long && !is_dev(row)).then(|| cut(row, languages, max_bytes))?;
            (pieces.len() > 1).then_some((index, pieces))
        };
        let long: Vec<_> = (0..text.len()).into_par_iter().filter_map(pieces_of).collect();
        if long.is_empty() {
            return text;
        }

        let mut split = Text::new(String::new(), text.languages.clone());
        split.tally = text.tally.clone();
        split.tally.split = [long.len(), long.iter().map(|(_, pieces)| pieces.len()).sum()];
        let mut long = long.into_iter().peekable();
        for index in 0..text.len() {
            let pieces = long.next_if(|(at, _)| *at == index).map(|(_, pieces)| pieces);
            for row in pieces.unwrap_or_else(|| vec![text.row(index)]) {
                split.sides.iter_mut().zip(row).for_each(|(side, text)| side.push(text));
            }
        }
        split
    }
}

/// Cuts at every full stop and colon that surely matches. Languages order their clauses differently, so it cuts at
/// a comma only where the piece would otherwise be over `max_bytes`.
pub fn pair<'t>(
    texts: [&'t str; 2],
    languages: [&Language; 2],
    max_bytes: usize,
) -> Vec<[&'t str; 2]> {
    let marks = [0, 1].map(|side| marks(texts[side], languages[side]));
    let mut cuts = align::sure_matches(texts, [&marks[0], &marks[1]]);
    cuts.push(texts.map(|text| Mark { offset: text.len(), pause: Pause::Sentence }));

    let (mut pieces, mut start) = (Vec::new(), [0, 0]);
    for (index, cut) in cuts.iter().enumerate() {
        let up_to =
            |end: &[Mark; 2]| [0, 1].map(|side| &texts[side][start[side]..end[side].offset]);
        let overruns = |end| up_to(end).iter().any(|side| side.len() > max_bytes);
        if cut.iter().all(|mark| mark.pause != Pause::Comma)
            || cuts.get(index + 1).is_some_and(overruns)
        {
            pieces.push(up_to(cut).map(str::trim));
            start = cut.map(|mark| mark.offset);
        }
    }
    pieces
}

/// In order, and only those that have words after them.
fn marks(text: &str, language: &Language) -> Vec<Mark> {
    let sentences = sentence_ends(text, language).into_iter();
    let clauses = text.char_indices().filter_map(|(at, c)| {
        let offset = at + c.len_utf8();
        // The space rules out `1,000`, `9:30`, and the colon that marks a long vowel within a word.
        let is_spaced = text[offset..].starts_with(' ');
        let pause = match c {
            ';' | ':' | '؛' if is_spaced => Pause::Colon,
            ',' | '،' if is_spaced => Pause::Comma,
            '；' | '：' => Pause::Colon,
            '，' | '、' => Pause::Comma,
            _ => return None,
        };
        Some(Mark { offset, pause })
    });
    let last_word = text.rfind(char::is_alphanumeric).unwrap_or(0);
    let all = sentences.map(|offset| Mark { offset, pause: Pause::Sentence }).chain(clauses);
    let mut marks: Vec<Mark> = all.filter(|mark| mark.offset <= last_word).collect();
    marks.sort_by_key(|mark| mark.offset);
    marks.dedup_by_key(|mark| mark.offset);
    marks
}
