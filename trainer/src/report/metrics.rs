//! A run's metrics: one JSON object a line, appended as training goes.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Train(TrainPoint),
    Dev(DevPoint),
}

/// Training since the previous point.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrainPoint {
    /// Counted from 0.
    pub member: usize,
    pub stage: String,
    /// The member's steps so far, through all stages. So are `seconds` and `target_bytes`.
    pub step: u64,
    pub seconds: f64,
    pub target_bytes: u64,
    pub bytes_per_second: f64,
    /// In bits per target byte.
    pub loss: f64,
    pub learning_rate: f64,
}

/// One direction of one dev set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DevPoint {
    pub member: usize,
    pub step: u64,
    pub seconds: f64,
    pub from: String,
    pub to: String,
    /// In bits per target byte.
    pub loss: f64,
    /// Absent where only the loss was measured, which is much quicker.
    pub chrf: Option<f64>,
    pub samples: Vec<Sample>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub source: String,
    pub reference: String,
    pub translation: String,
}

impl Event {
    /// Adds this event to the end of a metrics file, in one write.
    pub fn append_to(&self, path: &Path) -> Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        let file = OpenOptions::new().create(true).append(true).open(path);
        let written = file.and_then(|mut file| file.write_all(line.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

/// The points of a run in order of step, by member.
#[derive(Default)]
pub struct History {
    pub training: BTreeMap<usize, Vec<TrainPoint>>,
    /// By direction first.
    pub dev: BTreeMap<String, BTreeMap<usize, Vec<DevPoint>>>,
    /// Lines that are no event, such as one cut short by a kill.
    pub unreadable_lines: usize,
}

impl History {
    /// A resumed run repeats the steps since its checkpoint. The later points are the true ones.
    pub fn parse(metrics: &[u8]) -> Self {
        let mut history = Self::default();
        for line in metrics.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            match serde_json::from_slice(line) {
                Ok(Event::Train(point)) => {
                    let points = history.training.entry(point.member).or_default();
                    points.truncate(points.partition_point(|earlier| earlier.step < point.step));
                    points.push(point);
                }
                Ok(Event::Dev(point)) => {
                    let members = history.dev.entry(format!("{} → {}", point.from, point.to));
                    let points = members.or_default().entry(point.member).or_default();
                    points.truncate(points.partition_point(|earlier| earlier.step < point.step));
                    points.push(point);
                }
                Err(_) => history.unreadable_lines += 1,
            }
        }
        history
    }
}
