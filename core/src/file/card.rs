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
