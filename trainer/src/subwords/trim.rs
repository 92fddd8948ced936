//! Drops the rows that a user's text never needs. In NLLB the table is two fifths of the model.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use byteglot_core::{file::Model, subwords::Subwords, tokens::Token};
use rayon::prelude::*;

use super::{
    Vocabulary,
    expand::{Row, replace_table},
    texts,
};
use crate::data::Dataset;

/// The text is cut as before. Every single character stays, so other text can still be read, in
/// smaller pieces. The model no longer lists the languages that `dataset` has no text in.
pub fn trim(model: &mut Model, dataset: &Dataset) -> Result<()> {
    let old = model.header.subwords.clone().context("it reads bytes, so it has no rows to drop")?;
    let mut vocabulary = Vocabulary::of(old.tokenizer())?;
    let lines = texts(dataset).flat_map(|(_, lines)| lines.iter()).par_bridge();
    let used = (lines.fold(HashSet::new, |mut used, line| {
        used.extend(old.encode(line));
        used
    }))
    .reduce(HashSet::new, |a, b| &a | &b);

    let wanted = vocabulary.pieces.iter().zip(0..).filter(|(piece, token)| {
        let is_byte = piece.text.starts_with("<0x");
        used.contains(token) || piece.added.is_some() || piece.text.chars().count() == 1 || is_byte
    });
    let mut kept: HashSet<&str> = wanted.map(|(piece, _)| piece.text.as_str()).collect();
    // BPE reaches a piece through its halves, so the longest are followed first.
    let mut merges: Vec<_> = vocabulary.merges.iter().flatten().collect();
    merges.sort_by_key(|[left, right]| std::cmp::Reverse(left.len() + right.len()));
    for pair in merges {
        if kept.contains(pair.concat().as_str()) {
            kept.extend(pair.iter().map(String::as_str));
        }
    }
    let numbered = vocabulary.pieces.iter().zip(0..);
    let (pieces, tokens): (Vec<_>, Vec<Token>) = (numbered
        .filter(|(piece, _)| kept.contains(&*piece.text)))
    .map(|(piece, token)| (piece.clone(), token))
    .unzip();
    eprintln!("Kept {} of {} subwords.", pieces.len(), vocabulary.pieces.len());
    vocabulary.pieces = pieces;
    vocabulary.drop_broken_merges();

    let moved: HashMap<Token, Token> = tokens.iter().copied().zip(0..).collect();
    let moved =
        |token: Token| moved.get(&token).copied().context("a tag of it is an ordinary piece");
    let tags = old.tags().iter().map(|(name, &tag)| Ok((name.clone(), moved(tag)?)));
    let (tags, mask) = (tags.collect::<Result<_>>()?, old.mask().map(moved).transpose()?);
    let subwords = Subwords::new(vocabulary.into_tokenizer()?, tags, mask);
    replace_table(model, subwords, &tokens.into_iter().map(Row::Old).collect::<Vec<_>>());

    let header = &mut model.header;
    if let Some(standard) = &mut header.shape.standard {
        standard.end_token = moved(standard.end_token)?;
    }
    let with_text: HashSet<_> = texts(dataset).map(|(code, _)| old.tags().get(code)).collect();
    let has_text = |code: &String| with_text.contains(&old.tags().get(code));
    header.languages.retain(|language| has_text(&language.code));
    header.directions.retain(|(from, to)| has_text(from) && has_text(to));
    Ok(())
}
