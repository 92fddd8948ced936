//! Why a model file was refused.

use super::{FORMAT_VERSION, MAX_FILE_BYTES};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error("the model file is empty")]
    Empty,
    #[error("this is a web page, not a model; the download probably failed")]
    WebPage,
    #[error("this is not a byteglot model")]
    NotAModel,
    #[error(
        "the model has format version {0}, and this byteglot reads up to version {FORMAT_VERSION}; update byteglot"
    )]
    TooNew(u32),
    /// Also how a progressive download learns how much more it needs.
    #[error(
        "the model is cut short: it has {found} bytes and needs at least {needed}; copy or download it again"
    )]
    Truncated { found: u64, needed: u64 },
    #[error("the model is damaged: {0}; copy or download it again")]
    Damaged(String),
    #[error("the model's header is invalid: {0}")]
    Invalid(String),
    #[error("the model would be {0} bytes, and the limit is {MAX_FILE_BYTES}")]
    TooLarge(u64),
    #[error(
        "this model has a subword vocabulary, which only the byteglot command can run; distil it into a byte model"
    )]
    Subwords,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
