//! The rules that the search obeys at every byte, so that bad output cannot be written at all.

use std::ops::RangeInclusive;

use super::discount::Discounts;
use super::language::Language;
use super::repeats::most_copies;
use crate::tokens::{END, MARKERS, VOCABULARY};

const MARKER_COUNT: usize = 8;
/// A translation may be this many times as long as its source, and `SPARE_BYTES` more.
const MOST_GROWTH: f32 = 2.5;
const SPARE_BYTES: usize = 24;
/// How far past its bound a hypothesis may go to finish a word.
const LAST_WORD_BYTES: usize = 16;
/// The longest stretch whose repetition counts as a loop.
const LONGEST_LOOP_BYTES: usize = 96;

/// What one sentence's translation may contain.
#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    /// At this many bytes the translation ends, as soon as its word does.
    bound: usize,
    /// How often each marker must be written.
    markers: [u16; MARKER_COUNT],
    /// `None` leaves the model alone.
    care: Option<Care>,
}

#[derive(Clone, Debug, PartialEq)]
struct Care {
    /// How many times in a row a word or phrase may be written.
    copies: usize,
    /// Digits may follow a letter, as tones.
    tone_digits: bool,
    discounts: Discounts,
}

/// What a [`Guard`] remembers of one hypothesis.
#[derive(Clone, Debug, Default)]
pub struct GuardState {
    /// The continuation bytes that the current character still needs.
    bytes_owed: u8,
    markers_written: [u16; MARKER_COUNT],
}

impl Guard {
    /// Asks only for valid UTF-8 with no markers, of a generous length.
    pub fn raw(source_len: usize) -> Guard {
        Guard { bound: 4 * source_len + 48, markers: [0; MARKER_COUNT], care: None }
    }

    /// Asks for each marker of `source` exactly as often, no digits, no control characters, no
    /// phrase repeated more than in `source`, and a length in proportion to it.
    pub fn new(source: &[u8], from: &Language, to: &Language) -> Guard {
        // Thai takes three bytes for a letter where English takes one.
        let width = |language: &Language| language.habits.bytes_per_character.clamp(1.0, 4.0);
        let widest = if to.is_unseen() { 3.0 } else { width(to) };
        let growth = MOST_GROWTH * (widest / width(from)).max(1.0);
        let bound = (source.len() as f32 * growth) as usize + SPARE_BYTES;
        let copies = most_copies(&String::from_utf8_lossy(source));
        Guard {
            bound,
            markers: count_markers(source),
            care: Some(Care {
                copies,
                tone_digits: to.habits.writes_tone_digits,
                discounts: Discounts::new(source.len(), width(from), width(to)),
            }),
        }
    }

    /// Makes room for a start of the translation that the user has written.
    pub fn after_prefix(self, prefix: &[u8]) -> Guard {
        Guard { bound: self.bound + prefix.len(), ..self }
    }

    /// The length in bytes at which a translation is brought to an end.
    pub fn bound(&self) -> usize {
        self.bound
    }

    /// Whether a finished translation ended by itself, on one line, with exactly the source's markers.
    pub fn accepts(&self, output: &[u8]) -> bool {
        output.len() < self.bound
            && !output.contains(&b'\n')
            && count_markers(output) == self.markers
    }

    pub(crate) fn is_raw(&self) -> bool {
        self.care.is_none()
    }

    /// Whether a subword model needs digits, for tones or for the numbers that stand for markers.
    pub(crate) fn allows_numbers(&self) -> bool {
        self.markers.iter().any(|&count| count > 0)
            || self.care.as_ref().is_none_or(|care| care.tone_digits)
    }

    /// Zeroes the tokens that may not follow `output`, and lowers the doubtful ones. At least one
    /// stays above zero, and the result is not normalised again.
    pub fn constrain(
        &self,
        state: &GuardState,
        output: &[u8],
        probabilities: &mut [f32; VOCABULARY],
    ) {
        if let Some(care) = &self.care {
            care.discounts.apply(output, probabilities);
        }
        let fallback = if state.bytes_owed > 0 {
            self.continue_character(state, output, probabilities)
        } else {
            self.start_character(state, output, probabilities)
        };
        if !probabilities.iter().any(|&probability| probability > 0.0) {
            probabilities[fallback] = f32::MIN_POSITIVE;
        }
    }

    /// Records that the hypothesis wrote `byte`.
    pub fn advance(&self, state: &mut GuardState, byte: u8) {
        if let Some(index) = marker_index(byte) {
            state.markers_written[index] = state.markers_written[index].saturating_add(1);
        }
        state.bytes_owed = match byte {
            0x80..=0xBF => state.bytes_owed.saturating_sub(1),
            0xC2..=0xDF => 1,
            0xE0..=0xEF => 2,
            0xF0..=0xF4 => 3,
            _ => 0,
        };
    }

