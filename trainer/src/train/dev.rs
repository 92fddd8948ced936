//! Scores a model on a sample of dev while it trains, with the int8 kernels that users get.

use anyhow::Result;
use byteglot_core::{
    cpu::CpuEngine,
    file::Model,
    math,
    model::inputs::Batch,
    text::prepare_pair,
    tokens::VOCABULARY,
    translator::{Options, Translator},
};
use rayon::prelude::*;

use crate::{
    data::DevSet,
    report::{DevPoint, Sample},
    score::Scores,
};

const SAMPLES: usize = 4;
const PAIRS_PER_PASS: usize = 16;

/// At most `lines` evenly spaced pairs of the first dev set of each direction, turned that way round.
pub fn sample(sets: &[DevSet], directions: &[(String, String)], lines: usize) -> Vec<DevSet> {
    let for_direction = |(from, to): &(String, String)| {
        let (set, sources, targets) = sets.iter().find_map(|set| match (&set.from, &set.to) {
            sides if sides == (from, to) => Some((set, &set.sources, &set.targets)),
            sides if sides == (to, from) => Some((set, &set.targets, &set.sources)),
            _ => None,
        })?;
        let count = lines.min(sources.len());
        let pick = |side: &[String]| {
            (0..count).map(|index| side[index * side.len() / count].clone()).collect()
        };
        Some(DevSet {
            name: set.name.clone(),
            from: from.clone(),
            to: to.clone(),
            sources: pick(sources),
            targets: pick(targets),
        })
    };
    directions.iter().filter_map(for_direction).collect()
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
    let spelling = Some(Options::MODEL_SPELLING.into());
    let options = Options { beam: 1, spelling, ..Options::new(&set.from, &set.to) };
    let translations = pollster::block_on(translator.translate_all(&set.sources, &options))?;
    let outputs: Vec<String> =
        translations.iter().map(|translation| to.normalise(&translation.text)).collect();
    let references: Vec<String> = set.targets.iter().map(|target| to.normalise(target)).collect();
    let samples = (0..SAMPLES.min(outputs.len())).map(|index| Sample {
        source: set.sources[index].clone(),
        reference: references[index].clone(),
        translation: outputs[index].clone(),
    });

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
        chrf: Some(Scores::of(&outputs, &references).chrf),
        samples: samples.collect(),
        ..DevPoint::default()
    })
}
