//! Translates texts: the one path that the command, documents and the page all take.

mod cache;
mod glossaries;
mod languages;
mod recent;
mod types;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use languages::Languages;
pub use recent::RecentLanguages;
pub use types::{AUTO, Options, Sentence, TranslateError, Translation, Warning};

use self::cache::{Answer, Cache, Query};
use self::glossaries::Glossaries;
use self::languages::{Route, output_spelling};
use crate::file::Header;
use crate::search::{Engine, Request, SearchOptions};
use crate::text::{
    Guard, MAX_SENTENCE_BYTES, Protected, Restored, Writer, copy_gap, is_letter, raw_segments,
    segments,
};
pub use crate::text::{Term, Word};

pub struct Translator<E> {
    engine: E,
    languages: Languages,
    cache: Mutex<Cache>,
    glossaries: Mutex<Glossaries>,
}

/// One sentence of a text, and how far it has got.
struct Job<'a> {
    route: Route,
    range: Range<usize>,
    sentence: Protected<'a>,
    /// Its translation into the language that it goes through.
    halfway: Option<Arc<Answer>>,
    answer: Option<Arc<Answer>>,
}

impl<E: Engine> Translator<E> {
    pub fn new(header: &Header, engine: E) -> Translator<E> {
        let languages = Languages::new(header);
        Translator { engine, languages, cache: Mutex::default(), glossaries: Mutex::default() }
    }

    pub fn languages(&self) -> &Languages {
        &self.languages
    }

    pub fn engine(&self) -> &E {
        &self.engine
    }

    /// For adding a member or changing the device. Earlier results are forgotten.
    pub fn engine_mut(&mut self) -> &mut E {
        self.cache = Mutex::default();
        &mut self.engine
    }

    /// Translates a text of any number of lines. Lines stay lines: to join wrapped ones first, see
    /// [`join_wrapped_lines`](crate::text::join_wrapped_lines).
    pub async fn translate(
        &self,
        text: &str,
        options: &Options,
    ) -> Result<Translation, TranslateError> {
        self.complete(text, "", options).await
    }

    /// Translates separate texts, each as it would be alone, but faster: their sentences share
    /// batches. Options that the model cannot meet are refused even when there is no text.
    pub async fn translate_all(
        &self,
        texts: &[impl AsRef<str>],
        options: &Options,
    ) -> Result<Vec<Translation>, TranslateError> {
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        self.run(&texts, "", options, None).await
    }

    /// The same for the next lines of one file. With [`AUTO`], a line too short to tell leans on
    /// the lines before it, which `recent` carries from call to call.
    pub async fn translate_lines(
        &self,
        lines: &[&str],
        options: &Options,
        recent: &mut RecentLanguages,
    ) -> Result<Vec<Translation>, TranslateError> {
        self.run(lines, "", options, Some(recent)).await
    }

    /// Translates `sentence` so that the result begins with `start`, exactly as it was typed.
    pub async fn complete(
        &self,
        sentence: &str,
        start: &str,
        options: &Options,
    ) -> Result<Translation, TranslateError> {
        Ok(self.run(&[sentence], start, options, None).await?.remove(0))
    }

