//! The folder `OUT.run` beside a run's model, and the rules that keep one run from harming another.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use byteglot_core::file::Model;
use serde::{Deserialize, Serialize};

use crate::{files, models};

const RECORD: &str = "run.json";
const METRICS: &str = "metrics.jsonl";

pub struct RunFolder {
    path: PathBuf,
    out: PathBuf,
    record: Record,
    /// Held for as long as the run lasts.
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// A checksum of what must stay the same for a run to go on: data, recipe and starting model.
    fingerprint: u32,
    /// Checksums of the files that this run may replace at `out`: its own, and one that `--force` gave up.
    replaceable: Vec<u32>,
}

/// The CRC-32 of what is written to it, which may be gigabytes.
#[derive(Default)]
struct Checksum(crc32fast::Hasher);

impl io::Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn checksum_of(path: &Path) -> Result<u32> {
    let mut checksum = Checksum::default();
    (File::open(path).and_then(|mut file| io::copy(&mut file, &mut checksum)))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(checksum.0.finalize())
}

impl RunFolder {
    /// Opens the folder of the same run, or makes a new one. `force` discards a different run, and
    /// lets this one replace a file at `out` once it has a model to put there.
    pub fn open(out: &Path, fingerprint: u32, force: bool) -> Result<Self> {
        let path = out.with_added_extension("run");
        let existing = out.exists().then(|| checksum_of(out)).transpose()?;
        let earlier: Option<Record> = match fs::read(path.join(RECORD)) {
            Ok(json) => Some(
                serde_json::from_slice(&json)
                    .with_context(|| format!("cannot read {}", path.join(RECORD).display()))?,
            ),
            Err(_) => None,
        };
        let is_own = |checksum| {
            earlier.as_ref().is_some_and(|record| {
                record.fingerprint == fingerprint && record.replaceable.contains(&checksum)
            })
        };
        ensure!(
            force || existing.is_none_or(is_own),
            "{} exists; choose another --out, or pass --force to replace it",
            out.display()
        );

        fs::create_dir_all(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let lock = File::create(path.join("lock"))
            .with_context(|| format!("cannot write in {}", path.display()))?;
        // Some network file systems have no locks, which is no reason to refuse to train on them.
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another byteglot is training in {}", path.display());
        }
        if earlier.is_none_or(|record| record.fingerprint != fingerprint) {
            let made_by_a_run = |file: &PathBuf| {
                file.extension().is_some_and(|end| {
                    ["checkpoint", "byteglot", "jsonl"].map(Into::into).contains(&end.to_owned())
                })
            };
            let old: Vec<PathBuf> = fs::read_dir(&path)?
                .flatten()
                .map(|entry| entry.path())
                .filter(made_by_a_run)
                .collect();
            ensure!(
                force || old.iter().all(|file| file.ends_with(METRICS)),
                "{} holds a run with other data or settings; choose another --out, or pass --force to discard it",
                path.display()
            );
            old.iter().try_for_each(fs::remove_file)?;
        }
        let record = Record { fingerprint, replaceable: existing.into_iter().collect() };
        let folder = Self { path, out: out.to_owned(), record, _lock: lock };
        folder.save_record()?;
        Ok(folder)
    }

    pub fn holds(out: &Path, fingerprint: u32) -> bool {
        let json = fs::read(out.with_added_extension("run").join(RECORD)).unwrap_or_default();
        serde_json::from_slice(&json).is_ok_and(|record: Record| record.fingerprint == fingerprint)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn metrics(&self) -> PathBuf {
        self.file(METRICS)
    }

    /// Writes the finished model, unless something else has taken its place since the run began.
    pub fn write_model(&mut self, model: &Model) -> Result<()> {
        let untouched =
            !self.out.exists() || self.record.replaceable.contains(&checksum_of(&self.out)?);
        ensure!(
            untouched,
            "{} appeared during the run; move it away and run the same command again",
            self.out.display()
        );
        let mut checksum = Checksum::default();
        model.write(&mut checksum)?;
        self.record.replaceable.push(checksum.0.finalize());
        self.save_record()?;
        models::save(model, &self.out)
    }

    fn save_record(&self) -> Result<()> {
        files::write_atomically(&self.file(RECORD), &serde_json::to_vec(&self.record)?)
    }
}
