//! `experiment` and the built-in recipes, on generated corpora with the names of the real ones.

use std::fs;

use serde_json::Value;

use crate::support::Folder;

const EXPERIMENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../experiments");

/// A line of a made-up language: four of its eight words, chosen by the digits of `number`.
fn line(language: &str, number: usize) -> String {
    let mut random = fastrand::Rng::with_seed(
        language.bytes().fold(0, |seed, byte| seed * 256 + u64::from(byte)),
    );
    let letters = match language {
        "hi" => 'क'..='न',
        "th" => 'ก'..='ฮ',
        _ => 'a'..='z',
    };
    let words: Vec<String> =
        (0..8).map(|_| (0..3).map(|_| random.char(letters.clone())).collect()).collect();
    [0, 3, 6, 9].map(|shift| words[number >> shift & 7].as_str()).join(" ") + "\n"
}

/// Holds `corpora/`, and a copy of the grids.
fn folder() -> Folder {
    let folder = Folder::new();
    let mut pairs = vec![("wat2021/alt/en-vi".to_owned(), ["en", "vi"])];
    pairs.extend(["de", "fr", "cs"].map(|code| ("multi30k".into(), [code, "en"])));
    pairs.extend(
        ["quy", "gn", "nah", "shp"]
            .map(|code| (format!("americasnlp2021/{code}-es"), [code, "es"])),
    );
    pairs.extend(
        ["hi", "id", "ms", "th"].map(|code| (format!("wat2021/it/en-{code}"), ["en", code])),
    );
    let parts = [("train", 0..60), ("dev", 60..64), ("test", 64..68)];
    let files = pairs.iter().flat_map(|(place, codes)| {
        parts.clone().map(|(part, lines)| (format!("{place}/{part}"), *codes, lines))
    });
    for (prefix, codes, lines) in files.chain([("extra/gn-es/opus".into(), ["gn", "es"], 70..130)])
    {
        for code in codes {
            let path = folder.path(&format!("corpora/{prefix}.{code}"));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, lines.clone().map(|n| line(code, n * 1237)).collect::<String>())
                .unwrap();
        }
    }
    fs::create_dir(folder.path("parts")).unwrap();
    for place in ["", "parts"] {
        for file in fs::read_dir(format!("{EXPERIMENTS}/{place}")).unwrap().flatten() {
            if file.path().is_file() {
                fs::copy(file.path(), folder.path(place).join(file.file_name())).unwrap();
            }
        }
    }
    folder
}

fn command(grid: &str) -> String {
    format!(
        "experiment {grid}.toml --corpora corpora --out out --size tiny --device cpu --threads 1"
    )
}

fn results(folder: &Folder, grid: &str) -> Value {
    serde_json::from_slice(&folder.read(&format!("out/{grid}-tiny.json"))).unwrap()
}

fn target_bytes(results: &Value, system: &str) -> f64 {
    let costs = results["costs"].as_array().unwrap();
    costs.iter().find(|cost| cost["system"] == system).unwrap()["target_bytes"].as_f64().unwrap()
}

/// Runs a grid's tiny form, and checks that the systems in `equal` were trained equally.
fn run_whole(folder: &Folder, grid: &str, comparisons: usize, equal: &[&str]) -> Value {
    let markdown = folder.succeeds(&command(grid));
    assert_eq!(markdown.as_bytes(), folder.read(&format!("out/{grid}-tiny.md")));
    let results = results(folder, grid);
    assert_eq!(results["jobs"], results["finished_jobs"]);
    assert_eq!(results["comparisons"].as_array().unwrap().len(), comparisons, "{markdown}");
    for system in equal {
        // A batch ends with the line that fills it.
        let ratio = target_bytes(&results, system) / target_bytes(&results, equal[0]);
        assert!((0.85..1.18).contains(&ratio), "{markdown}");
    }
    let plot = String::from_utf8(folder.read(&format!("out/{grid}-tiny.svg"))).unwrap();
    let scores = results["scores"].as_array().unwrap().iter();
    let runs: usize = scores.map(|score| score["runs"].as_array().unwrap().len()).sum();
    assert_eq!(plot.matches("<circle").count(), runs);
    let full = folder.succeeds(&format!("{} --list", command(grid).replace("tiny", "full")));
    assert!(full.lines().count() > results["jobs"].as_u64().unwrap() as usize);
    results
}