    async fn run(
        &self,
        texts: &[&str],
        start: &str,
        options: &Options,
        mut recent: Option<&mut RecentLanguages>,
    ) -> Result<Vec<Translation>, TranslateError> {
        let to = self.languages.position(&options.to)?;
        let target = &self.languages.all()[to];
        let spelling = output_spelling(target, options.spelling.as_deref())?;
        let writer = Writer { language: target, spelling, raw: options.raw };
        let chosen = match options.from.eq_ignore_ascii_case(AUTO) {
            true => None,
            false => Some(self.languages.route(self.languages.position(&options.from)?, to)?),
        };

        let mut glossaries = HashMap::new();
        let (mut jobs, mut outlines) = (Vec::new(), Vec::new());
        for text in texts {
            let mut alone = RecentLanguages::default();
            let recent = recent.as_deref_mut().unwrap_or(&mut alone);
            let route = chosen.map_or_else(|| self.languages.detect_route(text, to, recent), Ok)?;
            let language = &self.languages.all()[route.from];
            let glossary = glossaries
                .entry(route.from)
                .or_insert_with(|| lock(&self.glossaries).finder(&options.glossary, language));
            let ranges = match options.raw {
                _ if chosen.is_none() && route.from == to => Vec::new(),
                true => raw_segments(text, language),
                false => segments(text, language),
            };
            outlines.push((route, ranges.len()));
            jobs.extend(ranges.into_iter().map(|range| {
                let sentence = match options.raw {
                    true => Protected::raw(&text[range.clone()], language),
                    false => Protected::new(&text[range.clone()], language, glossary),
                };
                Job { route, range, sentence, halfway: None, answer: None }
            }));
        }
        if let Some(first) = jobs.first_mut().filter(|_| !start.is_empty()) {
            first.sentence.start_with(start, target);
        }
        self.answer(&mut jobs, options).await?;

        let mut jobs = &jobs[..];
        let translations = texts.iter().zip(outlines).map(|(text, (route, count))| {
            let own = jobs.split_off(..count).unwrap_or_default();
            let mut translation = self.assemble(text, route, own, &writer);
            translation.warnings = self.warnings(text, route, own, chosen.is_some());
            translation
        });
        Ok(translations.collect())
    }

    /// Markers pass through the middle language as they are, so spans are restored only once.
    async fn answer(&self, jobs: &mut [Job<'_>], options: &Options) -> Result<(), TranslateError> {
        let Options { beam, n_best, raw, .. } = *options;
        let mut jobs: Vec<&mut Job> =
            jobs.iter_mut().filter(|job| job.sentence.needs_model()).collect();

        let first_legs = jobs.iter().filter_map(|job| {
            let (source, from) = (job.sentence.bytes(), job.route.from);
            Some(Query {
                source,
                prefix: Vec::new(),
                from,
                to: job.route.via?,
                beam,
                n_best: 1,
                raw,
            })
        });
        let answers = self.search(first_legs.collect()).await?;
        for (job, answer) in jobs.iter_mut().filter(|job| job.route.via.is_some()).zip(answers) {
            job.halfway = Some(answer);
        }

        let last_legs = jobs.iter().map(|job| {
            let source = match job.halfway.as_ref().and_then(|halfway| halfway.hypotheses.first()) {
                Some(best) => best.bytes.iter().copied().take(MAX_SENTENCE_BYTES).collect(),
                None => job.sentence.bytes(),
            };
            let Route { from, via, to } = job.route;
            Query {
                source,
                prefix: job.sentence.prefix.clone(),
                from: via.unwrap_or(from),
                to,
                beam,
                n_best,
                raw,
            }
        });
        let answers = self.search(last_legs.collect()).await?;
        for (job, answer) in jobs.iter_mut().zip(answers) {
            job.answer = Some(answer);
        }
        Ok(())
    }

    /// Answers queries that all have the same beam. The engine sees each new one once.
    async fn search(&self, queries: Vec<Query>) -> Result<Vec<Arc<Answer>>, TranslateError> {
        let mut answers: HashMap<&Query, Option<Arc<Answer>>> = HashMap::new();
        let mut new = Vec::new();
        for query in &queries {
            answers.entry(query).or_insert_with(|| {
                let known = lock(&self.cache).get(query);
                new.extend(known.is_none().then_some(query));
                known
            });
        }
        if let Some(&&Query { beam, n_best, .. }) = new.first() {
            let requests: Vec<Request> =
                new.iter().map(|query| self.request(query)).collect::<Result<_, _>>()?;
            let options = SearchOptions { beam, n_best, ..SearchOptions::default() };
            let results = self.engine.search(&requests, &options).await?;
            for ((query, request), hypotheses) in new.into_iter().zip(&requests).zip(results) {
                let is_unfinished =
                    hypotheses.first().is_none_or(|best| best.bytes.len() >= request.guard.bound());
                let answer = Arc::new(Answer { hypotheses, is_unfinished });
                lock(&self.cache).insert(query.clone(), answer.clone());
                answers.insert(query, Some(answer));
            }
        }
        let unanswered = || Arc::new(Answer { hypotheses: Vec::new(), is_unfinished: true });
        Ok(queries.iter().map(|query| answers[query].clone().unwrap_or_else(unanswered)).collect())
    }

    fn request(&self, query: &Query) -> Result<Request, TranslateError> {
        let Query { source, prefix, .. } = query.clone();
        let length = source.len().max(prefix.len());
        if length > MAX_SENTENCE_BYTES {
            return Err(TranslateError::TooLong(length));
        }
        let [from, to] = [query.from, query.to].map(|position| &self.languages.all()[position]);
        let guard =
            if query.raw { Guard::raw(source.len()) } else { Guard::new(&source, from, to) };
        Ok(Request {
            guard: guard.after_prefix(&prefix),
            source,
            prefix,
            from: from.code.clone(),
            to: to.code.clone(),
        })
    }

    fn assemble(&self, source: &str, route: Route, jobs: &[Job], writer: &Writer) -> Translation {
        let mut text = String::with_capacity(source.len());
        let mut sentences = Vec::with_capacity(jobs.len());
        let mut position = 0;
        for job in jobs {
            copy_gap(&source[position..job.range.start], position > 0, true, &mut text);
            let sentence = job.sentence_at(text.len(), writer);
            text.push_str(&sentence.text);
            sentences.push(sentence);
            position = job.range.end;
        }
        copy_gap(&source[position..], position > 0, false, &mut text);
        let code = |position: usize| self.languages.all()[position].code.clone();
        let Route { from, via, to } = route;
        Translation {
            text,
            from: code(from),
            to: code(to),
            via: via.map(code),
            warnings: Vec::new(),
            sentences,
        }
    }

    fn warnings(&self, source: &str, route: Route, jobs: &[Job], was_chosen: bool) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let likelier =
            was_chosen.then(|| self.languages.likelier_than(route.from, source)).flatten();
        if let Some(likely) = likelier {
            warnings.push(Warning::WrongLanguage { likely: likely.code.clone() });
        } else if jobs.is_empty() {
            let mut words = source.split(|c| !is_letter(c));
            let is_foreign = words.any(|word| self.languages.all()[route.from].is_foreign(word));
            warnings.extend(is_foreign.then_some(Warning::ForeignScript));
        }
        if jobs.iter().any(Job::is_unfinished) {
            warnings.push(Warning::Unfinished);
        }
        warnings
    }
}

