//! What a job with no checkpoint begins from: the trunk, `--init`, or nothing.

use anyhow::{Context, Result};
use byteglot_burn::train::LearnerState;
use byteglot_core::{file::Member, model::Permutation};

use super::{
    Run, checkpoint::Checkpoint, generate::Generated, job::Job, progress::Progress,
    sampler::Sampler, start,
};
use crate::recipe::Stage;

/// Target bytes that a branch's input matrices are fitted on.
const BRANCH_SAMPLE_BYTES: usize = 200_000;

impl Run {
    /// The first member goes on from its parent as it is. Those past the last parent branch.
    pub(super) fn begin(&self, job: &Job) -> Result<Checkpoint> {
        let mut progress = Progress {
            stage: job.stages.start,
            minutes: self.recipe.minutes,
            ..Progress::default()
        };
        let state = match (self.jobs().0.filter(|_| job.stages.start > 0), &self.init) {
            (Some(trunk), _) => {
                let trunk =
                    self.checkpoint(&trunk)?.context("the shared stages left no checkpoint")?;
                (progress.steps, progress.inherited) = (trunk.progress.steps, trunk.progress.own);
                if job.member == self.first_member {
                    trunk.state
                } else {
                    self.branch(&start::member_of(&trunk.state, Vec::clone), job)
                }
            }
            (None, Some(init)) => match init.members.get(job.member) {
                Some(member) => start::continued(member),
                None => self.branch(&init.members[job.member % init.members.len()], job),
            },
            (None, None) => {
                let state = start::fresh(
                    &self.layout,
                    self.recipe.optimiser.method,
                    self.member_seed(job.member),
                );
                if self.recipe.permute {
                    state
                } else {
                    LearnerState { permutation: Permutation::identity(), ..state }
                }
            }
        };
        Ok(Checkpoint { progress, state })
    }

    fn branch(&self, parent: &Member, job: &Job) -> LearnerState {
        if !self.recipe.permute {
            return start::continued(parent);
        }
        let (seed, generated) = (self.member_seed(job.member), Generated::default());
        let stage =
            Stage { denoise: f64::from(self.dataset.corpora.is_empty()), ..Stage::default() };
        let sample = Sampler::new(&stage, &self.dataset, &generated, &self.codes, seed).batch(
            0,
            BRANCH_SAMPLE_BYTES,
            &mut Vec::new(),
        );
        start::branched(parent, &self.layout, &self.codes, seed, &sample)
    }
}
