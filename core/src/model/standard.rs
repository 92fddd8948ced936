//! The settings of an ordinary Transformer: the paper's model, the subword baselines, and BART's kin.

use serde::{Deserialize, Serialize};

use crate::tokens::Token;

/// A model with one row for each token, biases and layer norms, and no patches or byte layers.
/// The default is Zhang and Xu's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Standard {
    /// Rows of the table that both inputs and the output share. With none, bytes go in as one-hot
    /// vectors and come out as the last layer's first columns, each times a learned scalar.
    pub subwords: usize,
    /// The subword that ends a sentence.
    pub end_token: Token,
    pub tags: TagPlace,
    /// Norms come before each block and after the last, and not after each block.
    pub norm_first: bool,
    /// A norm follows the sum of token and position.
    pub input_norm: bool,
    pub activation: Activation,
    /// Subwords' rows are multiplied by the root of the width.
    pub scale_input: bool,
    /// Rows of a learned table of positions. With none, positions are sinusoids.
    pub learned_positions: usize,
    /// Where the scalar on a one-hot output starts, if not at the root of the width.
    pub output_scale: Option<f32>,
}

/// Where the languages are named. X is the source, Y the translation and `</s>` the end token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TagPlace {
    /// `X </s>`, then `</s> Y`. Such a model can write only one language.
    None,
    /// `from X </s>`, then `</s> to Y`.
    First,
    /// `X </s> from`, then `to Y`.
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    Relu,
    Gelu,
}

impl Default for Standard {
    fn default() -> Self {
        Self {
            subwords: 0,
            end_token: 2,
            tags: TagPlace::None,
            norm_first: false,
            input_norm: false,
            activation: Activation::Relu,
            scale_input: true,
            learned_positions: 0,
            output_scale: None,
        }
    }
}
