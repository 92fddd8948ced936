//! What happens to each kind of input, whatever the model does.

use byteglot_core::text::{MAX_SENTENCE_BYTES, join_wrapped_lines, looks_wrapped, segments};
use byteglot_core::translator::{Options, Warning};

use crate::engines::*;

/// Each text with the spans that must survive.
const SPANS: &[(&str, &[&str])] = &[
    ("El saco cuesta 174,50 soles.", &["174,50"]),
    ("Mi documento es el 40777719.", &["40777719"]),
    ("Toma 500 mg cada 8 horas por 8 días a -5 °C.", &["500 mg", "8", "8", "-5 °C"]),
    (
        "Son US$ 1\u{202F}000 o el 15% desde el 03/04/2021.",
        &["US$ 1\u{202F}000", "15%", "03/04/2021"],
    ),
    (
        "Escribe a posta@example.org o mira https://example.org/agua?mes=3 antes de las 18:45.",
        &["posta@example.org", "https://example.org/agua?mes=3", "18:45"],
    ),
    (
        "Mira (www.example.org/a_(b)) o plan.pdf en /srv/datos.",
        &["www.example.org/a_(b)", "plan.pdf", "/srv/datos"],
    ),
    ("Gracias 👍🏽 a la familia 👨‍👩‍👧", &["👍🏽", "👨‍👩‍👧"]),
    ("Pulsa 1️⃣ o ℹ️ en 🇵🇾 hoy", &["1️⃣", "ℹ️", "🇵🇾"]),
    ("Hola {nombre}, ve a la sala § 4 → 東.", &["{nombre}", "§ 4 → 東"]),
    (
        "Hay %1$s de {{ a.b }} en <b>casa</b> con @ana y mi_dato.",
        &["%1$s", "{{ a.b }}", "<b>", "</b>", "@ana", "mi_dato"],
    ),
    ("Dijo привет del COVID-19 y del H2O a ٣ niños.", &["привет", "COVID-19", "H2O", "٣"]),
    (
        "Van 11 y 22 y 33 y 44 y 55 y 66 y 77 y 88 y 99 y 100 y 101 más.",
        &["11", "22", "33", "44", "55", "66", "77", "88", "99", "100", "101"],
    ),
];

fn digits(text: &str) -> Vec<char> {
    let mut digits: Vec<char> = text.chars().filter(|c| c.is_numeric()).collect();
    digits.sort_unstable();
    digits
}

#[test]
fn spans_come_out_whole_and_no_digit_is_invented() {
    let (unruly, untrained, silent) = (unruly(), untrained(), saying("nothing"));
    for (text, spans) in SPANS {
        let outputs =
            [to_english(&unruly, text), to_english(&untrained, text), to_english(&silent, text)];
        for output in outputs {
            for span in *spans {
                assert_eq!(
                    output.matches(span).count(),
                    text.matches(span).count(),
                    "{span} in {output}"
                );
            }
            assert_eq!(digits(&output), digits(text), "{output}");
        }
    }
}

#[test]
fn spans_land_where_the_model_puts_them() {
    assert_eq!(
        to_english(&saying("At ② it costs ①."), "Cuesta 174,50 a las 18:45."),
        "At 18:45 it costs 174,50."
    );
    assert_eq!(to_english(&saying("It costs. ①"), "Cuesta 5 soles."), "It costs 5.");
    assert_eq!(to_english(&faithful(), "Paga Gs. 500"), "Pogo Gs. 500");
    assert_eq!(to_english(&saying("Pay ②. ①."), "Paga 5 a las 3."), "Pay 3 5.");
    assert_eq!(to_english(&saying("In ①pe it rained."), "En 2020 llovió."), "In 2020pe it rained.");
    assert_eq!(to_english(&saying("The ①house②"), "La <b>casa</b>"), "The <b>house</b>");
}

#[test]
fn spans_are_not_run_into_something_else() {
    assert_eq!(to_english(&saying("So ①②"), "Son 3 y 5"), "So 3 5");
    assert_eq!(to_english(&saying("So ①,②"), "Son 3 y 5"), "So 3, 5");
    assert_eq!(to_english(&saying("So -① x②"), "Son 3 y 5"), "So - 3 x 5");
    assert_eq!(to_english(&saying("See①now."), "Mira example.org ya."), "See example.org now.");
}

