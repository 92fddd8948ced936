//! Machine-made pairs for a stage: back-translations, and a teacher's output to distil.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use byteglot_core::{
    cpu::CpuEngine,
    file::Model,
    search::{Engine, Request, SearchOptions},
    text::Guard,
};

use super::sampler::Stream;
use crate::{
    data::{Corpus, Dataset, Lines},
    recipe::Stage,
};

/// The domain of back-translated pairs, so that the model can tell their sources from people's.
pub const BACK_TRANSLATED: &str = "back-translated";

#[derive(Default)]
pub struct Generated {
    pub back_translated: Vec<Corpus>,
    pub distilled: Vec<Corpus>,
}

impl Generated {
    pub fn is_needed(stage: &Stage) -> bool {
        stage.back_translate + stage.distil > 0.0
    }

    /// The result depends on the arguments alone, so a resumed run makes the same pairs again.
    /// `None` if `stopped` said so on the way.
    pub fn new(
        stage: &Stage,
        dataset: &Dataset,
        teacher: &Model,
        stopped: impl Fn() -> bool,
    ) -> Result<Option<Self>> {
        let engine = CpuEngine::new(teacher);
        let knows =
            |from: &str, to: &str| teacher.header.directions.contains(&(from.into(), to.into()));
        let language = |code: &str| {
            teacher.header.language(code).expect("a model has its directions' languages")
        };
        let translate = |lines: &Lines, from: &str, to: &str, beam| -> Result<[Lines; 2]> {
            let count = lines.len().min(stage.generated_lines);
            let chosen: Vec<&[u8]> =
                (0..count).map(|index| lines.get(index * lines.len() / count)).collect();
            let (mut originals, mut translations) = (Lines::default(), Lines::default());
            for chunk in chosen.chunks(2048).take_while(|_| !stopped()) {
                let request = |&source: &&[u8]| {
                    let guard = Guard::new(source, language(from), language(to));
                    Request {
                        source: source.into(),
                        from: from.into(),
                        to: to.into(),
                        prefix: Vec::new(),
                        guard,
                    }
                };
                let (requests, options) = (
                    chunk.iter().map(request).collect::<Vec<_>>(),
                    SearchOptions { beam, ..Default::default() },
                );
                for (original, found) in
                    chunk.iter().zip(pollster::block_on(engine.search(&requests, &options))?)
                {
                    originals.push(original);
                    translations
                        .push(&found.first().context("the teacher gave no translation")?.bytes);
                }
            }
            Ok([originals, translations])
        };
        let corpus =
            |from: &str, to: &str, [sources, targets]: [Lines; 2], domain: Option<&str>, weight| {
                let (from, to, domain) = (from.into(), to.into(), domain.map(Into::into));
                Corpus {
                    name: String::new(),
                    from,
                    to,
                    weight,
                    domain,
                    both_ways: false,
                    sources,
                    targets,
                }
            };

        let streams = Stream::of_corpora(&dataset.corpora, stage);
        let mut generated = Self::default();
        if stage.back_translate > 0.0 {
            let directions: BTreeSet<_> =
                streams.iter().map(|stream| (stream.from, stream.to)).collect();
            for (from, to) in directions.into_iter().filter(|(from, to)| knows(to, from)) {
                for text in dataset.monolingual.iter().filter(|text| text.language == to) {
                    // Greedy output is less tidy than a beam's, which makes a better source.
                    let [targets, sources] = translate(&text.lines, to, from, 1)?;
                    generated.back_translated.push(corpus(
                        from,
                        to,
                        [sources, targets],
                        Some(BACK_TRANSLATED),
                        1.0,
                    ));
                }
            }
            let problem = "back-translation needs monolingual text in a target language, and a model that translates out of it";
            ensure!(!generated.back_translated.is_empty(), problem);
        }
        if stage.distil > 0.0 {
            for stream in streams.iter().filter(|stream| knows(stream.from, stream.to)) {
                let sources = stream.sources.expect("a corpus has sources");
                let pairs =
                    translate(sources, stream.from, stream.to, SearchOptions::default().beam)?;
                generated.distilled.push(corpus(
                    stream.from,
                    stream.to,
                    pairs,
                    None,
                    stream.weight as f32,
                ));
            }
            ensure!(
                !generated.distilled.is_empty(),
                "the teacher translates none of the corpora's directions"
            );
        }
        Ok((!stopped()).then_some(generated))
    }
}
