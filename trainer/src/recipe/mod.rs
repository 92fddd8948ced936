//! A recipe: everything that decides a run, as TOML. `recipes/compact.toml` explains each key.

pub mod built_in;
mod layers;
mod noise;
mod stage;

use std::{
    collections::BTreeMap,
    fmt::Display,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use byteglot_burn::train::Optimiser;
use byteglot_core::{
    file::{MAX_MEMBERS, Precision},
    model::Shape,
    text::Spelling,
};
pub use layers::{Layers, with_line};
pub use noise::Noise;
use serde::{Deserialize, Serialize};
pub use stage::{Schedule, Stage};

use crate::data::{Cleaning, CorpusSpec, DevSpec, MonolingualSpec};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub seed: u64,
    pub members: usize,
    pub permute: bool,
    pub minutes: Option<f64>,
    pub precision: Precision,
    pub checkpoint_seconds: f64,
    pub dev_lines: usize,
    pub card: CardText,
    pub model: Shape,
    pub optimiser: Optimiser,
    #[serde(rename = "stage")]
    pub stages: Vec<Stage>,
    pub cleaning: Cleaning,
    pub languages: BTreeMap<String, Spelling>,
    #[serde(rename = "corpus")]
    pub corpora: Vec<CorpusSpec>,
    pub monolingual: Vec<MonolingualSpec>,
    pub dev: Vec<DevSpec>,
}

/// The parts of a model's card that a person writes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CardText {
    pub name: String,
    pub fitness: String,
    pub licence: String,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            seed: 1,
            members: 1,
            permute: true,
            minutes: None,
            precision: Precision::Int8,
            checkpoint_seconds: 300.0,
            dev_lines: 200,
            card: CardText::default(),
            model: Shape::default(),
            optimiser: Optimiser::default(),
            stages: vec![Stage::default()],
            cleaning: Cleaning::default(),
            languages: BTreeMap::new(),
            corpora: Vec::new(),
            monolingual: Vec::new(),
            dev: Vec::new(),
        }
    }
}

impl Recipe {
    /// A built-in recipe or a file, and the folder where its relative paths start.
    pub fn find(name: &Path) -> Result<(Self, PathBuf)> {
        let mut layers = Layers::default();
        layers.add_named(name, Path::new(""))?;
        let recipe = layers.recipe().with_context(|| name.display().to_string())?;
        Ok((recipe, name.parent().unwrap_or(name).to_owned()))
    }

    /// Makes the paths of its teachers start at `folder`.
    pub fn find_teachers_in(&mut self, folder: &Path) {
        for teacher in self.stages.iter_mut().filter_map(|stage| stage.teacher.as_mut()) {
            if teacher != Path::new(crate::models::DEFAULT_NAME) {
                *teacher = folder.join(&teacher);
            }
        }
    }

    pub fn check(&self) -> Result<()> {
        within("members", self.members, 1..=MAX_MEMBERS)?;
        within("seed", self.seed, 0..=i64::MAX as u64)?;
        within("minutes", self.minutes.unwrap_or(1.0), 0.001..=1e6)?;
        within("checkpoint_seconds", self.checkpoint_seconds, 0.0..=1e6)?;
        within("dev_lines", self.dev_lines, 1..=1_000_000)?;
        within("momentum", self.optimiser.momentum, 0.0..=0.9999)?;
        within("variance_momentum", self.optimiser.variance_momentum, 0.0..=0.99999)?;
        within("weight_decay", self.optimiser.weight_decay, 0.0..=10.0)?;
        within("clip_norm", self.optimiser.clip_norm.unwrap_or(1.0), 1e-9..=1e9)?;
        self.model.check().map_err(anyhow::Error::msg)?;
        for corpus in &self.corpora {
            within(&format!("the weight of {}", corpus.path.display()), corpus.weight, 0.0..=1e6)?;
        }
        for stage in &self.stages {
            stage.check().with_context(|| format!("stage {:?}", stage.name))?;
        }
        let own = &self.stages[self.shared_stages()..];
        ensure!(
            !own.is_empty() && own.iter().all(|stage| !stage.shared),
            "the shared stages must come first, and a stage that is not shared must follow them"
        );
        Ok(())
    }

    /// How many stages at the start all members share.
    pub fn shared_stages(&self) -> usize {
        self.stages.iter().take_while(|stage| stage.shared).count()
    }

    pub fn to_toml(&self) -> Result<String> {
        Ok(toml::to_string(self)?)
    }
}

/// A run's fingerprint hashes its stages, so a key that a released version lacked stays out of it
/// until it is used.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn within<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    ensure!(*range.start() <= value, "{name} is {value}, and must be at least {}", range.start());
    ensure!(value <= *range.end(), "{name} is {value}, and must be at most {}", range.end());
    Ok(())
}

/// Shortens serde's "unknown field `a`, expected one of `b`, `c`" to the likeliest of them.
fn with_nearest_name(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let (true, Some(unknown)) = (message.starts_with("unknown field"), names.next()) else {
        return message.replace('\n', "; ");
    };
    let likeness = |name: &&str| strsim::jaro_winkler(unknown, name);
    match names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => format!("unknown key `{unknown}`; the nearest is `{nearest}`"),
        None => message.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Recipe> {
        let mut layers = Layers::default();
        layers.add_text(text, Path::new(""))?;
        layers.recipe()
    }

    #[test]
    fn compact_shows_every_key_at_its_default() {
        assert_eq!(parse(built_in::ALL[0].text).unwrap(), Recipe::default());
        let data_tables = Recipe { stages: Vec::new(), ..Recipe::default() }.to_toml().unwrap();
        let stage = toml::to_string(&Stage::default()).unwrap();
        let keys = data_tables.split("[cleaning]").next().unwrap().lines().chain(stage.lines());
        for (key, _) in
            keys.filter_map(|line| line.split_once(" = ")).filter(|(_, value)| *value != "[]")
        {
            assert!(
                built_in::ALL[0].text.contains(&format!("\n{key} = ")),
                "{key} is not explained"
            );
        }
        assert_eq!(parse(built_in::ALL[1].text).unwrap().model, Shape::tiny());
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            (
                "[[stage]]\n\nlearning_rat = 1.0",
                "line 3: unknown key `learning_rat`; the nearest is `learning_rate`",
            ),
            ("[modle]", "line 1: unknown key `modle`; the nearest is `model`"),
            ("[[stage]]\ndropout = 1.0", "dropout is 1, and must be at most 0.9"),
            ("[[stage]]\ndropout = nan", "dropout is NaN"),
            ("[[stage]]\n[[stage]]\nshared = true", "shared stages must come first"),
            ("[model]\nheads = 7", "multiple of heads"),
        ];
        for (text, expected) in cases {
            let message = format!("{:#}", parse(text).unwrap_err());
            assert!(message.contains(expected), "{expected:?} is not in {message:?}");
        }
    }
}
