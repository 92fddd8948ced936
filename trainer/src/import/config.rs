//! `config.json`, as settings of our one Transformer.

use anyhow::{Context, Result, bail, ensure};
use byteglot_core::{
    model::{Activation, Shape, Standard, TagPlace},
    tokens::Token,
};
use serde::Deserialize;
use serde_json::Value;

use super::files::Files;

/// A checkpoint's `model_type`, which decides its layers.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Architecture {
    #[serde(rename = "bart")]
    Bart,
    #[serde(rename = "mbart")]
    Mbart,
    #[serde(rename = "m2m_100")]
    M2m100,
}

/// Families that share an architecture differ in their tokenizers and tags.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Bart,
    Mbart,
    Mbart50,
    M2m100,
    Nllb,
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bart => "BART",
            Self::Mbart => "mBART",
            Self::Mbart50 => "mBART-50",
            Self::M2m100 => "M2M100",
            Self::Nllb => "NLLB",
        }
    }
}

/// The keys that `transformers` acts on. It ignores older ones, such as `normalize_before`, and
/// gives those that are absent the defaults used below.
#[derive(Deserialize)]
pub struct Config {
    pub model_type: Architecture,
    pub tokenizer_class: Option<String>,
    pub vocab_size: usize,
    d_model: usize,
    encoder_layers: usize,
    decoder_layers: usize,
    encoder_attention_heads: usize,
    decoder_attention_heads: usize,
    encoder_ffn_dim: usize,
    decoder_ffn_dim: usize,
    max_position_embeddings: Option<usize>,
    activation_function: Option<String>,
    scale_embedding: Option<bool>,
    bos_token_id: Option<Token>,
    pad_token_id: Option<Token>,
    eos_token_id: Option<Token>,
    decoder_start_token_id: Option<Token>,
}

impl Config {
    pub fn read(files: &Files) -> Result<Self> {
        let mut json: Value = files.json("config.json")?.context("it has no config.json")?;
        let kind = &json["model_type"];
        ensure!(!kind.is_null(), "config.json names no model_type");
        ensure!(
            Architecture::deserialize(kind).is_ok(),
            "its architecture is {kind}; only BART, mBART, mBART-50, M2M100 and NLLB can be imported"
        );
        let classes = json["architectures"].as_array().into_iter().flatten();
        let writes_text =
            |class: &&str| class.ends_with("ForConditionalGeneration") || class.ends_with("Model");
        if let Some(class) = classes.filter_map(Value::as_str).find(|class| !writes_text(class)) {
            bail!("its architecture is {class}, which does not turn one text into another");
        }
        if let Some(ends) = json["eos_token_id"].as_array() {
            ensure!(ends.len() == 1, "config.json: eos_token_id must be one token");
            json["eos_token_id"] = ends[0].clone();
        }
        serde_json::from_value(json).context("cannot read config.json")
    }

    pub fn start_token(&self) -> Token {
        self.bos_token_id.unwrap_or(0)
    }

    pub fn end_token(&self) -> Token {
        self.eos_token_id.unwrap_or(2)
    }

    pub fn shape(&self, family: Family) -> Result<Shape> {
        let pairs = [
            ("attention_heads", self.encoder_attention_heads, self.decoder_attention_heads),
            ("ffn_dim", self.encoder_ffn_dim, self.decoder_ffn_dim),
        ];
        for (key, encoder, decoder) in pairs {
            ensure!(
                encoder == decoder,
                "encoder_{key} is {encoder} and decoder_{key} is {decoder}, but they must be equal"
            );
        }
        let is_m2m = self.model_type == Architecture::M2m100;
        let usual_activation = if is_m2m { "relu" } else { "gelu" };
        let activation = match self.activation_function.as_deref().unwrap_or(usual_activation) {
            "relu" => Activation::Relu,
            "gelu" | "gelu_python" => Activation::Gelu,
            other => bail!("activation_function is {other}, and must be relu or gelu"),
        };
        // Sinusoids are counted from the padding token's id.
        let padding = self.pad_token_id.unwrap_or(1);
        ensure!(!is_m2m || padding == 1, "pad_token_id is {padding}, and must be 1");
        // mBART starts its decoder with a tag, which its config may name.
        let (end_token, is_mbart) = (self.end_token(), family == Family::Mbart);
        let start = self.decoder_start_token_id.unwrap_or(end_token);
        ensure!(
            is_mbart || start == end_token,
            "decoder_start_token_id is {start}, and must equal eos_token_id, which is {end_token}"
        );
        let positions = self.max_position_embeddings.unwrap_or(1024);
        let standard = Standard {
            subwords: self.vocab_size,
            end_token,
            tags: if is_mbart { TagPlace::Last } else { TagPlace::First },
            norm_first: self.model_type != Architecture::Bart,
            input_norm: !is_m2m,
            activation,
            scale_input: self.scale_embedding.unwrap_or(is_m2m),
            learned_positions: if is_m2m { 0 } else { positions },
            ..Standard::default()
        };
        let shape = Shape {
            width: self.d_model,
            heads: self.encoder_attention_heads,
            feed_forward: self.encoder_ffn_dim,
            encoder_layers: self.encoder_layers,
            decoder_layers: self.decoder_layers,
            standard: Some(standard),
            ..Shape::default()
        };
        shape.check().map_err(anyhow::Error::msg)?;
        Ok(shape)
    }
}
