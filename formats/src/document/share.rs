//! Cuts a passage's translation among its runs, so that each style lands on the right words.
//!
//! The model sees whole sentences with no markup. Each styled phrase is also translated alone, and
//! its style goes to the words of the sentence that look most like that translation. Runs keep
//! their order, so the markup between them stays well formed.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::part::{Passage, Run};

/// A passage with more runs than this has one for each word, and their positions must do.
const MAX_RUNS_WITH_PHRASES: usize = 64;

/// How many words from its expected place a phrase is looked for.
const REACH: usize = 30;

/// Which runs stand out: those with text, in another style than the passage's ordinary one.
fn styled(passage: &Passage) -> Vec<bool> {
    let mut lengths: HashMap<&str, usize> = HashMap::new();
    for run in &passage.runs {
        *lengths.entry(&run.style).or_default() += run.text.trim().len();
    }
    let rank = |&(style, length): &(&str, usize)| {
        (style.is_empty() && length > 0, length, style.to_owned())
    };
    let ordinary = lengths.into_iter().max_by_key(rank).map_or("", |(style, _)| style);
    passage.runs.iter().map(|run| run.style != ordinary && !run.text.trim().is_empty()).collect()
}

/// The styled phrases to translate alone.
pub(super) fn phrases(passage: &Passage) -> impl Iterator<Item = &str> {
    let is_few = passage.runs.len() <= MAX_RUNS_WITH_PHRASES;
    let runs = passage.runs.iter().zip(styled(passage));
    runs.filter(move |(_, is_styled)| *is_styled && is_few).map(|(run, _)| run.text.trim())
}

fn words(text: &str) -> Vec<Range<usize>> {
    let start = |word: &str| word.as_ptr() as usize - text.as_ptr() as usize;
    text.split([' ', '\n'])
        .filter(|word| !word.is_empty())
        .map(|word| start(word)..start(word) + word.len())
        .collect()
}

fn is_punctuation(c: char) -> bool {
    ".,;:!?¿¡()[]\"“”«»…".contains(c)
}

fn trigrams(word: &str) -> Vec<[char; 3]> {
    let letters = word.chars().filter(|&c| !is_punctuation(c)).flat_map(char::to_lowercase);
    let padded: Vec<char> = [' '].into_iter().chain(letters).chain([' ']).collect();
    padded.array_windows().copied().collect()
}

/// The text of each run, given the translations of the passage and of its [`phrases`].
pub(super) fn share(passage: &Passage, translation: &str, phrases: &[&str]) -> Vec<String> {
    let runs = &passage.runs;
    let cutter = Cutter::new(runs, translation);
    let styled: Vec<usize> =
        styled(passage).into_iter().enumerate().filter(|(_, is)| *is).map(|(run, _)| run).collect();
    // Run `i` gets the bytes from `cuts[i]` to `cuts[i + 1]`.
    let mut cuts = vec![translation.len(); runs.len() + 1];
    cuts[0] = 0;
    let mut next_run = 0;
    for (nth, &run) in styled.iter().enumerate() {
        let phrase = phrases.get(nth).copied().unwrap_or(&runs[run].text);
        let found =
            cutter.find(run, phrase, cuts[next_run], styled.len() - nth - 1, run == next_run);
        cutter.spread(&mut cuts, next_run..run, found.start);
        if run + 1 < runs.len() {
            cuts[run + 1] = found.end;
        }
        next_run = run + 1;
    }
    cutter.spread(&mut cuts, next_run..runs.len(), translation.len());

    let mut shares: Vec<String> =
        cuts.windows(2).map(|cut| translation[cut[0]..cut[1]].into()).collect();
    // With more phrases than words, a link would otherwise be left with nothing to click.
    for (&run, phrase) in styled.iter().zip(phrases) {
        if shares[run].trim().is_empty() {
            shares[run] = crate::corpus::tidy(phrase);
        }
    }
    restore_spaces(runs, &mut shares);
    shares
}

