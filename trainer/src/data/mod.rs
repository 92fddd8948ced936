//! From the data part of a recipe to the bytes that a model trains on.
//!
//! 1. `read` takes each file through the format readers and the recipe's repairs.
//! 2. Each new language learns its rules from its text.
//! 3. `split` cuts paragraphs that are too long for a model, where `align` is sure of the place.
//! 4. `hold_out` makes a dev set if there is none.
//! 5. `clean` drops what `filter` finds unfit, and core prepares the rest as it does a user's input.
//!
//! Every dropped line is counted in the [`CleaningReport`]. The result does not depend on the
//! number of threads.

mod align;
mod audit;
mod clean;
pub mod fetch;
mod filter;
mod hold_out;
mod lines;
mod monolingual;
mod read;
mod repair;
mod spec;
mod split;
mod tally;

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use byteglot_core::text::{Language, Spelling, language_code, prepare_pair};
use rayon::prelude::*;

pub use audit::{Fault, audit};
use clean::Cleaner;
use filter::DevText;
pub use lines::Lines;
use read::Text;
pub use spec::{
    Cleaning, CorpusSpec, DataSpec, DevSpec, LineRange, MonolingualSpec, Replacement, Selection,
    card_name,
};
use split::Splitter;
pub use tally::CleaningReport;

/// Fewer pairs than this cannot teach a language, or spare enough of their number to score one.
pub const FEW_PAIRS: usize = 300;

/// Prepared pairs: line `i` of `sources` translates as line `i` of `targets`.
#[derive(Clone, Debug, PartialEq)]
pub struct Corpus {
    pub name: String,
    pub from: String,
    pub to: String,
    pub weight: f32,
    pub domain: Option<String>,
    pub both_ways: bool,
    pub sources: Lines,
    pub targets: Lines,
}

/// Prepared text in one language.
#[derive(Clone, Debug, PartialEq)]
pub struct Monolingual {
    pub language: String,
    pub lines: Lines,
}

/// Pairs to score, exactly as they were written. One side of a pair may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct DevSet {
    pub name: String,
    pub from: String,
    pub to: String,
    pub sources: Vec<String>,
    pub targets: Vec<String>,
}

/// All that a run trains on and is scored on. Languages are named by their usual codes, and no
/// corpus or monolingual text is empty.
pub struct Dataset {
    /// The known languages, then the new ones in the order of the recipe.
    pub languages: Vec<Language>,
    pub corpora: Vec<Corpus>,
    pub monolingual: Vec<Monolingual>,
    pub dev: Vec<DevSet>,
    pub cleaning: CleaningReport,
}

/// The usual code of a language. The name of a column or tier stands for itself.
pub fn canonical(language: &str) -> String {
    // NLLB has two scripts for each of these languages, and their usual codes mean the other one.
    const SECOND_SCRIPTS: [&str; 6] =
        ["ace_Arab", "bjn_Arab", "kas_Deva", "knc_Arab", "taq_Tfng", "zho_Hant"];
    let code = language_code(language).filter(|_| !SECOND_SCRIPTS.contains(&language));
    code.unwrap_or_else(|| language.to_owned())
}

impl Dataset {
    pub fn load(spec: &DataSpec) -> Result<Dataset> {
        let dev = spec.dev.iter().map(|dev| DevSet::load(dev, spec.root, spec.encoding));
        let mut dev = dev.collect::<Result<Vec<_>>>()?;
        let mut dev_text = DevText::default();
        dev.iter().flat_map(DevSet::sentences).for_each(|(_, text)| dev_text.insert(text));

        let parallel = in_parallel(spec.corpora, |corpus| read::corpus(corpus, spec, &dev_text))?;
        let single =
            in_parallel(spec.monolingual, |text| read::monolingual(text, spec, &dev_text))?;
        let languages = learn_languages(spec, &parallel, &single)?;
        add_respelled(&dev, &languages, &mut dev_text)?;

        let splitter = Splitter::new(spec.cleaning, &languages, &dev_text);
        let parallel: Vec<_> = parallel.into_iter().map(|text| splitter.corpus(text)).collect();
        let single: Vec<_> = single.into_iter().map(|text| splitter.monolingual(text)).collect();

        let mut report = CleaningReport::default();
        if dev.is_empty() && spec.hold_out {
            dev = hold_out::sample(&parallel, spec);
            report.held_out = dev.iter().map(|set| set.sources.len()).sum();
            add_respelled(&dev, &languages, &mut dev_text)?;
        }

        let mut cleaner = Cleaner::new(spec.cleaning, &languages, dev_text);
        let mut corpora = Vec::new();
        for (text, corpus) in parallel.into_iter().zip(spec.corpora) {
            let CorpusSpec { weight, domain, both_ways, .. } = corpus.clone();
            let [from, to] = text.languages.clone();
            let ([sources, targets], tally) =
                cleaner.clean(text, both_ways, |[source, target], [from, to]| {
                    prepare_pair(source, target, from, to).map(Into::into)
                });
            let name = tally.name.clone();
            corpora.push(Corpus { name, from, to, weight, domain, both_ways, sources, targets });
            report.corpora.push(tally);
        }
        let mut monolingual = Vec::new();
        for text in single {
            let [language] = text.languages.clone();
            let ([lines], tally) = cleaner.clean_monolingual(text);
            monolingual.push(Monolingual { language, lines });
            report.monolingual.push(tally);
        }
        spec.cleaning.monolingual.sample_down(&mut monolingual, &mut report.monolingual);

        corpora.retain(|corpus| !corpus.sources.is_empty());
        monolingual.retain(|text| !text.lines.is_empty());
        if let (true, Some(first)) = (corpora.is_empty(), report.corpora.first()) {
            let tally = if report.corpora.len() == 1 { first.clone() } else { report.total() };
            bail!("no pair is left to train on: {}", tally.to_string().replace("\n ", ";"));
        }
        Ok(Dataset { languages, corpora, monolingual, dev, cleaning: report })
    }
}

