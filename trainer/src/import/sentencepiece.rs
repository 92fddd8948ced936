//! A SentencePiece model file, as a vocabulary that cuts text the same way.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use prost::Message;
use serde_json::{Value, json};
use tokenizers::{AddedToken, normalizers::Precompiled};

use crate::subwords::{Piece, Vocabulary};

/// The fields of `sentencepiece_model.proto` that decide how text is cut.
#[derive(Message)]
struct ModelProto {
    #[prost(message, repeated, tag = "1")]
    pieces: Vec<PieceProto>,
    #[prost(message, required, tag = "2")]
    trainer: TrainerProto,
    #[prost(message, required, tag = "3")]
    normaliser: NormaliserProto,
}

#[derive(Message)]
struct PieceProto {
    #[prost(string, tag = "1")]
    text: String,
    #[prost(float, tag = "2")]
    score: f32,
    #[prost(int32, optional, tag = "3", default = "1")]
    kind: Option<i32>,
}

const NORMAL: i32 = 1;
const UNKNOWN: i32 = 2;
const USER_DEFINED: i32 = 4;

#[derive(Message)]
struct TrainerProto {
    #[prost(int32, optional, tag = "3", default = "1")]
    model_type: Option<i32>,
    #[prost(bool, optional, tag = "22", default = "true")]
    split_by_whitespace: Option<bool>,
    #[prost(bool, tag = "24")]
    treat_whitespace_as_suffix: bool,
    #[prost(bool, tag = "35")]
    byte_fallback: bool,
}

const UNIGRAM: i32 = 1;
const BPE: i32 = 2;

#[derive(Message)]
struct NormaliserProto {
    #[prost(bytes = "vec", tag = "2")]
    character_map: Vec<u8>,
    #[prost(bool, optional, tag = "3", default = "true")]
    add_dummy_prefix: Option<bool>,
    #[prost(bool, optional, tag = "4", default = "true")]
    remove_extra_whitespaces: Option<bool>,
}

/// The pieces keep SentencePiece's own order, which is not the model's.
pub fn read(bytes: &[u8]) -> Result<Vocabulary> {
    let ModelProto { pieces, trainer, normaliser } = ModelProto::decode(bytes)?;
    ensure!(!trainer.byte_fallback, "it sets byte_fallback");
    ensure!(!trainer.treat_whitespace_as_suffix, "it sets treat_whitespace_as_suffix");
    let Some(unknown) = pieces.iter().find(|piece| piece.kind() == UNKNOWN) else {
        bail!("it has no piece for unknown characters");
    };
    let merges = match trainer.model_type() {
        UNIGRAM => None,
        BPE => Some(merges(&pieces)),
        _ => bail!("it is neither a unigram model nor BPE"),
    };
    let convert = |piece: &PieceProto| match piece.kind() {
        // No merge leads to such a piece.
        USER_DEFINED if merges.is_some() => AddedToken::from(&piece.text, false).into(),
        NORMAL | USER_DEFINED => Piece::new(&piece.text, piece.score.into()),
        _ => Piece::control(&piece.text),
    };
    let spaces = json!({
        "type": "Metaspace",
        "replacement": "▁",
        "prepend_scheme": if normaliser.add_dummy_prefix() { "always" } else { "never" },
        "split": trainer.split_by_whitespace(),
    });
    Ok(Vocabulary {
        pieces: pieces.iter().map(convert).collect(),
        unknown: Some(unknown.text.clone()),
        settings: json!({
            "normalizer": { "type": "Sequence", "normalizers": normalisers(&normaliser)? },
            "pre_tokenizer": spaces,
            "decoder": spaces,
            "model": if merges.is_some() { json!({ "fuse_unk": true }) } else { json!({}) },
        }),
        merges,
    })
}

fn normalisers(settings: &NormaliserProto) -> Result<Vec<Value>> {
    let mut steps = Vec::new();
    if !settings.character_map.is_empty() {
        steps.push(json!(Precompiled::from(&settings.character_map)?));
    }
    if settings.remove_extra_whitespaces() {
        steps.push(json!({ "type": "Strip", "strip_left": true, "strip_right": true }));
        steps.push(json!({ "type": "Replace", "pattern": { "Regex": " {2,}" }, "content": " " }));
    }
    Ok(steps)
}

/// SentencePiece stores no merges: it joins any two neighbours that make a piece, the piece with
/// the highest score first.
fn merges(pieces: &[PieceProto]) -> Vec<[String; 2]> {
    let mut normal: Vec<_> = pieces.iter().filter(|piece| piece.kind() == NORMAL).collect();
    normal.sort_by(|a, b| b.score.total_cmp(&a.score));
    let texts: HashSet<&str> = normal.iter().map(|piece| &*piece.text).collect();
    let splits = normal.iter().flat_map(|piece| {
        let halves = piece.text.char_indices().skip(1).map(|(at, _)| piece.text.split_at(at));
        halves.filter(|(left, right)| texts.contains(left) && texts.contains(right))
    });
    splits.map(|(left, right)| [left.to_owned(), right.to_owned()]).collect()
}
