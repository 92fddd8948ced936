//! Turns a sentence into the bytes that a model reads, in training and in use alike.

use std::ops::Range;

use super::characters::{FULL_STOPS, capitalise, clean, is_all_capitals, is_letter, is_opener};
use super::language::Language;
use super::spans::{Span, find_spans};
use crate::tokens::MARKERS;

/// The most that a model reads at once.
pub const MAX_SENTENCE_BYTES: usize = 1024;

/// While a sentence is still a string, these stand for the markers. Unicode sets them aside for
/// a program's own use.
pub const STAND_INS: [char; 8] = [
    '\u{FDD0}', '\u{FDD1}', '\u{FDD2}', '\u{FDD3}', '\u{FDD4}', '\u{FDD5}', '\u{FDD6}', '\u{FDD7}',
];

/// A word or short phrase has at most this many words.
pub const SHORT_WORDS: usize = 3;

/// A sentence as the model is to see it.
pub struct Canonical {
    /// With a stand-in for each marker.
    pub text: String,
    pub was_all_capitals: bool,
}

impl Canonical {
    /// `marked` gives, in the text's order, each range to hide and the number of its span.
    pub fn new(
        text: &str,
        marked: impl IntoIterator<Item = (Range<usize>, usize)>,
        language: &Language,
    ) -> Canonical {
        let mut hidden = String::with_capacity(text.len());
        let mut position = 0;
        for (bytes, span) in marked {
            hidden.push_str(&text[position..bytes.start]);
            hidden.push(STAND_INS[span % STAND_INS.len()]);
            position = bytes.end;
        }
        hidden.push_str(&text[position..]);

        let cleaned = clean(&hidden);
        let was_all_capitals = is_all_capitals(&cleaned);
        let cased = if was_all_capitals { sentence_case(&cleaned) } else { cleaned };
        Canonical { text: close_up_punctuation(language.respell(&cased).trim()), was_all_capitals }
    }

    /// Which marker `c` stands in for, if any.
    pub fn marker_of(c: char) -> Option<usize> {
        STAND_INS.iter().position(|&stand_in| stand_in == c)
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.text.len());
        for c in self.text.chars() {
            match Canonical::marker_of(c) {
                Some(index) => bytes.push(MARKERS.start() + index as u8),
                None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        bytes
    }

    pub fn is_short(&self) -> bool {
        self.text.split(' ').nth(SHORT_WORDS).is_none()
    }

    fn has_full_stop(&self) -> bool {
        self.text.strip_suffix(FULL_STOPS).is_some_and(|rest| !rest.ends_with('.'))
    }

    fn ends_bare(&self) -> bool {
        self.text.ends_with(|c: char| c.is_alphanumeric() || is_letter(c) || STAND_INS.contains(&c))
    }

    /// The first letter, digit or marker.
    pub fn initial(&self) -> Option<char> {
        self.text.chars().find(|&c| !is_opener(c))
    }

    /// Whether the first word has a capital only because it comes first.
    fn starts_with_common_word(&self, other_side: &Canonical) -> bool {
        let word = self.text.split([' ', ',']).next().unwrap_or_default();
        let mut letters = word.chars();
        letters.next().is_some_and(char::is_uppercase)
            && word.len() > 1
            && letters.all(char::is_lowercase)
            && !other_side.text.contains(word)
    }
}

fn sentence_case(text: &str) -> String {
    let mut cased = String::with_capacity(text.len());
    let mut starts_sentence = true;
    let mut previous = ' ';
    for c in text.to_lowercase().chars() {
        starts_sentence |= c == ' ' && matches!(previous, '.' | '!' | '?');
        if starts_sentence && !is_opener(c) {
            cased.extend(c.to_uppercase());
            starts_sentence = false;
        } else {
            cased.push(c);
        }
        previous = c;
    }
    cased
}

/// Several corpora were published with spaces around their punctuation: `¿ sí , no ?`.
fn close_up_punctuation(text: &str) -> String {
    let mut closed = String::with_capacity(text.len());
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        let closes = word.chars().all(|c| ".,;:!?)]".contains(c));
        if !closed.is_empty() && !closes && !closed.ends_with(['(', '[', '¿', '¡']) {
            closed.push(' ');
        }
        closed.push_str(word);
    }
    closed
}

