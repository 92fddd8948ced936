//! What holds for any text at all.

use byteglot_core::search::Engine;
use byteglot_core::text::{join_wrapped_lines, prepare_pair};
use byteglot_core::translator::{Options, Term, Translator};

use crate::engines::*;

/// Pieces that the rules look at, which random characters would seldom form.
const PIECES: &[&str] = &[
    " ", " ", " ", " ", "  ", "\t", "\n", "\r\n", ". ", ".", ",", "?", "¿", "...", "\"", "“", "”",
    "(", ")", "-", "—", "'", "’", "`", "+", "%", "%s", "{", "}", "<", ">", "@", "/", "_", ":",
    "://", "www.", ".org", "1", "23", "²", " mg", "Sr.", "a)", "casa", "La", "ÉL", "ß", "İ", "ɨ",
    "ᴬ", "ⴘ", "東", "。", "\u{301}", "\u{AD}", "\u{A0}", "\u{200B}", "\u{200D}", "\u{FE0F}",
    "\u{FDD0}", "👍", "\0",
];

fn any_text(rng: &mut fastrand::Rng) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(..30) {
        match rng.u8(..10) {
            0 => text.push(rng.char(..)),
            1 => text.push(rng.char(..'\u{3000}')),
            _ => text.push_str(PIECES[rng.usize(..PIECES.len())]),
        }
    }
    text
}

fn sorted(text: &str, keep: impl Fn(&char) -> bool) -> Vec<char> {
    let mut kept: Vec<char> = text.chars().filter(keep).collect();
    kept.sort_unstable();
    kept
}

fn visible(gap: &str) -> String {
    let invisible = ['\u{AD}', '\u{200B}', '\u{200E}', '\u{200F}', '\u{2060}', '\u{FEFF}'];
    gap.replace(invisible, "").replace(['\u{A0}', '\u{202F}'], " ")
}

fn check(translator: &Translator<impl Engine>, text: &str, options: &Options) {
    let translation = translate(translator, text, options);
    let output = &translation.text;
    let context = format!("{text:?} gave {output:?}");
    let line_breaks = |text: &str| text.replace(|c| c != '\n' && c != '\r', "");
    assert_eq!(line_breaks(output), line_breaks(text), "{context}");

    let (mut in_source, mut in_output) = (0, 0);
    for sentence in &translation.sentences {
        let source_gap = visible(&text[in_source..sentence.source.start]);
        assert_eq!(visible(&output[in_output..sentence.output.start]), source_gap, "{context}");
        assert_eq!(output[sentence.output.clone()], sentence.text);
        assert!(
            sentence.words.iter().all(|word| !output[word.output.clone()].is_empty()),
            "{context}"
        );
        assert!((0.0..=1.0).contains(&sentence.confidence));
        (in_source, in_output) = (sentence.source.end, sentence.output.end);
    }
    assert_eq!(visible(&text[in_source..]), visible(&output[in_output..]), "{context}");

    if !options.raw {
        let is_kept = |c: &char| c.is_numeric() || matches!(c, '👍' | '\0' | '\u{FDD0}');
        assert_eq!(sorted(output, is_kept), sorted(text, is_kept), "{context}");
    }
}

#[test]
fn any_text_keeps_its_layout_and_spans_with_an_unruly_model() {
    let (unruly, mut rng) = (unruly(), fastrand::Rng::with_seed(1));
    let glossary = vec![Term { source: "la casa".into(), target: "home".into() }];
    let all_options = [
        Options::new("es", "en"),
        Options::new("qaa", "en"),
        Options { glossary, ..Options::new("es", "qaa") },
        Options { raw: true, ..Options::new("auto", "es") },
    ];
    for _ in 0..5000 {
        let text = any_text(&mut rng);
        all_options.iter().for_each(|options| check(&unruly, &text, options));
    }
}

#[test]
fn any_text_keeps_its_layout_and_spans_through_the_real_search() {
    let (untrained, mut rng) = (untrained(), fastrand::Rng::with_seed(2));
    for _ in 0..60 {
        check(&untrained, &any_text(&mut rng), &Options { beam: 1, ..Options::new("es", "en") });
    }
}

#[test]
fn any_pair_gets_the_same_markers_on_both_sides() {
    let (from, to, mut rng) = (language("qab"), language("qaa"), fastrand::Rng::with_seed(3));
    for _ in 0..5000 {
        let (source, target) = (any_text(&mut rng), any_text(&mut rng));
        let Some(sides) = prepare_pair(&source, &target, &from, &to) else { continue };
        let [in_source, in_target] = <[_; 2]>::from(sides).map(|mut bytes| {
            assert!(bytes.split(|&byte| byte >= 0xF8).all(|text| str::from_utf8(text).is_ok()));
            bytes.retain(|&byte| byte >= 0xF8);
            bytes.sort_unstable();
            bytes
        });
        assert_eq!(in_source, in_target, "{source:?} and {target:?}");
    }
}

#[test]
fn joining_lines_and_completing_lose_nothing() {
    let (unruly, mut rng) = (unruly(), fastrand::Rng::with_seed(4));
    for _ in 0..2000 {
        let (text, start) = (any_text(&mut rng), any_text(&mut rng));
        let ink = |text: &str| {
            text.replace(|c: char| c.is_whitespace() || matches!(c, '-' | '\u{AD}'), "")
        };
        assert_eq!(ink(&join_wrapped_lines(&text)), ink(&text));
        let done =
            pollster::block_on(unruly.complete(&text, &start, &Options::new("qab", "es"))).unwrap();
        assert!(done.sentences.first().is_none_or(|first| first.text.starts_with(&start)));
    }
}
