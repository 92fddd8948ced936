//! One job: the stages that all members share, or one member's own. This is the training loop.

use std::{
    ops::Range,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use byteglot_burn::train::{Hardware, Learner, Step, Values};
use byteglot_core::{
    file::{Compute, Model, Precision},
    model::Dropout,
};

use super::{
    DIVERGED, Run,
    checkpoint::Checkpoint,
    dev,
    generate::Generated,
    length::batch_bytes,
    meter::Meter,
    mix_seed,
    progress::{self, Progress},
    sampler::Sampler,
    start,
    teacher::Teacher,
};
use crate::{
    models,
    recipe::Stage,
    report::{self, DevPoint, Event, TrainPoint},
};

/// The loss is read this often, and not at each step, so that a GPU need not wait for the host.
const REPORT_INTERVAL: Duration = Duration::from_secs(2);
/// Later gaps grow with the time trained, up to the recipe's `checkpoint_seconds`.
const FIRST_CHECKPOINT_SECONDS: f64 = 5.0;
/// A large model waits longer, so that saving takes a small part of its time.
const PARAMETERS_PER_SECOND: f64 = 1.5e6;

#[derive(Clone)]
pub struct Job {
    /// Names its files in the run's folder.
    pub name: String,
    /// Counted from 0. The shared stages count as the first member's.
    pub member: usize,
    pub stages: Range<usize>,
}

impl Job {
    pub fn checkpoint_path(&self, run: &Run) -> PathBuf {
        run.folder.file(&format!("{}.checkpoint", self.name))
    }

    /// Its progress as the recipe now sees it, which may have been lengthened since it was saved.
    pub fn reopen(&self, run: &Run, progress: &mut Progress, hardware: &Hardware) {
        let at = &mut progress.in_stage;
        match (progress.minutes, run.recipe.minutes) {
            (before, Some(now))
                if at.done >= 1.0 && progress.stage + 1 == run.recipe.stages.len() =>
            {
                let spent = progress::seconds(progress.inherited)
                    + run.recipe.members as f64 * progress::seconds(progress.own);
                at.done = (before.unwrap_or(spent / 60.0) / now).min(1.0);
            }
            (_, None) => {
                at.done = at.steps as f64
                    / run.stage_steps(&run.recipe.stages[progress.stage], hardware) as f64
            }
            _ => {}
        }
        progress.minutes = run.recipe.minutes;
    }

    /// Members that use a card at once divide its time. The trunk has the card to itself.
    pub fn share_of(&self, own: Compute, run: &Run, hardware: &Hardware) -> Compute {
        let is_member = self.stages.end == run.recipe.stages.len();
        let sharers = if is_member { hardware.sharers() } else { 1 };
        Compute { gpu_seconds: own.gpu_seconds / sharers as f64, ..own }
    }

    /// The stages' shares that are still to be trained.
    pub fn work_left(&self, run: &Run, progress: Option<&Progress>) -> f64 {
        let left = |index: usize| match progress {
            Some(progress)
                if index < progress.stage
                    || index == progress.stage && progress.in_stage.is_over() =>
            {
                0.0
            }
            Some(progress) if index == progress.stage => 1.0 - progress.in_stage.done,
            _ => 1.0,
        };
        self.stages.clone().map(|index| left(index) * run.stage_size(index)).sum()
    }

    /// Trains until its last stage is over, or the run is paused. `work_after` is what the same
    /// device has to do afterwards, in the units of [`Job::work_left`].
    pub fn train(
        &self,
        run: &Run,
        hardware: &Hardware,
        start: Checkpoint,
        work_after: f64,
    ) -> Result<()> {
        let learner =
            Learner::new(&run.layout, &run.codes, &run.recipe.optimiser, hardware, start.state);
        let now = Instant::now();
        let mut training = Training {
            run,
            job: self,
            hardware,
            learner,
            progress: start.progress,
            counted_until: now,
            saved_at: now,
        };
        loop {
            if !training.progress.in_stage.is_over() {
                let name = &run.recipe.stages[training.progress.stage].name;
                training
                    .train_stage(work_after)
                    .with_context(|| format!("{}, stage {name:?}", self.name))?;
            }
            if run.is_paused() || training.progress.stage + 1 == self.stages.end {
                return Ok(());
            }
            training.progress.stage += 1;
            training.progress.in_stage = Default::default();
        }
    }
}

struct Training<'a> {
    run: &'a Run,
    job: &'a Job,
    hardware: &'a Hardware,
    learner: Learner,
    progress: Progress,
    /// Time up to here is in `progress.own`.
    counted_until: Instant,
    saved_at: Instant,
}

