//! What a model says about itself.

use serde::{Deserialize, Serialize};

/// The model card. Translation never depends on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    pub name: String,
    /// What the model is and is not fit for, in plain words.
    pub fitness: String,
    /// The terms on which the weights may be used.
    pub licence: String,
    /// The data that it learned from, its ancestors' included.
    pub sources: Vec<Source>,
    /// The running total over every run that led to these weights.
    pub compute: Compute,
    /// The recipe of the last run, as TOML.
    pub recipe: String,
    /// One entry for each direction of each dev set.
    pub scores: Vec<DirectionScores>,
    /// The settings and the data that the scores were taken with, in plain words.
    pub scoring: String,
}

impl Card {
    /// Takes on the data and the terms of a model whose weights went into this one.
    pub fn inherit(&mut self, sources: impl IntoIterator<Item = Source>, licence: &str) {
        for source in sources {
            if !self.sources.contains(&source) {
                self.sources.push(source);
            }
        }
        if !self.licence.contains(licence) {
            self.licence = format!("{} {licence}", self.licence).trim_start().to_owned();
        }
    }

    /// A direction's scores on its first dev set.
    pub fn scores_for(&self, from: &str, to: &str) -> Option<&DirectionScores> {
        self.scores.iter().find(|scores| scores.from == from && scores.to == to)
    }
}

/// How well one direction translates a dev set. Scores run from 0 to 100. Output and references
/// are both brought to the model's spelling first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DirectionScores {
    pub from: String,
    pub to: String,
    pub dev: String,
    pub sentences: usize,
    pub chrf: f32,
    #[serde(rename = "chrf++")]
    pub chrf_plus_plus: f32,
    pub bleu: f32,
    /// Characters written for each character of the references.
    pub length_ratio: f32,
    /// Of the same output, against the references as they were written.
    pub unconverted_chrf: f32,
    /// A control: the input, taken as the translation.
    pub copy_chrf: f32,
    /// A control: the output against the references of other sentences.
    pub wrong_lines_chrf: f32,
    /// The rank correlation between a sentence's confidence and its chrF, from -1 to 1.
    pub confidence_correlation: Option<f32>,
}

impl DirectionScores {
    /// How far the output is above the better control. Near zero, it is no translation at all.
    pub fn lead(&self) -> f32 {
        self.chrf - self.copy_chrf.max(self.wrong_lines_chrf)
    }

    /// Whether confidence predicts quality well enough to be shown, and by more than chance would.
    pub fn confidence_is_telling(&self) -> bool {
        let chance = 2.0 / (self.sentences as f32).sqrt();
        self.confidence_correlation.is_some_and(|correlation| correlation >= chance.max(0.3))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    pub name: String,
    pub credit: String,
    pub terms: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Compute {
    /// Wall-clock time spent training on a CPU, however many cores it had.
    pub cpu_seconds: f64,
    pub gpu_seconds: f64,
    /// Target bytes trained on, over all members.
    pub target_bytes: u64,
}

impl std::ops::Add for Compute {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cpu_seconds: self.cpu_seconds + other.cpu_seconds,
            gpu_seconds: self.gpu_seconds + other.gpu_seconds,
            target_bytes: self.target_bytes + other.target_bytes,
        }
    }
}
