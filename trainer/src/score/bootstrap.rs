//! Paired bootstrap resampling (Koehn 2004): could a difference come from the choice of sentences?

use rayon::prelude::*;
use serde::Serialize;

use super::{Scores, Statistics};

pub const SAMPLES: usize = 1000;

/// How far one system's score can be trusted.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    /// Half the width of the 95% confidence interval.
    pub margin: f64,
    /// The chance of so large a difference from the first system if the two were equally good.
    pub p_value: Option<f64>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimates {
    pub bleu: Estimate,
    pub chrf: Estimate,
    #[serde(rename = "chrf++")]
    pub chrf_plus_plus: Estimate,
}

/// Compares each system with the first. All hold statistics for the same sentences.
pub fn compare(systems: &[Vec<Statistics>]) -> Vec<Estimates> {
    let whole: Vec<Scores> =
        systems.iter().map(|system| system.iter().sum::<Statistics>().scores()).collect();
    let samples: Vec<Vec<Scores>> = systems.iter().map(|system| resample(system)).collect();
    let estimate = |system: usize, metric: fn(&Scores) -> f64| {
        let differences =
            samples[system].iter().zip(&samples[0]).map(|(a, b)| metric(a) - metric(b));
        let observed = metric(&whole[system]) - metric(&whole[0]);
        Estimate {
            margin: margin(samples[system].iter().map(metric).collect()),
            p_value: (system > 0).then(|| p_value(observed, differences.collect())),
        }
    };
    (0..systems.len())
        .map(|system| Estimates {
            bleu: estimate(system, |scores| scores.bleu),
            chrf: estimate(system, |scores| scores.chrf),
            chrf_plus_plus: estimate(system, |scores| scores.chrf_plus_plus),
        })
        .collect()
}

/// A sample's number is its seed, so every system is scored on the same draws.
fn resample(sentences: &[Statistics]) -> Vec<Scores> {
    let score_sample = |sample: usize| {
        let mut random = fastrand::Rng::with_seed(sample as u64);
        let drawn = sentences.iter().map(|_| &sentences[random.usize(..sentences.len())]);
        drawn.sum::<Statistics>().scores()
    };
    (0..SAMPLES).into_par_iter().map(score_sample).collect()
}

fn margin(mut scores: Vec<f64>) -> f64 {
    scores.sort_by(f64::total_cmp);
    let tail = scores.len() / 40;
    (scores[scores.len() - 1 - tail] - scores[tail]) / 2.0
}

/// Two-sided. Centring the differences on zero makes them those of two equally good systems.
fn p_value(observed: f64, differences: Vec<f64>) -> f64 {
    let mean = differences.iter().sum::<f64>() / differences.len() as f64;
    let as_large = differences.iter().filter(|&d| (d - mean).abs() >= observed.abs()).count();
    (as_large + 1) as f64 / (differences.len() + 1) as f64
}
