//! How likely a model finds given translations.

use anyhow::Result;
use byteglot_core::{
    cpu::CpuEngine,
    text::{Language, prepare_given_pair},
};
use rayon::prelude::*;
use serde::Serialize;

const PAIRS_PER_PASS: usize = 16;

/// Of one translation, or summed over many. Logarithms are natural ones.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Likelihood {
    pub log_probability: f64,
    pub per_byte: f64,
    /// Those of the text as the model reads it, and one for its end.
    pub bytes: usize,
}

impl Likelihood {
    fn new(log_probability: f64, bytes: usize) -> Self {
        Self { log_probability, per_byte: log_probability / bytes.max(1) as f64, bytes }
    }

    pub fn total(lines: &[Option<Self>]) -> Self {
        let scored = || lines.iter().flatten();
        Self::new(
            scored().map(|line| line.log_probability).sum(),
            scored().map(|line| line.bytes).sum(),
        )
    }

    /// `None` for a pair that a model cannot read: a side has no letters, or is too long.
    pub fn of_each(
        engine: &CpuEngine,
        sources: &[String],
        targets: &[String],
        [from, to]: [&Language; 2],
    ) -> Result<Vec<Option<Self>>> {
        let prepared: Vec<_> = (sources.par_iter().zip(targets))
            .map(|(source, target)| prepare_given_pair(source, target, from, to))
            .collect();
        let pairs: Vec<_> = prepared.iter().flatten().cloned().collect();
        let passes = pairs
            .par_chunks(PAIRS_PER_PASS)
            .map(|pairs| pollster::block_on(engine.ensemble.nats(pairs, &from.code, &to.code)));
        let mut losses = passes.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        let mut scored =
            |(_, target): (_, Vec<u8>)| Some(Self::new(-losses.next()?, target.len() + 1));
        Ok(prepared.into_iter().map(|pair| scored(pair?)).collect())
    }
}
