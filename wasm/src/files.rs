//! Documents, corpora and glossaries, read and written by the same code as in the command.

use byteglot_core::text::Term;
use byteglot_formats::{
    DocumentOptions, Encoding, Pair, ReadOptions, glossary_from_bytes, pairs_from_bytes, write_tmx,
    write_tsv,
};
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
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
    ) -> Result<Document, Failure> {
        let options = DocumentOptions { from, to, column, encoding: encoding_of(encoding)? };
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

    pub fn write(&self, translations: Vec<String>, model: &str) -> Result<Vec<u8>, Failure> {
        Ok(self.0.write(&translations, model)?)
    }
}

#[wasm_bindgen(js_name = maxDocumentBytes)]
pub fn max_document_bytes() -> usize {
    byteglot_formats::MAX_DOCUMENT_BYTES
}

fn encoding_of(name: Option<String>) -> Result<Encoding, Failure> {
    Ok(name.map(|name| name.parse()).transpose()?.unwrap_or_default())
}

/// The pairs, and the report on them. `columns` is empty, or names the source's and the target's.
#[wasm_bindgen(js_name = readPairs)]
pub fn read_pairs(
    name: &str,
    bytes: &[u8],
    from: &str,
    to: &str,
    columns: Vec<String>,
    encoding: Option<String>,
    is_glossary: bool,
) -> Result<String, Failure> {
    let encoding = encoding_of(encoding)?;
    let term = |Pair { source, target, .. }| Term { source, target };
    if is_glossary {
        // The glossary's reader takes a column's name in place of a language's.
        let [from, to] =
            if let [source, target] = &columns[..] { [&**source, target] } else { [from, to] };
        let (pairs, report) = glossary_from_bytes(name, bytes, from, to, encoding)?;
        return json(&(pairs.into_iter().map(term).collect::<Vec<_>>(), report));
    }
    let [source, target] = [0, 1].map(|side| columns.get(side).into_iter().cloned().collect());
    let options = ReadOptions { encoding, source, target, ..ReadOptions::default() };
    let mut pairs = Vec::new();
    let report = pairs_from_bytes(name, bytes, from, to, &options, |pair| pairs.push(term(pair)))?;
    json(&(pairs, report))
}

#[wasm_bindgen(js_name = writePairs)]
pub fn write_pairs(pairs: &str, from: &str, to: &str, as_tmx: bool) -> Result<String, Failure> {
    let pairs: Vec<Term> = serde_json::from_str(pairs)?;
    let pairs = pairs.iter().map(|pair| (pair.source.as_str(), pair.target.as_str()));
    Ok(if as_tmx { write_tmx(pairs, from, to) } else { write_tsv(pairs, from, to) })
}
