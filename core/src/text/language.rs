//! A language as a model file describes it: hand-written spelling, and habits learned from text.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use unicode_script::{Script, UnicodeScript};

use super::characters::{APOSTROPHES, FULL_STOPS, clean, fold, is_letter, is_raised};
use super::names::{english_name, language_code};
use super::profile::{Profile, RunCounts};
use super::spelling::{Rewriter, Rule, Spelling};

/// Symbols that practical orthographies use as letters, for want of a key.
const MAKESHIFT_LETTERS: [char; 7] = ['+', '@', '=', '~', '^', '&', '$'];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Language {
    pub code: String,
    pub spelling: Spelling,
    pub(super) habits: Habits,
    #[serde(skip)]
    rewriter: OnceLock<Rewriter>,
}

/// What [`Language::learn`] finds in a corpus.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Habits {
    /// The scripts that it is written in, by their four-letter codes.
    pub scripts: Vec<String>,
    /// Symbols that serve as letters.
    pub letters: String,
    /// Makes the forms of the apostrophe alike. It comes after the hand-written rules.
    pub replace: Vec<Rule>,
    /// Words carry tones, so a digit attached to one is a letter of it.
    pub reads_tone_digits: bool,
    /// The corpus itself writes tones as digits, so the model may.
    pub writes_tone_digits: bool,
    /// What ends a statement. Thai has nothing.
    pub full_stop: Option<char>,
    pub bytes_per_character: f32,
    pub profile: Profile,
}

impl PartialEq for Language {
    fn eq(&self, other: &Language) -> bool {
        (&self.code, &self.spelling, &self.habits) == (&other.code, &other.spelling, &other.habits)
    }
}

impl Language {
    /// Learns a language's habits from its training text, as it stands in the corpus.
    pub fn learn<'a>(
        code: &str,
        spelling: Spelling,
        sentences: impl Iterator<Item = &'a str>,
    ) -> Language {
        let rewriter = Rewriter::new(&spelling.replace);
        let mut tally = Tally::default();
        let mut runs = RunCounts::new();
        for sentence in sentences {
            let sentence = rewriter.rewrite(&clean(sentence));
            tally.add(sentence.trim());
            runs.add(&sentence);
        }
        let habits = tally.habits(&spelling, runs.profile());
        Language { code: code.to_owned(), spelling, habits, rewriter: OnceLock::new() }
    }

    /// A language that a model from elsewhere names, and of which no text has been seen.
    pub fn unseen(code: &str, spelling: Spelling) -> Language {
        Language {
            code: code.to_owned(),
            spelling,
            habits: Habits::default(),
            rewriter: OnceLock::new(),
        }
    }

    pub fn is_unseen(&self) -> bool {
        self.habits.scripts.is_empty()
    }

    /// The one form that the model sees of all the ways to type the same text.
    pub fn normalise(&self, text: &str) -> String {
        self.respell(&clean(text)).trim().to_owned()
    }

    /// Applies the spelling rules to text that is already clean.
    pub(super) fn respell(&self, text: &str) -> String {
        let rules = || Rewriter::new(self.spelling.replace.iter().chain(&self.habits.replace));
        self.rewriter.get_or_init(rules).rewrite(text)
    }

    /// The English name, or failing that the code.
    pub fn name(&self) -> &str {
        self.spelling.name.as_deref().or(english_name(&self.code)).unwrap_or(&self.code)
    }

    /// Whether a user who types `name` means this language.
    pub fn is_called(&self, name: &str) -> bool {
        let Spelling { name: english, own_name, aliases, .. } = &self.spelling;
        let mut names = [&self.code].into_iter().chain(english).chain(own_name).chain(aliases);
        names.any(|known| fold(known) == fold(name))
            || language_code(name).is_some_and(|code| Some(code) == language_code(&self.code))
    }

    /// How unlike this language `text` is, in nats. `None` if it has no letters, or the language is unseen.
    pub fn surprise(&self, text: &str) -> Option<f32> {
        if self.is_unseen() {
            return None;
        }
        self.habits.profile.surprise(&self.normalise(text))
    }
}