/// The steps since the loss was last read.
struct Interval {
    start: Instant,
    tokens: u64,
    learning_rate: f64,
}

impl Interval {
    fn new() -> Self {
        Self { start: Instant::now(), tokens: 0, learning_rate: 0.0 }
    }
}

impl Training<'_> {
    fn train_stage(&mut self, work_after: f64) -> Result<()> {
        let (run, index) = (self.run, self.progress.stage);
        let stage = &run.stage_for(index, self.hardware);
        let mut meter = Meter::new(&run.bars, format!("{}, {}", self.job.name, stage.name));
        let Some(generated) = self.generate(stage, &mut meter)? else { return Ok(()) };
        let seed = mix_seed(run.member_seed(self.job.member), index as u64);
        let sampler = Sampler::new(stage, &run.dataset, &generated, &run.codes, seed);
        let stage_steps = run.stage_steps(stage, self.hardware);

        // What is left of this stage gets its fair part of the time that is left to the run.
        let (began, done_before) = (Instant::now(), self.progress.in_stage.done);
        let stage_work = (1.0 - done_before) * run.stage_size(index);
        let all_work = self.job.work_left(run, Some(&self.progress)) + work_after;
        let allowed = run.deadline.map(|deadline| {
            deadline.saturating_duration_since(began).mul_f64(stage_work / all_work)
        });

        let mut interval = Interval::new();
        loop {
            let at = &mut self.progress.in_stage;
            let examples =
                sampler.batch(at.steps, batch_bytes(stage, self.hardware), &mut at.drawn);
            let repeats = at.tokens as f64 >= stage.dropout_after_epochs * sampler.epoch_tokens;
            interval.learning_rate = at.learning_rate(stage);
            let step = Step {
                learning_rate: interval.learning_rate as f32,
                dropout: if repeats { stage.dropouts() } else { Dropout::default() },
                label_smoothing: stage.label_smoothing as f32,
                seed: mix_seed(!seed, at.steps),
            };
            self.learner.step(&examples, step);

            let tokens = examples.iter().map(|example| example.tokens() as u64).sum::<u64>();
            (at.steps, at.tokens, interval.tokens) =
                (at.steps + 1, at.tokens + tokens, interval.tokens + tokens);
            at.done = match allowed {
                Some(allowed) => (done_before
                    + (1.0 - done_before) * began.elapsed().div_duration_f64(allowed))
                .min(1.0),
                None => at.steps as f64 / stage_steps as f64,
            };
            self.progress.steps += 1;
            self.progress.own.target_bytes += tokens;
            run.count_step();

            let at = &self.progress.in_stage;
            let evaluation_is_due = !run.dev.is_empty() && at.evaluation_is_due(stage);
            let leaving = at.is_over() || run.is_paused();
            let saving = leaving || self.checkpoint_is_due();
            if !(evaluation_is_due || saving || interval.start.elapsed() > REPORT_INTERVAL) {
                continue;
            }
            let left = match run.deadline {
                Some(deadline) => deadline.saturating_duration_since(Instant::now()),
                None => {
                    let work_done = (at.done - done_before) * run.stage_size(index);
                    began.elapsed().mul_f64((all_work / work_done - 1.0).max(0.0))
                }
            };
            let point = self.report(stage, &interval)?;
            meter.show(&point, self.progress.in_stage.done, left);
            if evaluation_is_due {
                self.evaluate(stage, &point, &meter)?;
            }
            if saving {
                self.save()?;
            }
            if self.progress.in_stage.stopped_early() {
                meter.say("stopped early, because dev had stopped improving");
            }
            if leaving {
                return Ok(());
            }
            interval = Interval::new();
        }
    }

    /// `None` if the run was paused meanwhile.
    fn generate(&mut self, stage: &Stage, meter: &mut Meter) -> Result<Option<Generated>> {
        if !Generated::is_needed(stage) {
            return Ok(Some(Generated::default()));
        }
        let path = match &stage.teacher {
            Some(teacher) => teacher.clone(),
            None => self.run.folder.file(&format!(
                "{}-teacher-{}.byteglot",
                self.job.name,
                self.progress.stage + 1
            )),
        };
        // Kept in a file, so that a resumed stage has the teacher that it began with.
        if stage.teacher.is_none() && self.progress.in_stage.steps == 0 {
            let mut model = self.model();
            model.header.precision = Precision::Int8;
            models::save(&model, &path)?;
        }
        let run = self.run;
        let teacher = Teacher::new(
            &models::open(Some(&path))?,
            self.hardware,
            run.folder.file("translations"),
        )?;
        let generated = Generated::new(stage, &run.dataset, &teacher, |state| {
            meter.mention(state);
            !run.is_paused()
        })?;
        if run.is_paused() {
            return Ok(None);
        }
        generated.check()?;
        Ok(Some(generated))
    }

    fn report(&mut self, stage: &Stage, interval: &Interval) -> Result<TrainPoint> {
        let loss = self.learner.take_loss() / std::f64::consts::LN_2 / interval.tokens as f64;
        ensure!(loss.is_finite(), DIVERGED);
        let total = self.count_time();
        let point = TrainPoint {
            member: self.job.member,
            stage: stage.name.clone(),
            step: self.progress.steps,
            seconds: progress::seconds(total),
            target_bytes: total.target_bytes,
            bytes_per_second: interval.tokens as f64 / interval.start.elapsed().as_secs_f64(),
            loss,
            learning_rate: interval.learning_rate,
        };
        Event::Train(point.clone()).append_to(&self.run.folder.metrics())?;
        Ok(point)
    }

    fn evaluate(&mut self, stage: &Stage, at: &TrainPoint, meter: &Meter) -> Result<()> {
        let points = dev::measure(&self.model(), &self.run.dev)?;
        let mean = |value: fn(&DevPoint) -> f64| {
            points.iter().map(value).sum::<f64>() / points.len() as f64
        };
        let (loss, chrf) = (mean(|point| point.loss), mean(|point| point.chrf.unwrap_or_default()));
        meter.say(&format!("step {}, dev loss {loss:.3} bits/byte, chrF {chrf:.1}", at.step));
        self.progress.in_stage.record_evaluation(stage, loss, chrf);
        let placed = |point| {
            Event::Dev(DevPoint { member: at.member, step: at.step, seconds: at.seconds, ..point })
        };
        points.into_iter().try_for_each(|point| placed(point).append_to(&self.run.folder.metrics()))
    }

    fn checkpoint_is_due(&self) -> bool {
        let first = FIRST_CHECKPOINT_SECONDS
            .max(self.run.layout.parameters() as f64 / PARAMETERS_PER_SECOND);
        let gap = (progress::seconds(self.progress.own) / 2.0).max(first);
        self.saved_at.elapsed().as_secs_f64() >= gap.min(self.run.recipe.checkpoint_seconds)
    }

    /// Saves a checkpoint, and beside it a model and a report that can be used as they are.
    fn save(&mut self) -> Result<()> {
        self.count_time();
        let (run, path) = (self.run, self.job.checkpoint_path(self.run));
        Checkpoint::save(&self.progress, &self.learner.state(), &run.layout, &path)?;
        models::save(&self.model(), &run.folder.file(&format!("{}.byteglot", self.job.name)))?;
        report::write(&run.folder.metrics(), &run.folder.file("report.html"))?;
        self.saved_at = Instant::now();
        Ok(())
    }

    fn model(&self) -> Model {
        let member = start::member_of(&self.learner.state(), Values::download);
        let own = self.job.share_of(self.progress.own, self.run, self.hardware);
        self.run.model(vec![member], self.progress.inherited + own)
    }

    /// Brings `progress.own` up to now, and returns the total behind these weights.
    fn count_time(&mut self) -> Compute {
        let own = &mut self.progress.own;
        let seconds = if matches!(self.hardware, Hardware::Cpu(_)) {
            &mut own.cpu_seconds
        } else {
            &mut own.gpu_seconds
        };
        *seconds +=
            std::mem::replace(&mut self.counted_until, Instant::now()).elapsed().as_secs_f64();
        self.progress.inherited + self.progress.own
    }
}
