//! Training pairs are prepared as input is, so that the model learns what it will be asked.

use byteglot_core::text::{prepare_line, prepare_pair};

use crate::engines::{language, marked, sources};

#[test]
fn pairs_share_markers_case_and_punctuation() {
    let cases = [
        (
            ["Son 1.000,5 el 3 y 3 más", "On 3 and 3, 1,000.5"],
            ["Son ① el ② y ③ más", "On ② and ③, ①"],
        ),
        (["Tengo 3 de 7", "I have three of 7"], ["Tengo 3 de ①", "I have three of ①"]),
        (["NO BEBA", "Do not drink"], ["No beba", "Do not drink"]),
        (["agua", "water."], ["agua", "water"]),
        (
            ["¿ y tú , qué ves ?", "And what do you see?"],
            ["¿Y tú, qué ves?", "And what do you see?"],
        ),
    ];
    let (es, en) = (language("es"), language("en"));
    for ([source, target], [prepared_source, prepared_target]) in cases {
        let prepared = prepare_pair(source, target, &es, &en);
        assert_eq!(prepared, Some((marked(prepared_source), marked(prepared_target))), "{source}");
    }
    assert_eq!(prepare_pair("12", "12", &es, &en), None);
    assert_eq!(prepare_pair(&"a ".repeat(600), "a", &es, &en), None);
}

#[test]
fn some_pairs_lose_their_full_stop_on_both_sides() {
    let (es, en) = (language("es"), language("en"));
    let pair = |n| prepare_pair(&format!("Ven{}.", "a".repeat(n)), "Come.", &es, &en).unwrap();
    let stops: Vec<_> =
        (0..30).map(pair).map(|(a, b)| [a, b].map(|side| side.ends_with(b"."))).collect();
    assert!(stops.contains(&[true, true]) && stops.contains(&[false, false]));
    assert!(stops.iter().all(|[source, target]| source == target));
}

#[test]
fn training_and_use_give_the_same_bytes() {
    for text in ["PAGA 5 EN example.org", "La ti\u{301}a d’Ana , 👍 va"] {
        assert_eq!([prepare_line(text, &language("es"))], &sources(text, "es")[..]);
    }
}