#[derive(Default)]
struct Tally {
    sentences: u64,
    words: u64,
    bytes: u64,
    characters: u64,
    ascii_letters: u64,
    /// Every character but ASCII letters and spaces.
    others: BTreeMap<char, u64>,
    /// Those of them that directly follow a lower-case or caseless letter.
    attached: BTreeMap<char, u64>,
    /// The last character of each sentence.
    endings: BTreeMap<char, u64>,
}

impl Tally {
    fn add(&mut self, sentence: &str) {
        let Some(last) = sentence.chars().next_back() else { return };
        *self.endings.entry(last).or_default() += 1;
        self.sentences += 1;
        self.words += 1;
        self.bytes += sentence.len() as u64;
        let mut previous = ' ';
        for c in sentence.chars() {
            self.characters += 1;
            if c == ' ' {
                self.words += 1;
            } else if c.is_ascii_alphabetic() {
                self.ascii_letters += 1;
            } else {
                *self.others.entry(c).or_default() += 1;
                if is_letter(previous) && !previous.is_uppercase() {
                    *self.attached.entry(c).or_default() += 1;
                }
            }
            previous = c;
        }
    }

    fn habits(&self, spelling: &Spelling, profile: Profile) -> Habits {
        let count = |counts: &BTreeMap<char, u64>, c: char| counts.get(&c).copied().unwrap_or(0);
        // Codes such as `mp3` touch well under one word in a hundred, and tones most words.
        let is_spelling = |kind: &dyn Fn(char) -> bool| {
            let attached = self.attached.iter().filter(|(c, _)| kind(**c)).map(|(_, n)| n);
            attached.sum::<u64>() * 20 > self.words
        };
        let writes_tone_digits = is_spelling(&char::is_numeric);

        let mut letters: String =
            MAKESHIFT_LETTERS.iter().filter(|&&l| is_spelling(&|c| c == l)).collect();
        for rule in spelling.replace.iter().filter(|rule| rule.to.chars().any(is_letter)) {
            let single = rule.from.iter().filter(|from| from.chars().count() == 1);
            letters.extend(single.map(String::as_str));
        }

        // The curly forms are typography. One that Unicode calls a letter was chosen on purpose.
        let commonest = APOSTROPHES.into_iter().rev().max_by_key(|&c| count(&self.others, c));
        let apostrophe = commonest.filter(|&c| is_letter(c)).unwrap_or('\'');
        let from = APOSTROPHES.iter().map(char::to_string).collect();

        let full_stop = FULL_STOPS.into_iter().max_by_key(|&c| count(&self.endings, c));
        let full_stop = full_stop.filter(|&c| count(&self.endings, c) * 50 > self.sentences);
        let scripts = self.scripts();
        Habits {
            // Some corpora in Latin letters were published with their punctuation stripped.
            full_stop: full_stop.or((scripts == ["Latn"]).then_some('.')),
            scripts,
            letters,
            replace: vec![Rule { from, to: apostrophe.to_string(), ..Rule::default() }],
            reads_tone_digits: writes_tone_digits || is_spelling(&is_raised),
            writes_tone_digits,
            bytes_per_character: self.bytes as f32 / self.characters.max(1) as f32,
            profile,
        }
    }

    /// The scripts that make up at least a twentieth of the letters.
    fn scripts(&self) -> Vec<String> {
        let mut counts = BTreeMap::from([(Script::Latin.short_name(), self.ascii_letters)]);
        for (c, count) in self.others.iter().filter(|(c, _)| is_letter(**c)) {
            *counts.entry(c.script().short_name()).or_default() += count;
        }
        let total: u64 = counts.values().sum();
        counts.retain(|_, count| *count * 20 >= total);
        counts.into_keys().map(str::to_owned).collect()
    }
}
