//! Runs a grid of recipes and seeds, and compares the systems.
//!
//! 1. `grid` reads the file, at one of its sizes.
//! 2. `plan` turns it into jobs, each of which trains one member or translates one test set.
//! 3. `jobs` runs them, and leaves a record in the folder of each that is finished.
//! 4. `results` gathers those records, `compare` weighs the differences, and `write` shows them.

mod compare;
mod grid;
mod jobs;
mod plan;
mod results;
mod test_set;
mod write;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::atomic::Ordering::Relaxed,
};

use anyhow::{Context, Result, bail, ensure};
use grid::Grid;
pub use grid::Size;
pub use jobs::{TrainCommand, Worker};
use plan::{Plan, Work};
use results::Results;

use crate::{commands::UsageError, files, train::PAUSE};

pub struct Experiment {
    grid: Grid,
    plan: Plan,
    /// Of its tables and its plot.
    name: String,
    out: PathBuf,
}

impl Experiment {
    pub fn open(path: &Path, size: Size, corpora: &Path, out: &Path) -> Result<Self> {
        let grid = Grid::open(path, size)?;
        let plan = Plan::new(&grid, corpora).with_context(|| path.display().to_string())?;
        let name = format!("{}-{size}", path.file_stem().unwrap_or_default().to_string_lossy());
        Ok(Self { grid, plan, name, out: out.to_owned() })
    }

    /// A line for each job: its number, its state, its name and the jobs that it needs.
    pub fn list(&self) -> String {
        let line = |(index, job): (usize, &plan::Job)| {
            let state = if self.is_finished(index) { "finished" } else { "to do" };
            format!("{}\t{state}\t{}\t{}\n", index + 1, job.name, numbers(&job.needs))
        };
        self.plan.jobs.iter().enumerate().map(line).collect()
    }

    /// Runs every job that is neither finished nor in the hands of another process.
    pub fn run_all(&self, worker: &Worker) -> Result<()> {
        let count = self.plan.jobs.len();
        // From the top each time, since another process may have finished what a job waited for.
        while let Some((index, _lock)) = self.claim_next()? {
            self.run(index, worker)?;
        }
        let left = (0..count).filter(|&index| !self.is_finished(index)).count();
        if left > 0 {
            eprintln!("{left} jobs are left to the other processes that are running this grid.");
        }
        Ok(())
    }

    /// Runs one job, counted from 1.
    pub fn run_one(&self, number: usize, worker: &Worker) -> Result<()> {
        let count = self.plan.jobs.len();
        ensure!(
            (1..=count).contains(&number),
            UsageError(format!("--job must be from 1 to {count}"))
        );
        let index = number - 1;
        let missing = self.missing(index);
        match self.is_finished(index) {
            true => eprintln!("Job {number} is already finished."),
            false if !missing.is_empty() => {
                bail!("job {number} needs these jobs to finish first: {}", numbers(&missing))
            }
            false => {
                let _lock = self.claim(index)?.context("another byteglot has taken that job")?;
                self.run(index, worker)?;
            }
        }
        Ok(())
    }

    fn run(&self, index: usize, worker: &Worker) -> Result<()> {
        const INTERRUPTED: &str = "interrupted; the same command goes on from here";
        ensure!(!PAUSE.load(Relaxed), INTERRUPTED);
        let job = &self.plan.jobs[index];
        eprintln!("Job {} of {}: {}", index + 1, self.plan.jobs.len(), job.name);
        match &job.work {
            Work::Train(training) => self.train(index, training, worker),
            Work::Translate { test, beam } => {
                self.translate(index, *test, *beam, worker).and_then(|()| self.report().map(drop))
            }
        }
        .with_context(|| format!("job {}", index + 1))
    }

    /// Writes the tables and the plot of what is finished, and gives the Markdown.
    pub fn report(&self) -> Result<String> {
        // Held while the records are read, so that an older report never replaces a newer one.
        let lock = lock_file(&self.out)?;
        lock.lock().ok();
        let results = Results::gather(self)?;
        let markdown = write::markdown(&results);
        let json = serde_json::to_string_pretty(&results)? + "\n";
        for (kind, text) in [("md", &markdown), ("json", &json), ("svg", &write::plot(&results))] {
            let path = self.out.join(&self.name).with_added_extension(kind);
            files::write_atomically(&path, text.as_bytes())?;
        }
        Ok(markdown)
    }

    fn folder(&self, index: usize) -> PathBuf {
        self.out.join("jobs").join(&self.plan.jobs[index].name)
    }

    fn missing(&self, index: usize) -> Vec<usize> {
        self.plan.jobs[index].needs.iter().copied().filter(|&job| !self.is_finished(job)).collect()
    }

    fn claim_next(&self) -> Result<Option<(usize, File)>> {
        for index in 0..self.plan.jobs.len() {
            if !self.is_finished(index)
                && self.missing(index).is_empty()
                && let Some(lock) = self.claim(index)?
            {
                return Ok(Some((index, lock)));
            }
        }
        Ok(None)
    }

    /// `None` if another process has the job, or has just finished it.
    fn claim(&self, index: usize) -> Result<Option<File>> {
        let lock = lock_file(&self.folder(index))?;
        // A file system without locks gives another error. Jobs run there by their numbers.
        let is_taken = matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
        Ok((!is_taken && !self.is_finished(index)).then_some(lock))
    }
}

fn lock_file(folder: &Path) -> Result<File> {
    let open = || {
        fs::create_dir_all(folder)?;
        File::options().create(true).append(true).open(folder.join(".lock"))
    };
    open().with_context(|| format!("cannot write in {}", folder.display()))
}

/// Places in the list of jobs, as users count them.
fn numbers(jobs: &[usize]) -> String {
    jobs.iter().map(|job| (job + 1).to_string()).collect::<Vec<_>>().join(",")
}
