//! The expected figures are those of sacreBLEU 2.6.0, in the order chrF, chrF++, BLEU.

use super::*;

const SENTENCES: [(&str, &str, [f64; 3]); 10] = [
    ("¿Dónde está el niño, mamá?", "¿Dónde está la niña, papá?", [47.258, 44.670, 15.620]),
    (
        "Costó 1,250.50 (o 3-4) &amp; \"más\"...",
        "Costó 1,250.50 (o 3 - 4) & más.",
        [80.296, 71.285, 57.956],
    ),
    ("it's a well-known a/b_test; 5.", "It's a well-known a/b test, 5 .", [72.581, 64.569, 41.723]),
    ("sí", "sí, claro", [23.404, 28.531, 13.534]),
    ("una frase larga", "no", [11.905, 7.937, 0.000]),
    ("", "nada", [0.000, 0.000, 0.000]),
    ("algo", "", [0.000, 0.000, 0.000]),
    ("a\u{a0}b\u{1c}c\u{9}d e  ", "a b c d e", [100.000, 100.000, 100.000]),
    ("the the the the the", "the cat sat on the mat", [15.593, 16.006, 10.401]),
    ("ภาษาไทย 😀 e\u{301}", "ภาษา 😀 é", [32.297, 28.674, 27.516]),
];

fn agrees(scores: Scores, expected: [f64; 3]) -> bool {
    let found = [scores.chrf, scores.chrf_plus_plus, scores.bleu];
    found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.001)
}

#[test]
fn sentences_score_as_in_sacrebleu() {
    let wrong: Vec<_> = SENTENCES
        .iter()
        .map(|&(text, reference, expected)| {
            (text, Statistics::of(text, &[reference]).sentence_scores(), expected)
        })
        .filter(|&(_, scores, expected)| !agrees(scores, expected))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_corpus_scores_as_in_sacrebleu() {
    let scores = Scores::of(&SENTENCES.map(|case| case.0), &SENTENCES.map(|case| case.1));
    assert!(agrees(scores, [54.465, 50.978, 43.459]), "{scores:?}");
}

#[test]
fn several_references_score_as_in_sacrebleu() {
    let references = ["the cat is on the mat today", "a cat sat on a mat"];
    let scores = Statistics::of("the cat sat on the mat", &references).scores();
    assert!(agrees(scores, [55.112, 55.253, 53.728]), "{scores:?}");
}

#[test]
fn the_bootstrap_tells_a_real_difference_from_chance() {
    let system = |is_right: fn(usize) -> bool| -> Vec<Statistics> {
        let text = |line| if is_right(line) { "uno dos tres cuatro" } else { "uno y otro más" };
        (0..60).map(|line| Statistics::of(text(line), &["uno dos tres cuatro"])).collect()
    };
    let estimates = bootstrap::compare(&[
        system(|line| line % 2 == 0),
        system(|line| line % 2 == 1 || line == 0),
        system(|line| line > 3),
        system(|line| line % 2 == 0),
    ]);
    let p_value = |system: usize| estimates[system].chrf.p_value;
    assert_eq!(p_value(0), None);
    assert!(p_value(1) > Some(0.5), "{estimates:?}");
    assert!(p_value(2) < Some(0.01), "{estimates:?}");
    assert_eq!(p_value(3), Some(1.0));
    assert!((5.0..20.0).contains(&estimates[0].chrf.margin), "{estimates:?}");
}
