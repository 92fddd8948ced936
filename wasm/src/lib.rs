//! byteglot for JavaScript. This crate only converts values and errors: structured ones cross as
//! JSON, and web/src/engine/types.ts describes them.

mod failure;
#[cfg(feature = "files")]
pub mod files;
#[cfg(any(feature = "cpu", feature = "gpu"))]
mod summary;
#[cfg(any(feature = "cpu", feature = "gpu"))]
pub mod translator;

use wasm_bindgen::prelude::*;

use crate::failure::Failure;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: &str);
}

/// Without this, all that JavaScript learns of a panic is the word "unreachable".
#[wasm_bindgen(start)]
fn log_panics() {
    std::panic::set_hook(Box::new(|panic| log_error(&panic.to_string())));
}

fn json(value: &impl serde::Serialize) -> Result<String, Failure> {
    Ok(serde_json::to_string(value)?)
}
