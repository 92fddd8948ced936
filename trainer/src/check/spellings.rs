//! Signs that a corpus mixes spellings: one word written in several ways, and letters that only
//! some parts of it use.

use std::collections::{BTreeMap, HashMap};

use byteglot_formats::Place;
use serde::Serialize;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::Texts;

const MOST_VARIANTS: usize = 200;

#[derive(Serialize)]
pub struct Form {
    pub word: String,
    pub count: usize,
    pub first: Place,
}

/// Words that differ only in accents, apostrophes or tone marks, the commonest first.
pub type Variants = Vec<Form>;

/// A letter that one part of the corpus uses often, and another hardly at all.
#[derive(Serialize)]
pub struct Habit {
    pub letter: char,
    pub common_from: Place,
    pub absent_from: Place,
    /// How many pairs lie in the parts without it.
    pub pairs_without: usize,
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || ".,;:!?¿¡()[]\"“”«»…—/".contains(c));
    words.filter(|word| word.contains(char::is_alphabetic))
}

fn bare(word: &str) -> String {
    let is_kept = |&c: &char| {
        c.is_alphabetic() && !is_combining_mark(c) && !matches!(c, 'ʰ'..='˿' | 'ᴬ'..='ᵪ' | 'ꞌ')
    };
    // In most other scripts the combining marks are vowels.
    if word.starts_with(|c| ('\u{530}'..'\u{1d00}').contains(&c)) {
        word.to_owned()
    } else {
        word.nfd().filter(is_kept).collect()
    }
}

/// `vocabulary` has each word's count and first text.
pub fn variants(vocabulary: &HashMap<String, (usize, usize)>, texts: &Texts) -> Vec<Variants> {
    let mut groups: HashMap<String, Vec<(&String, usize, usize)>> = HashMap::new();
    for (word, &(count, first)) in vocabulary {
        groups.entry(bare(word)).or_default().push((word, count, first));
    }
    // Short words that differ by an accent are usually different words, as `el` and `él` are.
    let groups =
        groups.into_iter().filter(|(bare, forms)| forms.len() > 1 && bare.chars().count() > 3);
    let mut groups: Vec<_> = groups.map(|(_, forms)| forms).collect();
    groups
        .iter_mut()
        .for_each(|forms| forms.sort_by_key(|&(word, count, _)| (usize::MAX - count, word)));
    groups.sort_by_key(|forms| (usize::MAX - forms[1].1, forms[0].0));
    let form = |&(word, count, first): &(&String, usize, usize)| Form {
        word: word.clone(),
        count,
        first: texts[first].1.clone(),
    };
    groups
        .iter()
        .take(MOST_VARIANTS)
        .map(|forms| forms.iter().take(5).map(form).collect())
        .collect()
}

pub fn habits(texts: &Texts) -> Vec<Habit> {
    /// With fewer characters than this in a part, a letter may be missing by chance.
    const PART_CHARACTERS: usize = 4000;
    const COMMON_SHARE: f64 = 0.01;
    let total: usize = texts.iter().map(|(text, _)| text.len()).sum();
    let size = PART_CHARACTERS.max(total / 200);

    // Each part's texts, and the share of each character among its characters.
    let mut parts: Vec<(&Texts, HashMap<char, f64>)> = Vec::new();
    for mut rest in texts.chunk_by(|a, b| a.1.file == b.1.file) {
        let mut sum = 0;
        while let Some(last) = rest.iter().position(|(text, _)| {
            sum += text.len();
            sum >= size
        }) {
            let part;
            (part, rest) = rest.split_at(last + 1);
            // Part of a large part tells as much as all of it.
            let sample = part.iter().step_by(sum / (4 * PART_CHARACTERS) + 1);
            let letters: Vec<char> =
                sample.flat_map(|(text, _)| text.nfd()).flat_map(char::to_lowercase).collect();
            let mut shares = HashMap::new();
            letters
                .iter()
                .for_each(|&c| *shares.entry(c).or_default() += 1.0 / letters.len() as f64);
            parts.push((part, shares));
            sum = 0;
        }
    }
    let mut common: BTreeMap<char, Vec<&Texts>> = BTreeMap::new();
    for (part, shares) in &parts {
        let is_letter = |c: char| c.is_alphabetic() || is_combining_mark(c) || "'’+".contains(c);
        for (&letter, _) in
            shares.iter().filter(|&(&c, &share)| share >= COMMON_SHARE && is_letter(c))
        {
            common.entry(letter).or_default().push(part);
        }
    }
    let habit = |(letter, with): (char, Vec<&Texts>)| {
        let lacks = |(_, shares): &&(&Texts, HashMap<char, f64>)| {
            shares.get(&letter).is_none_or(|&share| share < COMMON_SHARE / 10.0)
        };
        let without: Vec<&Texts> = parts.iter().filter(lacks).map(|(part, _)| *part).collect();
        (with.len().min(without.len()) * 10 >= parts.len()).then(|| Habit {
            letter,
            common_from: with[0][0].1.clone(),
            absent_from: without[0][0].1.clone(),
            pairs_without: without.iter().map(|part| part.len()).sum(),
        })
    };
    common.into_iter().filter_map(habit).collect()
}
