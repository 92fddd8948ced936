//! What the command line changes in a recipe.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use byteglot_core::{
    file::{Model, Precision},
    model::Shape,
};

use super::Args;
use crate::{
    commands::UsageError,
    data::{CorpusSpec, DevSpec, MonolingualSpec},
    recipe::{Recipe, Schedule, Stage, built_in},
};

/// The part of each batch that `--monolingual` takes in a recipe that makes no use of it.
const DENOISED_SHARE: f64 = 0.2;

impl Args {
    /// The recipe with the command line's changes, and the folder where its corpus paths start.
    /// Changes that the user might not expect go into `notes`.
    pub(super) fn recipe(
        &self,
        name: &Path,
        init: Option<&Model>,
        notes: &mut Vec<String>,
    ) -> Result<(Recipe, PathBuf)> {
        let is_built_in = built_in::find(name, Path::new(""))?.is_some();
        let (mut recipe, folder) = Recipe::find(name)?;
        recipe.find_teachers_in(&folder);
        if is_built_in && !self.texts.data.is_empty() && self.texts.corpora.is_none() {
            notes.extend(skipping(recipe.remove_texts(), "--data takes the place of its corpora"));
        }
        self.set_teacher(&mut recipe)?;
        self.add_data(&mut recipe)?;
        notes.extend(skipping(recipe.remove_idle_stages(), "there is no monolingual text"));
        self.set_length(&mut recipe);
        if is_built_in && self.minutes.is_some() {
            // The papers' 4,000 steps of warm-up would outlast a short run.
            let slow =
                recipe.stages.iter_mut().filter(|stage| stage.schedule == Schedule::InverseSqrt);
            slow.for_each(|stage| stage.warmup_share = stage.warmup_share.or(Some(0.1)));
        }
        recipe.members = self.members.unwrap_or(recipe.members);
        recipe.seed = self.seed.unwrap_or(recipe.seed);
        if self.full_precision {
            recipe.precision = Precision::F32;
        }
        if recipe.card.name.is_empty() {
            recipe.card.name = self.out.file_stem().unwrap_or_default().to_string_lossy().into();
        }
        if let Some(init) = init {
            let agrees = [&Shape::default(), &init.header.shape].contains(&&recipe.model);
            ensure!(
                agrees || is_built_in && self.recipe.is_some(),
                "the recipe's [model] differs from the shape of --init; leave it out"
            );
            if !agrees {
                notes.push("The model keeps the shape of --init, and not the recipe's.".into());
            }
            recipe.model = init.header.shape.clone();
        }
        recipe.check().map_err(|error| UsageError(format!("{error:#}")))?;
        Ok((recipe, self.texts.corpora.clone().unwrap_or(folder)))
    }

    /// Paths on the command line are made absolute, since a recipe's start in another folder.
    fn add_data(&self, recipe: &mut Recipe) -> Result<()> {
        if let (Some(from), Some(to)) = (&self.texts.from, &self.texts.to) {
            if let Some((first, others)) = self.texts.data.split_first() {
                recipe.corpora.push(CorpusSpec {
                    with: others.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
                    select: self.texts.select.clone(),
                    both_ways: self.both_ways || self.recipe.is_none(),
                    ..CorpusSpec::new(std::path::absolute(first)?, from, to)
                });
            }
            if let Some(path) = &self.texts.dev {
                recipe.dev.insert(
                    0,
                    DevSpec {
                        path: std::path::absolute(path)?,
                        from: from.clone(),
                        to: to.clone(),
                        select: self.texts.select.clone(),
                    },
                );
            }
        }
        for text in &self.texts.monolingual {
            recipe
                .monolingual
                .push(MonolingualSpec { path: std::path::absolute(&text.path)?, ..text.clone() });
        }
        if !self.texts.monolingual.is_empty()
            && recipe.stages.iter().all(|stage| stage.corpus_share() == 1.0)
        {
            recipe.stages.iter_mut().for_each(|stage| stage.denoise = DENOISED_SHARE);
        }
        if recipe.corpora.is_empty() && recipe.monolingual.is_empty() {
            bail!(UsageError(
                "there is nothing to train on: give --data, or a recipe that lists corpora".into()
            ));
        }
        Ok(())
    }

    fn set_teacher(&self, recipe: &mut Recipe) -> Result<(), UsageError> {
        let is_taught = |stage: &&mut Stage| stage.distil + stage.back_translate > 0.0;
        let mut stages: Vec<_> = recipe.stages.iter_mut().filter(is_taught).collect();
        if self.teacher.is_some() && stages.is_empty() {
            return Err(UsageError(
                "--teacher needs a recipe that uses one, such as `distil`".into(),
            ));
        }
        stages
            .iter_mut()
            .for_each(|stage| stage.teacher = self.teacher.clone().or(stage.teacher.take()));
        let first = &recipe.stages[0];
        if first.distil + first.back_translate > 0.0
            && first.teacher.is_none()
            && self.init.is_none()
        {
            return Err(UsageError(
                "this recipe starts from a teacher's translations; give --teacher".into(),
            ));
        }
        Ok(())
    }

    fn set_length(&self, recipe: &mut Recipe) {
        if self.steps.is_none() && self.epochs.is_none() {
            recipe.minutes = self.minutes.or(recipe.minutes);
            return;
        }
        recipe.minutes = None;
        let shares: f64 = recipe.stages.iter().map(|stage| stage.share).sum();
        for stage in &mut recipe.stages {
            let part = stage.share / shares;
            stage.steps = self.steps.map(|steps| (steps as f64 * part).round().max(1.0) as u64);
            stage.epochs = self.epochs.map_or(stage.epochs, |epochs| epochs * part);
        }
    }
}

fn skipping(stages: Vec<String>, reason: &str) -> Option<String> {
    let names: Vec<String> = stages.iter().map(|name| format!("{name:?}")).collect();
    (!names.is_empty()).then(|| format!("Skipping {}: {reason}.", names.join(", ")))
}
