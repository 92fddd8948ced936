//! The vocabulary of a subword model: learned from a run's text, or an old one expanded for it.

mod characters;
mod expand;
mod fidelity;
mod learn;
mod trim;
mod vocabulary;

use std::collections::BTreeSet;

use anyhow::Result;
use byteglot_core::{file::Model, subwords::Subwords};
pub use expand::expand;
pub use trim::trim;
pub use vocabulary::{Piece, Vocabulary, numbered};

use crate::{
    data::{Dataset, Lines},
    recipe::Recipe,
    train::BACK_TRANSLATED,
};

/// The first four pieces of a fairseq vocabulary, and of ours.
pub const CONTROLS: [&str; 4] = ["<s>", "<pad>", "</s>", "<unk>"];
pub const MASK: &str = "<mask>";

/// The vocabulary that a run trains with, or `None` for bytes. `recipe` and `init` change to fit it.
///
/// The result depends on the arguments alone, because a resumed run makes it again.
pub fn prepare(
    recipe: &mut Recipe,
    dataset: &Dataset,
    init: &mut Option<Model>,
) -> Result<Option<Subwords>> {
    let Some(standard) = recipe.model.standard.as_mut().filter(|shape| shape.subwords > 0) else {
        return Ok(None);
    };
    if let Some(model) = init {
        expand(model, dataset)?;
        recipe.model = model.header.shape.clone();
        return Ok(model.header.subwords.clone());
    }
    let subwords = learn::learn(dataset, standard.subwords)?;
    let (asked, found) = (standard.subwords, subwords.tokenizer().get_vocab_size(true));
    let reason = match found.cmp(&asked) {
        std::cmp::Ordering::Less => format!(": the text has too few for {asked}"),
        std::cmp::Ordering::Equal => String::new(),
        std::cmp::Ordering::Greater => format!(": bytes and tags alone take more than {asked}"),
    };
    eprintln!("Learned {found} subwords{reason}.");
    standard.subwords = found;
    standard.end_token = learn::END_TOKEN;
    Ok(Some(subwords))
}

/// Each training text, with its language. Dev sets have no say in a vocabulary.
fn texts(dataset: &Dataset) -> impl Iterator<Item = (&str, &Lines)> {
    let sides = (dataset.corpora.iter())
        .flat_map(|corpus| [(&*corpus.from, &corpus.sources), (&*corpus.to, &corpus.targets)]);
    sides.chain(dataset.monolingual.iter().map(|text| (&*text.language, &text.lines)))
}

/// The languages and domains that training may ask a tag for.
fn tag_names(dataset: &Dataset) -> BTreeSet<&str> {
    let languages = dataset.languages.iter().map(|language| language.code.as_str());
    let domains = dataset.corpora.iter().filter_map(|corpus| corpus.domain.as_deref());
    languages.chain(domains).chain([BACK_TRANSLATED]).collect()
}

fn tag_piece(name: &str) -> Piece {
    Piece::control(format!("<tag {name}>"))
}
