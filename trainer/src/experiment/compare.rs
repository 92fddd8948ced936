//! Whether one system is better than another, beyond the luck of the sentences and of the seeds.

use serde::Serialize;

use super::results::{RunScore, Score};
use crate::score::bootstrap::Difference;

#[derive(Serialize)]
pub struct Comparison {
    pub test: String,
    pub system: String,
    pub baseline: String,
    /// In chrF. Its interval and p-value allow for the choice of sentences alone.
    #[serde(flatten)]
    pub chrf: Difference,
    /// The 95% interval that allows for the seeds too. It takes two seeds, or two members.
    pub interval_with_seeds: Option<[f64; 2]>,
    pub verdict: String,
}

/// How much a score changes from one training to another.
#[derive(Clone, Copy)]
pub struct SeedNoise {
    variance: f64,
    /// The independent trainings that the score is the mean of.
    trainings: usize,
}

impl SeedNoise {
    /// Ensembles of one seed share their members, and are not independent. With only one seed, the
    /// system's members alone stand in for them.
    pub fn of(runs: &[RunScore], single_members: Option<&[RunScore]>) -> Option<Self> {
        let seeds = runs.chunk_by(|a, b| a.seed == b.seed);
        let mut scores: Vec<f64> =
            seeds.map(|runs| mean(runs.iter().map(|run| run.chrf))).collect();
        if scores.len() < 2 {
            scores = single_members?.iter().map(|run| run.chrf.into()).collect();
        }
        Some(Self { variance: variance(&scores)?, trainings: scores.len() })
    }
}

impl Comparison {
    pub fn new([system, baseline]: [&Score; 2], noise: [Option<SeedNoise>; 2]) -> Self {
        let samples = system.samples.iter().zip(&baseline.samples).map(|(a, b)| a - b);
        let chrf = Difference::new(system.chrf - baseline.chrf, samples.collect());
        // The two kinds of luck are taken as independent, so their squares add.
        let interval_with_seeds = seed_margin(noise).map(|margin| {
            let widened = |end: f64| (end - chrf.difference).hypot(margin);
            [
                chrf.difference - widened(chrf.interval[0]),
                chrf.difference + widened(chrf.interval[1]),
            ]
        });
        let verdict = match (interval_with_seeds.unwrap_or(chrf.interval), interval_with_seeds) {
            _ if !system.beats_its_controls() && !baseline.beats_its_controls() => {
                "neither beats its controls"
            }
            ([low, high], _) if low <= 0.0 && 0.0 <= high => "too small to tell from noise",
            ([low, _], Some(_)) if low > 0.0 => "better",
            (_, Some(_)) => "worse",
            ([low, _], None) if low > 0.0 => "better, with one seed",
            (_, None) => "worse, with one seed",
        };
        Self {
            test: system.test.clone(),
            system: system.system.clone(),
            baseline: baseline.system.clone(),
            chrf,
            interval_with_seeds,
            verdict: verdict.into(),
        }
    }
}

/// Half the 95% interval of a two-sample t-test. A side that was trained once is taken to vary as
/// the other does.
fn seed_margin(noise: [Option<SeedNoise>; 2]) -> Option<f64> {
    let sides = noise.map(|side| side.unwrap_or(SeedNoise { variance: 0.0, trainings: 1 }));
    let freedom = sides[0].trainings + sides[1].trainings - 2;
    let squares: f64 = sides.iter().map(|side| side.variance * (side.trainings - 1) as f64).sum();
    let weight: f64 = sides.iter().map(|side| 1.0 / side.trainings as f64).sum();
    (freedom > 0).then(|| student_t(freedom) * (weight * squares / freedom as f64).sqrt())
}

/// The 97.5th percentile of Student's t. Past the table, a fit that is within 0.01 of it.
fn student_t(freedom: usize) -> f64 {
    let table = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447];
    table.get(freedom - 1).copied().unwrap_or(1.96 + 2.4 / (freedom as f64 - 1.1))
}

pub fn mean(values: impl ExactSizeIterator<Item = impl Into<f64>>) -> f64 {
    let count = values.len() as f64;
    values.map(Into::into).sum::<f64>() / count
}

/// Of a sample, so it takes two values.
pub fn variance(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied());
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (values.len() > 1).then(|| squares / (values.len() - 1) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its bootstrap samples lie evenly within `wobble` of its score.
    fn score(by_seed: &[f32], wobble: f64) -> Score {
        let chrf = mean(by_seed.iter().copied());
        let run = |(seed, &chrf)| RunScore { seed, first_member: 1, chrf };
        Score {
            test: String::new(),
            system: String::new(),
            chrf,
            spread: None,
            margin: wobble,
            bleu: 0.0,
            copy_chrf: 10.0,
            wrong_lines_chrf: 15.0,
            planned_runs: by_seed.len(),
            runs: (1..).zip(by_seed).map(run).collect(),
            samples: (-500..500).map(|step| chrf + wobble * f64::from(step) / 500.0).collect(),
        }
    }

    fn compare(system: &[f32], baseline: &[f32], wobble: f64) -> Comparison {
        let sides = [score(system, wobble), score(baseline, 0.0)];
        let noise = sides.each_ref().map(|side| SeedNoise::of(&side.runs, None));
        Comparison::new(sides.each_ref(), noise)
    }

    #[test]
    fn a_verdict_needs_the_sentences_the_seeds_and_the_controls() {
        let cases: [(&[f32], &[f32], f64, &str); 6] = [
            (&[32.0, 32.2], &[30.0, 30.2], 0.5, "better"),
            (&[30.0, 30.2], &[32.0, 32.2], 0.5, "worse"),
            (&[32.0, 32.2], &[30.0, 30.2], 3.0, "too small to tell from noise"),
            (&[30.0, 34.0], &[29.0, 31.0], 0.5, "too small to tell from noise"),
            (&[32.0], &[30.0], 0.5, "better, with one seed"),
            (&[14.0, 14.2], &[9.0, 9.2], 0.5, "neither beats its controls"),
        ];
        for (system, baseline, wobble, expected) in cases {
            assert_eq!(compare(system, baseline, wobble).verdict, expected, "{system:?}");
        }
    }

    #[test]
    fn without_luck_in_the_sentences_the_interval_is_a_t_tests() {
        // Both variances are 1, so the margin is t(4) = 2.776 times the root of 2/3.
        let comparison = compare(&[31.0, 32.0, 33.0], &[29.0, 30.0, 31.0], 0.0);
        let [low, high] = comparison.interval_with_seeds.unwrap();
        assert!((low + 0.267).abs() < 0.001 && (high - 4.267).abs() < 0.001, "{low} to {high}");
        for (freedom, tabulated) in [(7, 2.365), (14, 2.145), (60, 2.000)] {
            assert!((student_t(freedom) - tabulated).abs() < 0.01);
        }
    }
}
