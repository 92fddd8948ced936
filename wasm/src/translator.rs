//! Translation, with the same interface on the CPU and on WebGPU.

use std::ops::Range;

#[cfg(feature = "gpu")]
use byteglot_burn::BurnEngine as DeviceEngine;
#[cfg(not(feature = "gpu"))]
use byteglot_core::cpu::CpuEngine as DeviceEngine;
use byteglot_core::file::{Header, Index, LoadError};
use byteglot_core::search::{Engine, Hypothesis, Request, SearchError, SearchOptions};
use byteglot_core::text::{join_wrapped_lines, looks_wrapped, segments};
use byteglot_core::translator::{self, AUTO, Options, Translation, Warning};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::json;
use crate::summary::summary;

#[cfg(feature = "gpu")]
async fn start_engine(header: &Header) -> Result<DeviceEngine, Failure> {
    let gpu = byteglot_burn::gpu::best().await.map_err(|cause| Failure::new("other", &cause))?;
    Ok(DeviceEngine::empty(header, &gpu.device))
}

#[cfg(not(feature = "gpu"))]
async fn start_engine(header: &Header) -> Result<DeviceEngine, Failure> {
    Ok(DeviceEngine::empty(header))
}

/// A text's language is told from its start, so an outline need not prepare all of a long one.
const SAMPLE_BYTES: usize = 8000;

/// Finds nothing, at once. Translating with it gives everything about a text but its translation.
struct DryRun;

impl Engine for DryRun {
    async fn search(
        &self,
        requests: &[Request],
        _: &SearchOptions,
    ) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
        Ok(vec![Vec::new(); requests.len()])
    }
}

/// How many bytes of a file to try [`Translator::open`] with, judging by its `start`.
#[wasm_bindgen(js_name = headerLength)]
pub fn header_length(start: &[u8]) -> f64 {
    match Index::read(start) {
        Err(LoadError::Truncated { needed, .. }) => needed as f64,
        _ => start.len() as f64,
    }
}

#[wasm_bindgen(js_name = joinWrappedLines)]
pub fn join_lines(text: &str) -> String {
    join_wrapped_lines(text)
}

/// Part of a file, which JavaScript hands over a little at a time.
#[wasm_bindgen]
pub struct Bytes(Vec<u8>);

#[wasm_bindgen]
impl Bytes {
    #[wasm_bindgen(constructor)]
    pub fn with_capacity(capacity: usize) -> Bytes {
        Bytes(Vec::with_capacity(capacity))
    }

    pub fn append(&mut self, more: &[u8]) {
        self.0.extend_from_slice(more);
    }
}

#[wasm_bindgen]
pub struct Translator {
    index: Index,
    translator: translator::Translator<DeviceEngine>,
    dry_run: translator::Translator<DryRun>,
    /// The last batch's, as given and as parsed. With a glossary they can be megabytes.
    options: Option<(String, Options)>,
}

#[wasm_bindgen]
impl Translator {
    /// Reads the header of a model file that is `file_bytes` long. Members are added afterwards.
    pub async fn open(start: Vec<u8>, file_bytes: f64) -> Result<Translator, Failure> {
        let index = Index::read(&start)?;
        index.check_length(file_bytes as u64)?;
        let header = &index.header;
        let translator = translator::Translator::new(header, start_engine(header).await?);
        let dry_run = translator::Translator::new(header, DryRun);
        Ok(Translator { index, translator, dry_run, options: None })
    }

    pub fn summary(&self) -> Result<String, Failure> {
        json(&summary(&self.index, self.translator.languages()))
    }

    /// The code of the language that a user means by `name`, if the model has it.
    #[wasm_bindgen(js_name = codeOf)]
    pub fn code_of(&self, name: &str) -> Option<String> {
        self.translator.languages().find(name).ok().map(|language| language.code.clone())
    }

    /// How many members are loaded.
    #[wasm_bindgen(getter)]
    pub fn members(&self) -> usize {
        self.translator.engine().ensemble.members.len()
    }

    /// Checks and loads the file's next member.
    #[wasm_bindgen(js_name = addMember)]
    pub fn add_member(&mut self, bytes: Bytes) -> Result<(), Failure> {
        let member = self.index.read_member(self.members(), &bytes.0)?;
        // wasm memory never shrinks, so the file's copy goes before the engine makes its own.
        drop(bytes);
        self.translator.engine_mut().add_member(&member);
        Ok(())
    }

    #[wasm_bindgen(js_name = dropLastMember)]
    pub fn drop_last_member(&mut self) {
        self.translator.engine_mut().ensemble.members.pop();
    }

    /// Each text's language, warnings and sentences, so that workers can share the sentences.
    pub async fn outline(&self, texts: Vec<String>, options: &str) -> Result<String, Failure> {
        let options: Options = serde_json::from_str(options)?;
        let mut outlines = Vec::new();
        for text in &texts {
            let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
            let Translation { from, to, via, mut warnings, .. } =
                self.dry_run.translate(sample, &options).await?;
            let language = self.dry_run.languages().find(&from)?;
            let is_copied = from == to && options.from.eq_ignore_ascii_case(AUTO);
            let ranges = if is_copied { Vec::new() } else { segments(text, language) };
            warnings.retain(|warning| match warning {
                Warning::Unfinished => false,
                Warning::ForeignScript => ranges.is_empty(),
                _ => true,
            });
            let (looks_wrapped, ranges) = (looks_wrapped(text), in_utf16(text, ranges));
            outlines.push(Outline { from, to, via, warnings, looks_wrapped, ranges });
        }
        json(&outlines)
    }

    pub async fn translate(
        &mut self,
        texts: Vec<String>,
        options: &str,
    ) -> Result<String, Failure> {
        let (_, options) = match &mut self.options {
            Some(last) if last.0 == options => last,
            last => last.insert((options.to_owned(), serde_json::from_str(options)?)),
        };
        let mut translations = self.translator.translate_all(&texts, options).await?;
        for (translation, text) in translations.iter_mut().zip(&texts) {
            translation.count_in_utf16(text);
        }
        // This empties the translator's cache. The caller keeps one for all its workers.
        self.translator.engine_mut();
        json(&translations)
    }

    /// The translation of `sentence` that begins with `start`.
    pub async fn complete(
        &self,
        sentence: &str,
        start: &str,
        options: &str,
    ) -> Result<String, Failure> {
        let options: Options = serde_json::from_str(options)?;
        Ok(self.translator.complete(sentence, start, &options).await?.text)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outline {
    from: String,
    to: String,
    via: Option<String>,
    warnings: Vec<Warning>,
    looks_wrapped: bool,
    ranges: Vec<Range<usize>>,
}

/// Ranges of bytes, in rising order, as ranges of a JavaScript string.
fn in_utf16(text: &str, ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let (mut bytes, mut units) = (0, 0);
    let mut convert = |position| {
        units += text[std::mem::replace(&mut bytes, position)..position].encode_utf16().count();
        units
    };
    ranges.into_iter().map(|range| convert(range.start)..convert(range.end)).collect()
}