    /// Returns a token that is always valid here.
    fn continue_character(
        &self,
        state: &GuardState,
        output: &[u8],
        probabilities: &mut [f32; VOCABULARY],
    ) -> usize {
        // The narrower ranges exclude overlong forms, surrogates and what lies past U+10FFFF.
        let (low, high) = match output.last() {
            Some(0xE0) => (0xA0, 0xBF),
            Some(0xED) => (0x80, 0x9F),
            Some(0xF0) => (0x90, 0xBF),
            Some(0xF4) => (0x80, 0x8F),
            _ => (0x80, 0xBF),
        };
        probabilities[..low].fill(0.0);
        probabilities[high + 1..].fill(0.0);
        if let Some(care) = self.care.as_ref().filter(|_| state.bytes_owed == 1) {
            care.forbid_last_bytes(output, probabilities);
        }
        high
    }

    /// Returns a token that is always valid here.
    fn start_character(
        &self,
        state: &GuardState,
        output: &[u8],
        probabilities: &mut [f32; VOCABULARY],
    ) -> usize {
        forbid(probabilities, 0x80..=0xC1);
        forbid(probabilities, 0xF5..=0xF7);
        if let Some(care) = &self.care {
            care.forbid_first_bytes(output, probabilities);
        }

        // The way out is the first marker still owed, or else the end.
        let mut exit = END as usize;
        for (index, marker) in MARKERS.enumerate().rev() {
            if state.markers_written[index] < self.markers[index] {
                exit = usize::from(marker);
            } else {
                probabilities[usize::from(marker)] = 0.0;
            }
        }
        let ending = std::mem::take(&mut probabilities[END as usize]);
        probabilities[exit] += ending;

        let between_words = output.last().is_some_and(|&b| b == b' ' || MARKERS.contains(&b));
        if output.len() >= self.bound + if between_words { 0 } else { LAST_WORD_BYTES } {
            // The exit keeps its own low probability, so that an overlong hypothesis ranks badly.
            let kept = probabilities[exit];
            probabilities.fill(0.0);
            probabilities[exit] = kept;
        }
        exit
    }
}

impl Care {
    fn forbid_first_bytes(&self, output: &[u8], probabilities: &mut [f32; VOCABULARY]) {
        forbid(probabilities, 0x00..=0x1F);
        forbid(probabilities, 0x7F..=0x7F);
        if !self.takes_tone(output) {
            forbid(probabilities, b'0'..=b'9');
        }
        if output.last().is_none_or(|&byte| byte == b' ') {
            forbid(probabilities, b' '..=b' ');
        }
        if output.is_empty() {
            probabilities[END as usize] = 0.0;
        }
        self.forbid_loops(output, probabilities);
    }

    /// Forbids the bytes that would complete a digit of any script, or a control character.
    fn forbid_last_bytes(&self, output: &[u8], probabilities: &mut [f32; VOCABULARY]) {
        let Some(start) = output.iter().rposition(|&byte| byte >= 0xC2) else { return };
        let (lead, middle) = (output[start], &output[start + 1..]);
        // From Latin to Hebrew there are neither, which spares most languages the loop below.
        if (0xC3..=0xD7).contains(&lead) {
            return;
        }
        let lead_bits = u32::from(lead) & (0x1F >> middle.len().min(2));
        let high_bits = middle.iter().fold(lead_bits, |bits, &b| bits << 6 | u32::from(b & 0x3F));
        let takes_tone = self.takes_tone(&output[..start]);
        for low_bits in 0..0x40 {
            let Some(c) = char::from_u32(high_bits << 6 | low_bits) else { continue };
            if c.is_control() || c.is_whitespace() || (c.is_numeric() && !takes_tone) {
                probabilities[0x80 + low_bits as usize] = 0.0;
            }
        }
    }

    fn takes_tone(&self, output: &[u8]) -> bool {
        let in_word = |b: &u8| b.is_ascii_alphanumeric() || matches!(b, b'\'' | 0x80..=0xBF);
        self.tone_digits && output.last().is_some_and(in_word)
    }

    /// Where the output ends in all the copies allowed of some stretch, forbids starting another.
    fn forbid_loops(&self, output: &[u8], probabilities: &mut [f32; VOCABULARY]) {
        let Some(&last) = output.last() else { return };
        for period in 1..=LONGEST_LOOP_BYTES.min(output.len() / 2) {
            if output[output.len() - 1 - period] != last {
                continue;
            }
            let unit = &output[output.len() - period..];
            // A phrase is stopped between words, where the model can still choose a real one.
            // Within a word, doubled letters and syllables are ordinary spelling.
            let copies = match unit.contains(&b' ') {
                true if last == b' ' => self.copies.max(2),
                true => continue,
                false => self.copies.max(3),
            };
            let repeats = output.rchunks(period).take(copies).filter(|chunk| *chunk == unit);
            if repeats.count() == copies {
                forbid(probabilities, unit[0]..=unit[0]);
            }
        }
    }
}

fn forbid(probabilities: &mut [f32; VOCABULARY], bytes: RangeInclusive<u8>) {
    probabilities[usize::from(*bytes.start())..=usize::from(*bytes.end())].fill(0.0);
}

fn count_markers(text: &[u8]) -> [u16; MARKER_COUNT] {
    let mut markers = [0u16; MARKER_COUNT];
    for index in text.iter().filter_map(|&byte| marker_index(byte)) {
        markers[index] = markers[index].saturating_add(1);
    }
    markers
}

/// Which of the markers `byte` is, if any.
pub fn marker_index(byte: u8) -> Option<usize> {
    byte.checked_sub(*MARKERS.start()).map(usize::from)
}
