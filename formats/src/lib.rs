//! Reads corpora from, and writes translations into, the files that people already have.
//!
//! - `decode` turns bytes into text, and `syntax` has the one parser of each format.
//! - `corpus` makes sentence pairs of what the parsers find, and `files` finds the files.
//! - `document` cuts a file into passages, and puts their translations back in place.

// Only two files make pairs of subtitles or scripture, so only `files` reads times and verse numbers.
#![cfg_attr(not(feature = "files"), allow(dead_code))]

mod corpus;
mod decode;
mod document;
mod error;
mod export;
mod fields;
#[cfg(feature = "files")]
mod files;
mod format;
mod syntax;

pub use corpus::{Pair, ReadOptions, ReadReport, Skipped, glossary_from_bytes, pairs_from_bytes};
pub use decode::{Encoding, Line, TextReader, decode};
pub use document::{Document, DocumentOptions, MAX_DOCUMENT_BYTES, is_document};
pub use error::{Choice, Error, ErrorKind, Place};
pub use export::{write_tmx, write_tsv};
#[cfg(feature = "files")]
pub use files::{open_text, read_corpus, read_glossary, read_lines, read_pairs};
