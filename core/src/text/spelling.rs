//! The hand-written facts about a language: a recipe's `[languages.CODE]` table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::characters::{capitalise, compose, is_letter};

/// How a language is named and written. Every key is optional.
///
/// ```toml
/// [languages.bzd]
/// name = "Bribri"
/// own_name = "Bribri"
/// aliases = ["talamanca"]
/// letters = "'"
/// abbreviations = ["Sr.", "pág."]
/// keys = ["ë", "ö", "à"]
/// replace = [
///     { from = ["á̠", "ã́"], to = "áx" },
///     { from = ["L"], to = "l", after = "letter" },
///     { from = [" ' "], to = "'", after = ["p", "t", "k"], before = "letter" },
/// ]
/// default_output = "Jara"
/// outputs.Jara = [{ from = ["áx"], to = "ã́" }]
/// outputs.Constenla = [{ from = ["áx"], to = "á̠" }]
/// ```
///
/// The forms of the apostrophe (`’ ‘ ´ ʼ ꞌ` and so on) need no rule:
/// [`Language::learn`](super::Language::learn) adds one that makes them alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spelling {
    /// The name in English. Well-known codes have one already.
    pub name: Option<String>,
    /// What its speakers call it.
    pub own_name: Option<String>,
    /// Other codes and names that users may type for it.
    pub aliases: Vec<String>,
    /// Characters that are letters here, though Unicode calls them symbols or another script's:
    /// `+` in Wixarika. Those that are common in the corpus, or that a rule replaces, need no entry.
    pub letters: String,
    /// Words whose full stop ends no sentence, beyond the usual Spanish and English ones.
    pub abbreviations: Vec<String>,
    /// Letters that a Spanish keyboard lacks. The page offers a button for each.
    pub keys: Vec<String>,
    /// Turns equivalent spellings into the one that the model reads and writes.
    pub replace: Vec<Rule>,
    /// Named ways to turn the model's spelling into one for readers. Words that were copied from
    /// the source, such as `México`, are left alone.
    pub outputs: BTreeMap<String, Vec<Rule>>,
    /// Which of `outputs` readers get unless they choose. With none, they get the model's spelling.
    pub default_output: Option<String>,
}

/// Replaces any of `from` with `to`.
///
/// A list of rules is applied in one pass from left to right, to composed (NFC) text. At each
/// place the longest match wins, then the earliest rule, and what a rule wrote is not matched
/// again. A rule in lower case covers capitals too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub from: Vec<String>,
    pub to: String,
    /// Applies only after this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Context>,
    /// Applies only before this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Context>,
}

/// What must stand beside a match: `"letter"`, `"non-letter"`, or a list of strings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Context {
    Letter,
    /// Anything else, or the edge of the text.
    NonLetter,
    #[serde(untagged)]
    OneOf(Vec<String>),
}

impl Context {
    fn accepts(&self, neighbour: Option<char>, touches: impl Fn(&str) -> bool) -> bool {
        match self {
            Context::Letter => neighbour.is_some_and(is_letter),
            Context::NonLetter => !neighbour.is_some_and(is_letter),
            Context::OneOf(texts) => texts.iter().any(|text| touches(text)),
        }
    }

    fn in_every_case(&self) -> Context {
        let Context::OneOf(texts) = self else { return self.clone() };
        let cases = |text: &String| [text.clone(), capitalise(text), text.to_uppercase()];
        Context::OneOf(texts.iter().flat_map(cases).map(compose).collect())
    }
}

/// A list of rules, arranged for speed.
#[derive(Clone, Debug)]
pub struct Rewriter {
    /// Indexed by the first byte of `from`, longest first.
    replacements: Vec<Vec<Replacement>>,
}

#[derive(Clone, Debug)]
struct Replacement {
    from: String,
    to: String,
    after: Option<Context>,
    before: Option<Context>,
}

impl Rewriter {
    pub fn new<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> Rewriter {
        let mut replacements = vec![Vec::new(); 256];
        let cases: [fn(&str) -> String; 3] = [str::to_owned, capitalise, str::to_uppercase];
        for rule in rules {
            for (from, case) in rule.from.iter().flat_map(|from| cases.map(|case| (from, case))) {
                let from = compose(case(from));
                let Some(first) = from.bytes().next() else { continue };
                replacements[usize::from(first)].push(Replacement {
                    from,
                    to: compose(case(&rule.to)),
                    after: rule.after.as_ref().map(Context::in_every_case),
                    before: rule.before.as_ref().map(Context::in_every_case),
                });
            }
        }
        for list in &mut replacements {
            list.sort_by_key(|replacement| Reverse(replacement.from.len()));
        }
        Rewriter { replacements }
    }

    pub fn rewrite(&self, text: &str) -> String {
        let mut written = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(c) = rest.chars().next() {
            let candidates = &self.replacements[usize::from(rest.as_bytes()[0])];
            match candidates.iter().find(|candidate| candidate.applies(&written, rest)) {
                Some(replacement) => {
                    written.push_str(&replacement.to);
                    rest = &rest[replacement.from.len()..];
                }
                None => {
                    written.push(c);
                    rest = &rest[c.len_utf8()..];
                }
            }
        }
        compose(written)
    }
}

impl Replacement {
    fn applies(&self, left: &str, rest: &str) -> bool {
        let Some(right) = rest.strip_prefix(&self.from) else { return false };
        let fits_left =
            |after: &Context| after.accepts(left.chars().next_back(), |text| left.ends_with(text));
        let fits_right =
            |before: &Context| before.accepts(right.chars().next(), |text| right.starts_with(text));
        self.after.as_ref().is_none_or(fits_left) && self.before.as_ref().is_none_or(fits_right)
    }
}