#[test]
fn odd_letters_belong_to_their_word() {
    assert_eq!(sources("nⴘma ô̮te", "es"), [marked("nⴘma ô̮te")]);
    assert_eq!(sources("qanᴷ noᴬ", "qab"), [marked("qanᴷ noᴬ")]);
    assert_eq!(sources("qan1 ntyqo42 7 vo2021", "qab"), [marked("qan1 ntyqo42 ① vo②")]);
    // The same digits make a code in a language whose corpus has no tones.
    assert_eq!(sources("el qan1", "es"), [marked("el ①")]);
    let into_tones = translate(&saying("zun1 9 vo42"), "el agua", &Options::new("es", "qab"));
    assert_eq!(into_tones.text, "zun1 vo42");
}

#[test]
fn capitals_are_translated_in_sentence_case() {
    assert_eq!(sources("NO BEBA ESTA AGUA", "es"), sources("No beba esta agua", "es"));
    assert_eq!(sources("¿ES 5 EL NÚMERO?", "es"), [marked("¿Es ① el número?")]);
    assert_eq!(sources("+KA TA", "qaa"), [marked("+ka ta")]);
    assert_eq!(to_english(&faithful(), "VE A example.org/a YA"), "VE O example.org/a YO");
    let untrained = untrained();
    assert_eq!(
        to_english(&untrained, "NO BEBA ESTA AGUA"),
        to_english(&untrained, "No beba esta agua").to_uppercase()
    );
}

#[test]
fn a_word_stays_a_word() {
    assert_eq!(to_english(&saying("water water."), "agua"), "water");
    assert_eq!(to_english(&saying("yes, yes, yes."), "Sí"), "Yes");
    assert_eq!(to_english(&saying("the water the water"), "el agua."), "the water.");
    for word in ["agua", "Sí"] {
        let output = to_english(&untrained(), word);
        assert!(!output.is_empty() && output.len() < 64 && !output.ends_with('.'), "{output}");
    }
}

#[test]
fn repeats_go_no_further_than_the_sources() {
    let looping = fake(|_| vec![marked(&("very, ".repeat(40) + "very small"))]);
    assert_eq!(to_english(&looping, "muy, muy, muy, muy pequeño"), "very, very, very, very small");
    assert!(to_english(&untrained(), "muy, muy, muy, muy pequeño").len() < 120);
}

#[test]
fn each_sentence_is_translated_as_it_would_be_alone() {
    let untrained = untrained();
    let sentences = ["Hola, tía.", "Ven.", "Quiero mostrarte el río."];
    let alone = sentences.map(|sentence| to_english(&untrained, sentence)).join(" ");
    assert_eq!(to_english(&crate::engines::untrained(), &sentences.join(" ")), alone);
    // A model that writes nothing, or no full stop, loses no sentence.
    assert_eq!(to_english(&saying(""), "Hola. Ven."), "Hola. Ven.");
    assert_eq!(to_english(&saying("hi"), "Hola. ¿Vienes? Ven"), "Hi. Hi? Hi");
}

#[test]
fn sentences_end_where_a_reader_would_end_them() {
    let cases: &[(&str, &str, &[&str])] = &[
        ("es", "El Sr. J. Pérez mide 3.5 m. Ven.", &["El Sr. J. Pérez mide 3.5 m.", "Ven."]),
        ("es", "hola. ven! no. Sí", &["hola.", "ven!", "no.", "Sí"]),
        (
            "es",
            "La casa No. 5 de EE.UU. tiene pan, etc. y más.",
            &["La casa No. 5 de EE.UU. tiene pan, etc. y más."],
        ),
        (
            "es",
            "“¿Vienes?” preguntó. Pues... no sé… Vale.",
            &["“¿Vienes?” preguntó.", "Pues... no sé…", "Vale."],
        ),
        ("es", "\"Hola. Ven.\" (Ya voy.)", &["Hola.", "Ven.", "Ya voy."]),
        ("es", "1. Pan\n  b) Sal 🧂\n- 10 papas\n—Sí.", &["Pan", "Sal", "10 papas", "Sí."]),
        ("es", "<p>Ya voy.</p>\n¡Sí!👍", &["Ya voy.", "¡Sí!"]),
        ("es", "nombre\tedad  casa", &["nombre", "edad", "casa"]),
        ("qaa", "Kzt. Ta k+ma. Ta", &["Kzt. Ta k+ma.", "Ta"]),
    ];
    for (code, text, expected) in cases {
        let found: Vec<&str> =
            segments(text, &language(code)).into_iter().map(|range| &text[range]).collect();
        assert_eq!(found, *expected);
    }
}

