//! What went wrong, and where.

use std::{fmt, io, sync::Arc};

use serde::Serialize;

use crate::fields::Field;

/// A line of a file, or a row of a spreadsheet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// The file's name, as the user gave it.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The kind of an [`Error`], for callers that treat some kinds differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The file is missing, or the system could not read it.
    Io,
    /// The bytes are not text in the expected encoding.
    Encoding,
    /// The file breaks the rules of its format.
    Malformed,
    /// The file is past a stated limit.
    TooLarge,
    /// The file is in no format that can be read.
    Unsupported,
    /// The file does not hold the languages, columns, tiers or markers that were asked for.
    NotFound,
    /// The file holds several things that could be meant.
    Ambiguous,
    /// Two files that should be translations of each other do not line up.
    Misaligned,
}

/// A column, tier or language of a file, which a user could name to cure an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Choice {
    pub name: String,
    /// How its first text starts.
    pub sample: String,
}

/// A refusal, which reads as one line: `file:line: cause`.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    pub kind: ErrorKind,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub cause: String,
    /// Those that `cause` lists, for an interface that offers them.
    pub choices: Vec<Choice>,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self { kind, file: None, line: None, cause: cause.to_string(), choices: Vec::new() }
    }

    pub(crate) fn malformed(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    pub(crate) fn offering(self, fields: &[Field]) -> Self {
        let filled = fields.iter().filter(|field| field.count > 0);
        let choice = |field: &Field| Choice { name: field.label(), sample: field.sample.clone() };
        Self { choices: filled.map(choice).collect(), ..self }
    }

    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.line.get_or_insert(line);
        self
    }

    /// Names the file, unless the error already names one.
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.file.get_or_insert_with(|| file.to_string());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}, line {line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.cause)
    }
}

impl From<io::Error> for Error {
    /// Recovers our own errors, which pass through other libraries' readers as `io::Error`.
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof {
            return Self::malformed("the file is cut short");
        }
        error.downcast().unwrap_or_else(|error| Self::new(ErrorKind::Io, error))
    }
}
