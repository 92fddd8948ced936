//! Translation, with the same interface on the CPU and on WebGPU.

#[cfg(feature = "gpu")]
use byteglot_burn::BurnEngine as DeviceEngine;
#[cfg(not(feature = "gpu"))]
use byteglot_core::cpu::CpuEngine as DeviceEngine;
use byteglot_core::file::{Header, Index, LoadError};
use byteglot_core::search::{Engine, Hypothesis, Request, SearchError, SearchOptions};
use byteglot_core::text::{join_wrapped_lines, looks_wrapped};
use byteglot_core::translator::{self, Options, Translation, Warning};
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::json;
use crate::summary::summary;

#[cfg(feature = "gpu")]
async fn start_engine(header: &Header) -> Result<DeviceEngine, JsError> {
    let gpu = byteglot_burn::gpu::best().await.map_err(|cause| JsError::new(&cause))?;
    Ok(DeviceEngine::empty(header, &gpu.device))
}

#[cfg(not(feature = "gpu"))]
async fn start_engine(header: &Header) -> Result<DeviceEngine, JsError> {
    Ok(DeviceEngine::empty(header))
}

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

#[wasm_bindgen]
pub struct Translator {
    index: Index,
    translator: translator::Translator<DeviceEngine>,
    dry_run: translator::Translator<DryRun>,
}

#[wasm_bindgen]
impl Translator {
    /// Reads the header of a model file that is `file_bytes` long. Members are added afterwards.
    pub async fn open(start: Vec<u8>, file_bytes: f64) -> Result<Translator, JsError> {
        let index = Index::read(&start)?;
        index.check_length(file_bytes as u64)?;
        let header = &index.header;
        let translator = translator::Translator::new(header, start_engine(header).await?);
        let dry_run = translator::Translator::new(header, DryRun);
        Ok(Translator { index, translator, dry_run })
    }

    pub fn summary(&self) -> Result<String, JsError> {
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
    pub fn add_member(&mut self, bytes: Vec<u8>) -> Result<(), JsError> {
        let member = self.index.read_member(self.members(), &bytes)?;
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
    pub async fn outline(&self, texts: Vec<String>, options: &str) -> Result<String, JsError> {
        let drafts = translate_all(&self.dry_run, &texts, options).await?;
        let outlines = drafts.into_iter().zip(&texts).map(|(mut draft, text)| {
            draft.warnings.retain(|warning| *warning != Warning::Unfinished);
            let Translation { from, to, via, warnings, sentences, .. } = draft;
            let ranges: Vec<_> = sentences.into_iter().map(|sentence| sentence.source).collect();
            json!({
                "from": from,
                "to": to,
                "via": via,
                "warnings": warnings,
                "looksWrapped": looks_wrapped(text),
                "ranges": ranges,
            })
        });
        json(&outlines.collect::<Vec<_>>())
    }

    pub async fn translate(&self, texts: Vec<String>, options: &str) -> Result<String, JsError> {
        json(&translate_all(&self.translator, &texts, options).await?)
    }

    /// The translation of `sentence` that begins with `start`.
    pub async fn complete(
        &self,
        sentence: &str,
        start: &str,
        options: &str,
    ) -> Result<String, JsError> {
        let options: Options = serde_json::from_str(options)?;
        Ok(self.translator.complete(sentence, start, &options).await?.text)
    }
}

async fn translate_all(
    translator: &translator::Translator<impl Engine>,
    texts: &[String],
    options: &str,
) -> Result<Vec<Translation>, JsError> {
    let mut translations = translator.translate_all(texts, &serde_json::from_str(options)?).await?;
    for (translation, text) in translations.iter_mut().zip(texts) {
        translation.count_in_utf16(text);
    }
    Ok(translations)
}
