//! How long a run and its stages are, in time, steps and bytes.

use std::time::{Duration, Instant};

use byteglot_burn::train::Hardware;

use super::{Run, sampler::Stream};
use crate::recipe::Stage;

/// About what the closing scores cost for each dev line and member, which `minutes` must allow for.
const SCORING_SECONDS_PER_LINE: f64 = 0.004;

impl Run {
    pub(super) fn deadline_after(&self, seconds_spent: f64) -> Option<Instant> {
        let total = 60.0 * self.recipe.minutes?;
        let lines: usize = self.dev.iter().map(|set| set.sources.len()).sum();
        let closing = (0.5 + SCORING_SECONDS_PER_LINE * (lines * self.recipe.members) as f64)
            .min(0.1 * total);
        Some(self.started + Duration::from_secs_f64((total - closing - seconds_spent).max(0.0)))
    }

    /// A stage with its warm-up in steps.
    pub(super) fn stage_for(&self, index: usize, hardware: &Hardware) -> Stage {
        let stage = self.recipe.stages[index].clone();
        let in_steps =
            |epochs| self.stage_steps(&Stage { steps: None, epochs, ..stage.clone() }, hardware);
        Stage { warmup_steps: stage.warmup_epochs.map_or(stage.warmup_steps, in_steps), ..stage }
    }

    pub(super) fn stage_steps(&self, stage: &Stage, hardware: &Hardware) -> u64 {
        stage.steps.unwrap_or_else(|| {
            (self.stage_bytes(stage) / batch_bytes(stage, hardware) as f64).ceil() as u64
        })
    }

    /// An epoch is a pass over the corpora, or over the monolingual text in a stage that only denoises.
    fn stage_bytes(&self, stage: &Stage) -> f64 {
        let epoch: f64 = match stage.denoise < 1.0 {
            true => {
                Stream::of_corpora(&self.dataset.corpora, stage).iter().map(Stream::tokens).sum()
            }
            false => self.dataset.monolingual.iter().map(|text| text.lines.bytes() as f64).sum(),
        };
        stage.steps.map_or(stage.epochs * epoch, |steps| steps as f64 * stage.batch_bytes as f64)
    }

    /// A stage's length beside the others', for dividing the time and for estimating it.
    pub(super) fn stage_size(&self, index: usize) -> f64 {
        let stage = &self.recipe.stages[index];
        if self.recipe.minutes.is_some() { stage.share } else { self.stage_bytes(stage) }
    }
}

pub fn batch_bytes(stage: &Stage, hardware: &Hardware) -> usize {
    stage
        .gpu_batch_bytes
        .filter(|_| !matches!(hardware, Hardware::Cpu(_)))
        .unwrap_or(stage.batch_bytes)
}
