//! Turns what the model wrote into a translation of what the person typed.
//!
//! The guard should have left nothing to repair. Still no promise rests on it alone: whatever the
//! bytes are, each hidden span comes out once, and no other digit does.

use std::collections::VecDeque;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::characters::{FULL_STOPS, capitalise, is_invisible, is_letter};
use super::guard::marker_index;
use super::language::Language;
use super::prepare::{Canonical, STAND_INS};
use super::protected::{Hidden, Protected};
use super::repeats;
use super::segment::CLOSERS;
use super::spans::Kind;
use super::spelling::Rewriter;
use crate::search::Hypothesis;

/// A word of a translation, and how sure the model was of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word {
    /// Where it is in the translation's text.
    pub output: Range<usize>,
    /// The probability of the whole word, from 0 to 1.
    pub confidence: f32,
    /// The widest gap between two members' probabilities for any of its bytes, from 0 to 1.
    pub disagreement: f32,
}

pub struct Restored {
    pub text: String,
    pub words: Vec<Word>,
}

/// How translations are to be written out.
pub struct Writer<'a> {
    pub language: &'a Language,
    /// From the model's spelling to the reader's.
    pub spelling: Rewriter,
    /// Repairs nothing.
    pub raw: bool,
}

/// A word while it still has stand-ins for its markers.
#[derive(Clone)]
struct Draft {
    text: String,
    confidence: f32,
    disagreement: f32,
}

impl Draft {
    fn new(text: impl Into<String>, confidence: f32) -> Draft {
        Draft { text: text.into(), confidence, disagreement: 0.0 }
    }
}

