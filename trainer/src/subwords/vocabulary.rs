//! A tokenizer taken apart, so that pieces can be added and removed.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, anyhow, bail, ensure};
use byteglot_core::tokens::Token;
use serde::Deserialize;
use serde_json::{Value, json};
use tokenizers::{AddedToken, Tokenizer, normalizers::Precompiled};

/// Four times as many as any published translator has. It bounds what a damaged id can allocate.
const MAX_PIECES: usize = 1 << 20;

/// What one row of the model's table stands for.
#[derive(Clone)]
pub struct Piece {
    pub text: String,
    /// A unigram model's log-probability. BPE has no use for it.
    pub score: f64,
    /// Set if it is not the model that finds this piece: a tag, say, or a word added by hand.
    pub added: Option<AddedToken>,
}

impl Piece {
    pub fn new(text: impl Into<String>, score: f64) -> Self {
        Self { text: text.into(), score, added: None }
    }

    /// A piece that stands for no text.
    pub fn control(name: impl Into<String>) -> Self {
        AddedToken::from(name, true).into()
    }

    /// Holds the place of a row that nothing uses.
    fn unused(token: usize) -> Self {
        Self::control(format!("<unused {token}>"))
    }

    fn is_unused(&self) -> bool {
        self.is_control() && self.text.starts_with("<unused ")
    }

    pub fn is_control(&self) -> bool {
        self.added.as_ref().is_some_and(|added| added.special)
    }
}

impl From<AddedToken> for Piece {
    fn from(added: AddedToken) -> Self {
        Self { text: added.content.clone(), score: 0.0, added: Some(added) }
    }
}

pub struct Vocabulary {
    /// By token.
    pub pieces: Vec<Piece>,
    /// BPE's, the first to apply first. `None` makes it a unigram model.
    pub merges: Option<Vec<[String; 2]>>,
    /// The piece for characters that have none.
    pub unknown: Option<String>,
    /// The rest of `tokenizer.json`: normaliser, pre-tokenizer, decoder and the model's settings.
    pub settings: Value,
}

#[derive(Deserialize)]
struct NumberedToken {
    id: usize,
    #[serde(flatten)]
    token: AddedToken,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Pair([String; 2]),
    /// As `tokenizers` wrote it before version 0.20.
    Spaced(String),
}

impl Vocabulary {
    pub fn of(tokenizer: &Tokenizer) -> Result<Self> {
        Self::from_json(serde_json::to_value(tokenizer)?)
    }

    /// Reads the content of a `tokenizer.json`.
    pub fn from_json(mut json: Value) -> Result<Self> {
        ensure!(json["model"].is_object(), "it has no model");
        let model = &mut json["model"];
        let mut vocabulary =
            Self { pieces: Vec::new(), merges: None, unknown: None, settings: Value::Null };
        if model["vocab"].is_array() {
            let scored: Vec<(String, f64)> = serde_json::from_value(model["vocab"].take())?;
            let unknown = model["unk_id"].as_u64().and_then(|token| scored.get(token as usize));
            vocabulary.unknown = unknown.map(|(text, _)| text.clone());
            vocabulary.pieces =
                scored.into_iter().map(|(text, score)| Piece::new(text, score)).collect();
        } else if model["merges"].is_array() {
            vocabulary.pieces = numbered(serde_json::from_value(model["vocab"].take())?)?;
            vocabulary.unknown = model["unk_token"].as_str().map(str::to_owned);
            let merges: Vec<Merge> = serde_json::from_value(model["merges"].take())?;
            let pairs = merges.into_iter().map(|merge| match merge {
                Merge::Pair(pair) => Ok(pair),
                Merge::Spaced(text) => (text.split_once(' '))
                    .map(|(left, right)| [left.into(), right.into()])
                    .with_context(|| format!("the merge {text:?} is not two pieces")),
            });
            vocabulary.merges = Some(pairs.collect::<Result<_>>()?);
        } else {
            bail!("its model is {}, and only BPE and Unigram can be read", model["type"]);
        }
        for affix in ["continuing_subword_prefix", "end_of_word_suffix"] {
            ensure!(model[affix].as_str().is_none_or(str::is_empty), "it sets {affix}");
        }
        let added: Option<Vec<NumberedToken>> =
            serde_json::from_value(json["added_tokens"].take())?;
        vocabulary.add(added.into_iter().flatten().map(|added| (added.id, added.token)))?;
        vocabulary.settings = json;
        Ok(vocabulary)
    }

