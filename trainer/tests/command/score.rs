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
    let figure = |pointer: &str| systems.pointer(pointer).unwrap().as_f64().unwrap();
    let lead = figure("/1/bootstrap/chrf/difference");
    assert!((lead - (100.0 - 68.831)).abs() < 0.001);
    assert!((0.0..lead).contains(&figure("/1/bootstrap/chrf/interval/0")));
    assert!(figure("/1/bootstrap/chrf/interval/1") > lead);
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

#[test]
fn a_model_finds_right_translations_likelier_and_keeps_the_lines_in_step() {
    let folder = crate::released::released(1);
    folder.write("source.txt", "mano mira sol\n\nave oye casa\n");
    folder.write("right.txt", "kesh yex fenu\n\nñapi dorim sarna\n");
    folder.write("wrong.txt", "ñapi dorim sarna\nyex\nkesh yex fenu\n");
    let score = "score --model finished.byteglot --source source.txt --from qaa --to qab";
    let files = folder.json(&format!("{score} right.txt wrong.txt --json"));
    let figure = |pointer: String| files.pointer(&pointer).unwrap().as_f64().unwrap();
    let of =
        |file: usize, line: usize, key: &str| figure(format!("/{file}/sentences/{line}/{key}"));
    for (line, bytes) in [(0, 14.0), (2, 18.0)] {
        assert!(of(0, line, "log_probability") > -1.0 && of(1, line, "log_probability") < -10.0);
        assert_eq!(of(0, line, "bytes"), bytes);
        assert!((of(0, line, "per_byte") * bytes - of(0, line, "log_probability")).abs() < 1e-9);
    }
    let sum = of(1, 0, "log_probability") + of(1, 2, "log_probability");
    assert!((figure("/1/log_probability".into()) - sum).abs() < 1e-9);

    let columns =
        |line| format!("{:.4}\t{:.4}\n", of(1, line, "log_probability"), of(1, line, "per_byte"));
    assert_eq!(folder.succeeds(&format!("{score} wrong.txt")), columns(0) + "\t\n" + &columns(2));
    folder.fails(&format!("{score} input.txt"), 1, "input.txt has 2 lines but source.txt has 3");
    folder.fails(&format!("{} right.txt", score.replace("qab", "fr")), 1, "no language");
}
