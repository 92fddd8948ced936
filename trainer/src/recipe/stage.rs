//! A `[[stage]]` table. `recipes/compact.toml` explains each key.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Result, ensure};
use byteglot_core::model::Dropout;
use serde::{Deserialize, Serialize};

use super::{Noise, is_default, within};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stage {
    pub name: String,
    pub shared: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub optional: bool,
    pub epochs: f64,
    pub steps: Option<u64>,
    pub share: f64,

    pub batch_bytes: usize,
    pub gpu_batch_bytes: Option<usize>,
    pub learning_rate: f64,
    pub warmup_steps: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub warmup_epochs: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub warmup_share: Option<f64>,
    pub schedule: Schedule,
    pub decay_share: f64,
    pub final_learning_rate: f64,
    pub label_smoothing: f64,
    pub dropout: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub attention_dropout: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub activation_dropout: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub encoder_input_dropout: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub decoder_input_dropout: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub last_layer_dropout: Option<f64>,
    pub dropout_after_epochs: f64,
    pub evaluations: u32,
    pub patience: u32,

    pub temperature: f64,
    pub weights: BTreeMap<String, f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub only: Vec<String>,
    pub marked_words: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub borrowed_words: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub joined_pairs: f64,

    pub denoise: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub noise: Noise,
    pub back_translate: f64,
    pub distil: f64,
    pub teacher: Option<PathBuf>,
    pub generated_lines: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    Linear,
    InverseSqrt,
}

impl Default for Stage {
    fn default() -> Self {
        Self {
            name: "train".into(),
            shared: false,
            optional: false,
            epochs: 40.0,
            steps: None,
            share: 1.0,
            batch_bytes: 4096,
            gpu_batch_bytes: None,
            learning_rate: 0.004,
            warmup_steps: 100,
            warmup_epochs: None,
            warmup_share: None,
            schedule: Schedule::Linear,
            decay_share: 0.6,
            final_learning_rate: 0.0,
            label_smoothing: 0.0,
            dropout: 0.2,
            attention_dropout: 0.0,
            activation_dropout: 0.0,
            encoder_input_dropout: 0.0,
            decoder_input_dropout: 0.0,
            last_layer_dropout: None,
            dropout_after_epochs: 3.0,
            evaluations: 20,
            patience: 5,
            temperature: 2.0,
            weights: BTreeMap::new(),
            only: Vec::new(),
            marked_words: 0.1,
            borrowed_words: 0.0,
            joined_pairs: 0.0,
            denoise: 0.0,
            noise: Noise::default(),
            back_translate: 0.0,
            distil: 0.0,
            teacher: None,
            generated_lines: 20_000,
        }
    }
}

impl Stage {
    pub(super) fn check(&self) -> Result<()> {
        within("epochs", self.epochs, 1e-6..=1e6)?;
        within("steps", self.steps.unwrap_or(1), 1..=1_000_000_000)?;
        within("share", self.share, 1e-6..=1e6)?;
        within("batch_bytes", self.batch_bytes, 1..=16_000_000)?;
        within("gpu_batch_bytes", self.gpu_batch_bytes.unwrap_or(1), 1..=16_000_000)?;
        within("learning_rate", self.learning_rate, 0.0..=f64::MAX)?;
        within("final_learning_rate", self.final_learning_rate, 0.0..=self.learning_rate)?;
        within("warmup_epochs", self.warmup_epochs.unwrap_or(0.0), 0.0..=1e6)?;
        within("warmup_share", self.warmup_share.unwrap_or(1.0), 1e-6..=1.0)?;
        let rates = [
            ("dropout", self.dropout),
            ("attention_dropout", self.attention_dropout),
            ("activation_dropout", self.activation_dropout),
            ("encoder_input_dropout", self.encoder_input_dropout),
            ("decoder_input_dropout", self.decoder_input_dropout),
            ("last_layer_dropout", self.last_layer_dropout.unwrap_or(0.0)),
        ];
        rates.into_iter().try_for_each(|(name, rate)| within(name, rate, 0.0..=0.9))?;
        within("temperature", self.temperature, 0.1..=1000.0)?;
        within("generated_lines", self.generated_lines, 1..=usize::MAX)?;
        self.noise.check()?;
        for (name, &weight) in &self.weights {
            within(&format!("the weight of {name}"), weight, 0.0..=1e6)?;
        }
        let shares = [
            ("decay_share", self.decay_share),
            ("label_smoothing", self.label_smoothing),
            ("marked_words", self.marked_words),
            ("borrowed_words", self.borrowed_words),
            ("joined_pairs", self.joined_pairs),
            ("denoise", self.denoise),
            ("back_translate", self.back_translate),
            ("distil", self.distil),
        ];
        shares.into_iter().try_for_each(|(name, share)| within(name, share, 0.0..=1.0))?;
        ensure!(
            self.corpus_share() > -1e-9,
            "denoise, back_translate and distil add up to more than 1"
        );
        Ok(())
    }

    pub fn dropouts(&self) -> Dropout {
        Dropout {
            residual: self.dropout as f32,
            last_layer: self.last_layer_dropout.unwrap_or(self.dropout) as f32,
            attention: self.attention_dropout as f32,
            activation: self.activation_dropout as f32,
            encoder_input: self.encoder_input_dropout as f32,
            decoder_input: self.decoder_input_dropout as f32,
        }
    }

    /// The part of each batch that comes from the corpora as they are.
    pub fn corpus_share(&self) -> f64 {
        1.0 - self.denoise - self.back_translate - self.distil
    }

    /// The rate for the stage's `step`, counted from 1, when `done` of the stage lies behind it.
    pub fn learning_rate_at(&self, step: u64, done: f64) -> f64 {
        let warmed = step as f64 / self.warmup_steps.max(1) as f64;
        let warmed = self.warmup_share.map_or(warmed, |share| warmed.max(done / share));
        match self.schedule {
            Schedule::InverseSqrt => self.learning_rate * warmed.min(1.0 / warmed.sqrt()),
            Schedule::Linear => {
                let left = ((1.0 - done) / self.decay_share).min(1.0);
                let rate = self.final_learning_rate
                    + left * (self.learning_rate - self.final_learning_rate);
                rate * warmed.max(10.0 * done).min(1.0)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_warm_up_and_fall() {
        let linear = Stage {
            learning_rate: 1.0,
            warmup_steps: 10,
            decay_share: 0.5,
            final_learning_rate: 0.2,
            ..Stage::default()
        };
        let points = [(5, 0.005), (10, 0.01), (500, 0.5), (750, 0.75), (1000, 1.0), (2, 0.1)];
        let rates =
            points.map(|(step, done)| (linear.learning_rate_at(step, done) * 100.0).round());
        assert_eq!(rates, [50.0, 100.0, 100.0, 60.0, 20.0, 100.0]);
        let inverse = Stage { schedule: Schedule::InverseSqrt, ..linear };
        assert_eq!([5, 10, 40].map(|step| inverse.learning_rate_at(step, 0.9)), [0.5, 1.0, 0.5]);
        let cut = Stage { warmup_share: Some(0.125), ..inverse };
        assert_eq!([0.0625, 0.125, 0.5].map(|done| cut.learning_rate_at(1, done)), [0.5, 1.0, 0.5]);
    }
}
