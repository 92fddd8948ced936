//! Learns one BPE vocabulary for all of a run's languages.

use anyhow::{Result, anyhow};
use byteglot_core::{
    subwords::{Subwords, as_text},
    tokens::Token,
};
use serde_json::json;
use tokenizers::{
    AddedToken, Tokenizer,
    models::{TrainerWrapper, bpe::BpeTrainer},
    pre_tokenizers::byte_level::ByteLevel,
};

use super::{CONTROLS, MASK, tag_names, tag_piece, texts};
use crate::data::Dataset;

/// The place of `</s>` in [`CONTROLS`].
pub const END_TOKEN: Token = 2;
/// What no piece reaches across. Unlike GPT-2's pattern it keeps a word whole at its vowel signs,
/// tone digits and glottal stops.
const WORD: &str = r" ?[\p{L}\p{M}\p{N}'+]+| ?[^ \p{L}\p{M}\p{N}'+]+";

/// Pieces are runs of bytes, so every character can be written, seen or not.
pub fn learn(dataset: &Dataset, size: usize) -> Result<Subwords> {
    let bytes = json!({
        "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false,
    });
    let words = json!({
        "type": "Split", "pattern": { "Regex": WORD }, "behavior": "Isolated", "invert": false,
    });
    // The first word gets a space like the others, and so the same pieces.
    let first_space = json!({ "type": "Strip", "content": " ", "start": 1, "stop": 0 });
    let untrained = json!({
        "normalizer": { "type": "Prepend", "prepend": " " },
        "pre_tokenizer": { "type": "Sequence", "pretokenizers": [words, bytes] },
        "decoder": { "type": "Sequence", "decoders": [bytes, first_space] },
        "model": { "type": "BPE", "vocab": {}, "merges": [] },
    });
    let mut tokenizer: Tokenizer = serde_json::from_str(&untrained.to_string())?;

    let names = tag_names(dataset);
    let controls = CONTROLS.into_iter().chain([MASK]).map(str::to_owned);
    let controls = controls.chain(names.iter().map(|name| tag_piece(name).text));
    let trainer = BpeTrainer::builder()
        .vocab_size(size)
        .show_progress(false)
        .special_tokens(controls.map(|name| AddedToken::from(name, true)).collect())
        .initial_alphabet(ByteLevel::alphabet().into_iter().collect());
    let lines = texts(dataset).flat_map(|(_, lines)| lines.iter()).map(as_text);
    (tokenizer.train(&mut TrainerWrapper::from(trainer.build()), lines))
        .map_err(|error| anyhow!("cannot learn subwords: {error}"))?;

    let mask = CONTROLS.len() as Token;
    let tags = names.into_iter().map(str::to_owned).zip(mask + 1..).collect();
    Ok(Subwords::new(tokenizer, tags, Some(mask)))
}
