//! Offline machine translation with ensembles of byte-level Transformers.

pub mod text;
pub mod tokens;
