//! `translate` and `info`, with an untrained model: the promises must hold whatever it writes.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Output, Stdio};

use byteglot_core::file::Model;
use byteglot_core::model::Shape;
use byteglot_core::text::{Language, Spelling};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder with `model.byteglot` in it.
struct Desk(TempDir);

impl Desk {
    fn new() -> Desk {
        let corpora = [
            ("es", "El agua del río está fría. Mi tía quiere mostrarte la casa de los niños."),
            (
                "en",
                "The water of the river is cold. My aunt wants to show you the children's house.",
            ),
            ("de", "Das Wasser des Flusses ist kalt. Meine Tante will dir das Haus zeigen."),
        ];
        let languages =
            corpora.map(|(code, text)| Language::learn(code, Spelling::default(), text.lines()));
        let mut model = Model::random(Shape::tiny(), languages.into(), 2, 1);
        model.header.directions.retain(|(from, to)| from == "es" || to == "es");
        let desk = Desk(TempDir::new().unwrap());
        desk.write("model.byteglot", model.to_bytes());
        desk
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn start(&self, arguments: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_byteglot"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Translates `input`, saved as `in.txt`.
    fn translate(&self, options: &str, input: impl AsRef<[u8]>) -> Output {
        self.write("in.txt", input);
        self.start(&format!("translate in.txt --model model.byteglot {options}"))
            .wait_with_output()
            .unwrap()
    }

    fn english(&self, options: &str, input: impl AsRef<[u8]>) -> String {
        let output = self.translate(&format!("--from es --to en {options}"), input);
        assert!(output.status.success(), "{}", errors(&output));
        String::from_utf8(output.stdout).unwrap()
    }
}

fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn lines_spans_and_layout_survive() {
    let text = "  El saco cuesta 174,50 soles.\r\n\r\n* * *\nEscribe a posta@example.org 👍🏽 ya\nNO BEBA\nagua";
    let output = Desk::new().english("", text);
    let lines: Vec<&str> = output.split('\n').collect();
    assert_eq!(lines.len(), 6, "{output}");
    assert!(lines[0].starts_with("  ") && lines[0].contains("174,50") && lines[0].ends_with(".\r"));
    assert_eq!(lines[1..3], ["\r", "* * *"]);
    assert!(lines[3].contains("posta@example.org 👍🏽"));
    assert_eq!(lines[4], lines[4].to_uppercase());
    assert_eq!(output.replace(|c: char| !c.is_numeric(), ""), "17450");
}

#[test]
fn marked_encodings_are_read_and_others_must_be_named() {
    let (desk, text) = (Desk::new(), "Hola.\nEl río.\n");
    let expected = desk.english("", text);
    let utf16: Vec<u8> =
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(desk.english("", utf16), expected);

    let latin1 = b"Hola.\nEl r\xEDo.\n";
    let refused = desk.translate("--from es --to en", latin1);
    assert_eq!(refused.status.code(), Some(1));
    assert!(errors(&refused).contains("line 2") && errors(&refused).contains("--encoding"));
    assert_eq!(desk.english("--encoding windows-1252", latin1), expected);
}

#[test]
fn out_is_written_whole_or_not_at_all() {
    let desk = Desk::new();
    desk.english("--out out.txt", "Hola.\n");
    let written = desk.read("out.txt");
    assert_eq!(written, desk.english("", "Hola.\n"));

    assert_eq!(
        desk.translate("--from es --to en --out out.txt", b"Ven.\n\xFF\n").status.code(),
        Some(1)
    );
    assert_eq!(desk.read("out.txt"), written);
    assert_eq!(fs::read_dir(&desk.0).unwrap().count(), 3);

    for out in ["./in.txt", "model.byteglot"] {
        assert_eq!(
            desk.translate(&format!("--from es --to en --out {out}"), "Hola.\n").status.code(),
            Some(2)
        );
        assert_eq!(desk.read("in.txt"), "Hola.\n");
    }
}

#[test]
fn a_pipe_is_answered_line_by_line_and_may_be_closed() {
    let desk = Desk::new();
    let mut child = desk.start("translate --model model.byteglot --from es --to en");
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    for number in ["41", "42"] {
        writeln!(input, "Son {number}.").unwrap();
        let mut line = String::new();
        output.read_line(&mut line).unwrap();
        assert!(line.contains(number));
    }
    drop(output);
    writeln!(input, "43").unwrap();
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.success() && !errors(&ended).contains("error"), "{}", errors(&ended));
}

#[test]
fn many_batches_stay_in_order() {
    let output = Desk::new()
        .english("--beam 1", (0..3000).map(|n| format!("Son {n}.\n")).collect::<String>());
    let numbers = output.lines().map(|line| line.replace(|c: char| !c.is_ascii_digit(), ""));
    assert!(numbers.eq((0..3000).map(|n| n.to_string())));
}

#[test]
fn wrapped_joins_each_paragraph() {
    let desk = Desk::new();
    let joined = desk.english("", "Mi tía quiere ver el río.\n\nVen.\n");
    assert_eq!(desk.english("--wrapped", "Mi tía quie-\nre ver\nel río.\n\nVen.\n"), joined);
}

#[test]
fn json_has_sentences_and_alternatives() {
    let desk = Desk::new();
    let output = desk.english("--json --n-best 3", "Hola. Ven.\n\n");
    let records: Vec<Value> =
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((records.len(), &records[1]["text"]), (2, &json!("")));
    assert_eq!(records[0]["sentences"][1]["source"], json!({ "start": 6, "end": 10 }));
    let listed =
        [&records[0]["text"]].into_iter().chain(records[0]["alternatives"].as_array().unwrap());
    let listed: Vec<&str> = listed.map(|text| text.as_str().unwrap()).collect();
    assert!(listed.len() > 1);
    assert_eq!(desk.english("--n-best 3", "Hola. Ven."), listed.join("\t"));
}

#[test]
fn a_glossary_is_obeyed() {
    let desk = Desk::new();
    desk.write("terms.tsv", "agua\tdrinking water\r\nRosa\t\r\n");
    desk.write("terms.csv", "\u{FEFF}English;Español\ndrinking water;agua\nRosa;Rosa\n");
    for options in
        ["--from es --glossary terms.tsv", "--from es --glossary terms.csv", "--glossary terms.tsv"]
    {
        let output =
            desk.translate(&format!("--to en {options}"), "Mi tía quiere el agua de Rosa.");
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(
            text.contains("drinking water") && text.contains("Rosa"),
            "{options}: {text}{}",
            errors(&output)
        );
    }
    assert!(errors(&desk.translate("--to en --glossary terms.csv", "")).contains("give --from"));
}

#[test]
fn standard_error_names_the_likely_language_and_the_pivot() {
    let (desk, english) = (Desk::new(), "The children want the cold water of the river.\n");
    assert!(errors(&desk.translate("--from es --to de", english)).contains("looks like English"));
    let notes = errors(&desk.translate("--from auto --to German", english));
    assert!(notes.contains("detected English") && notes.contains("through Spanish"), "{notes}");
}

#[test]
fn out_may_be_the_null_device() {
    let device = if cfg!(windows) { "NUL" } else { "/dev/null" };
    assert_eq!(Desk::new().english(&format!("--out {device}"), "agua\n"), "");
}

#[test]
fn a_line_too_short_to_tell_takes_the_language_of_those_before() {
    let text = "El agua del río está fría.\nxj\nDas Wasser des Flusses ist kalt.\n\nMeine Tante.\n\
        Das Haus.\nxj\nMi tía quiere la casa.\n";
    let output = Desk::new().translate("--to en --json", text);
    let records = output.stdout.lines().map(|line| line.unwrap().parse::<Value>().unwrap());
    let worded = records.filter(|record| record["source"] != "");
    let found: Vec<Value> = worded.map(|record| record["from"].clone()).collect();
    assert_eq!(found, ["es", "es", "de", "de", "de", "de", "es"]);
}

#[test]
fn mistakes_get_one_line_and_the_right_status() {
    let desk = Desk::new();
    desk.write("page.byteglot", "<!doctype html><title>404</title>");
    let cases = [
        ("translate --model model.byteglot --from fr --to en", 2, "it has es, en, de"),
        ("translate --model model.byteglot --from es --to es", 2, "from es to es"),
        ("translate --model model.byteglot --to en --members 3", 2, "from 1 to 2"),
        ("translate --model model.byteglot --to en absent.txt", 1, "absent.txt"),
        ("translate --model model.byteglot --to en --glossary absent.tsv", 1, "absent.tsv"),
        ("translate --model model.byteglot --to en --out absent/out.txt", 1, "out.txt"),
        ("translate --model page.byteglot --to en", 1, "web page"),
        ("info absent.byteglot", 1, "absent.byteglot"),
    ];
    for (arguments, status, cause) in cases {
        let output = desk.start(arguments).wait_with_output().unwrap();
        let errors = errors(&output);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {errors}");
        assert!(errors.lines().count() == 1 && errors.contains(cause), "{arguments}: {errors}");
    }
    assert_eq!(desk.translate("--to en --beam 65", "").status.code(), Some(2));
}

#[test]
fn info_describes_the_model() {
    let desk = Desk::new();
    let run = |arguments| desk.start(arguments).wait_with_output().unwrap().stdout;
    let info: Value = serde_json::from_slice(&run("info model.byteglot --json")).unwrap();
    assert_eq!((&info["members"], &info["directions"][0]), (&json!(2), &json!(["es", "en"])));
    let file_bytes = fs::metadata(desk.0.path().join("model.byteglot")).unwrap().len();
    assert!((1000..file_bytes / 2).contains(&info["parameters"].as_u64().unwrap()));
    assert!(String::from_utf8(run("info model.byteglot")).unwrap().contains("de → es"));
}

#[test]
fn a_document_comes_out_as_the_same_kind_of_file() {
    let desk = Desk::new();
    let translate = |arguments: &str| {
        desk.start(&format!("translate {arguments} --from es --to en --model model.byteglot"))
            .wait_with_output()
            .unwrap()
    };
    desk.write("in.csv", "id;Español\n7;Cuesta 174,50 soles.\n");
    assert!(translate("in.csv --out out.csv").status.success());
    let table = desk.read("out.csv");
    let draft = table.lines().nth(1).unwrap().strip_prefix("7;Cuesta 174,50 soles.;").unwrap();
    assert!(
        table.starts_with("id;Español;en (machine translation by ") && draft.contains("174,50"),
        "{table}"
    );

    desk.write("bad.docx", "not an archive");
    assert!(
        errors(&translate("bad.docx --out out.docx")).contains("bad.docx: the archive is damaged")
    );
    assert!(!desk.0.path().join("out.docx").exists());
    assert_eq!(translate("in.csv --json").status.code(), Some(2));
}
