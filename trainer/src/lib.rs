//! The `byteglot` command: corpora, recipes, training and evaluation.

pub mod check;
pub mod commands;
pub mod data;
pub mod device;
pub mod evaluate;
pub mod experiment;
pub mod files;
pub mod import;
pub mod models;
pub mod recipe;
pub mod report;
pub mod score;
pub mod subwords;
pub mod tensor_file;
pub mod train;
