//! Turns a Hugging Face checkpoint of the BART family into a model of ours.
//!
//! 1. `files` finds each file, in a folder or on the `hub`. Small ones come first, so that a
//!    checkpoint which cannot be used is refused before its weights are downloaded.
//! 2. `config` makes a shape of `config.json`.
//! 3. `tokenizer` reads whichever tokenizer files there are, and `languages` names its tags.
//! 4. `weights` fills each of our matrices from the `tensors` that its table names.

mod card;
mod config;
mod files;
mod hub;
mod languages;
mod sentencepiece;
mod tensors;
mod tokenizer;
mod weights;

use std::path::Path;

use anyhow::{Context, Result};
use byteglot_core::{
    file::{Header, Member, Model, Precision},
    model::{Layout, Permutation},
    subwords::Subwords,
};
use config::{Config, Family};
use files::Files;
use tensors::Tensors;

/// `source` is a folder, or a name on the hub. `licence` takes the place of the README's.
pub fn import(source: &Path, precision: Precision, licence: Option<&str>) -> Result<Model> {
    let files = Files::open(source)?;
    let config = Config::read(&files)?;
    let (mut vocabulary, family) = tokenizer::read(&files, &config)?;
    let shape = config.shape(family).context("config.json")?;
    tokenizer::fit(&mut vocabulary, &config)?;
    let (languages, tags) = languages::of(&vocabulary, family, &config)?;
    let mask = vocabulary.find(crate::subwords::MASK);
    let tokenizer = vocabulary.into_tokenizer().context("its tokenizer cannot be used")?;

    let codes = || languages.iter().map(|language| language.code.clone());
    let directions = (codes().flat_map(|from| codes().map(move |to| (from.clone(), to))))
        .filter(|(from, to)| from != to || family == Family::Bart)
        .collect();
    let card = card::describe(&files, family, licence)?;
    let matrices = weights::convert(Tensors::open(&files)?, &Layout::new(&shape), precision)?;
    let subwords = Some(Subwords::new(tokenizer, tags, mask));
    Ok(Model {
        header: Header { shape, precision, languages, directions, card, subwords },
        members: vec![Member { permutation: Permutation::identity(), matrices }],
    })
}
