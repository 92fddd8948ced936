//! Reads the files that a recipe names, and makes the repairs that it asks for.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use byteglot_formats::{Encoding, Pair, ReadOptions, read_corpus, read_lines, read_pairs};
use regex::Regex;

use super::filter::DevText;
use super::lines::Texts;
use super::repair::{Replacements, for_language, is_sentence, pattern, sentence_case};
use super::spec::card_name;
use super::tally::{Rule, Tally};
use super::{
    Cleaning, CorpusSpec, DataSpec, DevSet, DevSpec, LineRange, Lines, MonolingualSpec, canonical,
};

const MAX_TEXT_BYTES: usize = Lines::MAX_BYTES / 4;

/// A file's text once repaired: two sides for a corpus, one for monolingual text.
pub struct Text<const SIDES: usize> {
    pub languages: [String; SIDES],
    pub sides: [Texts; SIDES],
    pub tally: Tally,
    is_too_large: bool,
}

impl<const SIDES: usize> Text<SIDES> {
    pub fn new(name: String, languages: [String; SIDES]) -> Self {
        let tally = Tally { name, ..Tally::default() };
        Self {
            languages,
            sides: std::array::from_fn(|_| Texts::default()),
            tally,
            is_too_large: false,
        }
    }

    pub fn len(&self) -> usize {
        self.sides[0].len()
    }

    pub fn row(&self, index: usize) -> [&str; SIDES] {
        self.sides.each_ref().map(|side| side.get(index))
    }

    pub fn push(&mut self, row: Result<[String; SIDES], Rule>) {
        self.is_too_large |= self.sides.iter().any(|side| side.bytes() > MAX_TEXT_BYTES);
        match row {
            _ if self.is_too_large => {}
            Ok(row) => {
                self.sides.iter_mut().zip(row).for_each(|(side, text)| side.push(text.trim()))
            }
            Err(rule) => self.tally.drop(rule),
        }
    }

    fn finish(mut self, report: byteglot_formats::ReadReport) -> Result<Self> {
        ensure!(!self.is_too_large, "{} holds over 1 GB a side: split it", self.tally.name);
        self.tally.add_reader(report);
        Ok(self)
    }
}

/// The repairs of one side of a corpus, compiled.
struct SideRepairs {
    only_matching: Option<Regex>,
    skip_matching: Option<Regex>,
    replacements: Replacements,
    respelling: Option<Replacements>,
    sentence_case: bool,
}

impl SideRepairs {
    fn new(spec: &CorpusSpec, cleaning: &Cleaning, language: &str) -> Result<Self> {
        let compile = |table| {
            for_language::<String>(table, language).map(|source| pattern(source)).transpose()
        };
        let replacements =
            [&spec.replace, &cleaning.replace].map(|table| for_language(table, language));
        let respelling = for_language(&spec.respell, language).map(|name| {
            let rules = cleaning.respellings.get(name);
            Replacements::new(
                rules.with_context(|| format!("[cleaning.respellings] has no `{name}`"))?,
            )
        });
        Ok(Self {
            only_matching: compile(&spec.only_matching)?,
            skip_matching: compile(&spec.skip_matching)?,
            replacements: Replacements::new(replacements.into_iter().flatten().flatten())?,
            respelling: respelling.transpose()?,
            sentence_case: spec.sentence_case.iter().any(|key| canonical(key) == language),
        })
    }
}

struct Repairs<'a> {
    spec: &'a CorpusSpec,
    sides: [SideRepairs; 2],
}

impl<'a> Repairs<'a> {
    fn new(spec: &'a CorpusSpec, languages: &[String; 2], cleaning: &Cleaning) -> Result<Self> {
        let [from, to] = languages;
        ensure!(from != to, "both sides are {from}");
        ensure!(spec.weight.is_finite() && spec.weight > 0.0, "its weight must be above 0");
        let is_part = spec.fraction.is_none_or(|fraction| fraction > 0.0 && fraction <= 1.0);
        ensure!(is_part, "its fraction must be above 0, and at most 1");
        for &[first, last] in spec.lines.iter().chain(&spec.skip).chain(&spec.swap) {
            ensure!(0 < first && first <= last, "[{first}, {last}] is not a first and a last line");
        }
        let tables = [&spec.only_matching, &spec.skip_matching, &spec.respell];
        let mut keys = tables
            .into_iter()
            .flat_map(BTreeMap::keys)
            .chain(spec.replace.keys())
            .chain(&spec.sentence_case);
        if let Some(key) = keys.find(|key| !languages.contains(&canonical(key))) {
            bail!("it has a rule for {key}, but its languages are {from} and {to}");
        }
        Ok(Self {
            spec,
            sides: [SideRepairs::new(spec, cleaning, from)?, SideRepairs::new(spec, cleaning, to)?],
        })
    }

