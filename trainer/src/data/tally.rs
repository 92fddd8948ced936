//! The account of what cleaning kept and dropped.

use std::collections::BTreeMap;
use std::fmt;

use byteglot_formats::ReadReport;
use serde::Serialize;

/// Why a pair or a line is dropped. Each is counted once, under the first rule that it breaks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Skipped,
    Empty,
    TooShort,
    TooLong,
    Ratio,
    Script,
    Language,
    Copy,
    DevOverlap,
    Unusable,
    Duplicate,
    SampledDown,
}

impl Rule {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Skipped => "skipped by the recipe",
            Self::Empty => "one side is empty",
            Self::TooShort => "too short",
            Self::TooLong => "too long",
            Self::Ratio => "one side is far longer",
            Self::Script => "wrong script",
            Self::Language => "a side is in the other's language",
            Self::Copy => "both sides are the same",
            Self::DevOverlap => "in a dev set",
            Self::Unusable => "nothing to learn once prepared",
            Self::Duplicate => "duplicate",
            Self::SampledDown => "sampled down",
        }
    }
}

/// The counts for one corpus or monolingual file.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub name: String,
    pub kept: usize,
    /// By reason.
    pub dropped: BTreeMap<&'static str, usize>,
    /// How many long lines were split, and how many they became. The other counts are of those.
    pub split: [usize; 2],
    /// What the file's reader had to say.
    pub notes: Vec<String>,
}

impl Tally {
    pub(super) fn drop(&mut self, rule: Rule) {
        *self.dropped.entry(rule.reason()).or_default() += 1;
    }

    pub(super) fn add_reader(&mut self, report: ReadReport) {
        for (reason, skipped) in report.skipped {
            *self.dropped.entry(reason).or_default() += skipped.count;
        }
        self.notes.extend(report.notes);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let read = self.kept + self.dropped.values().sum::<usize>();
        write!(f, "{}: kept {} of {read}", self.name, self.kept)?;
        let reasons = self.dropped.iter().map(|(reason, count)| format!("{reason}: {count}"));
        if !self.dropped.is_empty() {
            write!(f, " ({})", reasons.collect::<Vec<_>>().join(", "))?;
        }
        if let [long @ (1..), pieces] = self.split {
            write!(f, "; split {long} long ones into {pieces}")?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}

/// Displays as one line for each file, and a total.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CleaningReport {
    pub corpora: Vec<Tally>,
    pub monolingual: Vec<Tally>,
    /// Pairs set aside as dev sets. They are among those dropped as "in a dev set".
    pub held_out: usize,
}

impl CleaningReport {
    /// The counts of all parallel corpora together.
    pub fn total(&self) -> Tally {
        let mut total = Tally { name: "all corpora".into(), ..Tally::default() };
        for tally in &self.corpora {
            total.kept += tally.kept;
            for (reason, count) in &tally.dropped {
                *total.dropped.entry(reason).or_default() += count;
            }
        }
        total
    }
}

impl fmt::Display for CleaningReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<String> =
            self.corpora.iter().chain(&self.monolingual).map(Tally::to_string).collect();
        if self.corpora.len() > 1 {
            lines.push(self.total().to_string());
        }
        if self.held_out > 0 {
            lines.push(format!("held out {} pairs as a dev set", self.held_out));
        }
        f.write_str(&lines.join("\n"))
    }
}
