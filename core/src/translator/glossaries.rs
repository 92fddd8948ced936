//! Keeps the latest glossary indexed, because indexing a dictionary takes longer than a sentence.

use std::collections::HashMap;
use std::sync::Arc;

use crate::text::{Language, Term, TermFinder};

#[derive(Default)]
pub struct Glossaries {
    terms: Vec<Term>,
    /// By the source language's code, since its spelling rules decide what matches.
    finders: HashMap<String, Arc<TermFinder>>,
}

impl Glossaries {
    pub fn finder(&mut self, terms: &[Term], language: &Language) -> Arc<TermFinder> {
        if self.terms != terms {
            *self = Self { terms: terms.to_vec(), finders: HashMap::new() };
        }
        let index = || Arc::new(TermFinder::new(terms, language));
        self.finders.entry(language.code.clone()).or_insert_with(index).clone()
    }
}