    /// Adds tokens at their stated ids. As in `tokenizers`, one that is a piece already keeps its
    /// id, and one whose id is taken goes last.
    pub fn add(&mut self, added: impl IntoIterator<Item = (usize, AddedToken)>) -> Result<()> {
        let texts = self.pieces.iter().map(|piece| piece.text.clone());
        let mut known: HashMap<String, usize> = texts.zip(0..).collect();
        for (stated, added) in added {
            ensure!(stated < MAX_PIECES, "{:?} has the impossible id {stated}", added.content);
            let is_free = self.pieces.get(stated).is_none_or(Piece::is_unused);
            let vacant = if is_free { stated } else { self.pieces.len() };
            let token = *known.entry(added.content.clone()).or_insert(vacant);
            self.pad_to(token + 1);
            self.pieces[token] = Piece { score: self.pieces[token].score, ..added.into() };
        }
        Ok(())
    }

    pub fn pad_to(&mut self, rows: usize) {
        self.pieces.extend((self.pieces.len()..rows).map(Piece::unused));
    }

    pub fn push(&mut self, piece: Piece) -> Token {
        self.pieces.push(piece);
        self.pieces.len() as Token - 1
    }

    pub fn find(&self, text: &str) -> Option<Token> {
        self.pieces.iter().position(|piece| piece.text == text).map(|token| token as Token)
    }

    pub fn texts(&self) -> HashSet<&str> {
        self.pieces.iter().map(|piece| piece.text.as_str()).collect()
    }

    pub fn lowest_score(&self) -> f64 {
        self.pieces.iter().map(|piece| piece.score).fold(0.0, f64::min)
    }

    /// Removes the merges that name a piece which is not there, and counts them.
    pub fn drop_broken_merges(&mut self) -> usize {
        let Some(mut merges) = self.merges.take() else { return 0 };
        let (texts, before) = (self.texts(), merges.len());
        merges.retain(|pair| {
            [&pair[0], &pair[1], &pair.concat()].iter().all(|text| texts.contains(text.as_str()))
        });
        before - self.merges.insert(merges).len()
    }

    /// Every piece goes into the model's own list, so that no id depends on the order of adding.
    pub fn into_tokenizer(mut self) -> Result<Tokenizer> {
        // `tokenizers` panics at either of these faults.
        let broken = self.drop_broken_merges();
        ensure!(broken == 0, "{broken} of its merges name pieces that it lacks");
        check_character_maps(&self.settings["normalizer"])?;

        let unknown = self.unknown.as_deref().and_then(|text| self.find(text));
        let Self { mut pieces, merges, settings: mut json, .. } = self;
        // A unigram model would find `</s>` or `es_XX` in a user's text. It never sees a space.
        for piece in pieces.iter_mut().filter(|piece| merges.is_none() && piece.is_control()) {
            *piece = Piece::control(format!("{} ", piece.text.trim_end()));
        }
        let added = pieces.iter().enumerate().filter_map(|(token, piece)| {
            let mut added = json!(piece.added.as_ref()?);
            added["id"] = token.into();
            Some(added)
        });
        json["added_tokens"] = added.collect();
        // The model puts tags and the end token in place itself.
        for unwanted in ["truncation", "padding", "post_processor"] {
            json[unwanted] = Value::Null;
        }
        let model = &mut json["model"];
        if let Some(merges) = merges {
            model["type"] = "BPE".into();
            model["unk_token"] = json!(unknown.map(|token| &pieces[token as usize].text));
            model["vocab"] = pieces.into_iter().map(|piece| piece.text).zip(0u32..).collect();
            model["merges"] = json!(merges);
            model["dropout"] = Value::Null;
        } else {
            model["type"] = "Unigram".into();
            model["unk_id"] = unknown.context("it has no piece for unknown characters")?.into();
            model["vocab"] = pieces.iter().map(|piece| json!([piece.text, piece.score])).collect();
        }
        Tokenizer::from_bytes(serde_json::to_vec(&json)?).map_err(|error| anyhow!(error))
    }
}

/// The pieces of a `vocab.json`, in order.
pub fn numbered(ids: HashMap<String, usize>) -> Result<Vec<Piece>> {
    let last = ids.values().copied().max().context("its vocabulary is empty")?;
    ensure!(last < MAX_PIECES, "its vocabulary has the impossible id {last}");
    let mut pieces: Vec<Piece> = (0..=last).map(Piece::unused).collect();
    for (text, token) in ids {
        ensure!(pieces[token].is_unused(), "two of its pieces have the id {token}");
        pieces[token] = Piece::new(text, 0.0);
    }
    Ok(pieces)
}

fn check_character_maps(normaliser: &Value) -> Result<()> {
    if normaliser["type"] == "Precompiled" {
        serde_json::from_str::<Precompiled>(&normaliser.to_string())
            .context("its character map is damaged")?;
    }
    normaliser["normalizers"].as_array().into_iter().flatten().try_for_each(check_character_maps)
}
