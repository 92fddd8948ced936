//! What a run says of itself: its model's header, and the fingerprint that tells it from others.

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;
use byteglot_core::file::{Card, Header, Model, Source};

use super::{RunFolder, sampler::Stream};
use crate::{
    data::{Dataset, card_name},
    recipe::{CardText, Recipe},
};

/// Lists only the directions of the last stage that translates: training on others undoes the rest.
pub fn header(recipe: &Recipe, dataset: &Dataset, init: Option<&Model>) -> Result<Header> {
    let translating = recipe.stages.iter().rfind(|stage| stage.denoise < 1.0);
    let streams =
        translating.map(|stage| Stream::of_corpora(&dataset.corpora, stage)).unwrap_or_default();
    let directions: BTreeSet<_> =
        streams.iter().map(|stream| (stream.from.to_owned(), stream.to.to_owned())).collect();
    let has_text = |code: &String| {
        dataset.corpora.iter().any(|corpus| [&corpus.from, &corpus.to].contains(&code))
            || dataset.monolingual.iter().any(|text| text.language == *code)
    };

    let CardText { name, fitness, licence } = recipe.card.clone();
    let mut card = Card { name, fitness, licence, recipe: recipe.to_toml()?, ..Card::default() };
    if let Some(ancestor) = init.map(|model| &model.header.card) {
        card.compute = ancestor.compute;
        card.inherit(ancestor.sources.clone(), &ancestor.licence);
    }
    let parallel =
        recipe.corpora.iter().map(|corpus| (&corpus.path, &corpus.credit, &corpus.terms));
    let texts = parallel
        .chain(recipe.monolingual.iter().map(|text| (&text.path, &text.credit, &text.terms)));
    let sources = texts.map(|(path, credit, terms)| Source {
        name: path.display().to_string(),
        credit: credit.clone().unwrap_or_default(),
        terms: terms.clone().unwrap_or_default(),
    });
    card.inherit(sources, "");
    Ok(Header {
        shape: recipe.model.clone(),
        precision: recipe.precision,
        languages: dataset
            .languages
            .iter()
            .filter(|language| has_text(&language.code))
            .cloned()
            .collect(),
        directions: directions.into_iter().collect(),
        subwords: None,
        card,
    })
}

/// The recipe as a card may show it. Models get passed on, and the folders above a corpus often
/// name the person who made it.
pub fn without_folders(recipe: &Recipe) -> Recipe {
    let mut public = recipe.clone();
    let paths = (public
        .corpora
        .iter_mut()
        .flat_map(|corpus| [&mut corpus.path].into_iter().chain(&mut corpus.with)))
    .chain(public.monolingual.iter_mut().map(|text| &mut text.path))
    .chain(public.dev.iter_mut().map(|dev| &mut dev.path))
    .chain(public.stages.iter_mut().filter_map(|stage| stage.teacher.as_mut()));
    paths.for_each(|path| *path = card_name(path).into());
    public
}

/// Whether the folder beside `out` holds this very run.
pub fn is_begun(
    out: &Path,
    recipe: &Recipe,
    dataset: &Dataset,
    init: Option<&Model>,
    first_member: usize,
) -> bool {
    fingerprint(recipe, dataset, init, first_member).is_ok_and(|print| RunFolder::holds(out, print))
}

/// A checksum of what must stay the same for a run to go on. Lengths, the card and how the result
/// is saved may change, and so may the place of the data.
pub fn fingerprint(
    recipe: &Recipe,
    dataset: &Dataset,
    init: Option<&Model>,
    first_member: usize,
) -> Result<u32> {
    let mut stages = recipe.stages.clone();
    stages.iter_mut().for_each(|stage| (stage.steps, stage.epochs) = (None, 0.0));
    let corpora = dataset
        .corpora
        .iter()
        .map(|corpus| (&corpus.from, &corpus.to, corpus.weight, &corpus.domain, corpus.both_ways));
    let settings = (
        recipe.seed,
        recipe.members,
        first_member,
        &recipe.model,
        &recipe.optimiser,
        stages,
        corpora.collect::<Vec<_>>(),
    );
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&serde_json::to_vec(&settings)?);
    hasher.update(if recipe.permute { b"" } else { b"unpermuted" });
    let parallel = dataset.corpora.iter().flat_map(|corpus| [&corpus.sources, &corpus.targets]);
    for lines in parallel.chain(dataset.monolingual.iter().map(|text| &text.lines)) {
        lines.iter().for_each(|line| hasher.update(line));
        hasher.update(&(lines.len() as u64).to_le_bytes());
    }
    for member in init.iter().flat_map(|model| &model.members) {
        member
            .matrices
            .iter()
            .for_each(|weights| hasher.update(bytemuck::cast_slice(&weights.to_f32())));
    }
    Ok(hasher.finalize())
}
