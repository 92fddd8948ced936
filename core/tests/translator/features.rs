//! Pivoting, glossaries, alternatives, completion, confidence, spellings and the cache.

use byteglot_core::translator::{Options, Term, TranslateError, Warning};
use pollster::block_on;

use crate::engines::*;

#[test]
fn a_missing_direction_goes_through_a_third_language() {
    let translator = fake(|request| vec![[request.to.as_bytes(), b" ", &request.source].concat()]);
    let translation = translate(&translator, "ta 12", &Options::new("K+ma", "English"));
    assert_eq!((&*translation.text, translation.via.as_deref()), ("en es ta 12", Some("es")));
}

#[test]
fn impossible_options_are_refused_even_with_no_text() {
    let refusal = |options: Options| block_on(faithful().translate("", &options)).unwrap_err();
    assert!(refusal(Options::new("fr", "es")).to_string().contains("it has es, en, qaa, qab"));
    assert!(matches!(refusal(Options::new("es", "spa")), TranslateError::NoDirection { .. }));
    let spelling = Some("Runes".to_owned());
    assert!(
        refusal(Options { spelling, ..Options::new("es", "qaa") })
            .to_string()
            .contains("Bar, Tilde")
    );
}

#[test]
fn a_glossary_forces_terms_and_keeps_names() {
    let rows = [
        ("agua", "H₂O"),
        ("agua fría", "iced\nwater"),
        ("Rosa", ""),
        ("ruta 2", "route two"),
        ("example", "no"),
    ];
    let glossary =
        rows.map(|(source, target)| Term { source: source.into(), target: target.into() }).into();
    let options = Options { glossary, ..Options::new("es", "en") };
    let cases = [
        (
            "Agua fri\u{301}a para Rosa, agua para la rosa.",
            "Iced water poro Rosa, H₂O poro lo roso.",
        ),
        ("El aguacate de la ruta 2 en example.org", "El oguocote de lo route two en example.org"),
        ("DA AGUA FRÍA", "DO ICED WATER"),
    ];
    for (text, expected) in cases {
        assert_eq!(translate(&faithful(), text, &options).text, expected);
    }
    assert_eq!(translate(&unruly(), "agua fría.", &options).text, "iced water.");
    assert!(translate(&untrained(), "Dame agua fría hoy.", &options).text.contains("iced water"));
}

#[test]
fn a_changed_glossary_takes_effect_at_once() {
    let translator = faithful();
    let with = |targets: &[&str]| {
        let term = |target: &&str| Term { source: "agua".into(), target: target.to_string() };
        let glossary = targets.iter().map(term).collect();
        translate(&translator, "Da agua.", &Options { glossary, ..Options::new("es", "en") }).text
    };
    let found = [&["water"][..], &["water"], &["rain"], &[]].map(with);
    assert_eq!(found, ["Do water.", "Do water.", "Do rain.", "Do oguo."]);
}

#[test]
fn alternatives_differ_and_keep_the_spans() {
    let translator = fake(|_| ["Pay ①.", "Pay ①", "Give it."].map(marked).into());
    let translation =
        translate(&translator, " Paga 5.", &Options { n_best: 3, ..Options::new("es", "en") });
    assert_eq!(translation.text, " Pay 5.");
    assert_eq!(translation.alternatives(), [" Give it 5."]);
}

#[test]
fn a_typed_start_is_kept_and_completed() {
    let options = Options::new("es", "en");
    let translator = fake(|request| vec![[&request.prefix[..], &marked("ys ①.")].concat()]);
    let done =
        block_on(translator.complete("Paga 5 en 15 días.", "In 15 (or 2’) da", &options)).unwrap();
    assert_eq!(translator.engine().requests.borrow()[0].prefix, marked("In ② (or 2') da"));
    assert_eq!(done.text, "In 15 (or 2’) days 5.");

    let done = block_on(untrained().complete("Paga 5 en 15 días.", "In 15 ", &options)).unwrap();
    assert!(
        done.text.starts_with("In 15 ") && done.text.matches('5').count() == 2,
        "{}",
        done.text
    );
}

#[test]
fn ranges_and_confidence_point_at_the_doubtful_word() {
    let source = "👍 Él ve 10 pozos. Sí.";
    let mut translation = translate(&faithful(), source, &Options::new("es", "en"));
    let [first, second] = &translation.sentences[..] else { panic!("{translation:?}") };
    assert_eq!(&source[first.source.clone()], "Él ve 10 pozos.");
    let words = first
        .words
        .iter()
        .map(|w| (&translation.text[w.output.clone()], w.confidence, w.disagreement));
    let expected = [("Él", 1.0, 0.0), ("ve", 1.0, 0.0), ("10", 1.0, 0.0), ("pozos.", 0.25, 0.5)];
    assert_eq!(words.collect::<Vec<_>>(), expected);
    assert!(first.confidence < second.confidence && first.disagreement > second.disagreement);

    translation.count_in_utf16(source);
    assert_eq!(translation.sentences[0].words[3].output, 12..18);
    assert_eq!(translation.sentences[1].source, 19..22);
}

#[test]
fn readers_choose_a_spelling_and_copied_names_keep_theirs() {
    let spelled = |spelling: Option<&str>| {
        let options =
            Options { spelling: spelling.map(str::to_owned), ..Options::new("es", "qaa") };
        translate(&saying("Áxka wáxka Máximo."), "Viene Máximo.", &options).text
    };
    assert_eq!(spelled(None), "Ã́ka wã́ka Máximo.");
    assert_eq!(spelled(Some("bar")), "Á̠ka wá̠ka Máximo.");
    assert_eq!(spelled(Some(Options::MODEL_SPELLING)), "Áxka wáxka Máximo.");
}

#[test]
fn an_edit_redoes_one_sentence() {
    let mut translator = faithful();
    to_english(&translator, "Hola. Paga 5. Hola. Paga 6.");
    assert_eq!(translator.engine().requests.take().len(), 2);
    assert_eq!(to_english(&translator, "Hola. Paga 7. Adiós."), "Holo. Pogo 7. Adiós.");
    assert_eq!(translator.engine().requests.take().len(), 1);
    translator.engine_mut();
    to_english(&translator, "Hola.");
    assert_eq!(translator.engine().requests.take().len(), 1);
}

#[test]
fn texts_in_one_batch_come_out_as_they_would_alone() {
    let texts = ["La casa. El río.", "", "12", "The water of the river is cold.", "zun1 vo42"];
    let options = Options::new("auto", "en");
    let together = block_on(faithful().translate_all(&texts, &options)).unwrap();
    assert_eq!(together, texts.map(|text| translate(&faithful(), text, &options)));
}

#[test]
fn raw_mode_leaves_everything_to_the_model() {
    let (translator, options) =
        (saying("7 7\n7."), Options { raw: true, ..Options::new("es", "en") });
    assert_eq!(translate(&translator, "PAGA 5. VEN\n", &options).text, "7 7 7.\n");
    assert_eq!(translator.engine().requests.borrow()[0].source, b"PAGA 5. VEN");
}

#[test]
fn a_model_that_runs_on_is_reported() {
    let translator = fake(|request| vec![vec![b'x'; request.guard.bound()]]);
    assert_eq!(
        translate(&translator, "agua", &Options::new("es", "en")).warnings,
        [Warning::Unfinished]
    );
}
