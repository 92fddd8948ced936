//! Gives a trained subword model rows for new tags and characters, and changes nothing else.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use byteglot_core::{
    file::{Header, Model, Weights},
    model::Layout,
    subwords::Subwords,
    tokens::Token,
};

use super::{MASK, Piece, Vocabulary, characters, fidelity, tag_names, tag_piece};
use crate::data::Dataset;

/// How far a new row's logit starts below its parents' mean. It never beats them, takes almost no
/// probability from the old rows, and is near enough for training to lift it.
const HANDICAP: f32 = 8.0;
/// What a unigram model charges for an unknown character, beyond its rarest piece. A new character
/// costs the same, so the text around it is cut as before.
const UNKNOWN_PENALTY: f64 = 10.0;

/// Where a row of a changed table comes from.
pub enum Row {
    Old(Token),
    /// The mean of old rows.
    New(Vec<Token>),
}

/// Reports what it added, and the text that the tokenizer still does not give back.
pub fn expand(model: &mut Model, dataset: &Dataset) -> Result<()> {
    let old = model.header.subwords.clone().context("it reads bytes, so it needs no new rows")?;
    let (mut tags, mut new_tags) = (old.tags().clone(), Vec::new());
    for name in tag_names(dataset).into_iter().filter(|name| !old.tags().contains_key(*name)) {
        // `kor` is what the model calls `ko`.
        let is_language = dataset.languages.iter().any(|language| language.code == name);
        let known =
            model.header.languages.iter().find(|known| is_language && known.is_called(name));
        match known.and_then(|known| old.tags().get(&known.code)) {
            Some(&tag) => _ = tags.insert(name.to_owned(), tag),
            None => new_tags.push(name),
        }
    }
    let needs = characters::needs(old.tokenizer(), dataset, |code| new_tags.contains(&code))?;

    let mut vocabulary = Vocabulary::of(old.tokenizer())?;
    vocabulary.pad_to(table_rows(&model.header));
    let mut rows: Vec<Row> = (0..vocabulary.pieces.len() as Token).map(Row::Old).collect();
    let old_tags: Vec<Token> =
        BTreeSet::from_iter(old.tags().values().copied()).into_iter().collect();
    let unknown = vocabulary.unknown.as_deref().and_then(|text| vocabulary.find(text));
    let score = vocabulary.lowest_score() - UNKNOWN_PENALTY;
    let mut add = |piece: Piece, parent: Option<Token>| {
        rows.push(Row::New(parent.map_or(old_tags.clone(), |parent| vec![parent])));
        vocabulary.push(piece)
    };
    for name in &new_tags {
        tags.insert((*name).to_owned(), add(tag_piece(name), None));
    }
    let mask = old.mask().unwrap_or_else(|| add(Piece::control(MASK), None));
    // A character starts as what it has been read as until now.
    let find = |text: &str| old.tokenizer().token_to_id(text);
    let flattened = needs.flattened.iter().map(|(&kept, read)| (kept, find(read).or(unknown)));
    for (character, parent) in needs.lacking.iter().map(|&new| (new, unknown)).chain(flattened) {
        if find(&character.to_string()).is_none() {
            add(Piece::new(character, score), parent);
        }
    }
    if !needs.flattened.is_empty() {
        let normaliser = &mut vocabulary.settings["normalizer"];
        *normaliser = characters::keeping(normaliser.take(), needs.flattened.keys().copied());
    }
    let subwords = Subwords::new(vocabulary.into_tokenizer()?, tags, Some(mask));

    report("New tags", new_tags);
    report("New characters", needs.lacking);
    report("Raised letters that are no longer flattened", needs.flattened.keys());
    fidelity::report(&subwords, dataset);
    replace_table(model, subwords, &rows);
    Ok(())
}

fn report(heading: &str, items: impl IntoIterator<Item = impl ToString>) {
    const SHOWN: usize = 40;
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if !items.is_empty() {
        let more = if items.len() > SHOWN { " …" } else { "" };
        eprintln!(
            "{heading} ({}): {}{more}",
            items.len(),
            items[..items.len().min(SHOWN)].join(" ")
        );
    }
}

pub fn table_rows(header: &Header) -> usize {
    header.shape.standard.as_ref().map_or(0, |standard| standard.subwords)
}

/// The table is stored as `[width, subwords]`, so a piece's row is a column there.
pub fn replace_table(model: &mut Model, subwords: Subwords, rows: &[Row]) {
    let layout = Layout::new(&model.header.shape);
    for (name, handicap) in [("output", 0.0), ("output.bias", HANDICAP)] {
        let index = (layout.matrices.iter().position(|spec| spec.name == name))
            .expect("a subword model has a table");
        let (inputs, columns) = (layout.matrices[index].inputs, layout.matrices[index].outputs);
        for member in &mut model.members {
            let old = member.matrices[index].to_f32();
            let value = |at: usize| {
                let line = &old[at / rows.len() * columns..];
                match &rows[at % rows.len()] {
                    Row::Old(token) => line[*token as usize],
                    Row::New(parents) => {
                        let sum: f32 = parents.iter().map(|&parent| line[parent as usize]).sum();
                        sum / parents.len() as f32 - handicap
                    }
                }
            };
            let new = (0..inputs * rows.len()).map(value).collect();
            member.matrices[index] = Weights::F32(new);
        }
    }
    model.header.shape.standard.iter_mut().for_each(|standard| standard.subwords = rows.len());
    model.header.subwords = Some(subwords);
}