/// A pair as the model is to learn it, in either direction.
///
/// A protected span that both sides have becomes the same marker in both. One that only one side
/// has (`3` against `tres`) stays as text. Gives `None` if a side has no letters, or more than
/// [`MAX_SENTENCE_BYTES`].
pub fn prepare_pair(
    source: &str,
    target: &str,
    from: &Language,
    to: &Language,
) -> Option<(Vec<u8>, Vec<u8>)> {
    let mut sides = with_shared_markers(source, target, from, to)?;
    make_alike(&mut sides);
    make_some_casual(&mut sides);
    usable(&sides[0]).zip(usable(&sides[1]))
}

/// A pair to be scored: as [`prepare_pair`] gives it, but with its own capitals and full stops.
pub fn prepare_given_pair(
    source: &str,
    target: &str,
    from: &Language,
    to: &Language,
) -> Option<(Vec<u8>, Vec<u8>)> {
    let sides = with_shared_markers(source, target, from, to)?;
    usable(&sides[0]).zip(usable(&sides[1]))
}

fn with_shared_markers(
    source: &str,
    target: &str,
    from: &Language,
    to: &Language,
) -> Option<[Canonical; 2]> {
    if [source, target]
        .iter()
        .any(|side| side.len() > 4 * MAX_SENTENCE_BYTES || side.contains(STAND_INS))
    {
        return None;
    }
    let keyed = |text: &str, language| -> Vec<(String, Span)> {
        let spans = find_spans(text, language).into_iter();
        spans.map(|span| (matching_key(&text[span.bytes.clone()]), span)).collect()
    };
    let mut unmatched = keyed(target, to);
    let (mut in_source, mut in_target) = (Vec::new(), Vec::new());
    for (key, span) in keyed(source, from) {
        if let Some(index) = unmatched.iter().position(|(other, _)| *other == key) {
            in_target.push((unmatched.remove(index).1.bytes, in_source.len()));
            in_source.push((span.bytes, in_source.len()));
        }
    }
    in_target.sort_by_key(|(bytes, _)| bytes.start);
    Some([Canonical::new(source, in_source, from), Canonical::new(target, in_target, to)])
}

fn usable(side: &Canonical) -> Option<Vec<u8>> {
    let bytes = side.bytes();
    (side.text.chars().any(is_letter) && bytes.len() <= MAX_SENTENCE_BYTES).then_some(bytes)
}

/// A sentence with no translation, as the model is to learn it.
pub fn prepare_line(text: &str, language: &Language) -> Vec<u8> {
    let spans = find_spans(text, language).into_iter().map(|span| span.bytes);
    Canonical::new(text, spans.zip(0..), language).bytes()
}

/// `1,000.5` and `1.000,5` are the same number.
fn matching_key(span: &str) -> String {
    let mut key = clean(span).to_lowercase();
    key.retain(|c| !matches!(c, ' ' | '.' | ',' | '°' | 'º'));
    key
}

/// Removes differences that would teach the model to add or drop a capital or a full stop.
fn make_alike(sides: &mut [Canonical; 2]) {
    let short = sides.iter().any(Canonical::is_short);
    for (this, other) in [(0, 1), (1, 0)] {
        if short && sides[this].has_full_stop() && sides[other].ends_bare() {
            sides[this].text.pop();
        }
        // A capital on a single word may be a name's, or a German noun's.
        let lacks_capital = sides[this].initial().is_some_and(char::is_lowercase)
            && sides[other].initial().is_some_and(char::is_uppercase);
        if lacks_capital && !sides[other].is_short() {
            sides[this].text = capitalise(&sides[this].text);
        }
    }
}

/// People often type no full stop and no capital, above all in short phrases, while corpora
/// nearly always have both. So a share of the pairs, chosen by their length, lose them.
fn make_some_casual(sides: &mut [Canonical; 2]) {
    let draw = sides[0].text.len() + sides[1].text.len();
    let one_in = if sides.iter().any(Canonical::is_short) { 3 } else { 9 };
    if !draw.is_multiple_of(one_in) || !sides.iter().all(Canonical::has_full_stop) {
        return;
    }
    let lower = draw.is_multiple_of(2)
        && sides[0].starts_with_common_word(&sides[1])
        && sides[1].starts_with_common_word(&sides[0]);
    for side in sides {
        side.text.pop();
        if lower {
            let initial = side.text.remove(0);
            side.text.insert_str(0, &initial.to_lowercase().to_string());
        }
    }
}
