//! The `byteglot` command: corpora, recipes, training and evaluation.

mod check;
pub mod commands;
mod data;
mod device;
mod evaluate;
mod experiment;
mod files;
mod import;
mod models;
mod recipe;
mod report;
mod score;
mod subwords;
mod tensor_file;
mod train;
