//! `data export` and `data check`.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

fn data(folder: &TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_byteglot"));
    command.arg("data").args(arguments.split_whitespace()).current_dir(folder).output().unwrap()
}

fn write(folder: &TempDir, name: &str, text: &str) {
    fs::write(folder.path().join(name), text).unwrap();
}

#[cfg(windows)]
#[test]
fn wildcards_are_expanded_where_the_shell_does_not() {
    let folder = TempDir::new().unwrap();
    write(&folder, "a.csv", "es,en\nmar,sea\n");
    write(&folder, "b.csv", "es,en\nsol,sun\n");
    assert_eq!(data(&folder, "export *.csv --from es --to en").stdout, b"mar\tsea\nsol\tsun\n");
}

#[test]
fn export_prints_pairs_and_accounts_for_the_rest() {
    let folder = TempDir::new().unwrap();
    write(&folder, "a.csv", "Words\r\nleft;right\r\nmar;sea\r\nsol;\r\n");
    let output = data(&folder, "export a.csv --from en --to es --source right --target left");
    assert_eq!(output.stdout, b"sea\tmar\n");
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("skipped 1: no source text (first at a.csv:4)")
    );
}

#[test]
fn export_prints_nothing_of_unequal_sides() {
    let folder = TempDir::new().unwrap();
    write(&folder, "a.es", "mar\nsol\n");
    write(&folder, "a.en", "sun\n");
    let output = data(&folder, "export a --from es --to en");
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
}

/// Sentences of many lengths, translated word for word.
fn sentences(count: usize) -> [Vec<String>; 2] {
    let spanish = [
        "agua", "camino", "niño", "pueblo", "llueve", "mañana", "grande", "cielo", "pequeña",
        "caballo",
    ];
    let english =
        ["water", "pathway", "child", "town", "showers", "with", "the", "sky", "thirty", "whether"];
    let mut random = fastrand::Rng::with_seed(1);
    let choices: Vec<Vec<usize>> = (0..count)
        .map(|_| (0..random.usize(5..25)).map(|_| random.usize(..10)).collect())
        .collect();
    [spanish, english].map(|words| {
        choices
            .iter()
            .map(|chosen| chosen.iter().map(|&word| words[word]).collect::<Vec<_>>().join(" "))
            .collect()
    })
}

fn check(folder: &TempDir, [spanish, english]: &[Vec<String>; 2], options: &str) -> Value {
    write(folder, "train.es", &spanish.join("\n"));
    write(folder, "train.en", &english.join("\n"));
    serde_json::from_slice(&data(folder, &format!("check . --json {options}")).stdout).unwrap()
}

#[test]
fn check_finds_nothing_in_a_sound_corpus() {
    let report = check(&TempDir::new().unwrap(), &sentences(400), "");
    assert_eq!(report["usable"], 400);
    assert_eq!(report["slips"], serde_json::json!([]));
    assert!(report["estimate"].as_str().unwrap().contains("600 Awajún sentences"));
    let report = check(&TempDir::new().unwrap(), &sentences(40), "");
    assert!(report["estimate"].as_str().unwrap().contains("too little"));
}

#[test]
fn check_finds_planted_faults_where_they_are() {
    let folder = TempDir::new().unwrap();
    let [mut spanish, mut english] = sentences(400);
    (spanish[9], english[9]) = (spanish[0].clone(), english[0].clone());
    spanish[19] = "<script>alert(1)</script>".into();
    english[19] = spanish[19].clone();
    std::mem::swap(&mut spanish[29], &mut english[29]);
    spanish[39] += " \u{430}gua manana";
    write(&folder, "dev.es", &spanish[49].to_uppercase());
    write(&folder, "dev.en", "something else");
    english[199..300].rotate_left(1);
    let report = check(&folder, &[spanish, english], "--html check.html");

    for (fault, line) in [("duplicate", 10), ("untranslated", 20), ("swapped", 30), ("in_dev", 50)]
    {
        assert_eq!(report["faults"][fault]["places"][0]["line"], line, "{fault}");
    }
    let slip = &report["slips"][0];
    assert_eq!(slip["offset"], -1);
    assert!(slip["first"]["line"].as_u64().unwrap().abs_diff(200) <= 3, "{slip}");
    let odd = &report["sides"][0]["look_alikes"][0][0];
    assert_eq!(
        (&odd["name"], &odd["first"]["line"]),
        (&"CYRILLIC SMALL LETTER A".into(), &40.into())
    );
    assert_eq!(report["sides"][0]["variants"][0][1]["word"], "manana");

    let page = fs::read_to_string(folder.path().join("check.html")).unwrap();
    assert!(page.contains("<svg") && page.contains("&lt;script&gt;") && !page.contains("<script"));
    assert!(String::from_utf8_lossy(&data(&folder, "check train").stdout).contains("U+0430"));
}
