//! Draws a stage's batches from its texts, in the proportions that the recipe asks for.

mod borrow;
mod join;
mod links;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use borrow::Borrower;
use byteglot_burn::train::Example;
use byteglot_core::model::{Codes, inputs::Tags};
use fastrand::Rng;

use super::{generate::Generated, mix_seed, noise};
use crate::{
    data::{Corpus, Dataset, Lines},
    recipe::{Noise, Stage},
};

/// One text in one direction.
#[derive(Clone)]
pub struct Stream<'a> {
    /// `None` makes each source by damaging its target.
    pub sources: Option<&'a Lines>,
    pub targets: &'a Lines,
    pub from: &'a str,
    pub to: &'a str,
    pub domain: Option<&'a str>,
    pub weight: f64,
}

/// The two languages and the domain.
type Kind<'a> = (&'a str, &'a str, Option<&'a str>);

impl<'a> Stream<'a> {
    /// The directions of the corpora that `stage` gives any weight.
    pub fn of_corpora(corpora: &'a [Corpus], stage: &Stage) -> Vec<Self> {
        let directions = corpora.iter().flat_map(|corpus| {
            let Corpus { sources, targets, from, to, .. } = corpus;
            let names = std::iter::once(&corpus.name).chain(&corpus.domain);
            let weight = f64::from(corpus.weight)
                * names.clone().filter_map(|name| stage.weights.get(name)).product::<f64>();
            let forward = Self {
                sources: Some(sources),
                targets,
                from,
                to,
                domain: corpus.domain.as_deref(),
                weight,
            };
            let backward =
                Self { sources: Some(targets), targets: sources, from: to, to: from, ..forward };
            let is_wanted = move |stream: &Self| {
                let is_named = |name: &String| {
                    *name == stream.direction() || names.clone().any(|own| own == name)
                };
                stage.only.is_empty() || stage.only.iter().any(is_named)
            };
            std::iter::once(forward).chain(corpus.both_ways.then_some(backward)).filter(is_wanted)
        });
        directions
            .filter(|stream| stream.weight * stream.direction_weight(stage) * stream.tokens() > 0.0)
            .collect()
    }

    fn kind(&self) -> Kind<'a> {
        (self.from, self.to, self.domain)
    }

    fn direction(&self) -> String {
        format!("{}-{}", self.from, self.to)
    }

    fn direction_weight(&self, stage: &Stage) -> f64 {
        stage.weights.get(&self.direction()).copied().unwrap_or(1.0)
    }

    pub fn tokens(&self) -> f64 {
        (self.targets.bytes() + self.targets.len()) as f64
    }
}

/// Refuses a stage that names text which the run does not have, before any time goes into it.
pub fn check_stage(stage: &Stage, dataset: &Dataset) -> Result<()> {
    let all = Stream::of_corpora(&dataset.corpora, &Stage::default());
    let weighted = stage.weights.keys().map(|key| ("has a weight for", key));
    for (mention, key) in weighted.chain(stage.only.iter().map(|key| ("is only for", key))) {
        let names_corpus = dataset
            .corpora
            .iter()
            .any(|corpus| corpus.name == *key || corpus.domain.as_ref() == Some(key));
        let names_direction = all.iter().any(|stream| *key == stream.direction());
        ensure!(
            names_corpus || names_direction,
            "it {mention} {key:?}, which is no corpus, domain or direction"
        );
    }
    let needs_monolingual = stage.denoise + stage.back_translate > 0.0;
    ensure!(!needs_monolingual || !dataset.monolingual.is_empty(), "it needs [[monolingual]] text");
    ensure!(
        stage.denoise == 1.0 || !Stream::of_corpora(&dataset.corpora, stage).is_empty(),
        "it has no corpus to train on"
    );
    Ok(())
}

pub struct Sampler<'a> {
    streams: Vec<(Stream<'a>, Tags, Samples)>,
    /// The running total of the streams' chances of giving the next pair.
    thresholds: Vec<f64>,
    marked_words: f64,
    borrowed_words: f64,
    borrower: Option<Borrower<'a>>,
    joined_pairs: f64,
    noise: Noise,
    seed: u64,
    /// Target bytes in one pass over the stage's texts.
    pub epoch_tokens: f64,
}

impl<'a> Sampler<'a> {
    pub fn new(
        stage: &Stage,
        dataset: &'a Dataset,
        generated: &'a Generated,
        codes: &Codes,
        seed: u64,
    ) -> Self {
        let denoised = dataset.monolingual.iter().map(|text| {
            let language = &text.language;
            Stream {
                sources: None,
                targets: &text.lines,
                from: language,
                to: language,
                domain: None,
                weight: 1.0,
            }
        });
        let corpora = Stream::of_corpora(&dataset.corpora, stage);
        let borrower = (stage.borrowed_words > 0.0).then(|| Borrower::new(&corpora));
        let parts = [
            (stage.corpus_share(), corpora),
            (stage.denoise, denoised.collect()),
            (stage.back_translate, Stream::of_corpora(&generated.back_translated, stage)),
            (stage.distil, Stream::of_corpora(&generated.distilled, stage)),
        ];
        let tag = |name| codes.tag(name).expect("the codes were made from this dataset");
        let mut sampler = Self {
            streams: Vec::new(),
            thresholds: Vec::new(),
            marked_words: stage.marked_words,
            borrowed_words: stage.borrowed_words,
            borrower,
            joined_pairs: stage.joined_pairs,
            noise: stage.noise,
            seed,
            epoch_tokens: 0.0,
        };
        for (part_share, streams) in parts.into_iter().filter(|(share, _)| *share > 1e-9) {
            for (share, stream) in byte_shares(&streams, stage).into_iter().zip(streams) {
                let samples = Samples::of(&stream, stage.noise.sample_bytes);
                // A stream of short lines must give more of them to fill its share of the bytes.
                let chance = part_share * share * samples.len() as f64 / stream.tokens();
                sampler.thresholds.push(sampler.thresholds.last().unwrap_or(&0.0) + chance);
                sampler.epoch_tokens += stream.tokens();
                let tags = Tags {
                    from: tag(stream.from),
                    to: tag(stream.to),
                    domain: stream.domain.map(tag),
                };
                sampler.streams.push((stream, tags, samples));
            }
        }
        sampler
    }

