//! The characters of a run's text that a tokenizer lacks, or flattens into others.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use regex::Regex;
use serde_json::{Value, json};
use tokenizers::{
    NormalizedString, Normalizer, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer,
    Tokenizer,
};

use super::texts;
use crate::data::Dataset;

#[derive(Default)]
pub struct Needs {
    /// Raised letters and digits that spell a new language, and what each has been read as.
    pub flattened: BTreeMap<char, String>,
    /// What would become the unknown piece, in the alphabet that pieces are written in.
    pub lacking: BTreeSet<char>,
}

pub fn needs(
    tokenizer: &Tokenizer,
    dataset: &Dataset,
    is_new: impl Fn(&str) -> bool,
) -> Result<Needs> {
    // By character: its count in old languages, and in new ones. Markers become numbers.
    let mut counts: BTreeMap<char, [u64; 2]> = ('0'..='9').map(|digit| (digit, [0; 2])).collect();
    for (language, lines) in texts(dataset) {
        let side = usize::from(is_new(language));
        let chunks = lines.iter().flat_map(<[u8]>::utf8_chunks);
        for character in chunks.flat_map(|chunk| chunk.valid().chars()) {
            counts.entry(character).or_default()[side] += 1;
        }
    }
    let raised = Regex::new(r"[[\p{Modifier_Letter}\p{Other_Number}]&&[\x00-\uFFFF]]")?;
    let mut needs = Needs::default();
    for (character, [old, new]) in counts {
        let (text, read) = (character.to_string(), normalised(tokenizer, character)?);
        // The `²` of `m²` is as common in a translation as in its source, and no tone.
        let is_spelling = new > 2 * old && raised.is_match(&text);
        if is_spelling && read.get() != text && read.get().chars().count() == 1 {
            needs.flattened.insert(character, read.get().to_owned());
        } else {
            let is_lacking = |part: &char| is_unknown(tokenizer, *part);
            needs.lacking.extend(alphabet(tokenizer, read)?.chars().filter(is_lacking));
        }
    }
    Ok(needs)
}

fn normalised(tokenizer: &Tokenizer, character: char) -> Result<NormalizedString> {
    let mut text = NormalizedString::from(character.to_string());
    if let Some(normaliser) = tokenizer.get_normalizer() {
        normaliser.normalize(&mut text).map_err(|error| anyhow!(error))?;
    }
    Ok(text)
}

/// The text as the tokenizer's model sees it: with `▁` for a space, or a letter for each byte.
fn alphabet(tokenizer: &Tokenizer, text: NormalizedString) -> Result<String> {
    let mut words = PreTokenizedString::from(text);
    if let Some(splitter) = tokenizer.get_pre_tokenizer() {
        splitter.pre_tokenize(&mut words).map_err(|error| anyhow!(error))?;
    }
    let words = words.get_splits(OffsetReferential::Normalized, OffsetType::Byte);
    Ok(words.into_iter().map(|(word, ..)| word).collect())
}

fn is_unknown(tokenizer: &Tokenizer, character: char) -> bool {
    // Some vocabularies spell what they lack in bytes.
    let first_byte = format!("<0x{:02X}>", character.to_string().as_bytes()[0]);
    [character.to_string(), first_byte].iter().all(|piece| tokenizer.token_to_id(piece).is_none())
}

/// `normaliser`, with `kept` passed around it as private-use characters. Its own rules cannot be
/// edited: SentencePiece stores them compiled.
pub fn keeping(normaliser: Value, kept: impl Iterator<Item = char> + Clone) -> Value {
    let hidden = |kept: char| char::from_u32(0x10_0000 + u32::from(kept)).expect("it has 16 bits");
    let replace = |from: char, to: char| json!({ "type": "Replace", "pattern": { "String": from }, "content": to });
    let steps = (kept.clone().map(|kept| replace(kept, hidden(kept))))
        .chain([normaliser])
        .chain(kept.map(|kept| replace(hidden(kept), kept)));
    json!({ "type": "Sequence", "normalizers": steps.collect::<Vec<_>>() })
}
