//! Documents, corpora and glossaries, read and written by the same code as in the command.

use byteglot_core::text::Term;
use byteglot_formats::{
    DocumentOptions, Encoding, Pair, ReadOptions, ReadReport, glossary_from_bytes,
    pairs_from_bytes, write_tmx, write_tsv,
};
use wasm_bindgen::prelude::*;

use crate::json;

#[wasm_bindgen]
pub struct Document(byteglot_formats::Document);

#[wasm_bindgen]
impl Document {
    #[wasm_bindgen(constructor)]
    pub fn open(
        name: &str,
        bytes: &[u8],
        from: String,
        to: String,
        column: Option<String>,
        encoding: Option<String>,
    ) -> Result<Document, JsError> {
        let encoding = encoding.map(|name| name.parse()).transpose()?.unwrap_or_default();
        let options = DocumentOptions { from, to, column, encoding };
        Ok(Document(byteglot_formats::Document::open(name, bytes, &options)?))
    }

    pub fn texts(&self) -> Vec<String> {
        self.0.texts().to_vec()
    }

    /// How many of the texts are whole passages. The rest are styled phrases from within them.
    #[wasm_bindgen(js_name = passageCount)]
    pub fn passage_count(&self) -> usize {
        self.0.passage_count()
    }

    pub fn write(&self, translations: Vec<String>, model: &str) -> Result<Vec<u8>, JsError> {
        Ok(self.0.write(&translations, model)?)
    }
}

#[wasm_bindgen(js_name = maxDocumentBytes)]
pub fn max_document_bytes() -> usize {
    byteglot_formats::MAX_DOCUMENT_BYTES
}

#[wasm_bindgen(js_name = readPairs)]
pub fn read_pairs(name: &str, bytes: &[u8], from: &str, to: &str) -> Result<String, JsError> {
    let mut pairs = Vec::new();
    let options = ReadOptions::default();
    let report = pairs_from_bytes(name, bytes, from, to, &options, |pair| pairs.push(pair))?;
    pairs_and_report(pairs, &report)
}

#[wasm_bindgen(js_name = readGlossary)]
pub fn read_glossary(name: &str, bytes: &[u8], from: &str, to: &str) -> Result<String, JsError> {
    let (pairs, report) = glossary_from_bytes(name, bytes, from, to, Encoding::default())?;
    pairs_and_report(pairs, &report)
}

fn pairs_and_report(pairs: Vec<Pair>, report: &ReadReport) -> Result<String, JsError> {
    let pairs = pairs.into_iter().map(|Pair { source, target, .. }| Term { source, target });
    json(&(pairs.collect::<Vec<_>>(), report.to_string()))
}

#[wasm_bindgen(js_name = writePairs)]
pub fn write_pairs(pairs: &str, from: &str, to: &str, as_tmx: bool) -> Result<String, JsError> {
    let pairs: Vec<Term> = serde_json::from_str(pairs)?;
    let pairs = pairs.iter().map(|pair| (pair.source.as_str(), pair.target.as_str()));
    Ok(if as_tmx { write_tmx(pairs, from, to) } else { write_tsv(pairs, from, to) })
}