impl Writer<'_> {
    /// With no hypothesis, the source's own words stand.
    pub fn restore(&self, source: &Protected, hypothesis: Option<&Hypothesis>) -> Restored {
        let written = hypothesis.map(|hypothesis| self.read(hypothesis, source.prefix.len()));
        let is_completion = !source.prefix.is_empty();
        let says_something =
            |words: &Vec<Draft>| words.iter().any(|word| word.text.contains(is_letter));
        let mut words = match written {
            Some(words) if self.raw || is_completion || says_something(&words) => words,
            // An untranslated sentence is better than a lost one.
            _ => {
                let confidence = if hypothesis.is_some() { 0.0 } else { 1.0 };
                source.canonical.text.split(' ').map(|word| Draft::new(word, confidence)).collect()
            }
        };
        if !self.raw {
            let ending = take_ending(&mut words, &source.canonical.text);
            settle_markers(&mut words, &source.hidden);
            remove_loops(&mut words, &source.canonical);
            if let Some(last) = words.last_mut() {
                let is_finished = last.text.trim_end_matches(CLOSERS).ends_with(is_ending);
                last.text.push_str(&self.choose_ending(
                    &source.canonical.text,
                    ending,
                    is_finished,
                ));
            }
            let has_capital = source.canonical.initial().is_some_and(char::is_uppercase);
            let first = words.first_mut().filter(|first| !first.text.contains(STAND_INS));
            if let Some(first) = first.filter(|_| has_capital && !is_completion) {
                first.text = capitalise(&first.text);
            }
        }
        let continues_word =
            hypothesis.is_some_and(|h| h.bytes.get(source.prefix.len()) != Some(&b' '));
        self.write(&words, source, continues_word)
    }

    /// The words after the first `skip` bytes, less invalid bytes and invented digits.
    fn read(&self, hypothesis: &Hypothesis, skip: usize) -> Vec<Draft> {
        let mut words = vec![Draft::new("", 1.0)];
        let mut position = skip;
        for chunk in hypothesis.bytes.get(skip..).unwrap_or_default().utf8_chunks() {
            let text = chunk
                .valid()
                .chars()
                .map(|c| (Some(c).filter(|c| !STAND_INS.contains(c)), c.len_utf8()));
            let markers =
                chunk.invalid().iter().map(|&byte| marker_index(byte).filter(|_| !self.raw));
            for (c, length) in
                text.chain(markers.map(|index| (index.map(|index| STAND_INS[index]), 1)))
            {
                let bytes = position..position + length;
                position = bytes.end;
                let (Some(c), Some(word)) = (c, words.last_mut()) else { continue };
                let takes_tone = self.language.habits.writes_tone_digits
                    && word.text.ends_with(|last: char| {
                        is_letter(last) || last.is_numeric() || last == '\''
                    });
                if c.is_whitespace() || c.is_control() {
                    words.push(Draft::new("", 1.0));
                } else if self.raw || takes_tone || !c.is_numeric() {
                    word.text.push(c);
                    let notes =
                        |notes: &'_ [f32]| notes.get(bytes.clone()).unwrap_or_default().to_vec();
                    word.confidence *= notes(&hypothesis.probabilities).iter().product::<f32>();
                    word.disagreement = notes(&hypothesis.disagreement)
                        .into_iter()
                        .fold(word.disagreement, f32::max);
                }
            }
        }
        words.retain(|word| !word.text.is_empty());
        words
    }

    /// A translation ends as its source does: it neither gains a full stop nor loses one.
    fn choose_ending(&self, source: &str, written: String, is_finished: bool) -> String {
        let full_stop = self.language.habits.full_stop;
        let is_strong = written.contains(['?', '!', '…']) || written.contains("..");
        let marks = &source[source.trim_end_matches(is_ending).len()..];
        let last = marks.chars().next_back().unwrap_or(' ');
        let is_quoted_end = source.trim_end_matches(CLOSERS).ends_with(is_ending);
        match last {
            _ if is_finished && written.is_empty() => written,
            _ if marks.chars().count() > 1 && full_stop.is_some() => marks.to_owned(),
            '?' | '!' | '…' if written.contains(last) || full_stop.is_none() => written,
            '?' | '!' | '…' => last.to_string(),
            _ if is_strong => written.trim_end_matches([',', ';', ':']).to_owned(),
            ',' | ';' | ':' => last.to_string(),
            _ if is_quoted_end && self.language.is_unseen() => written,
            _ if is_quoted_end => full_stop.map(String::from).unwrap_or_default(),
            _ => String::new(),
        }
    }

    fn write(&self, words: &[Draft], source: &Protected, continues_word: bool) -> Restored {
        let mut waiting: [VecDeque<&Hidden>; STAND_INS.len()] = Default::default();
        for (index, hidden) in
            source.hidden.iter().enumerate().filter(|(_, hidden)| !hidden.is_typed)
        {
            waiting[index % STAND_INS.len()].push_back(hidden);
        }
        let shouts = source.canonical.was_all_capitals;
        let cased = |text: &str| if shouts { text.to_uppercase() } else { text.to_owned() };
        let wide_spaces = wide_spaces(source.original, words.len());

        let mut text = source.typed.to_owned();
        let mut placed = Vec::with_capacity(words.len());
        for (index, word) in words.iter().enumerate() {
            let needs_space = !text.is_empty() && !text.ends_with(char::is_whitespace);
            if index > 0 || (needs_space && !continues_word) {
                text.push_str(if !self.raw && wide_spaces.contains(&index) { "  " } else { " " });
            }
            let start = text.len();
            let mut previous: Option<&Hidden> = None;
            for part in word.text.split_inclusive(STAND_INS) {
                let marker = part.chars().next_back().and_then(Canonical::marker_of);
                let letters = cased(&self.respell(part.trim_end_matches(STAND_INS), source));
                if previous.is_some_and(|hidden| !hidden.may_precede(&letters, marker.is_some())) {
                    text.push(' ');
                }
                text.push_str(&letters);
                let follows_span = previous.is_some() && !letters.contains(is_letter);
                previous = marker.and_then(|marker| waiting[marker].pop_front());
                let Some(hidden) = previous else { continue };
                if !hidden.may_follow(&text, follows_span) {
                    text.push(' ');
                }
                text.push_str(&if hidden.kind.is_none() {
                    cased(&hidden.text)
                } else {
                    hidden.text.clone()
                });
            }
            let Draft { confidence, disagreement, .. } = *word;
            placed.push(Word { output: start..text.len(), confidence, disagreement });
        }
        Restored { text, words: placed }
    }

    /// Names and loans that were copied from the source keep their spelling.
    fn respell(&self, word: &str, source: &Protected) -> String {
        let respelled = self.spelling.rewrite(word);
        let is_copied = || {
            let key = repeats::key(word);
            source.canonical.text.split(' ').any(|other| repeats::key(other) == key)
        };
        if respelled != word && is_copied() { word.to_owned() } else { respelled }
    }
}

