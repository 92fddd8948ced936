//! A training run, from a recipe and its data to an ensemble.
//!
//! A run is a list of jobs: one for the stages that all members share, if there are any, and then
//! one for each member. Each job keeps a checkpoint in the run's folder, and the same command goes
//! on from those.

mod begin;
mod checkpoint;
mod describe;
mod dev;
mod folder;
mod generate;
mod job;
mod length;
mod memory;
mod meter;
mod noise;
mod progress;
mod sampler;
mod start;
mod teacher;

use std::{
    path::Path,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use byteglot_burn::train::Hardware;
use byteglot_core::{
    file::{Compute, Header, Member, Model},
    model::{Codes, Layout, TagPlace},
    subwords::Subwords,
};
use checkpoint::Checkpoint;
pub use describe::is_begun;
pub use folder::RunFolder;
pub use generate::BACK_TRANSLATED;
use indicatif::MultiProgress;
use job::Job;

use crate::{
    data::{Dataset, DevSet},
    recipe::Recipe,
};

const DIVERGED: &str =
    "training diverged; the last checkpoint is untouched; try a lower learning_rate";

/// Set by Ctrl-C. Every job then saves and stops at the end of its step.
pub static PAUSE: AtomicBool = AtomicBool::new(false);

/// What the command line adds to a recipe.
pub struct Settings<'a> {
    pub out: &'a Path,
    pub init: Option<Model>,
    pub subwords: Option<Subwords>,
    /// One for each member that can train at the same time.
    pub devices: Vec<Hardware>,
    /// The number of the first member, counted from 0, for members that are trained apart.
    pub first_member: usize,
    pub force: bool,
    /// When the command started, which is when `minutes` starts.
    pub started: Instant,
    pub pause_at: Option<Instant>,
    pub pause_after_steps: Option<u64>,
}

pub struct Run {
    recipe: Recipe,
    dataset: Dataset,
    /// A sample of each direction's dev set.
    pub dev: Vec<DevSet>,
    header: Header,
    layout: Layout,
    codes: Codes,
    init: Option<Model>,
    devices: Vec<Hardware>,
    first_member: usize,
    pub folder: RunFolder,
    bars: MultiProgress,
    started: Instant,
    /// When training must end, if the recipe has `minutes`.
    deadline: Option<Instant>,
    pause_at: Option<Instant>,
    steps_until_pause: AtomicU64,
}

impl Run {
    pub fn open(recipe: Recipe, dataset: Dataset, settings: Settings) -> Result<Self> {
        let Settings {
            out,
            init,
            subwords,
            devices,
            first_member,
            force,
            started,
            pause_at,
            pause_after_steps,
        } = settings;
        let mut header =
            describe::header(&describe::without_folders(&recipe), &dataset, init.as_ref())?;
        header.subwords = subwords;
        check_targets(&header)?;
        let mut teacher_bytes = 0;
        for stage in &recipe.stages {
            sampler::check_stage(stage, &dataset)
                .with_context(|| format!("stage {:?}", stage.name))?;
            if let Some(teacher) = &stage.teacher {
                let teacher = crate::models::index(Some(teacher))?;
                teacher_bytes = teacher_bytes.max(teacher.file_bytes() as u64);
                header.card.inherit(teacher.header.card.sources, &teacher.header.card.licence);
            }
        }
        let layout = Layout::new(&recipe.model);
        eprintln!("Each member has {:.1} million parameters.", layout.parameters() as f64 / 1e6);
        let init_bytes =
            init.as_ref().map_or(0, |init| 4 * layout.parameters() * init.members.len() as u64);
        memory::check(&layout, &recipe.optimiser, &devices, init_bytes + teacher_bytes)?;

        let domains = dataset.corpora.iter().filter_map(|corpus| corpus.domain.as_deref());
        let tags = dataset
            .languages
            .iter()
            .map(|language| language.code.as_str())
            .chain(domains)
            .chain([generate::BACK_TRANSLATED]);
        Ok(Self {
            folder: RunFolder::open(
                out,
                describe::fingerprint(&recipe, &dataset, init.as_ref(), first_member)?,
                force,
            )?,
            dev: dev::sample(&header, &dataset.dev, recipe.dev_lines),
            codes: Codes::new(&recipe.model, header.subwords.as_ref(), tags),
            layout,
            devices,
            bars: MultiProgress::new(),
            deadline: None,
            steps_until_pause: AtomicU64::new(pause_after_steps.unwrap_or(u64::MAX)),
            recipe,
            dataset,
            header,
            init,
            first_member,
            started,
            pause_at,
        })
    }

