//! The rules that decide whether text is fit to train on.

use std::collections::{HashMap, HashSet};

use byteglot_core::text::Language;
use unicode_normalization::UnicodeNormalization;
use unicode_script::{Script, UnicodeScript};
use xxhash_rust::xxh3::xxh3_64;

use super::Cleaning;
use super::lines::Texts;
use super::read::Text;
use super::tally::Rule;

/// How many lines show what is usual in a corpus.
const SAMPLE_LINES: usize = 2000;
/// A word and its gloss differ in length far more than two sentences do.
const RATIO_SLACK_CHARACTERS: f32 = 15.0;
/// A script with this share of a corpus's letters is one of its own. Japanese has three.
const OWN_SCRIPT_SHARE: f32 = 0.05;
/// `token_ratio` spares pairs with no more tokens than this on either side.
const SHORT_TOKENS: usize = 20;
const TOKEN_CHARACTERS: usize = 6;

/// A hash that ignores case, accents, punctuation and spaces. Text with nothing else has none.
pub fn fingerprint(text: &str) -> Option<u64> {
    let letters = text.nfd().filter(|letter| letter.is_alphanumeric());
    let folded: String = letters.flat_map(char::to_lowercase).collect();
    (!folded.is_empty()).then(|| xxh3_64(folded.as_bytes()))
}

/// The sentences of every dev set, whatever their side or language.
#[derive(Default)]
pub struct DevText(HashSet<u64>);

impl DevText {
    pub fn insert(&mut self, text: &str) {
        self.0.extend(fingerprint(text));
    }

    pub fn check(&self, text: &str) -> Result<(), Rule> {
        let is_dev = fingerprint(text).is_some_and(|print| self.0.contains(&print));
        if is_dev { Err(Rule::DevOverlap) } else { Ok(()) }
    }
}

/// The rules that need nothing but a row and what is usual in its file.
pub struct Filter<'a, const SIDES: usize> {
    cleaning: &'a Cleaning,
    sides: [Usual; SIDES],
}

struct Usual {
    scripts: Vec<Script>,
    /// The commonest of them. A Hindi file may have enough English for Latin to be one of its own.
    main_script: Option<Script>,
    /// The median length. One language may need twice the characters of another.
    characters: f32,
}

impl<'a, const SIDES: usize> Filter<'a, SIDES> {
    pub fn new(text: &Text<SIDES>, cleaning: &'a Cleaning) -> Self {
        Self { cleaning, sides: text.sides.each_ref().map(Usual::of) }
    }

    pub fn check(&self, row: [&str; SIDES]) -> Result<(), Rule> {
        let sides = || row.iter().zip(&self.sides);
        if row.iter().any(|side| side.is_empty()) {
            Err(Rule::Empty)
        } else if row.iter().any(|side| side.len() > self.cleaning.max_bytes) {
            Err(Rule::TooLong)
        } else if self.is_lopsided(row) {
            Err(Rule::Ratio)
        } else if sides()
            .any(|(side, usual)| usual.script_share(side) < self.cleaning.min_script_share)
        {
            Err(Rule::Script)
        } else if !self.cleaning.keep_copies
            && matches!(row[..], [a, b] if fingerprint(a) == fingerprint(b))
        {
            Err(Rule::Copy)
        } else {
            match row[..] {
                [source, target] => self.check_tokens([source, target]),
                _ => self.check_characters(row[0]),
            }
        }
    }

    fn check_tokens(&self, pair: [&str; 2]) -> Result<(), Rule> {
        let Cleaning { max_tokens, token_ratio, .. } = *self.cleaning;
        if (max_tokens, token_ratio) == (None, None) {
            return Ok(());
        }
        let [source, target] = pair.map(tokens);
        let (shorter, longer) = (source.min(target), source.max(target));
        let is_lopsided = token_ratio.is_some_and(|ratio| longer as f32 >= ratio * shorter as f32);
        if max_tokens.is_some_and(|most| longer > most) {
            Err(Rule::TooLong)
        } else if longer > SHORT_TOKENS && is_lopsided {
            Err(Rule::Ratio)
        } else {
            Ok(())
        }
    }

