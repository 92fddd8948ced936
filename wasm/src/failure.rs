//! Errors as JavaScript gets them: the English message, and a `kind` by which the page says the
//! same in its own language. web/src/engine/types.ts lists the kinds.

use byteglot_core::file::LoadError;
use byteglot_core::search::SearchError;
use byteglot_core::translator::TranslateError;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Error)]
    pub type Failure;

    #[wasm_bindgen(constructor, js_class = "Error")]
    fn with_message(message: &str) -> Failure;
    #[wasm_bindgen(method, setter)]
    fn set_kind(this: &Failure, kind: &str);
    #[wasm_bindgen(method, setter)]
    fn set_file(this: &Failure, file: Option<String>);
    #[wasm_bindgen(method, setter)]
    fn set_line(this: &Failure, line: Option<usize>);
    #[wasm_bindgen(method, setter)]
    fn set_choices(this: &Failure, choices: JsValue);

    #[wasm_bindgen(js_namespace = JSON)]
    fn parse(json: &str) -> JsValue;
}

impl Failure {
    pub fn new(kind: &str, cause: &dyn std::fmt::Display) -> Failure {
        let failure = Failure::with_message(&cause.to_string());
        failure.set_kind(kind);
        failure
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Failure {
        Failure::new("other", &error)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Failure {
        let kind = match error {
            LoadError::Empty | LoadError::NotAModel => "not-a-model",
            LoadError::WebPage => "model-is-web-page",
            LoadError::TooNew(_) => "model-too-new",
            LoadError::Truncated { .. } => "model-cut-short",
            LoadError::Damaged(_) | LoadError::Invalid(_) => "model-damaged",
            LoadError::Subwords => "model-has-subwords",
            LoadError::TooLarge(_) => "too-large",
            _ => "other",
        };
        Failure::new(kind, &error)
    }
}

impl From<TranslateError> for Failure {
    fn from(error: TranslateError) -> Failure {
        let kind = match error {
            TranslateError::UnknownLanguage { .. } | TranslateError::NoDirection { .. } => {
                "no-direction"
            }
            TranslateError::NoDetection => "no-detection",
            TranslateError::TooLong(_) => "sentence-too-long",
            TranslateError::Search(SearchError::NotANumber) => "model-damaged",
            _ => "other",
        };
        Failure::new(kind, &error)
    }
}

#[cfg(feature = "files")]
impl From<byteglot_formats::Error> for Failure {
    fn from(error: byteglot_formats::Error) -> Failure {
        use byteglot_formats::ErrorKind;
        let kind = match error.kind {
            ErrorKind::Encoding => "encoding",
            ErrorKind::Malformed | ErrorKind::Io => "malformed",
            ErrorKind::TooLarge => "too-large",
            ErrorKind::Unsupported => "unsupported",
            ErrorKind::NotFound | ErrorKind::Ambiguous => "text-not-found",
            ErrorKind::Misaligned => "other",
        };
        let failure = Failure::new(kind, &error);
        failure.set_file(error.file);
        failure.set_line(error.line);
        failure.set_choices(parse(&serde_json::json!(error.choices).to_string()));
        failure
    }
}
