//! Undoes what was done to a published corpus, so that it looks like text that people type.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use regex::{Captures, Regex};

use super::filter::fingerprint;
use super::{Replacement, canonical};

/// Replacements for one language, compiled.
pub struct Replacements(Vec<(Regex, String)>);

impl Replacements {
    pub fn new<'a>(rules: impl IntoIterator<Item = &'a Replacement>) -> Result<Self> {
        let compiled = rules.into_iter().map(|[from, to]| Ok((pattern(from)?, to.clone())));
        compiled.collect::<Result<_>>().map(Self)
    }

    pub fn apply(&self, mut text: String) -> String {
        for (pattern, replacement) in &self.0 {
            if let Cow::Owned(changed) = pattern.replace_all(&text, replacement) {
                text = changed;
            }
        }
        text
    }

    /// Applies to each word of `text` that `translation` lacks, as if it were in lower case.
    pub fn respell(&self, text: &str, translation: &str) -> String {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[\p{L}\p{M}]+").expect("a valid pattern"));
        let shared: HashSet<_> =
            WORD.find_iter(translation).map(|word| fingerprint(word.as_str())).collect();
        let respell_word = |found: &Captures| {
            let word = &found[0];
            if shared.contains(&fingerprint(word)) {
                return word.to_owned();
            }
            let respelt = self.apply(word.to_lowercase());
            match word.chars().take(2).take_while(|letter| letter.is_uppercase()).count() {
                0 => respelt,
                1 => capitalise(&respelt),
                _ => respelt.to_uppercase(),
            }
        };
        WORD.replace_all(text, respell_word).into_owned()
    }
}

/// The entry of a table whose keys are any codes or names of languages.
pub fn for_language<'a, T>(table: &'a BTreeMap<String, T>, language: &str) -> Option<&'a T> {
    table.iter().find(|(key, _)| canonical(key) == language).map(|(_, value)| value)
}

pub fn pattern(source: &str) -> Result<Regex> {
    Regex::new(source).map_err(|error| {
        // The library draws the pattern over several lines, and ends with the cause.
        let drawing = error.to_string();
        let cause = drawing.lines().last().unwrap_or_default().trim_start_matches("error: ");
        anyhow!("`{source}` is not a regular expression: {cause}")
    })
}

/// Whether a pair is more than a dictionary entry. Entries keep their case and punctuation, and so
/// teach the model to follow those of its input.
pub fn is_sentence(pair: &[String; 2]) -> bool {
    let words = pair.each_ref().map(|side| side.split_whitespace().count());
    words[0].min(words[1]) >= 2 && words[0].max(words[1]) >= 3
}

pub fn sentence_case(text: &str) -> String {
    let text = text.trim().trim_end_matches([',', ';']);
    let is_ended = text.trim_end_matches(['"', '”', '»']).ends_with(['.', '?', '!', '…', ':']);
    capitalise(text) + if is_ended { "" } else { "." }
}

fn capitalise(text: &str) -> String {
    let (opening, rest) = text.split_at(text.find(char::is_alphanumeric).unwrap_or(0));
    let mut letters = rest.chars();
    let capital: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
    [opening, &capital, letters.as_str()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_get_a_capital_and_a_stop() {
        let cased = ["él no vino,", "¿ya vino?", "'tis \"so.\""].map(sentence_case);
        assert_eq!(cased, ["Él no vino.", "¿Ya vino?", "'Tis \"so.\""]);
    }

    #[test]
    fn respelling_keeps_case_and_spares_shared_words() {
        let rules =
            Replacements::new(&[["ph".into(), "f".into()], ["^x".into(), "z".into()]]).unwrap();
        let respelt = rules.respell("Photo of Philip's xylophone, PHEW!", "Foto de philip");
        assert_eq!(respelt, "Foto of Philip's zylofone, FEW!");
    }
}