/// Keeps the source's own white space at the ends of the passage and around its objects.
fn restore_spaces(runs: &[Run], shares: &mut [String]) {
    for cut in 0..=runs.len() {
        let is_inner = 0 < cut && cut < runs.len();
        if is_inner && !runs[cut].follows_object {
            continue;
        }
        let had_space =
            is_inner && (shares[cut - 1].ends_with(' ') || shares[cut].starts_with(' '));
        let before = cut.checked_sub(1).map(|run| &runs[run].text).filter(|text| !text.is_empty());
        let trailing = before.map(|text| &text[text.trim_end().len()..]);
        let after = runs.get(cut).map(|run| &run.text).filter(|text| !text.is_empty());
        let leading = after.map(|text| &text[..text.len() - text.trim_start().len()]);
        if let Some(trailing) = trailing {
            shares[cut - 1] = [shares[cut - 1].trim_end(), trailing].concat();
        }
        if let Some(leading) = leading {
            let needs_space = had_space && leading.is_empty() && trailing == Some("");
            shares[cut] =
                [if needs_space { " " } else { leading }, shares[cut].trim_start()].concat();
        }
    }
}

struct Cutter<'a> {
    runs: &'a [Run],
    translation: &'a str,
    words: Vec<Range<usize>>,
    /// How much of the source comes before each run, and after the last.
    offsets: Vec<usize>,
}

impl<'a> Cutter<'a> {
    fn new(runs: &'a [Run], translation: &'a str) -> Self {
        let mut offsets = vec![0];
        for run in runs {
            offsets.push(
                offsets[offsets.len() - 1]
                    + run.text.split_whitespace().map(|word| word.len() + 1).sum::<usize>(),
            );
        }
        Self { runs, translation, words: words(translation), offsets }
    }

    /// The first word that starts at or after a byte.
    fn word_at(&self, position: usize) -> usize {
        self.words.partition_point(|word| word.start < position)
    }

    /// The word whose start is nearest to a byte.
    fn word_near(&self, position: usize) -> usize {
        self.words.partition_point(|word| word.start.midpoint(word.end) < position)
    }

    /// The bytes for a styled run: from `start` on, and leaving a word for each of `later` runs.
    /// `is_pinned` says that no ordinary run could take words before it.
    fn find(
        &self,
        run: usize,
        phrase: &str,
        start: usize,
        later: usize,
        is_pinned: bool,
    ) -> Range<usize> {
        let source = self.runs[run].text.trim();
        if let Some(found) =
            self.find_inside_word(run, start).filter(|found| !is_pinned || found.start == start)
        {
            return found;
        }
        let first = self.word_at(start);
        let limit = self.words.len().saturating_sub(later).max(first + 1).min(self.words.len());
        let total = self.offsets[self.runs.len()].max(1);
        let share = self.offsets[run] as f32 / total as f32;
        let expected = self.word_near((share * self.translation.len() as f32) as usize);
        let expected = expected.min(limit.saturating_sub(1)).max(first);
        let starts = if is_pinned {
            first..first + 1
        } else {
            expected.saturating_sub(REACH).max(first)..expected + REACH
        };

        let length = phrase.split_whitespace().count().max(1);
        let wanted: HashSet<[char; 3]> = phrase.split_whitespace().flat_map(trigrams).collect();
        // `likeness[i]` sums, over the first `i` words in reach, the share of each that is in the phrase.
        let mut likeness = vec![0.0];
        for word in &self.words[starts.start.min(limit)..limit.min(starts.end + length + 2)] {
            let own = trigrams(&self.translation[word.clone()]);
            let shared = own.iter().filter(|trigram| wanted.contains(*trigram)).count();
            likeness.push(likeness[likeness.len() - 1] + shared as f32 / own.len().max(1) as f32);
        }
        let score = |window: &Range<usize>| {
            let alike = likeness[window.end - starts.start] - likeness[window.start - starts.start];
            let distance = window.start.abs_diff(expected) as f32 / self.words.len() as f32;
            let excess = window.len().abs_diff(length) as f32 / length as f32;
            alike / window.len().max(length) as f32 - 0.3 * distance - 0.1 * excess
        };
        let lengths = || length.saturating_sub(2).max(1)..=length + 2;
        let windows = starts
            .clone()
            .flat_map(|start| lengths().map(move |length| start..limit.min(start + length)));
        let best = windows
            .filter(|window| !window.is_empty())
            .max_by(|a, b| score(a).total_cmp(&score(b)));
        let Some(best) = best else { return start..start };

        // The comma after a bold word is bold only if it was so before.
        let range = self.words[best.start].start..self.words[best.end - 1].end;
        let mut text = &self.translation[range.clone()];
        if !source.starts_with(is_punctuation) {
            text = text.trim_start_matches(is_punctuation);
        }
        let start = range.end - text.len();
        if !source.ends_with(is_punctuation) {
            text = text.trim_end_matches(is_punctuation);
        }
        if text.is_empty() { range } else { start..start + text.len() }
    }