    fn check_characters(&self, line: &str) -> Result<(), Rule> {
        let rules = &self.cleaning.monolingual;
        let ([fewest, most], count) =
            (rules.characters.unwrap_or([0, usize::MAX]), line.chars().count());
        let is_text = |c: &char| {
            // Combining accents are of the script of their letter.
            let script = c.script();
            c.is_numeric()
                || c.is_whitespace()
                || script == Script::Inherited
                || self.sides[0].main_script == Some(as_one(script))
        };
        let text_share = || line.chars().filter(is_text).count() as f32 / count as f32;
        if count < fewest {
            Err(Rule::TooShort)
        } else if count > most {
            Err(Rule::TooLong)
        } else if rules.min_text_share > 0.0 && text_share() < rules.min_text_share {
            Err(Rule::Script)
        } else {
            Ok(())
        }
    }

    fn is_lopsided(&self, row: [&str; SIDES]) -> bool {
        let ([source, target], [usual_source, usual_target]) = (&row[..], &self.sides[..]) else {
            return false;
        };
        let source = source.chars().count() as f32;
        let target =
            target.chars().count() as f32 * usual_source.characters / usual_target.characters;
        source.max(target) > self.cleaning.max_ratio * source.min(target) + RATIO_SLACK_CHARACTERS
    }
}

impl Usual {
    fn of(side: &Texts) -> Self {
        let mut lengths: Vec<usize> =
            side.sample(SAMPLE_LINES).map(|line| line.chars().count()).collect();
        lengths.sort_unstable();
        let mut counts: HashMap<Script, usize> = HashMap::new();
        for script in side.sample(SAMPLE_LINES).flat_map(scripts) {
            *counts.entry(script).or_default() += 1;
        }
        let least = OWN_SCRIPT_SHARE * counts.values().sum::<usize>() as f32;
        counts.retain(|_, count| *count as f32 >= least);
        let commonest = counts.iter().max_by_key(|(script, count)| (**count, script.short_name()));
        let main_script = commonest.map(|(&script, _)| as_one(script));
        let median = lengths.get(lengths.len() / 2).map_or(1, |&length| length.max(1));
        Self { scripts: counts.into_keys().collect(), main_script, characters: median as f32 }
    }

    fn script_share(&self, text: &str) -> f32 {
        let (mut own, mut all) = (0, 0);
        for script in scripts(text) {
            own += usize::from(self.scripts.contains(&script));
            all += 1;
        }
        if all == 0 { 1.0 } else { own as f32 / all as f32 }
    }
}

/// Whether either side of a pair is clearly more like the other side's language than its own.
pub fn is_in_wrong_language(row: &[&str], languages: &[&Language]) -> bool {
    // Loans and names decide a shorter text.
    const MIN_BYTES: usize = 25;
    const MARGIN_NATS: f32 = 0.5;
    let (&[source, target], &[from, to]) = (row, languages) else { return false };
    let is_wrong = |text: &str, own: &Language, other: &Language| {
        let lead = || Some(own.surprise(text)? - other.surprise(text)?);
        text.len() >= MIN_BYTES && lead().is_some_and(|lead| lead > MARGIN_NATS)
    };
    is_wrong(source, from, to) || is_wrong(target, to, from)
}

/// Stands in for subwords, which are only learned from the cleaned text. A token is a Chinese
/// character, a mark of punctuation, or up to six characters of a word. So Thai, which has no
/// spaces, is counted much as English is.
fn tokens(text: &str) -> usize {
    let (mut count, mut in_word) = (0, 0);
    for c in text.chars() {
        let stands_alone = match c.script() {
            Script::Han => true,
            Script::Common => !c.is_alphanumeric(),
            _ => false,
        };
        in_word = if stands_alone { 0 } else { in_word + 1 };
        count += usize::from(stands_alone && !c.is_whitespace() || in_word % TOKEN_CHARACTERS == 1);
    }
    count
}

/// Japanese is written in three scripts at once.
fn as_one(script: Script) -> Script {
    if matches!(script, Script::Hiragana | Script::Katakana) { Script::Han } else { script }
}

/// The script of each letter that has one.
fn scripts(text: &str) -> impl Iterator<Item = Script> {
    let letters = text.chars().filter(|letter| letter.is_alphabetic());
    letters
        .map(|letter| if letter.is_ascii() { Script::Latin } else { letter.script() })
        .filter(|script| !matches!(script, Script::Common | Script::Inherited))
}

#[cfg(test)]
mod tests {
    #[test]
    fn tokens_are_counted_in_any_script() {
        let cases = [
            ("It's 10 kilometres.", 7),
            ("ภาษาไทยง่ายมาก", 3),
            ("你好，世界", 5),
            ("हिन्दी भाषा", 2),
        ];
        assert_eq!(cases.map(|case| super::tokens(case.0)), cases.map(|case| case.1));
    }
}
