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
    /// Its lead over the first system, and the 95% confidence interval of that lead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
}

/// One system's lead over another on the same sentences.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Difference {
    pub difference: f64,
    /// With 95% confidence.
    pub interval: [f64; 2],
    pub p_value: f64,
}

impl Difference {
    /// `samples` holds the lead in each bootstrap sample.
    pub fn new(difference: f64, samples: Vec<f64>) -> Self {
        Self { difference, p_value: p_value(difference, &samples), interval: interval(samples) }
    }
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
        let lead = (system > 0).then(|| Difference::new(observed, differences.collect()));
        Estimate {
            margin: margin(samples[system].iter().map(metric).collect()),
            p_value: lead.map(|lead| lead.p_value),
            difference: lead.map(|lead| lead.difference),
            interval: lead.map(|lead| lead.interval),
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
pub fn resample(sentences: &[Statistics]) -> Vec<Scores> {
    let score_sample = |sample: usize| {
        let mut random = fastrand::Rng::with_seed(sample as u64);
        let drawn = sentences.iter().map(|_| &sentences[random.usize(..sentences.len())]);
        drawn.sum::<Statistics>().scores()
    };
    (0..SAMPLES).into_par_iter().map(score_sample).collect()
}

/// Half the width of the middle 95%.
pub fn margin(scores: Vec<f64>) -> f64 {
    let [low, high] = interval(scores);
    (high - low) / 2.0
}

fn interval(mut scores: Vec<f64>) -> [f64; 2] {
    scores.sort_by(f64::total_cmp);
    let tail = scores.len() / 40;
    [scores[tail], scores[scores.len() - 1 - tail]]
}

/// Two-sided. Centring the differences on zero makes them those of two equally good systems.
fn p_value(observed: f64, differences: &[f64]) -> f64 {
    let mean = differences.iter().sum::<f64>() / differences.len() as f64;
    let as_large = differences.iter().filter(|&d| (d - mean).abs() >= observed.abs()).count();
    (as_large + 1) as f64 / (differences.len() + 1) as f64
}
