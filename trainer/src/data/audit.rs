//! Applies the cleaning rules to a corpus without dropping anything, for `data check`.

use std::collections::HashSet;

use byteglot_core::text::{Language, Spelling};
use byteglot_formats::Pair;
use rayon::prelude::*;

use super::filter::{DevText, Filter, fingerprint, is_in_wrong_language};
use super::read::Text;
use super::tally::Rule;
use super::{Cleaning, split};

/// Why training would leave a pair out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Duplicate,
    Untranslated,
    Swapped,
    WrongLanguage,
    WrongScript,
    UnequalLengths,
    TooLong,
    InDev,
}

/// The first fault of each pair, if it has one.
pub fn audit(pairs: &[Pair], languages: &[String; 2], dev: &[Pair]) -> Vec<Option<Fault>> {
    let mut text = Text::new(String::new(), languages.clone());
    // The filter only wants to know what is usual.
    let sample = || pairs.iter().step_by(pairs.len() / 20_000 + 1);
    sample().for_each(|pair| text.push(Ok([pair.source.clone(), pair.target.clone()])));
    let cleaning = Cleaning::default();
    let filter = Filter::new(&text, &cleaning);
    let learned = [0, 1].map(|side| {
        Language::learn(&languages[side], Spelling::default(), text.sides[side].iter())
    });
    let is_wrong = |row: [&str; 2]| is_in_wrong_language(&row, &learned.each_ref());
    let mut dev_text = DevText::default();
    dev.iter().flat_map(|pair| [&pair.source, &pair.target]).for_each(|side| dev_text.insert(side));

    let judge = |Pair { source, target, .. }: &Pair| {
        if !dev.is_empty() && [source, target].iter().any(|side| dev_text.check(side).is_err()) {
            return Some(Fault::InDev);
        }
        let rule = filter.check([source, target]).err();
        if rule == Some(Rule::TooLong) {
            let pieces = split::pair([source, target], learned.each_ref(), cleaning.max_bytes);
            let loses_text = pieces.iter().flatten().any(|side| side.len() > cleaning.max_bytes);
            return loses_text.then_some(Fault::TooLong);
        }
        // A copy or a swap also upsets the lengths and the scripts, and is the better explanation.
        if rule.is_some() && fingerprint(source) == fingerprint(target) {
            return Some(Fault::Untranslated);
        }
        match (is_wrong([source, ""]), is_wrong(["", target]), rule) {
            (true, true, _) => Some(Fault::Swapped),
            (.., Some(Rule::Script)) if filter.check([target, source]).is_ok() => {
                Some(Fault::Swapped)
            }
            (.., Some(Rule::Script)) => Some(Fault::WrongScript),
            (.., Some(_)) => Some(Fault::UnequalLengths),
            (false, false, None) => None,
            (.., None) => Some(Fault::WrongLanguage),
        }
    };
    let mut faults: Vec<Option<Fault>> = pairs.par_iter().map(judge).collect();
    let mut seen = HashSet::new();
    for (pair, fault) in pairs.iter().zip(&mut faults).filter(|(_, fault)| fault.is_none()) {
        let is_new = seen.insert((fingerprint(&pair.source), fingerprint(&pair.target)));
        *fault = (!is_new).then_some(Fault::Duplicate);
    }
    faults
}
