//! Scores a model on a sample of dev while it trains, in the precision that users will get.

use std::collections::HashSet;

use anyhow::Result;
use byteglot_core::{
    cpu::CpuEngine,
    file::{Header, Model},
    text::prepare_pair,
    translator::{Options, Translator},
};
use rayon::prelude::*;

use crate::{
    data::DevSet,
    evaluate::{self, Evaluation},
    report::DevPoint,
};

const SAMPLES: usize = 4;
const PAIRS_PER_PASS: usize = 16;

/// At most `lines` pairs of the first dev set of each direction, turned that way round.
pub fn sample(header: &Header, sets: &[DevSet], lines: usize) -> Vec<DevSet> {
    let mut seen = HashSet::new();
    let directions = evaluate::directions(header, sets).into_iter();
    directions
        .filter(|set| seen.insert([set.from.clone(), set.to.clone()]))
        .map(|set| set.sample(lines))
        .collect()
}

/// The first member's loss and its greedy chrF, for each direction.
pub fn measure(model: &Model, directions: &[DevSet]) -> Result<Vec<DevPoint>> {
    let translator = Translator::new(&model.header, CpuEngine::new(model));
    directions.iter().map(|set| measure_direction(model, &translator, set)).collect()
}

fn measure_direction(
    model: &Model,
    translator: &Translator<CpuEngine>,
    set: &DevSet,
) -> Result<DevPoint> {
    let [from, to] = [&set.from, &set.to]
        .map(|code| model.header.language(code).expect("the model has its directions' languages"));
    let Evaluation { scores, mut samples, .. } =
        evaluate::evaluate(translator, set, &Options { beam: 1, ..Options::default() })?;
    samples.truncate(SAMPLES);

    let ensemble = &translator.engine().ensemble;

    let pairs: Vec<_> = set
        .sources
        .iter()
        .zip(&set.targets)
        .filter_map(|(source, target)| prepare_pair(source, target, from, to))
        .collect();
    let nats = |pairs| pollster::block_on(ensemble.nats(pairs, &set.from, &set.to));
    let losses: Vec<Vec<f64>> =
        pairs.par_chunks(PAIRS_PER_PASS).map(nats).collect::<Result<_, _>>()?;
    let bytes: usize = pairs.iter().map(|(_, target)| target.len() + 1).sum();
    Ok(DevPoint {
        from: set.from.clone(),
        to: set.to.clone(),
        loss: losses.concat().iter().sum::<f64>() / std::f64::consts::LN_2 / bytes.max(1) as f64,
        chrf: Some(scores.chrf.into()),
        samples,
        ..DevPoint::default()
    })
}