/// A panic elsewhere leaves a cache incomplete at worst, so it stays in use.
fn lock<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job<'_> {
    fn legs(&self) -> impl Iterator<Item = &Arc<Answer>> {
        self.halfway.iter().chain(&self.answer)
    }

    fn is_unfinished(&self) -> bool {
        let halfway = self.halfway.as_ref().and_then(|halfway| halfway.hypotheses.first());
        self.legs().any(|leg| leg.is_unfinished)
            || halfway.is_some_and(|best| best.bytes.len() > MAX_SENTENCE_BYTES)
    }

    /// The result, for a translation that starts `offset` bytes into its text.
    fn sentence_at(&self, offset: usize, writer: &Writer) -> Sentence {
        let hypotheses = self.answer.as_ref().map_or(&[][..], |answer| &answer.hypotheses);
        let Restored { text, mut words } = writer.restore(&self.sentence, hypotheses.first());
        for word in &mut words {
            word.output = offset + word.output.start..offset + word.output.end;
        }
        let mut alternatives = Vec::new();
        for hypothesis in hypotheses.iter().skip(1) {
            let other = writer.restore(&self.sentence, Some(hypothesis)).text;
            if other != text && !alternatives.contains(&other) {
                alternatives.push(other);
            }
        }

        let mean = |values: &[f32], measure: fn(f32) -> f32| {
            values.iter().copied().map(measure).sum::<f32>() / values.len().max(1) as f32
        };
        let (mut confidence, mut disagreement) = (1.0, 0.0f32);
        for best in self.legs().filter_map(|leg| leg.hypotheses.first()) {
            confidence *= mean(&best.probabilities, f32::ln).exp();
            disagreement = disagreement.max(mean(&best.disagreement, |gap| gap));
        }
        let (source, output) = (self.range.clone(), offset..offset + text.len());
        Sentence { source, output, text, confidence, disagreement, words, alternatives }
    }
}
