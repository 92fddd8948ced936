//! Machine-made pairs for a stage: back-translations, and a teacher's output to distil.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use byteglot_core::search::SearchOptions;

use super::{sampler::Stream, teacher::Teacher};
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

    /// `go_on` hears how far the teacher is. If it ever says no, the result is incomplete.
    pub fn new(
        stage: &Stage,
        dataset: &Dataset,
        teacher: &Teacher,
        mut go_on: impl FnMut(String) -> bool,
    ) -> Result<Self> {
        let mut translate = |lines: &Lines, from: &str, to: &str, beam| {
            let report = |done, all| {
                go_on(format!("translating {from} → {to} to train on: {done} of {all} lines"))
            };
            let work = |direction| {
                teacher.translate(lines, direction, stage.generated_lines, beam, report)
            };
            teacher.direction(from, to).map(work).transpose()
        };
        let streams = Stream::of_corpora(&dataset.corpora, stage);
        let directions: BTreeSet<_> =
            streams.iter().map(|stream| (stream.from, stream.to)).collect();
        let monolingual = |language| {
            let texts = dataset.monolingual.iter().filter(move |text| text.language == language);
            texts.map(|text| &text.lines)
        };

        let mut generated = Self::default();
        if stage.back_translate > 0.0 {
            for &(from, to) in &directions {
                for lines in monolingual(to) {
                    // Greedy output is less tidy than a beam's, which makes a better source.
                    let Some([targets, sources]) = translate(lines, to, from, 1)? else { continue };
                    let domain = Some(BACK_TRANSLATED.into());
                    generated
                        .back_translated
                        .push(Corpus { domain, ..corpus(from, to, [sources, targets]) });
                }
            }
            let problem = "back-translation needs monolingual text in a target language, and a model that translates out of it";
            ensure!(!generated.back_translated.is_empty(), problem);
        }
        if stage.distil > 0.0 {
            let parallel = streams.iter().map(|stream| {
                (
                    stream.sources.expect("a corpus has sources"),
                    stream.from,
                    stream.to,
                    stream.weight as f32,
                )
            });
            let untranslated = (directions.iter())
                .flat_map(|&(from, to)| monolingual(from).map(move |lines| (lines, from, to, 1.0)));
            for (lines, from, to, weight) in parallel.chain(untranslated) {
                let pairs = translate(lines, from, to, SearchOptions::default().beam)?;
                generated
                    .distilled
                    .extend(pairs.map(|pairs| Corpus { weight, ..corpus(from, to, pairs) }));
            }
            ensure!(
                !generated.distilled.is_empty(),
                "the teacher translates none of the corpora's directions"
            );
        }
        Ok(generated)
    }

    /// Refuses a kind of text that the stage wants and that came to nothing.
    pub fn check(&self) -> Result<()> {
        let is_lost = |corpora: &[Corpus]| {
            !corpora.is_empty() && corpora.iter().all(|corpus| corpus.sources.is_empty())
        };
        ensure!(
            !is_lost(&self.back_translated) && !is_lost(&self.distilled),
            "the teacher finished none of its translations; train it further first"
        );
        Ok(())
    }
}

fn corpus(from: &str, to: &str, [sources, targets]: [Lines; 2]) -> Corpus {
    let (from, to) = (from.into(), to.into());
    Corpus {
        name: String::new(),
        from,
        to,
        weight: 1.0,
        domain: None,
        both_ways: false,
        sources,
        targets,
    }
}
