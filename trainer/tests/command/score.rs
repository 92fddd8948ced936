//! `score`, through the built command. Expected figures are those of sacreBLEU 2.6.0.

use crate::support::Folder;

const REFERENCES: &str = "El niño duerme en la casa.\n\nHoy llueve mucho, ¿verdad?\n";
const HYPOTHESES: &str = "La niña duerme en la casa.\nalgo\nHoy llueve, ¿verdad?\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("references.txt", REFERENCES);
    folder.write("hypotheses.txt", HYPOTHESES);
    folder
}

#[test]
fn scores_equal_sacrebleus_however_the_file_was_saved() {
    let folder = folder();
    let windows = format!("\u{feff}{}", HYPOTHESES.trim_end().replace('\n', "\r\n"));
    folder.write("windows.txt", &windows);
    folder
        .write("utf16.txt", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    folder.write("padded.txt", format!("{HYPOTHESES}\n  \n"));
    for file in ["hypotheses.txt", "padded.txt", "windows.txt", "utf16.txt"] {
        let scores = folder.json(&format!("score --reference references.txt {file} --json"));
        for (metric, expected) in [("chrf", 68.831), ("chrf++", 69.496), ("bleu", 54.733)] {
            let found = scores[metric].as_f64().unwrap();
            assert!((found - expected).abs() < 0.001, "{file}: {metric} is {found}");
        }
    }
}

#[test]
fn decomposed_accents_get_a_warning() {
    let folder = folder();
    folder.write("decomposed.txt", HYPOTHESES.replace('ñ', "n\u{303}"));
    let warnings = |file| folder.run(&format!("score --reference references.txt {file}")).stderr;
    assert!(warnings("decomposed.txt").starts_with(b"warning: decomposed.txt"));
    assert!(warnings("hypotheses.txt").is_empty());
}

#[test]
fn several_files_are_compared_with_the_first_and_scored_by_line() {
    let command =
        "score --reference references.txt hypotheses.txt references.txt --sentences --json";
    let systems = folder().json(command);
    assert!(systems[0]["bootstrap"]["chrf"]["p_value"].is_null());
    assert!(systems[1]["bootstrap"]["chrf"]["p_value"].as_f64().unwrap() < 0.1);
    let chrf = |line: usize| systems[1]["sentences"][line]["chrf"].as_f64().unwrap();
    assert_eq!([chrf(0), chrf(1), chrf(2)], [100.0, 0.0, 100.0]);
}

#[test]
fn files_that_cannot_be_scored_are_named() {
    let folder = folder();
    folder.write("short.txt", "Una sola.\n");
    folder.write("empty.txt", "");
    folder.write("latin.txt", b"ni\xf1o\n\n\n");
    for (files, expected) in [
        ("references.txt short.txt", "short.txt has 1 lines but references.txt has 3"),
        ("empty.txt empty.txt", "empty.txt is empty"),
        ("references.txt latin.txt", "latin.txt"),
        ("missing.txt hypotheses.txt", "missing.txt"),
    ] {
        folder.fails(&format!("score --reference {files}"), 1, expected);
    }
}
