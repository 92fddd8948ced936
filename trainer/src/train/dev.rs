//! Scores a model on a sample of dev while it trains, with the int8 kernels that users get.

use std::collections::HashSet;

use anyhow::Result;
use byteglot_core::{
    cpu::CpuEngine,
    file::{Header, Model},
    math,
    model::inputs::Batch,
    text::prepare_pair,
    tokens::VOCABULARY,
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
    let Evaluation { scores, mut samples } =
        evaluate::evaluate(translator, set, &Options { beam: 1, ..Options::default() })?;
    samples.truncate(SAMPLES);

    let ensemble = &translator.engine().ensemble;
    let tags = ensemble.tags(&set.from, &set.to)?;
    let pairs: Vec<_> = set
        .sources
        .iter()
        .zip(&set.targets)
        .filter_map(|(source, target)| prepare_pair(source, target, from, to))
        .collect();
    let losses = pairs.par_chunks(PAIRS_PER_PASS).flat_map_iter(|pairs| {
        let mut batch = Batch::default();
        pairs
            .iter()
            .for_each(|(source, target)| batch.push(&model.header.shape, source, target, tags));
        let mut logits =
            ensemble.transformers().next().expect("a model has members").forward(&batch).values;
        let bits = logits.chunks_exact_mut(VOCABULARY).zip(batch.answers).map(|(row, answer)| {
            math::softmax(row);
            -f64::from(row[model.members[0].permutation.apply(answer) as usize]).log2()
        });
        bits.collect::<Vec<_>>()
    });
    let losses: Vec<f64> = losses.collect();
    Ok(DevPoint {
        from: set.from.clone(),
        to: set.to.clone(),
        loss: losses.iter().sum::<f64>() / losses.len().max(1) as f64,
        chrf: Some(scores.chrf.into()),
        samples,
        ..DevPoint::default()
    })
}