impl DevSet {
    pub fn reversed(&self) -> DevSet {
        let DevSet { name, from, to, sources, targets } = self.clone();
        DevSet { name, from: to, to: from, sources: targets, targets: sources }
    }

    /// At most `count` pairs, evenly spaced, because dev sets often run from one topic to another.
    pub fn sample(&self, count: usize) -> DevSet {
        let count = count.min(self.sources.len());
        let pick =
            |side: &[String]| (0..count).map(|n| side[n * side.len() / count].clone()).collect();
        DevSet { sources: pick(&self.sources), targets: pick(&self.targets), ..self.clone() }
    }

    /// Each sentence of both sides, with its language.
    fn sentences(&self) -> impl Iterator<Item = (&str, &str)> {
        let sides = [(&self.from, &self.sources), (&self.to, &self.targets)];
        sides
            .into_iter()
            .flat_map(|(code, side)| side.iter().map(|text| (code.as_str(), text.as_str())))
    }
}

/// Cleaning compares text in each language's one spelling, so it needs the dev sets in that too.
fn add_respelled(dev: &[DevSet], languages: &[Language], dev_text: &mut DevText) -> Result<()> {
    for set in dev {
        for (code, text) in set.sentences() {
            let Some(language) = find(languages, code) else {
                bail!("the dev set {} is in {code}, but no training text is", set.name);
            };
            dev_text.insert(&language.normalise(text));
        }
    }
    Ok(())
}

/// Of several errors it gives the first in order, whichever thread came to one first.
fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    items.par_iter().with_max_len(1).map(work).collect::<Vec<_>>().into_iter().collect()
}

fn find<'a>(languages: &'a [Language], code: &str) -> Option<&'a Language> {
    languages.iter().find(|language| language.code == code)
}

fn learn_languages(
    spec: &DataSpec,
    parallel: &[Text<2>],
    single: &[Text<1>],
) -> Result<Vec<Language>> {
    let sides = (parallel.iter().flat_map(|text| text.languages.iter().zip(&text.sides)))
        .chain(single.iter().flat_map(|text| text.languages.iter().zip(&text.sides)));
    let sides: Vec<_> = sides.collect();
    let mut codes: HashSet<&String> =
        spec.known_languages.iter().map(|known| &known.code).collect();
    let new: Vec<&String> =
        sides.iter().map(|side| side.0).filter(|code| codes.insert(code)).collect();
    for key in spec.spellings.keys().chain(spec.cleaning.replace.keys()) {
        ensure!(
            codes.contains(&canonical(key)),
            "the recipe has rules for {key}, but no text in it"
        );
    }
    let learn = |code: &String, fallback: Spelling| {
        let spelling = repair::for_language(spec.spellings, code).cloned().unwrap_or(fallback);
        let own = sides.iter().filter(|side| side.0 == code);
        Language::learn(code, spelling, own.flat_map(|side| side.1.iter()))
    };
    // An imported model knows its languages by name alone, until it meets text in them.
    let meet = |known: &Language| {
        if !known.is_unseen() || sides.iter().all(|side| *side.0 != known.code) {
            return Ok(known.clone());
        }
        let mut language = learn(&known.code, known.spelling.clone());
        language.spelling.name = language.spelling.name.or(known.spelling.name.clone());
        if language.spelling != known.spelling {
            language.spelling.aliases.extend(known.spelling.aliases.iter().cloned());
        }
        Ok(language)
    };
    let new = in_parallel(&new, |code| Ok(learn(code, Spelling::default())))?;
    Ok([in_parallel(spec.known_languages, meet)?, new].concat())
}

#[cfg(test)]
mod tests;