    /// Trains what is left, each device taking members in turn. `None` if it was paused.
    pub fn train(&mut self) -> Result<Option<Model>> {
        let devices = self.devices.clone();
        let (trunk, members) = self.jobs();
        let mut lanes = vec![Vec::new(); devices.len()];
        for (index, job) in members.iter().enumerate() {
            let lane = index % devices.len();
            lanes[lane].push(self.assess(job, &devices[lane])?);
        }
        let trunk_left = trunk.as_ref().map(|job| self.assess(job, &devices[0])).transpose()?;
        let longest = |of: fn(&Remaining) -> f64| {
            lanes.iter().map(|lane| lane.iter().map(of).sum()).fold(0.0, f64::max)
        };
        self.deadline = self.deadline_after(
            trunk_left.as_ref().map_or(0.0, |left| left.seconds_spent)
                + longest(|left| left.seconds_spent),
        );

        // Members that have branched would not see any further training of the trunk.
        if let Some(trunk) =
            trunk_left.filter(|_| !members.iter().any(|job| job.checkpoint_path(self).exists()))
        {
            self.train_in_turn(&[trunk], &devices[0], longest(|left| left.work))?;
        }
        let run = &*self;
        std::thread::scope(|scope| {
            let start = |(lane, device)| scope.spawn(move || run.train_in_turn(lane, device, 0.0));
            let threads: Vec<_> =
                lanes.iter().map(Vec::as_slice).zip(&devices).map(start).collect();
            threads.into_iter().try_for_each(|thread| {
                thread.join().ok().context(
                    "the device failed; run the same command to go on from the last checkpoint",
                )?
            })
        })?;
        if self.is_paused() {
            return Ok(None);
        }

        let (mut finished, mut compute) = (Vec::new(), Compute::default());
        for (job, hardware) in members.iter().zip(devices.iter().cycle()) {
            let Checkpoint { progress, state } =
                self.checkpoint(job)?.context("a checkpoint has gone missing")?;
            let own = job.share_of(progress.own, self, hardware);
            compute = if finished.is_empty() { progress.inherited } else { compute } + own;
            finished.push(start::member_of(&state, Vec::clone));
        }
        Ok(Some(self.model(finished, compute)))
    }

    /// The job of the shared stages, and the members' jobs.
    fn jobs(&self) -> (Option<Job>, Vec<Job>) {
        let (shared, all) = (self.recipe.shared_stages(), self.recipe.stages.len());
        let trunk = (shared > 0).then(|| Job {
            name: "trunk".into(),
            member: self.first_member,
            stages: 0..shared,
        });
        let member = |member: usize| Job {
            name: format!("member-{}", member + 1),
            member,
            stages: shared..all,
        };
        (trunk, (self.first_member..).take(self.recipe.members).map(member).collect())
    }

    fn checkpoint(&self, job: &Job) -> Result<Option<Checkpoint>> {
        Checkpoint::load(&self.layout, &job.checkpoint_path(self))
    }

    fn resume(&self, job: &Job, hardware: &Hardware) -> Result<Option<Checkpoint>> {
        let mut checkpoint = self.checkpoint(job)?;
        checkpoint
            .iter_mut()
            .for_each(|checkpoint| job.reopen(self, &mut checkpoint.progress, hardware));
        Ok(checkpoint)
    }

    fn assess<'a>(&self, job: &'a Job, hardware: &Hardware) -> Result<Remaining<'a>> {
        let progress = self.resume(job, hardware)?.map(|checkpoint| checkpoint.progress);
        let seconds_spent =
            progress.as_ref().map_or(0.0, |progress| progress::seconds(progress.own));
        Ok(Remaining { job, work: job.work_left(self, progress.as_ref()), seconds_spent })
    }

    fn train_in_turn(
        &self,
        jobs: &[Remaining],
        hardware: &Hardware,
        work_after: f64,
    ) -> Result<()> {
        for (index, Remaining { job, work, .. }) in jobs.iter().enumerate() {
            if *work == 0.0 || self.is_paused() {
                continue;
            }
            let start = match self.resume(job, hardware)? {
                Some(checkpoint) => {
                    self.bars.suspend(|| {
                        eprintln!("{}: resuming from step {}", job.name, checkpoint.progress.steps)
                    });
                    checkpoint
                }
                None => self.begin(job)?,
            };
            job.train(
                self,
                hardware,
                start,
                work_after + jobs[index + 1..].iter().map(|later| later.work).sum::<f64>(),
            )?;
        }
        Ok(())
    }

    fn member_seed(&self, member: usize) -> u64 {
        mix_seed(self.recipe.seed, member as u64)
    }

    fn count_step(&self) {
        if self.steps_until_pause.fetch_sub(1, Relaxed) == 1
            || self.pause_at.is_some_and(|time| time <= Instant::now())
        {
            PAUSE.store(true, Relaxed);
        }
    }

    fn is_paused(&self) -> bool {
        PAUSE.load(Relaxed)
    }

    /// `compute` is this run's; the card adds that of the model that it started from.
    fn model(&self, members: Vec<Member>, compute: Compute) -> Model {
        let mut header = self.header.clone();
        header.card.compute = header.card.compute + compute;
        Model { header, members }
    }
}

/// What a job has behind it and before it.
#[derive(Clone)]
struct Remaining<'a> {
    job: &'a Job,
    work: f64,
    seconds_spent: f64,
}

fn check_targets(header: &Header) -> Result<()> {
    let has_tags = header.shape.standard.as_ref().is_none_or(|model| model.tags != TagPlace::None);
    let mut targets = header.directions.iter().map(|(_, to)| to);
    let first = targets.next();
    ensure!(
        has_tags || targets.all(|to| Some(to) == first),
        "a model with no tags can write only one language; train one direction, or set tags = \"first\" in [model.standard]"
    );
    Ok(())
}

/// A seed for one part of a run, unrelated to those of the other parts.
fn mix_seed(seed: u64, part: u64) -> u64 {
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ part).u64(..)
}
