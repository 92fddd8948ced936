//! Offline machine translation with ensembles of byte-level Transformers.

pub mod cpu;
pub mod file;
pub mod math;
pub mod model;
pub mod search;
pub mod subwords;
pub mod text;
pub mod tokens;
pub mod translator;