    /// Whether the pair is in the part of the file that this corpus stands for.
    fn selects(&self, pair: &Pair) -> bool {
        let mut sides = self.sides.iter().zip([&pair.source, &pair.target]);
        self.spec.lines.is_none_or(|range| holds(&range, pair.place.line))
            && self.spec.samples(pair.place.line)
            && sides.all(|(side, text)| {
                side.only_matching.as_ref().is_none_or(|only| only.is_match(text))
            })
    }

    fn apply(&self, pair: Pair, dev: &DevText) -> Result<[String; 2], Rule> {
        let has_line =
            |ranges: &[LineRange]| ranges.iter().any(|range| holds(range, pair.place.line));
        let (is_skipped, is_swapped) = (has_line(&self.spec.skip), has_line(&self.spec.swap));
        let mut texts = [pair.source, pair.target];
        if is_swapped {
            texts.reverse();
        }
        if is_skipped
            || self.sides.iter().zip(&texts).any(|(side, text)| matches(&side.skip_matching, text))
        {
            return Err(Rule::Skipped);
        }
        // A repair could hide a dev sentence, so the text is also checked as it was published.
        texts.iter().try_for_each(|text| dev.check(text))?;
        let is_sentence = is_sentence(&texts);
        for (index, side) in self.sides.iter().enumerate() {
            let mut text = side.replacements.apply(std::mem::take(&mut texts[index]));
            if let Some(respelling) = &side.respelling {
                text = respelling.respell(&text, &texts[1 - index]);
            }
            let is_cased = side.sentence_case && is_sentence && !text.trim().is_empty();
            texts[index] = if is_cased { sentence_case(&text) } else { text };
        }
        Ok(texts)
    }
}

fn holds(&[first, last]: &LineRange, line: usize) -> bool {
    (first..=last).contains(&line)
}

fn matches(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

pub fn corpus(spec: &CorpusSpec, data: &DataSpec, dev: &DevText) -> Result<Text<2>> {
    let part = spec.lines.map(|[first, last]| format!(" lines {first}-{last}"));
    let name = format!("{}{}", spec.path.display(), part.unwrap_or_default());
    let languages = [canonical(&spec.from), canonical(&spec.to)];
    let repairs =
        Repairs::new(spec, &languages, data.cleaning).with_context(|| format!("corpus {name}"))?;
    let options = spec.select.options(data.encoding);
    let paths: Vec<_> =
        [&spec.path].into_iter().chain(&spec.with).map(|path| data.root.join(path)).collect();
    let mut text = Text::new(name, languages);
    let report = read_corpus(&paths, Some(&spec.from), Some(&spec.to), &options, |pair| {
        if repairs.selects(&pair) {
            text.push(repairs.apply(pair, dev));
        }
    })?;
    text.finish(report)
}

pub fn monolingual(spec: &MonolingualSpec, data: &DataSpec, dev: &DevText) -> Result<Text<1>> {
    let language = canonical(&spec.language);
    let skip = spec.skip_matching.as_deref().map(pattern).transpose()?;
    let replacements =
        Replacements::new(for_language(&data.cleaning.replace, &language).into_iter().flatten())?;
    let mut text = Text::new(spec.path.display().to_string(), [language]);
    let report = read_lines(
        &data.root.join(&spec.path),
        &ReadOptions { encoding: data.encoding, ..ReadOptions::default() },
        |line| {
            let wanted = if matches(&skip, &line) { Err(Rule::Skipped) } else { dev.check(&line) };
            text.push(wanted.map(|()| [replacements.apply(line)]));
        },
    )?;
    text.finish(report)
}

impl DevSet {
    /// Reads a dev set whole and unchanged, so that its scores compare with published ones.
    pub fn load(spec: &DevSpec, root: &Path, encoding: Encoding) -> Result<Self> {
        let options = ReadOptions { verbatim: true, ..spec.select.options(encoding) };
        let (mut sources, mut targets) = (Vec::new(), Vec::new());
        read_pairs(&root.join(&spec.path), &spec.from, &spec.to, &options, |pair| {
            if !pair.source.trim().is_empty() || !pair.target.trim().is_empty() {
                sources.push(pair.source);
                targets.push(pair.target);
            }
        })?;
        ensure!(!sources.is_empty(), "the dev set {} holds no pairs", spec.path.display());
        let name = card_name(&spec.path);
        Ok(Self { name, from: canonical(&spec.from), to: canonical(&spec.to), sources, targets })
    }
}