impl Hidden {
    /// Whether it stays what it is directly after `text`. `3` and `5` must not make `35` or `3,5`,
    /// nor a dash and `5` make `-5`.
    fn may_follow(&self, text: &str, follows_span: bool) -> bool {
        match text.chars().next_back() {
            None => true,
            Some(c) if c.is_whitespace() => true,
            Some(c) if "([\"“«¿¡".contains(c) => {
                !follows_span || self.kind != Some(Kind::Address)
            }
            _ if follows_span || self.kind == Some(Kind::Address) => false,
            Some('-' | '–' | '.' | ',') => text.chars().nth_back(1).is_some_and(is_letter),
            Some(c) if is_letter(c) => self.touches_left,
            Some(c) => !c.is_numeric(),
        }
    }

    /// Whether it stays what it is directly before `letters`. Numbers and terms may take suffixes.
    fn may_precede(&self, letters: &str, then_span: bool) -> bool {
        match self.kind {
            Some(Kind::Address) if then_span => letters.is_empty(),
            Some(Kind::Address) => letters.chars().all(|c| is_ending(c) || CLOSERS.contains(&c)),
            Some(Kind::Word | Kind::Symbol) => {
                self.touches_right || !letters.starts_with(is_letter)
            }
            Some(Kind::Number) | None => true,
        }
    }
}

fn is_ending(c: char) -> bool {
    FULL_STOPS.contains(&c) || "?!…,;:".contains(c)
}

/// Removes the final punctuation and returns it.
fn take_ending(words: &mut Vec<Draft>, source: &str) -> String {
    let mut ending = String::new();
    while let Some(last) = words.last_mut() {
        let kept = last.text.trim_end_matches(is_ending).len();
        ending.insert_str(0, &last.text.split_off(kept));
        if kept > 0 {
            break;
        }
        words.pop();
    }

    // Markers that the guard had to add come after the model's own full stop. In `Gs. 500` the
    // source has such a stop too, and it stays.
    let before_markers = source.trim_end_matches(is_ending).trim_end_matches(STAND_INS);
    let is_only_markers = |word: &&mut Draft| word.text.trim_matches(STAND_INS).is_empty();
    let mut last_words = words.iter_mut().rev().skip_while(is_only_markers);
    if let Some(word) = last_words.next().filter(|_| !before_markers.trim_end().ends_with('.')) {
        let body = word.text.trim_end_matches(STAND_INS);
        let stop = body.trim_end_matches(['.', '?', '!']).len()..body.len();
        word.text.replace_range(stop, "");
    }
    words.retain(|word| !word.text.is_empty());
    ending
}

/// Drops the markers that the source lacks, and adds those that the model left out.
fn settle_markers(words: &mut Vec<Draft>, hidden: &[Hidden]) {
    let mut owed: Vec<char> = (hidden.iter().zip(STAND_INS.iter().cycle()))
        .filter_map(|(hidden, &stand_in)| (!hidden.is_typed).then_some(stand_in))
        .collect();
    for word in words.iter_mut() {
        word.text.retain(|c| {
            let place = owed.iter().position(|&stand_in| stand_in == c);
            place.map(|place| owed.remove(place)).is_some() || !STAND_INS.contains(&c)
        });
    }
    words.retain(|word| !word.text.is_empty());
    words.extend(owed.into_iter().map(|stand_in| Draft::new(stand_in, 0.0)));
}

/// Many languages double a word for emphasis, but a single word should not come back doubled.
fn remove_loops(words: &mut Vec<Draft>, source: &Canonical) {
    let allowed = repeats::most_copies(&source.text).max(if source.is_short() { 1 } else { 2 });
    // A word with a marker repeats nothing, since each marker has its own span.
    let key = |(index, word): (usize, &Draft)| match word.text.contains(STAND_INS) {
        true => format!(" {index}"),
        false => repeats::key(&word.text),
    };
    let mut keys: Vec<String> = words.iter().enumerate().map(key).collect();
    while let Some(surplus) = repeats::surplus(&keys, allowed) {
        keys.drain(surplus.clone());
        words.drain(surplus);
    }
}

/// The words of the translation that get two spaces before them, as far into it as the source's.
fn wide_spaces(source: &str, words: usize) -> Vec<usize> {
    let pieces = source.split(char::is_whitespace);
    let is_empty: Vec<bool> = pieces.map(|piece| piece.chars().all(is_invisible)).collect();
    let mut places: Vec<usize> = Vec::new();
    for index in (0..is_empty.len()).filter(|&index| is_empty[index]) {
        let after_last = places.last().map_or(1, |last| last + 1);
        places.push((index * words / is_empty.len()).max(after_last));
    }
    places
}