#[test]
fn layout_is_kept() {
    let text = "\t  La casa.   La sala. \r\n\r\n\n12 + 3 = 15 …\u{200B}\r\n* Ana\u{2028}va  ya\n";
    assert_eq!(to_english(&faithful(), text), text.replace('a', "o"));
    // Two spaces in the middle of prose are kept without breaking the sentence.
    let slip = "Mi tía quiere ver la  casa de la familia.";
    assert_eq!(sources(slip, "es"), [marked(&slip.replace("  ", " "))]);
    assert_eq!(to_english(&faithful(), slip).matches("  ").count(), 1);
}

#[test]
fn invisible_differences_make_no_difference() {
    let clean = "La tía del Sr. Muñoz vino. Él tomó 2 tés.";
    let variants = [
        "La ti\u{301}a del Sr. Mun\u{303}oz vino. E\u{301}l tomo\u{301} 2 te\u{301}s.",
        "La tía del Sr. Mu\u{AD}ñoz vi\u{AD}no. Él to\u{AD}mó 2 tés.",
        "La\u{A0}tía del Sr.\u{A0}Muñoz vino.\u{A0}Él tomó\u{202F}2\u{A0}tés.",
        "\u{FEFF}La tí\u{200B}a del Sr.\u{200B} Muñoz vi\u{200D}no.\u{200B} \u{200B}Él tomó \u{200B}2 tés.\u{200B}",
    ];
    let untrained = untrained();
    for variant in variants {
        assert_eq!(to_english(&untrained, variant), to_english(&untrained, clean), "{variant:?}");
    }
}

#[test]
fn equivalent_spellings_are_alike() {
    let variants =
        ["ta'u k+ma zeg̃u wáxka t'a", "ta’u kɨma zeĝu wá̠ka t ’ a", "taʼu k+ma zeg̃u wã́ka tꞌa"];
    for variant in variants {
        assert_eq!(sources(variant, "qaa"), [marked(variants[0])], "{variant}");
    }
    assert_eq!(sources("Ĝa 2 + 2 ta", "qaa"), [marked("G̃a ① ta")]);
    // The rules belong to the language.
    assert_eq!(sources("kɨma k+ma", "es"), [marked("kɨma k①ma")]);
}

#[test]
fn lines_stay_lines_unless_joined() {
    let paragraph = "Mi tía quiere mostrarte la casa de la fa-\r\nmilia que vive\r\n  en el río.\r\n\r\n- pan\r\n- sal";
    assert_eq!(to_english(&faithful(), paragraph), paragraph.replace('a', "o"));
    let joined =
        "Mi tía quiere mostrarte la casa de la familia que vive en el río.\r\n\r\n- pan\r\n- sal";
    assert_eq!(join_wrapped_lines(paragraph), joined);
    assert!(
        looks_wrapped(paragraph) && !looks_wrapped(joined) && !looks_wrapped("agua\ncasa\nrío")
    );
}

#[test]
fn another_language_is_named() {
    let (translator, english) =
        (faithful(), "The children want to drink the cold water of the river.");
    let warnings = |text| translate(&translator, text, &Options::new("es", "qaa")).warnings;
    assert_eq!(warnings(english), [Warning::WrongLanguage { likely: "en".into() }]);
    assert_eq!(warnings("Los niños quieren beber el agua del río."), []);
    assert_eq!(warnings("Привет, мир"), [Warning::ForeignScript]);
    assert_eq!(translate(&translator, english, &Options::new("auto", "es")).from, "en");
    assert_eq!(translate(&translator, english, &Options::new("auto", "en")).text, english);
}

#[test]
fn an_endless_line_is_split_and_all_translated() {
    let numbered = |n| format!("la casa {n}, y ");
    let lines =
        [(0..2000).map(numbered).collect(), "casa ".repeat(6000), "ña\u{301}東b".repeat(4000)];
    for line in lines {
        let translator = fake(|request| vec![request.source.clone()]);
        let translation = translate(&translator, &line, &Options::new("es", "en"));
        assert_eq!(translation.text, line.replace("a\u{301}", "á"));
        assert!(
            translator
                .engine()
                .requests
                .borrow()
                .iter()
                .all(|r| r.source.len() < MAX_SENTENCE_BYTES / 2)
        );
    }
    let clauses = format!("{}; {}", "la casa, ".repeat(20) + "ya", "la sala ".repeat(40));
    assert!(sources(&clauses, "es")[0].ends_with(b"ya;"));
}
