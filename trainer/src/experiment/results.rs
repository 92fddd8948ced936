//! What the finished jobs add up to.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::{
    Experiment, Size,
    compare::{Comparison, SeedNoise, mean, variance},
    jobs::{Trained, Translated},
    plan::{Row, Run, Work},
};
use crate::score::{Signatures, bootstrap};

/// Stands for all test sets together, each counting the same.
const MEAN: &str = "mean";

#[derive(Serialize)]
pub struct Results {
    pub question: String,
    pub size: Size,
    pub seeds: Vec<u64>,
    pub beam: usize,
    pub jobs: usize,
    pub finished_jobs: usize,
    pub signatures: Signatures,
    /// The number of lines in each test set.
    pub tests: Vec<(String, usize)>,
    pub costs: Vec<Cost>,
    pub scores: Vec<Score>,
    pub comparisons: Vec<Comparison>,
}

/// What one run of a row took to train, with the models that it went on from.
#[derive(Default, Serialize)]
pub struct Cost {
    pub system: String,
    /// Of one member.
    pub parameters: u64,
    pub target_bytes: f64,
    pub cpu_seconds: f64,
    pub gpu_seconds: f64,
}

/// A row on a test set. Scores are means over its finished runs.
#[derive(Serialize)]
pub struct Score {
    pub test: String,
    pub system: String,
    pub chrf: f64,
    /// The standard deviation of the runs' chrF.
    pub spread: Option<f64>,
    /// Half the width of the 95% bootstrap interval of `chrf`.
    pub margin: f64,
    pub bleu: f64,
    pub copy_chrf: f64,
    pub wrong_lines_chrf: f64,
    pub planned_runs: usize,
    pub runs: Vec<RunScore>,
    #[serde(skip)]
    pub samples: Vec<f64>,
}

#[derive(Serialize)]
pub struct RunScore {
    pub seed: u64,
    /// Counted from 1. The others follow it, round the ring of members.
    pub first_member: usize,
    pub chrf: f32,
}

impl Score {
    pub fn beats_its_controls(&self) -> bool {
        self.chrf - self.margin > self.copy_chrf.max(self.wrong_lines_chrf)
    }
}

/// By job.
struct Records<'a> {
    experiment: &'a Experiment,
    trained: BTreeMap<usize, Trained>,
    translated: BTreeMap<usize, Translated>,
}

impl Results {
    pub fn gather(experiment: &Experiment) -> Result<Self> {
        let (records, Experiment { grid, plan, .. }) = (Records::read(experiment)?, experiment);
        let mut groups: Vec<(&str, Vec<usize>)> = (plan.tests.iter().enumerate())
            .map(|(index, test)| (test.set.name.as_str(), vec![index]))
            .collect();
        if groups.len() > 1 {
            groups.push((MEAN, (0..groups.len()).collect()));
        }

        let (mut scores, mut comparisons) = (Vec::new(), Vec::new());
        for (name, tests) in &groups {
            let by_row: Vec<_> =
                plan.rows.iter().map(|row| records.score(row, name, tests)).collect();
            let noise = |row: usize| {
                let is_single =
                    |other: &Row| other.system == plan.rows[row].system && other.size == 1;
                let singles =
                    plan.rows.iter().position(is_single).and_then(|row| by_row[row].as_ref());
                SeedNoise::of(&by_row[row].as_ref()?.runs, singles.map(|score| &score.runs[..]))
            };
            comparisons.extend(plan.comparisons.iter().filter_map(|&[this, that]| {
                let sides = [by_row[this].as_ref()?, by_row[that].as_ref()?];
                Some(Comparison::new(sides, [noise(this), noise(that)]))
            }));
            scores.extend(by_row.into_iter().flatten());
        }
        let lines = plan.tests.iter().map(|test| (test.set.name.clone(), test.set.sources.len()));
        Ok(Self {
            question: grid.question.clone(),
            size: grid.size,
            seeds: grid.form.seeds.clone(),
            beam: grid.form.beam,
            jobs: plan.jobs.len(),
            finished_jobs: records.trained.len() + records.translated.len(),
            signatures: Signatures::new(1),
            tests: lines.collect(),
            costs: plan.rows.iter().filter_map(|row| records.mean_cost(row)).collect(),
            scores,
            comparisons,
        })
    }
}

