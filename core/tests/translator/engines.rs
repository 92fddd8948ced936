//! Stand-ins for a trained model, and the languages that they know.

use std::cell::RefCell;

use byteglot_core::cpu::CpuEngine;
use byteglot_core::file::Model;
use byteglot_core::model::Shape;
use byteglot_core::search::{Engine, Hypothesis, Request, SearchError, SearchOptions};
use byteglot_core::text::{Language, Spelling};
use byteglot_core::translator::{Options, Translation, Translator};
use serde_json::json;

const SPANISH: &str = "El agua del río está fría. Mi tía quiere mostrarte la casa de la familia. \
    ¿Cuánto cuesta el saco de papas? No beba esta agua antes de hervirla. Los niños van a la escuela.";
const ENGLISH: &str = "The water of the river is cold. My aunt wants to show you the house. \
    How much does the sack of potatoes cost? Do not drink this water. The children go to school.";

pub fn language(code: &str) -> Language {
    // `qaa` and `qab` are made up: the first has awkward letters, and the second writes tones.
    let (corpus, spelling) = match code {
        "es" => (SPANISH, json!({})),
        "en" => (ENGLISH, json!({})),
        "qaa" => (
            "k+ma ta'u p+r+ zeg̃u. t+ka mu'i wáxka.",
            json!({
                "own_name": "K+ma",
                "abbreviations": ["Kzt."],
                "replace": [
                    { "from": ["ɨ"], "to": "+" },
                    { "from": ["ĝ"], "to": "g̃" },
                    { "from": ["á̠", "ã́"], "to": "áx" },
                    { "from": [" ’ "], "to": "'", "after": ["t"], "before": "letter" },
                ],
                "default_output": "Tilde",
                "outputs": {
                    "Tilde": [{ "from": ["áx"], "to": "ã́" }],
                    "Bar": [{ "from": ["áx"], "to": "á̠" }],
                },
            }),
        ),
        "qab" => ("zun1 vo42 kwi3 nde1. vo42 zun1 tsa4.", json!({})),
        _ => panic!("no test language {code}"),
    };
    let spelling: Spelling = serde_json::from_value(spelling).unwrap();
    Language::learn(code, spelling, corpus.split_inclusive(". "))
}

/// Random weights, with every direction to and from Spanish.
pub fn model() -> Model {
    let mut model =
        Model::random(Shape::tiny(), ["es", "en", "qaa", "qab"].map(language).into(), 2, 7);
    model.header.directions.retain(|(from, to)| from == "es" || to == "es");
    model
}

type Write = Box<dyn Fn(&Request) -> Vec<Vec<u8>>>;

/// Writes whatever it is told to, heeding no guard, and remembers what it was asked.
pub struct Fake {
    write: Write,
    pub requests: RefCell<Vec<Request>>,
}

impl Engine for Fake {
    async fn search(
        &self,
        requests: &[Request],
        _: &SearchOptions,
    ) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
        self.requests.borrow_mut().extend_from_slice(requests);
        let hypothesis = |bytes: Vec<u8>| Hypothesis {
            // It doubts every `z`.
            probabilities: bytes
                .iter()
                .map(|&byte| if byte == b'z' { 0.25 } else { 1.0 })
                .collect(),
            disagreement: bytes.iter().map(|&byte| if byte == b'z' { 0.5 } else { 0.0 }).collect(),
            score: 0.0,
            bytes,
        };
        Ok(requests
            .iter()
            .map(|request| (self.write)(request).into_iter().map(hypothesis).collect())
            .collect())
    }
}

pub fn fake(write: impl Fn(&Request) -> Vec<Vec<u8>> + 'static) -> Translator<Fake> {
    Translator::new(&model().header, Fake { write: Box::new(write), requests: RefCell::default() })
}

/// Always gives this answer. `①` to `⑧` are the markers.
pub fn saying(answer: &'static str) -> Translator<Fake> {
    fake(move |_| vec![marked(answer)])
}

/// A faithful model of a language in which every `a` is an `o`.
pub fn faithful() -> Translator<Fake> {
    fake(|request| vec![request.source.iter().map(|&b| if b == b'a' { b'o' } else { b }).collect()])
}

/// Commits every fault that small models are known for, and some that they are not.
pub fn unruly() -> Translator<Fake> {
    fake(|request| {
        let seed = request
            .source
            .iter()
            .fold(0u64, |seed, &b| seed.wrapping_mul(31).wrapping_add(b.into()));
        let mut rng = fastrand::Rng::with_seed(seed);
        let parts = [
            "①",
            "①",
            "②",
            "③",
            "⑧",
            " ",
            " ",
            "lo",
            "lo lo lo lo ",
            "7",
            "٣",
            "²",
            ",",
            ".",
            "-",
            "\n",
            "\t",
            "\u{FDD0}",
        ];
        let mut bytes: Vec<u8> =
            (0..rng.usize(..14)).flat_map(|_| marked(parts[rng.usize(..parts.len())])).collect();
        bytes.extend((0..rng.usize(..2)).map(|_| rng.u8(0x80..0xF8)));
        vec![bytes]
    })
}

/// The real search and guard, over weights that know nothing.
pub fn untrained() -> Translator<CpuEngine> {
    let model = model();
    Translator::new(&model.header, CpuEngine::new(&model))
}

pub fn marked(text: &str) -> Vec<u8> {
    let bytes = |c: char| match c {
        '①'..='⑧' => vec![0xF8 + (c as u32 - '①' as u32) as u8],
        _ => c.to_string().into_bytes(),
    };
    text.chars().flat_map(bytes).collect()
}

pub fn translate(
    translator: &Translator<impl Engine>,
    text: &str,
    options: &Options,
) -> Translation {
    pollster::block_on(translator.translate(text, options)).unwrap()
}

pub fn to_english(translator: &Translator<impl Engine>, text: &str) -> String {
    translate(translator, text, &Options { beam: 2, ..Options::new("es", "en") }).text
}

/// What the model is asked to translate.
pub fn sources(text: &str, from: &str) -> Vec<Vec<u8>> {
    let translator = faithful();
    translate(&translator, text, &Options::new(from, if from == "es" { "en" } else { "es" }));
    translator.engine().requests.take().into_iter().map(|request| request.source).collect()
}
