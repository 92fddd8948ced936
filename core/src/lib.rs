//! Offline machine translation with ensembles of byte-level Transformers.

pub mod tokens;