    /// The examples of one step. `drawn` counts the lines taken from each stream so far, and is all
    /// that the sampler needs to go on after a break.
    pub fn batch(&self, step: u64, batch_bytes: usize, drawn: &mut Vec<u64>) -> Vec<Example> {
        drawn.resize(self.streams.len(), 0);
        let mut rng = Rng::with_seed(mix_seed(self.seed, step));
        let (mut examples, mut tokens) = (Vec::new(), 0);
        while tokens < batch_bytes {
            let (&total, others) = self.thresholds.split_last().expect("a checked stage has text");
            let point = rng.f64() * total;
            let index = others.partition_point(|&threshold| threshold <= point);
            let (stream, tags, samples) = &self.streams[index];

            let count = samples.len() as u64;
            let order = mix_seed(mix_seed(!self.seed, index as u64), drawn[index] / count);
            let sample = shuffled(drawn[index] % count, count, order) as usize;
            drawn[index] += 1;

            let lines: Vec<&[u8]> =
                samples.lines(sample).map(|line| stream.targets.get(line)).collect();
            let mut target = lines.join(&b' ');
            let mut source = stream.sources.map_or_else(
                || noise::damage(&lines, &self.noise, &mut rng),
                |sources| sources.get(sample).to_vec(),
            );
            if let Some(borrower) = &self.borrower
                && rng.f64() < self.borrowed_words
            {
                borrower.borrow(stream.kind(), [&mut source, &mut target], &mut rng);
            }
            noise::vary_markers(&mut source, &mut target, self.marked_words, &mut rng);
            tokens += target.len() + 1;
            examples.push(Example { source, target, tags: *tags });
        }
        join::join(examples, self.joined_pairs, &mut rng)
    }
}

/// Which lines of a stream make each of its examples.
enum Samples {
    EachLine(usize),
    /// The first line of each run of neighbours, and then the number of lines.
    Runs(Vec<usize>),
}

impl Samples {
    /// Only text that is denoised is joined, into samples of up to `most_bytes`.
    fn of(stream: &Stream, most_bytes: usize) -> Self {
        if stream.sources.is_some() || most_bytes == 0 {
            return Self::EachLine(stream.targets.len());
        }
        let (mut starts, mut bytes) = (Vec::new(), most_bytes);
        for (index, line) in stream.targets.iter().enumerate() {
            bytes += 1 + line.len();
            if bytes > most_bytes {
                starts.push(index);
                bytes = line.len();
            }
        }
        starts.push(stream.targets.len());
        Self::Runs(starts)
    }

    fn len(&self) -> usize {
        match self {
            Self::EachLine(lines) => *lines,
            Self::Runs(starts) => starts.len() - 1,
        }
    }

    fn lines(&self, sample: usize) -> std::ops::Range<usize> {
        match self {
            Self::EachLine(_) => sample..sample + 1,
            Self::Runs(starts) => starts[sample]..starts[sample + 1],
        }
    }
}

/// Each stream's share of the target bytes. Temperature evens out directions, and within a
/// direction streams count by their size and weight.
fn byte_shares(streams: &[Stream], stage: &Stage) -> Vec<f64> {
    let mut directions = BTreeMap::new();
    for stream in streams {
        *directions.entry((stream.from, stream.to)).or_insert(0.0) +=
            stream.weight * stream.tokens();
    }
    let share = |stream: &Stream| {
        let direction: f64 = directions[&(stream.from, stream.to)];
        stream.direction_weight(stage)
            * direction.powf(1.0 / stage.temperature)
            * stream.weight
            * stream.tokens()
            / direction
    };
    let total: f64 = streams.iter().map(share).sum();
    streams.iter().map(|stream| share(stream) / total).collect()
}

/// Where `index` lands in a shuffle of `0..count`, without storing the shuffle: a Feistel network
/// over the next even power of two, applied again until the result is in range.
fn shuffled(mut index: u64, count: u64, seed: u64) -> u64 {
    let half_bits = (u64::BITS - count.leading_zeros()).div_ceil(2);
    let mask = (1 << half_bits) - 1;
    loop {
        let (mut high, mut low) = (index >> half_bits, index & mask);
        for round in 0..4 {
            (high, low) = (low, high ^ mix_seed(seed, low << 2 | round) & mask);
        }
        index = high << half_bits | low;
        if index < count {
            return index;
        }
    }
}

#[cfg(test)]
mod tests;
