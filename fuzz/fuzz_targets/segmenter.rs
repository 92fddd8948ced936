//! Any text is split, protected and put together again with its lines and digits.

#![no_main]

use std::sync::LazyLock;

use byteglot_core::file::Model;
use byteglot_core::model::Shape;
use byteglot_core::search::{Engine, Hypothesis, Request, SearchError, SearchOptions};
use byteglot_core::text::{Language, Spelling, join_wrapped_lines, prepare_pair};
use byteglot_core::translator::{Options, Term, Translator};

/// Gives each sentence back with its words in the opposite order.
struct Reverser;

impl Engine for Reverser {
    async fn search(
        &self,
        requests: &[Request],
        _: &SearchOptions,
    ) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
        let answer = |request: &Request| {
            let bytes = request.source.rsplit(|&byte| byte == b' ').collect::<Vec<_>>().join(&b' ');
            let ones = vec![1.0; bytes.len()];
            vec![Hypothesis { bytes, score: 0.0, probabilities: ones.clone(), disagreement: ones }]
        };
        Ok(requests.iter().map(answer).collect())
    }
}

static TRANSLATOR: LazyLock<Translator<Reverser>> = LazyLock::new(|| {
    let corpora = [("es", "El río."), ("qaa", "k+ma t+ka."), ("qab", "zun1 vo42.")];
    let languages =
        corpora.map(|(code, text)| Language::learn(code, Spelling::default(), text.lines()));
    Translator::new(&Model::random(Shape::tiny(), languages.into(), 1, 0).header, Reverser)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let glossary = vec![Term { source: "a b".into(), target: String::new() }];
    let options = Options { glossary, ..Options::new("qaa", "es") };
    let output = pollster::block_on(TRANSLATOR.translate(text, &options)).unwrap().text;
    for is_kept in [char::is_numeric, |c| c == '\n' || c == '\r'] {
        let [before, after] = [text, &output].map(|text| {
            let mut kept: Vec<char> = text.chars().filter(|&c| is_kept(c)).collect();
            kept.sort_unstable();
            kept
        });
        assert_eq!(before, after, "{text:?} gave {output:?}");
    }

    let [spanish, _, tonal] = TRANSLATOR.languages().all() else { unreachable!() };
    prepare_pair(text, &join_wrapped_lines(text), tonal, spanish);
});