impl<'a> Records<'a> {
    fn read(experiment: &'a Experiment) -> Result<Self> {
        let (mut trained, mut translated) = (BTreeMap::new(), BTreeMap::new());
        for (index, job) in experiment.plan.jobs.iter().enumerate() {
            match job.work {
                Work::Train(_) => trained.extend(experiment.record(index)?.map(|it| (index, it))),
                Work::Translate { .. } => {
                    translated.extend(experiment.record(index)?.map(|it| (index, it)))
                }
            }
        }
        Ok(Self { experiment, trained, translated })
    }

    /// `None` until a run has translated all of `tests`.
    fn score(&self, row: &Row, name: &str, tests: &[usize]) -> Option<Score> {
        let (mut runs, mut records) = (Vec::new(), Vec::new());
        for Run { seed, members, jobs } in &row.runs {
            let own: Option<Vec<&Translated>> =
                tests.iter().map(|test| self.translated.get(jobs.get(test)?)).collect();
            let Some(own) = own else { continue };
            let chrf = mean(own.iter().map(|record| record.scores.chrf)) as f32;
            runs.push(RunScore { seed: *seed, first_member: members[0] + 1, chrf });
            records.extend(own);
        }
        let overall = |of: &dyn Fn(&Translated) -> f32| mean(records.iter().map(|&one| of(one)));
        let samples: Vec<f64> = (0..records.iter().map(|record| record.samples.len()).min()?)
            .map(|sample| overall(&|record| record.samples[sample]))
            .collect();
        Some(Score {
            test: name.into(),
            system: row.name.clone(),
            chrf: overall(&|record| record.scores.chrf),
            spread: variance(&runs.iter().map(|run| run.chrf.into()).collect::<Vec<_>>())
                .map(f64::sqrt),
            margin: bootstrap::margin(samples.clone()),
            bleu: overall(&|record| record.scores.bleu),
            copy_chrf: overall(&|record| record.scores.copy_chrf),
            wrong_lines_chrf: overall(&|record| record.scores.wrong_lines_chrf),
            planned_runs: row.runs.len(),
            runs,
            samples,
        })
    }

    fn mean_cost(&self, row: &Row) -> Option<Cost> {
        let costs: Vec<Cost> = row.runs.iter().filter_map(|run| self.cost(run)).collect();
        Some(Cost {
            system: row.name.clone(),
            parameters: costs.first()?.parameters,
            target_bytes: mean(costs.iter().map(|cost| cost.target_bytes)),
            cpu_seconds: mean(costs.iter().map(|cost| cost.cpu_seconds)),
            gpu_seconds: mean(costs.iter().map(|cost| cost.gpu_seconds)),
        })
    }

    /// Counts each job behind the run once, however many of its models went on from that job.
    fn cost(&self, run: &Run) -> Option<Cost> {
        let needs = |job: usize| &self.experiment.plan.jobs[job].needs;
        let members = run.jobs.values().flat_map(|&job| needs(job));
        let lineage =
            |&job: &usize| std::iter::successors(Some(job), |&job| needs(job).first().copied());
        let mut cost = Cost::default();
        for job in members.flat_map(lineage).collect::<BTreeSet<_>>() {
            let own = self.trained.get(&job)?;
            let parent = needs(job).first().and_then(|parent| self.trained.get(parent));
            let parent = parent.copied().unwrap_or_default();
            cost.parameters = own.parameters;
            cost.target_bytes += own.target_bytes as f64 - parent.target_bytes as f64;
            cost.gpu_seconds += own.gpu_seconds - parent.gpu_seconds;
            cost.cpu_seconds += own.cpu_seconds;
        }
        Some(cost)
    }
}
