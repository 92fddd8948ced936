//! A checkpoint's tokenizer, from whichever files it ships.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tokenizers::AddedToken;

use super::{
    config::{Architecture, Config, Family},
    files::Files,
    languages, sentencepiece,
};
use crate::subwords::{CONTROLS, MASK, Piece, Vocabulary, numbered};

const SENTENCEPIECE: &str = "sentencepiece.bpe.model";

/// Of `tokenizer_config.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    tokenizer_class: Option<String>,
    add_prefix_space: Option<bool>,
    legacy_behaviour: Option<bool>,
    language_codes: Option<String>,
    added_tokens_decoder: BTreeMap<usize, AddedToken>,
}

pub fn read(files: &Files, config: &Config) -> Result<(Vocabulary, Family)> {
    let settings: Settings = files.json("tokenizer_config.json")?.unwrap_or_default();
    ensure!(
        settings.legacy_behaviour != Some(true),
        "its tokenizer sets legacy_behaviour, which puts tags where NLLB was not trained to see them"
    );
    let class = settings.tokenizer_class.as_ref().or(config.tokenizer_class.as_ref());
    let named = class.and_then(|class| family_of_class(class, config.model_type));
    if let Some(json) = files.json("tokenizer.json")? {
        let vocabulary = Vocabulary::from_json(json).context("cannot use tokenizer.json")?;
        let family = named.unwrap_or_else(|| family_of_json(&vocabulary, config.model_type));
        Ok((vocabulary, family))
    } else if let (Some(class), None) = (class, named) {
        bail!("its tokenizer is a {class}, which can be read only from a tokenizer.json");
    } else if config.model_type == Architecture::Bart {
        Ok((from_merges(files, &settings)?, Family::Bart))
    } else {
        from_sentencepiece(files, config, &settings, named)
    }
}

fn family_of_class(class: &str, architecture: Architecture) -> Option<Family> {
    match (architecture, class.trim_end_matches("Fast")) {
        (Architecture::Bart, "BartTokenizer" | "RobertaTokenizer") => Some(Family::Bart),
        (Architecture::Mbart, "MBartTokenizer") => Some(Family::Mbart),
        (Architecture::Mbart, "MBart50Tokenizer") => Some(Family::Mbart50),
        (Architecture::M2m100, "M2M100Tokenizer") => Some(Family::M2m100),
        (Architecture::M2m100, "NllbTokenizer") => Some(Family::Nllb),
        _ => None,
    }
}

fn family_of_json(vocabulary: &Vocabulary, architecture: Architecture) -> Family {
    let template = &vocabulary.settings["post_processor"]["single"];
    let starts_with_tag = template[0]["SpecialToken"].is_object();
    match architecture {
        Architecture::Bart => Family::Bart,
        Architecture::Mbart if starts_with_tag || vocabulary.find("af_ZA").is_some() => {
            Family::Mbart50
        }
        Architecture::Mbart => Family::Mbart,
        Architecture::M2m100 if vocabulary.find("__en__").is_some() => Family::M2m100,
        Architecture::M2m100 => Family::Nllb,
    }
}

/// BART's: byte-level BPE in `vocab.json` and `merges.txt`.
fn from_merges(files: &Files, settings: &Settings) -> Result<Vocabulary> {
    let (Some(ids), Some(merges)) = (files.json::<Value>("vocab.json")?, files.text("merges.txt")?)
    else {
        bail!("it has no tokenizer: neither tokenizer.json, nor vocab.json with merges.txt");
    };
    let merges = merges.lines().filter(|line| !line.is_empty() && !line.starts_with("#version"));
    let bytes = json!({
        "type": "ByteLevel",
        "add_prefix_space": settings.add_prefix_space.unwrap_or(false),
        "trim_offsets": true,
    });
    let model = json!({ "vocab": ids, "merges": merges.collect::<Vec<_>>() });
    let mut vocabulary =
        Vocabulary::from_json(json!({ "pre_tokenizer": bytes, "decoder": bytes, "model": model }))
            .context("cannot use vocab.json and merges.txt")?;
    vocabulary.add(added_tokens(files, settings)?)?;
    Ok(vocabulary)
}

