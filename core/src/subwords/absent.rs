//! Stands in for subwords in a build without them, which refuses such models as it opens them.

use std::collections::BTreeMap;

use crate::tokens::Token;

#[derive(Clone, Debug, PartialEq)]
pub enum Subwords {}

impl Subwords {
    pub fn tags(&self) -> &BTreeMap<String, Token> {
        match *self {}
    }

    pub fn encode(&self, _: &[u8]) -> Vec<Token> {
        match *self {}
    }

    pub fn decode(&self, _: &[Token]) -> Vec<u8> {
        match *self {}
    }

    pub(crate) fn fits(&self, _: usize) -> bool {
        match *self {}
    }

    pub(crate) fn unwritable(&self, _: bool) -> &[Token] {
        match *self {}
    }
}
