//! The `byteglot` command: corpora, recipes, training and evaluation.

pub mod commands;
pub mod score;