/// The file holds no tags: each family's tokenizer class appends its own list.
fn from_sentencepiece(
    files: &Files,
    config: &Config,
    settings: &Settings,
    named: Option<Family>,
) -> Result<(Vocabulary, Family)> {
    let bytes = (files.bytes(SENTENCEPIECE)?).with_context(|| {
        format!("it has no tokenizer: neither tokenizer.json nor {SENTENCEPIECE}")
    })?;
    let mut vocabulary =
        sentencepiece::read(&bytes).with_context(|| format!("cannot use {SENTENCEPIECE}"))?;
    let fifty = languages::usual_tags(Family::Mbart50, None).len();
    let family = match (named, config.model_type) {
        (Some(family), _) => family,
        (None, Architecture::M2m100) if files.path("vocab.json")?.is_some() => Family::M2m100,
        (None, Architecture::M2m100) => Family::Nllb,
        _ if config.vocab_size > vocabulary.pieces.len() + fifty => Family::Mbart50,
        _ => Family::Mbart,
    };
    if family == Family::M2m100 {
        let ids = files.json("vocab.json")?.context("it has no vocab.json")?;
        renumber(&mut vocabulary, numbered(ids).context("cannot use vocab.json")?);
    } else {
        // fairseq puts its four control pieces in place of SentencePiece's three.
        let own = vocabulary.pieces.iter().take_while(|piece| piece.is_control()).count();
        ensure!(own >= 3, "{SENTENCEPIECE} does not start with <unk>, <s> and </s>");
        vocabulary.pieces.splice(..3, CONTROLS.map(Piece::control));
    }

    let added = added_tokens(files, settings)?;
    let lists_its_tags = family == Family::Nllb && added.contains_key(&vocabulary.pieces.len());
    if !lists_its_tags {
        let tags = languages::usual_tags(family, settings.language_codes.as_deref());
        vocabulary.pieces.extend(tags.into_iter().map(Piece::control));
        vocabulary.pieces.extend((family != Family::M2m100).then(|| Piece::control(MASK)));
    }
    vocabulary.add(added)?;
    Ok((vocabulary, family))
}

/// M2M100 cuts text with SentencePiece, and looks the pieces up in a list of its own.
fn renumber(vocabulary: &mut Vocabulary, listed: Vec<Piece>) {
    let lowest = vocabulary.lowest_score();
    let mut own: HashMap<String, Piece> =
        vocabulary.pieces.drain(..).map(|piece| (piece.text.clone(), piece)).collect();
    let convert = |listed: Piece| {
        // Any way to spell it out beats a piece that SentencePiece does not have.
        let score = lowest * listed.text.len() as f64 - 1.0;
        own.remove(&listed.text).unwrap_or(Piece { score, ..listed })
    };
    vocabulary.pieces = listed.into_iter().map(convert).collect();
    vocabulary.drop_broken_merges();
    let rowless = own.values().filter(|piece| !piece.is_control()).count();
    if rowless > 0 {
        eprintln!(
            "warning: {rowless} pieces of {SENTENCEPIECE} are not in vocab.json; smaller pieces \
             take their place, where transformers gives <unk>"
        );
    }
}

/// By id. Older folders list them in `added_tokens.json` alone.
fn added_tokens(files: &Files, settings: &Settings) -> Result<BTreeMap<usize, AddedToken>> {
    let ids: HashMap<String, usize> = files.json("added_tokens.json")?.unwrap_or_default();
    let plain = ids.into_iter().map(|(text, id)| (id, AddedToken::from(text, false)));
    Ok(plain.chain(settings.added_tokens_decoder.clone()).collect())
}

/// Gives each row a piece. Published tables have spare rows (NLLB, M2M100), or none for the mask (bart-large-cnn).
pub fn fit(vocabulary: &mut Vocabulary, config: &Config) -> Result<()> {
    let is_control = |text: &str| CONTROLS.contains(&text) || text == MASK;
    for piece in &mut vocabulary.pieces {
        if is_control(&piece.text) || languages::is_tag(&piece.text) {
            *piece = Piece::control(&piece.text);
        }
    }
    let rows = config.vocab_size;
    let rowless = vocabulary.pieces.split_off(rows.min(vocabulary.pieces.len()));
    if let Some(Piece { text, .. }) = rowless.iter().find(|piece| !piece.is_control()) {
        bail!("its tokenizer has more pieces than vocab_size ({rows}), such as {text:?}");
    }
    let tags = rowless.iter().filter(|piece| languages::is_tag(&piece.text)).count();
    if tags > 0 {
        eprintln!("warning: {tags} language tags lie past vocab_size ({rows}), and are left out");
    }
    vocabulary.pad_to(rows);
    let (found, stated) = (vocabulary.find("</s>"), config.end_token());
    match found {
        Some(found) if found != stated => {
            bail!("its tokenizer ends a text with token {found}, but eos_token_id is {stated}")
        }
        _ => Ok(()),
    }
}
