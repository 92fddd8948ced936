//! Any bytes are refused or loaded without a panic, and a model that loads can translate.

#![no_main]

use std::sync::LazyLock;

use byteglot_core::cpu::CpuEngine;
use byteglot_core::file::{Index, Model};
use byteglot_core::model::Shape;
use byteglot_core::text::Language;
use byteglot_core::translator::{Options, Translator};
use serde_json::json;

/// The magic number and the version, which come before the header's length and checksum.
const START: usize = 12;
const HEADER_START: usize = 20;

static VALID: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let language = |code| -> Language {
        let rule = json!({ "from": ["o"], "to": "u", "after": "letter" });
        let spelling = json!({ "letters": "+", "replace": [rule], "outputs": { "x": [rule] } });
        let habits = json!({ "scripts": ["Latn"], "bytes_per_character": 1.0, "profile": "AZ" });
        serde_json::from_value(json!({ "code": code, "spelling": spelling, "habits": habits }))
            .unwrap()
    };
    Model::random(Shape::tiny(), vec![language("es"), language("en")], 1, 0).to_bytes()
});

/// A valid file with some of its header replaced, and the checksum made to match. Bytes chosen
/// blindly would never get past that checksum.
fn edited(edit: &[u8]) -> Option<Vec<u8>> {
    let ([low, high, removed], inserted) = edit.split_first_chunk()?;
    let end = Index::read(&VALID).unwrap().member_range(0).start;
    let mut header = VALID[HEADER_START..end].to_vec();
    let start = usize::from(u16::from_le_bytes([*low, *high])) % header.len();
    header.splice(
        start..header.len().min(start + usize::from(removed % 8)),
        inserted.iter().copied(),
    );
    let [length, checksum] = [header.len() as u32, crc32fast::hash(&header)].map(u32::to_le_bytes);
    Some([&VALID[..START], &length, &checksum, &header, &VALID[end..]].concat())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for file in [Some(bytes.to_vec()), edited(bytes)].into_iter().flatten() {
        let Ok(model) = Model::from_bytes(&file) else { continue };
        let translator = Translator::new(&model.header, CpuEngine::new(&model));
        let options = Options { beam: 1, ..Options::new("es", "en") };
        let _ = pollster::block_on(translator.translate("No 1", &options));
    }
});