    /// A run that is part of a word, as the 2 of H₂O is, goes where the same characters are.
    fn find_inside_word(&self, run: usize, start: usize) -> Option<Range<usize>> {
        let source = self.runs[run].text.as_str();
        let touches = |left: &str, right: &str| {
            left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphanumeric)
        };
        let is_inside =
            run.checked_sub(1).is_some_and(|before| touches(&self.runs[before].text, source))
                || self.runs.get(run + 1).is_some_and(|after| touches(source, &after.text));
        let near = &self.translation[start..self.translation.floor_char_boundary(start + 2000)];
        let found = start + is_inside.then(|| near.find(source.trim())).flatten()?;
        Some(found..found + source.trim().len())
    }

    /// Shares the bytes up to `end` among ordinary runs, in proportion to their source text.
    fn spread(&self, cuts: &mut [usize], runs: Range<usize>, end: usize) {
        if runs.is_empty() {
            return;
        }
        let (first, last) = (self.word_at(cuts[runs.start]), self.word_at(end));
        let offset = |run: usize| (self.offsets[run] - self.offsets[runs.start]) as f32;
        for run in runs.start + 1..runs.end {
            let share = offset(run) / offset(runs.end).max(1.0);
            let expected = self
                .word_near(cuts[runs.start] + (share * (end - cuts[runs.start]) as f32) as usize);
            let expected = expected.clamp(first, last);
            // A note's mark that followed a full stop or a comma follows one again.
            let mark = self.runs[run - 1]
                .text
                .trim_end()
                .chars()
                .next_back()
                .filter(|&c| is_punctuation(c));
            let ends_alike = |&count: &usize| {
                mark.is_some_and(|mark| {
                    self.translation[self.words[count - 1].clone()].ends_with(mark)
                })
            };
            let near = expected.saturating_sub(5).max(first).max(1)..=last.min(expected + 5);
            let count = near
                .filter(ends_alike)
                .min_by_key(|count| count.abs_diff(expected))
                .unwrap_or(expected);
            let mut cut = count.checked_sub(1).map_or(0, |word| self.words[word].end);
            if self.runs[run].text.starts_with(is_punctuation) && mark.is_none() {
                cut = self.translation[..cut].trim_end_matches(is_punctuation).len();
            }
            cuts[run] = cut.clamp(cuts[run - 1], end);
        }
        cuts[runs.end] = end;
    }
}

/// Breaks a line into `lines` lines of about equal length, if it has the words for that.
pub(super) fn wrap(text: &str, lines: usize) -> String {
    let (mut wrapped, mut line) = (String::new(), 1);
    for word in words(text) {
        if !wrapped.is_empty() {
            let breaks = line < lines
                && word.start.midpoint(word.end) as u64 * lines as u64
                    > text.len() as u64 * line as u64;
            wrapped.push(if breaks { '\n' } else { ' ' });
            line += usize::from(breaks);
        }
        wrapped.push_str(&text[word]);
    }
    wrapped
}
