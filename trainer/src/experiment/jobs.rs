//! The two kinds of job, and the records that they leave.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use byteglot_core::{
    file::{DirectionScores, Model},
    model::Layout,
    translator::{Options, Translator},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::{Experiment, plan::Training};
use crate::{
    device::DeviceArgs,
    evaluate::{Evaluation, evaluate},
    files, models,
    score::bootstrap,
};

/// Written last, so a job that has one is finished.
const RECORD: &str = "finished.json";
const MODEL: &str = "model.byteglot";
/// The CPU time of a training job's earlier legs.
const CPU_SECONDS: &str = "cpu-seconds.json";

pub struct Worker<'a> {
    /// Does what `byteglot train` does.
    pub train: &'a dyn Fn(&TrainCommand) -> Result<()>,
    pub device: &'a DeviceArgs,
}

pub struct TrainCommand<'a> {
    pub recipe: &'a Path,
    pub init: Option<&'a Path>,
    pub steps: u64,
    /// Counted from 1.
    pub member: u8,
    pub out: &'a Path,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Trained {
    pub parameters: u64,
    /// With those of the model that it went on from, as its card counts them. So are GPU seconds.
    pub target_bytes: u64,
    pub gpu_seconds: f64,
    /// Of this job's process, on all its threads. Other work on the same cores adds little to it.
    pub cpu_seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Translated {
    pub scores: DirectionScores,
    /// The chrF of each bootstrap sample. Every job on a test set draws the same samples.
    pub samples: Vec<f32>,
}

impl Experiment {
    pub(super) fn is_finished(&self, index: usize) -> bool {
        self.folder(index).join(RECORD).exists()
    }

    pub(super) fn record<T: DeserializeOwned>(&self, index: usize) -> Result<Option<T>> {
        read_json(&self.folder(index).join(RECORD))
    }

    fn model_path(&self, index: usize) -> PathBuf {
        self.folder(index).join(MODEL)
    }

    pub(super) fn train(&self, index: usize, training: &Training, worker: &Worker) -> Result<()> {
        let (folder, out) = (self.folder(index), self.model_path(index));
        let mut recipe = training.recipe.clone();
        for &test in &training.unseen {
            recipe.dev.push(self.plan.tests[test].write(&self.out.join("tests"))?);
        }
        let recipe_path = folder.join("recipe.toml");
        files::write_atomically(&recipe_path, recipe.to_toml()?.as_bytes())?;

        let parent = self.plan.jobs[index].needs.first().map(|&job| self.model_path(job));
        let earlier: f64 = read_json(&folder.join(CPU_SECONDS))?.unwrap_or_default();
        let started = cpu_seconds();
        let outcome = (worker.train)(&TrainCommand {
            recipe: &recipe_path,
            init: parent.as_deref().or(training.init.as_deref()),
            steps: training.steps,
            member: training.member as u8 + 1,
            out: &out,
        });
        let cpu_seconds = earlier + cpu_seconds() - started;
        outcome
            .or_else(|error| write_json(&folder.join(CPU_SECONDS), &cpu_seconds).and(Err(error)))?;

        let header = models::open(Some(&out))?.header;
        let record = Trained {
            parameters: Layout::new(&header.shape).parameters(),
            target_bytes: header.card.compute.target_bytes,
            gpu_seconds: header.card.compute.gpu_seconds,
            cpu_seconds,
        };
        write_json(&folder.join(RECORD), &record)?;
        remove_checkpoints(&out.with_added_extension("run"))
    }

    pub(super) fn translate(
        &self,
        index: usize,
        test: usize,
        beam: usize,
        worker: &Worker,
    ) -> Result<()> {
        let open = |&job: &usize| models::open(Some(&self.model_path(job)));
        let parts = self.plan.jobs[index].needs.iter().map(open).collect::<Result<Vec<_>>>()?;
        let header = parts[0].header.clone();
        let model =
            Model { header, members: parts.into_iter().flat_map(|part| part.members).collect() };
        let translator = Translator::new(&model.header, worker.device.engine(&model)?);
        let options = Options { beam, ..Options::default() };
        let Evaluation { scores, samples, lines } =
            evaluate(&translator, &self.plan.tests[test].set, &options)?;

        let folder = self.folder(index);
        let translations = samples.iter().map(|sample| &sample.translation);
        files::write_lines(&folder.join("translations.txt"), translations)?;
        let samples = bootstrap::resample(&lines).iter().map(|sample| sample.chrf as f32).collect();
        write_json(&folder.join(RECORD), &Translated { scores, samples })
    }
}

/// They are many times the size of the model, and a finished job is never extended.
fn remove_checkpoints(run: &Path) -> Result<()> {
    for entry in fs::read_dir(run)? {
        let path = entry?.path();
        if path.extension().is_some_and(|kind| kind == "checkpoint" || kind == "byteglot") {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

/// Zero on a system that does not tell.
fn cpu_seconds() -> f64 {
    let (Ok(id), Ok(mut system)) = (sysinfo::get_current_pid(), System::new()) else { return 0.0 };
    let cpu = ProcessRefreshKind::nothing().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, cpu);
    system.process(id).map_or(0.0, |process| process.accumulated_cpu_time() as f64 / 1000.0)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    let advice =
        || format!("cannot read {}; delete its folder to run the job again", path.display());
    path.exists().then(read).transpose().with_context(advice)
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    files::write_atomically(path, &serde_json::to_vec(value)?)
}
