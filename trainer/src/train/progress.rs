//! How far a job has come, and when its stage should end.

use byteglot_core::file::Compute;
use serde::{Deserialize, Serialize};

use crate::recipe::Stage;

/// Dev is scored no more often than this, however short the stage.
const LEAST_STEPS_BETWEEN_EVALUATIONS: u64 = 100;
/// A stage that stops early still lowers its rate to the end, over this share of its steps so far.
const COOL_DOWN_SHARE: f64 = 0.15;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Its place among the recipe's stages.
    pub stage: usize,
    pub in_stage: StageProgress,
    /// Through all stages, the shared ones included.
    pub steps: u64,
    /// What the shared stages had used when this job branched from them.
    pub inherited: Compute,
    pub own: Compute,
    /// The run's `minutes` when this was saved.
    pub minutes: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageProgress {
    pub steps: u64,
    pub tokens: u64,
    /// From 0 to 1, by steps or by the clock.
    pub done: f64,
    /// The sampler's count of lines from each text.
    pub drawn: Vec<u64>,
    evaluated_at_step: u64,
    evaluated_at_done: f64,
    /// The lowest loss and the highest chrF so far.
    best: Option<(f64, f64)>,
    evaluations_without_gain: u32,
    cool_down: Option<CoolDown>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct CoolDown {
    from_rate: f64,
    first_step: u64,
    steps: u64,
}

pub fn seconds(compute: Compute) -> f64 {
    compute.cpu_seconds + compute.gpu_seconds
}

impl StageProgress {
    pub fn is_over(&self) -> bool {
        self.done >= 1.0 || self.stopped_early()
    }

    pub fn stopped_early(&self) -> bool {
        self.cool_down.is_some_and(|cool_down| self.steps >= cool_down.first_step + cool_down.steps)
    }

    /// For the next step.
    pub fn learning_rate(&self, stage: &Stage) -> f64 {
        let scheduled = stage.learning_rate_at(self.steps + 1, self.done);
        let Some(CoolDown { from_rate, first_step, steps }) = self.cool_down else {
            return scheduled;
        };
        let left = 1.0 - (self.steps - first_step) as f64 / steps as f64;
        scheduled.min(stage.final_learning_rate + left * (from_rate - stage.final_learning_rate))
    }

    pub fn evaluation_is_due(&self, stage: &Stage) -> bool {
        let period = |done: f64| (done * f64::from(stage.evaluations)).floor();
        let in_new_period = period(self.done) > period(self.evaluated_at_done);
        let spaced = self.steps >= self.evaluated_at_step + LEAST_STEPS_BETWEEN_EVALUATIONS;
        stage.evaluations > 0 && (self.is_over() || in_new_period && spaced)
    }

    /// Either measure may bring the gain: chrF is noisy, and the loss turns up long before chrF does.
    pub fn record_evaluation(&mut self, stage: &Stage, loss: f64, chrf: f64) {
        (self.evaluated_at_step, self.evaluated_at_done) = (self.steps, self.done);
        let (lowest, highest) = self.best.unwrap_or((f64::MAX, 0.0));
        self.evaluations_without_gain =
            if loss < lowest || chrf > highest { 0 } else { self.evaluations_without_gain + 1 };
        self.best = Some((lowest.min(loss), highest.max(chrf)));
        if stage.patience > 0
            && self.evaluations_without_gain >= stage.patience
            && self.cool_down.is_none()
        {
            let steps = (COOL_DOWN_SHARE * self.steps as f64).ceil() as u64;
            self.cool_down = Some(CoolDown {
                from_rate: self.learning_rate(stage),
                first_step: self.steps,
                steps,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_without_gains_cools_down_and_stops() {
        let stage = Stage { patience: 2, learning_rate: 1.0, ..Stage::default() };
        let mut progress = StageProgress { steps: 1000, done: 0.2, ..Default::default() };
        // The second evaluation gains in chrF alone, so only the last two count against it.
        for (loss, chrf) in [(2.0, 20.0), (2.1, 21.0), (2.2, 20.5)] {
            progress.record_evaluation(&stage, loss, chrf);
        }
        assert_eq!(progress.cool_down, None);
        progress.record_evaluation(&stage, 2.3, 20.0);
        progress.steps = 1075;
        assert_eq!((progress.learning_rate(&stage), progress.is_over()), (0.5, false));
        progress.steps = 1150;
        assert!(progress.is_over());
    }
}