#[test]
fn the_two_grids_of_ensembles_share_their_permuted_members() {
    let folder = folder();
    run_whole(&folder, "ensembles", 2, &["permuted z=4", "one long member"]);
    for job in folder.succeeds(&format!("{} --list", command("permutations"))).lines() {
        assert_eq!(job.contains("finished"), job.contains("permuted"), "{job}");
    }
    run_whole(&folder, "permutations", 4, &["permuted z=4", "seeds only z=4"]);

    let members = |grid| {
        let list = folder.succeeds(&format!("{} --list", command(grid).replace("tiny", "small")));
        list.lines().filter(|job| job.contains("permuted")).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(members("ensembles"), members("permutations"));
}

#[test]
fn the_grid_of_subwords_runs() {
    run_whole(&folder(), "subwords", 12, &["B-N", "T-E", "W-N", "W-M"]);
}

#[test]
fn the_grid_of_joint_training_runs() {
    run_whole(&folder(), "joint", 6, &["T-HL", "T-H", "one pair each"]);
}

#[test]
fn the_grid_of_transfer_counts_the_pretraining() {
    run_whole(&folder(), "transfer", 6, &["F-E2", "T-E, as long in all"]);
}

#[test]
fn the_grid_of_denoising_runs() {
    run_whole(&folder(), "denoising", 9, &["expanded only", "multilingual", "bilingual"]);
}

#[test]
fn the_grid_of_domains_runs() {
    run_whole(&folder(), "domains", 6, &["mixture", "fine-tuned on news", "tags, for news"]);
}

/// Two systems that are quick to train, of which one learns the toy language.
const GRID: &str = r#"
question = "Does <more> training help?"
compare = [["long", "short"]]
test = [{ path = "multi30k/train", from = "de", to = "en", lines = 8 }]
system = [{ name = "short", share = 0.01 }, { name = "long", init = "short" }]
tiny = { steps = 100, seeds = [1, 2], beam = 1 }
[recipe]
base = "tiny"
dev_lines = 1
corpus = [{ path = "multi30k/train", from = "de", to = "en", both_ways = false }]
every_stage = { batch_bytes = 150, evaluations = 0 }
"#;

#[test]
fn a_grid_goes_on_from_single_jobs_and_finds_a_real_difference() {
    let (folder, grid) = (folder(), command("grid"));
    folder.write("grid.toml", GRID);
    folder.fails(&format!("{grid} --job 3"), 1, "job 3 needs these jobs to finish first: 1");
    folder.fails(&format!("{grid} --job 9"), 2, "--job must be from 1 to 8");
    for job in [1, 2] {
        folder.succeeds(&format!("{grid} --job {job}"));
    }
    let partial = String::from_utf8(folder.read("out/grid-tiny.md")).unwrap();
    assert!(partial.contains("Partial: 2 of 8 jobs") && partial.contains("1 of 2"), "{partial}");

    let log = String::from_utf8(folder.run(&grid).stderr).unwrap();
    assert!(log.starts_with("Job 3 of 8") && log.contains("(in a dev set: 8"), "{log}");
    let results = results(&folder, "grid");
    assert_eq!(results["comparisons"][0]["verdict"], "better", "{results:#}");
    assert!(folder.run(&grid).stderr.is_empty(), "a finished grid runs nothing");

    // Its files give the same score to the command that users would check it with.
    let list = folder.succeeds(&format!("{grid} --list"));
    let job = list.lines().nth(3).unwrap().split('\t').nth(2).unwrap();
    let tests = fs::read_dir(folder.path("out/tests")).unwrap().flatten();
    let reference = tests
        .map(|file| file.file_name().into_string().unwrap())
        .find(|name| name.ends_with(".en"));
    let score = folder.json(&format!(
        "score --reference out/tests/{} out/jobs/{job}/translations.txt --json",
        reference.unwrap()
    ));
    let reported = results["scores"][1]["runs"][0]["chrf"].as_f64().unwrap();
    assert!((score["chrf"].as_f64().unwrap() - reported).abs() < 0.001);

    for (edit, applies) in [("share", true), ("tiny.share", true), ("small.share", false)] {
        folder.write("grid.toml", GRID.replace("init =", &format!("{edit} = 2, init =")));
        for job in folder.succeeds(&format!("{grid} --list")).lines() {
            assert_eq!(job.contains("finished"), job.contains("short") || !applies, "{job}");
        }
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_pauses_a_job_that_no_other_process_can_take_meanwhile() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let (folder, grid) = (folder(), command("grid"));
    folder.write("grid.toml", GRID.replace("share = 0.01", "share = 1000"));
    for resumes in [false, true] {
        let mut child = Command::new(env!("CARGO_BIN_EXE_byteglot"))
            .args(grid.split(' '))
            .current_dir(folder.path(""))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let first = log.find(|line| line.starts_with("member-1")).unwrap();
        let second_process = folder.run(&format!("{grid} --job 1"));
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        assert!(log.last().unwrap().starts_with("error: job 1: interrupted"));
        assert_eq!(child.wait().unwrap().code(), Some(1));
        assert_eq!(first.contains("resuming from step"), resumes, "{first}");
        assert!(String::from_utf8_lossy(&second_process.stderr).contains("has taken that job"));
    }
}

#[test]
fn mistakes_in_a_grid_are_named_before_anything_runs() {
    let folder = folder();
    for (right, wrong, expected) in [
        ("seeds", "sedes", "line 6: unknown key `sedes`; the nearest is `seeds`"),
        ("[1, 2]", "[1, 1]", "the seed 1 twice"),
        ("tiny = {", "small = {", "no [tiny] table"),
        ("[\"long\",", "[\"lung\",", "cannot compare \"lung\""),
        ("init = \"short\"", "init = \"long\"", "system \"long\": init must be"),
        ("batch_bytes", "batch_bites", "the nearest is `batch_bytes`"),
        ("\"de\", to = \"en\", both", "\"fr\", to = \"en\", both", "no corpus in the direction"),
        ("share = 0.01", "ensembles = [2, 1]", "ensembles must be rising"),
    ] {
        folder.write("grid.toml", GRID.replace(right, wrong));
        folder.fails(&command("grid"), 1, expected);
    }
    assert!(!folder.path("out").exists());
}

#[test]
fn built_in_recipes_are_listed_and_printed_as_files_that_work() {
    let folder = Folder::new();
    assert!(folder.succeeds("recipes").lines().any(|line| line.starts_with("t-e+p  ")));
    assert!(folder.succeeds("recipes W-M").contains("base = [\"t-e\", \"w-n\"]"));
    let merged = folder.succeeds("recipes f-e2 --merged");
    assert!(merged.contains("clip_norm = 0.01") && !merged.contains("base"), "{merged}");
    folder.write("mine.toml", &merged);
    assert_eq!(folder.succeeds("recipes mine.toml"), merged);
    folder.fails("recipes bmnnt", 2, "there is no recipe bmnnt");
}

#[test]
fn a_built_in_recipe_takes_other_text_and_skips_the_stages_that_have_none() {
    let folder = folder();
    let train =
        "train --data corpora/multi30k/train --from de --to en --steps 1 --device cpu --force";
    folder.succeeds(&format!("{train} --recipe tiny --out start.byteglot"));
    for (recipe, skipped) in [("F-E2", "\"pretrain\""), ("nict", "\"denoise\"")] {
        let output = folder
            .run(&format!("{train} --recipe {recipe} --init start.byteglot --out m.byteglot"));
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && log.contains(&format!("Skipping {skipped}")), "{log}");
        assert_eq!(
            folder.json("info m.byteglot --json")["directions"],
            serde_json::json!([["de", "en"]])
        );
    }
}

#[test]
fn f_e2_pretrains_on_some_of_its_corpora_and_fine_tunes_on_the_others() {
    let folder = folder();
    folder.write("mine.toml", "base = ['f-e2', 'parts/tiny.toml']\nevery_stage.epochs = 0.2");
    folder.succeeds("train --recipe mine.toml --corpora corpora --device cpu --out m.byteglot");
    let directions = ["gn", "nah", "quy", "shp"].map(|from| [from, "es"]);
    assert_eq!(folder.json("info m.byteglot --json")["directions"], serde_json::json!(directions));

    // A fifth of 60 lines of 16 bytes is two batches for each corpus that a stage reads.
    let metrics = String::from_utf8(folder.read("m.byteglot.run/metrics.jsonl")).unwrap();
    let points: Vec<Value> =
        metrics.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let last_step =
        |stage: &str| &points.iter().rfind(|point| point["stage"] == stage).unwrap()["step"];
    assert_eq!([last_step("pretrain"), last_step("fine-tune")], [4, 4 + 8]);
}
