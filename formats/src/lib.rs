//! Reads corpora from, and writes translations into, the files that people already have.

mod corpus;
mod decode;
mod error;
#[cfg(feature = "files")]
mod files;

pub use corpus::{Pair, ReadOptions, ReadReport, Skipped};
pub use decode::{Encoding, Line, TextReader, decode};
pub use error::{Error, ErrorKind, Place};
#[cfg(feature = "files")]
pub use files::{open_text, read_lines, read_pairs};
