//! A model's languages: finding one by name, recognising one, and getting from one to another.

use super::recent::RecentLanguages;
use super::types::{Options, TranslateError};
use crate::file::Header;
use crate::text::{Language, Rewriter, is_letter};

/// Detection reads this much of a text.
const SAMPLE_BYTES: usize = 2000;
/// A warning needs this much evidence: the gain in nats for each run of letters, times the square
/// root of the number of letters.
const WARNING_EVIDENCE: f32 = 2.5;
/// Fewer letters than this are too easily a name or a loan.
const WARNING_LETTERS: usize = 12;

#[derive(Clone, Debug)]
pub struct Languages {
    all: Vec<Language>,
    /// Positions in `all`.
    directions: Vec<(usize, usize)>,
}

/// The way from one language to another, as positions among the model's languages.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub from: usize,
    pub via: Option<usize>,
    pub to: usize,
}

impl Languages {
    pub fn new(header: &Header) -> Languages {
        let position =
            |code: &String| header.languages.iter().position(|language| language.code == *code);
        let directions =
            header.directions.iter().filter_map(|(from, to)| position(from).zip(position(to)));
        Languages { all: header.languages.clone(), directions: directions.collect() }
    }

    pub fn all(&self) -> &[Language] {
        &self.all
    }

    /// The language that a user means by a code or a name.
    pub fn find(&self, name: &str) -> Result<&Language, TranslateError> {
        Ok(&self.all[self.position(name)?])
    }

    /// The language that a translation must go through, if any, or an error if there is no way.
    pub fn via(&self, from: &str, to: &str) -> Result<Option<&Language>, TranslateError> {
        let route = self.route(self.position(from)?, self.position(to)?)?;
        Ok(route.via.map(|via| &self.all[via]))
    }

    /// The language that `text` is most like. `None` if it has no letters.
    pub fn detect(&self, text: &str) -> Option<&Language> {
        self.likeliest(&sample(text)).map(|(position, _)| &self.all[position])
    }

    pub(super) fn position(&self, name: &str) -> Result<usize, TranslateError> {
        let exact = self.all.iter().position(|language| language.code == name);
        exact.or_else(|| self.all.iter().position(|language| language.is_called(name))).ok_or_else(
            || {
                let known = self.all.iter().map(|language| language.code.clone()).collect();
                TranslateError::UnknownLanguage { name: name.to_owned(), known }
            },
        )
    }

    pub(super) fn route(&self, from: usize, to: usize) -> Result<Route, TranslateError> {
        let has = |from, to| self.directions.contains(&(from, to));
        if has(from, to) {
            return Ok(Route { from, via: None, to });
        }
        // The language with the most directions is the one that the model knows best.
        let bridges =
            (0..self.all.len()).filter(|&via| from != to && has(from, via) && has(via, to));
        let via = bridges
            .max_by_key(|&via| self.directions.iter().filter(|(from, _)| *from == via).count());
        via.map(|via| Route { from, via: Some(via), to }).ok_or_else(|| {
            TranslateError::NoDirection {
                from: self.all[from].code.clone(),
                to: self.all[to].code.clone(),
            }
        })
    }

    /// The likeliest of `to` and the languages that can be translated into it.
    pub(super) fn detect_route(
        &self,
        text: &str,
        to: usize,
        recent: &mut RecentLanguages,
    ) -> Result<Route, TranslateError> {
        if self.all.iter().any(Language::is_unseen) {
            return Err(TranslateError::NoDetection);
        }
        if !self.directions.iter().any(|direction| direction.1 == to) {
            let (from, to) = ("any language".to_owned(), self.all[to].code.clone());
            return Err(TranslateError::NoDirection { from, to });
        }
        let sample = sample(text);
        let surprise = |(from, language): (usize, &Language)| {
            (from == to || self.route(from, to).is_ok()).then(|| language.surprise(&sample))?
        };
        let surprises: Vec<_> = self.all.iter().enumerate().map(surprise).collect();
        match recent.choose(&surprises, letters_in(&sample)) {
            Some(from) if from != to => self.route(from, to),
            _ => Ok(Route { from: to, via: None, to }),
        }
    }

    /// Another language that `text` is clearly more like than the one `chosen`.
    pub(super) fn likelier_than(&self, chosen: usize, text: &str) -> Option<&Language> {
        let sample = sample(text);
        let letters = letters_in(&sample);
        if letters < WARNING_LETTERS {
            return None;
        }
        let (likeliest, surprise) = self.likeliest(&sample)?;
        let evidence = (self.all[chosen].surprise(&sample)? - surprise) * (letters as f32).sqrt();
        (evidence > WARNING_EVIDENCE).then(|| &self.all[likeliest])
    }

    fn likeliest(&self, sample: &str) -> Option<(usize, f32)> {
        let scored = self
            .all
            .iter()
            .enumerate()
            .filter_map(|(position, language)| Some((position, language.surprise(sample)?)));
        scored.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

fn letters_in(text: &str) -> usize {
    text.chars().filter(|&c| is_letter(c)).count()
}

/// The first words of `text`, less addresses and code, which look alike in every language.
fn sample(text: &str) -> String {
    let is_prose =
        |word: &&str| word.contains(is_letter) && !word.contains(['/', '@', '{', '<', '_']);
    let mut sample = String::new();
    for word in text.split_whitespace().filter(is_prose) {
        sample.extend([&word[..word.floor_char_boundary(SAMPLE_BYTES)], " "]);
        if sample.len() > SAMPLE_BYTES {
            break;
        }
    }
    sample
}

/// The rules from the model's spelling of `language` to the one that the reader asked for.
pub(super) fn output_spelling(
    language: &Language,
    name: Option<&str>,
) -> Result<Rewriter, TranslateError> {
    let outputs = &language.spelling.outputs;
    let name =
        name.or(language.spelling.default_output.as_deref()).unwrap_or(Options::MODEL_SPELLING);
    match outputs.iter().find(|(known, _)| known.to_lowercase() == name.to_lowercase()) {
        Some((_, rules)) => Ok(Rewriter::new(rules)),
        None if name == Options::MODEL_SPELLING => Ok(Rewriter::new([])),
        None => Err(TranslateError::UnknownSpelling {
            language: language.name().to_owned(),
            name: name.to_owned(),
            known: outputs.keys().cloned().chain([Options::MODEL_SPELLING.to_owned()]).collect(),
        }),
    }
}
