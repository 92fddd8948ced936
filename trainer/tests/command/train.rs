//! `train` and `merge`, on a generated toy language.

use std::{
    collections::HashSet,
    process::{Command, Stdio},
    time::Duration,
};

use byteglot_core::file::{Member, Model};

use crate::support::Folder;

/// Each word of the language `qaa`, and its word in `qab`.
const NOUNS: [(&str, &str); 6] = [
    ("mano", "kesh"),
    ("río", "tulu"),
    ("ave", "ñapi"),
    ("casa", "dorim"),
    ("sol", "yex"),
    ("perro", "wokkat"),
];
const ADJECTIVES: [(&str, &str); 4] =
    [("azul", "bi"), ("viejo", "gruma"), ("alto", "zet"), ("feliz", "hópa")];
const VERBS: [(&str, &str); 4] =
    [("mira", "fenu"), ("busca", "quil"), ("oye", "sarna"), ("sigue", "mo")];

/// Distinct pairs. `qaa` says noun-adjective-verb-noun, and `qab` adjective-noun-noun-verb.
fn toy_pairs() -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for (subject, adjective, verb, object) in
        (0..576).map(|n| (NOUNS[n % 6], ADJECTIVES[n / 6 % 4], VERBS[n / 24 % 4], NOUNS[n / 96]))
    {
        let source = format!("{} {} {} {}", subject.0, adjective.0, verb.0, object.0);
        pairs.push((source, format!("{} {} {} {}", adjective.1, subject.1, object.1, verb.1)));
    }
    fastrand::Rng::with_seed(1).shuffle(&mut pairs);
    pairs
}

/// A folder with `train`, `dev` and `unseen` corpora, and `tiny.toml` with `stages` in it.
fn toy_folder(stages: &str) -> Folder {
    let (folder, pairs) = (Folder::new(), toy_pairs());
    for (name, part) in
        [("train", &pairs[..500]), ("dev", &pairs[500..520]), ("unseen", &pairs[520..])]
    {
        folder.write(
            &format!("{name}.qaa"),
            part.iter().map(|pair| format!("{}\n", pair.0)).collect::<String>(),
        );
        folder.write(
            &format!("{name}.qab"),
            part.iter().map(|pair| format!("{}\n", pair.1)).collect::<String>(),
        );
    }
    write_recipe(&folder, stages);
    folder
}

fn write_recipe(folder: &Folder, stages: &str) {
    let shape = include_str!("../../recipes/tiny.toml").split("[[stage]]").next().unwrap();
    let stages = stages.replace("[[stage]]", "[[stage]]\nbatch_bytes = 400\nwarmup_steps = 10");
    folder.write("tiny.toml", format!("checkpoint_seconds = 0.2\n{shape}{stages}"));
}

const TRAIN: &str =
    "train --data train --dev dev --from qaa --to qab --recipe tiny.toml --device cpu --threads 2";

fn model(folder: &Folder, name: &str) -> Model {
    Model::from_bytes(&folder.read(name)).unwrap()
}

fn share_right(folder: &Folder, model: &str) -> f64 {
    let output =
        folder.succeeds(&format!("translate --model {model} --from qaa --to qab unseen.qaa"));
    let expected = &toy_pairs()[520..];
    output.lines().zip(expected).filter(|(line, pair)| *line == pair.1).count() as f64
        / expected.len() as f64
}

fn permutations(members: &[Member]) -> usize {
    members.iter().map(|member| member.permutation.as_bytes()).collect::<HashSet<_>>().len()
}

#[test]
fn a_tiny_ensemble_learns_a_toy_language_and_teaches_it() {
    let stages = "[[stage]]\nshared = true\nsteps = 160\nlearning_rate = 0.01\nfinal_learning_rate = 0.005\ndropout = 0.0
        [[stage]]\nsteps = 50\nlearning_rate = 0.005\ndropout = 0.0";
    let folder = toy_folder(stages);
    folder.succeeds(&format!("{TRAIN} --members 2 --out toy.byteglot"));
    let toy = model(&folder, "toy.byteglot");
    assert_eq!(
        (permutations(&toy.members), &toy.header.directions[..]),
        (2, &[("qaa".into(), "qab".into())][..])
    );
    assert!(toy.header.card.scores[0].lead() > 40.0);
    assert!(!toy.header.card.recipe.contains(folder.path("").to_str().unwrap()));
    for model in ["toy.byteglot", "toy.byteglot.run/member-2.byteglot"] {
        assert!(share_right(&folder, model) > 0.9, "{model}");
    }
    assert!(
        String::from_utf8(folder.read("toy.byteglot.run/report.html"))
            .unwrap()
            .contains("qaa → qab")
    );

    // With every target made wrong, only the teacher's translations can teach the student.
    folder.write(
        "train.qab",
        String::from_utf8(folder.read("train.qab")).unwrap().replace(['a', 'e'], "u"),
    );
    write_recipe(
        &folder,
        "[[stage]]\nsteps = 220\nlearning_rate = 0.01\ndropout = 0.0\ndistil = 1.0\nteacher = 'toy.byteglot'",
    );
    folder.succeeds(&format!("{TRAIN} --out student.byteglot"));
    assert!(share_right(&folder, "student.byteglot") > 0.8);
}

/// Covers every kind of state: two stages, a branch, dropout, averaging and generated text.
#[test]
fn a_run_paused_at_any_step_ends_with_the_weights_of_an_unbroken_one() {
    let stages = "[optimiser]\naverage_steps = 3
        [[corpus]]\npath = 'train'\nfrom = 'qaa'\nto = 'qab'
        [[monolingual]]\npath = 'unseen.qab'\nlanguage = 'qab'
        [[stage]]\nshared = true\nsteps = 4\ndenoise = 0.3
        [[stage]]\nsteps = 3\ndropout_after_epochs = 0\nback_translate = 0.3\ngenerated_lines = 8";
    let folder = toy_folder(stages);
    let train = "train --recipe tiny.toml --dev dev --from qaa --to qab --members 2 --full-precision --device cpu --threads 2";
    folder.succeeds(&format!("{train} --out whole.byteglot"));
    for _ in 0..10 {
        folder.succeeds(&format!("{train} --out broken.byteglot --pause-after-steps 1"));
        assert!(!folder.path("broken.byteglot").exists());
    }
    folder.succeeds(&format!("{train} --out broken.byteglot"));
    assert!(model(&folder, "broken.byteglot").members == model(&folder, "whole.byteglot").members);
}

/// Starts a run, and calls `stop` once it has a checkpoint.
fn stop_midway(
    folder: &Folder,
    arguments: &str,
    stop: impl FnOnce(&mut std::process::Child),
) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_byteglot"));
    let mut child = command
        .args(arguments.split(' '))
        .current_dir(folder.path(""))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while !folder.path("stopped.byteglot.run/member-1.checkpoint").exists() {
        assert!(child.try_wait().unwrap().is_none(), "it ended without a checkpoint");
        std::thread::sleep(Duration::from_millis(5));
    }
    stop(&mut child);
    String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap()
}

#[test]
fn a_killed_run_resumes_exactly() {
    let folder = toy_folder("[[stage]]\nsteps = 100");
    let train = format!("{TRAIN} --full-precision --out");
    stop_midway(&folder, &format!("{train} stopped.byteglot"), |child| child.kill().unwrap());
    let resumed = folder.run(&format!("{train} stopped.byteglot"));
    assert!(String::from_utf8(resumed.stderr).unwrap().contains("resuming from step"));
    folder.succeeds(&format!("{train} whole.byteglot"));
    assert!(model(&folder, "stopped.byteglot").members == model(&folder, "whole.byteglot").members);
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_a_usable_member_and_a_second_run_must_wait() {
    let folder = toy_folder("[[stage]]\nsteps = 1000000\npatience = 0");
    let train = format!("{TRAIN} --out stopped.byteglot");
    let said = stop_midway(&folder, &train, |child| {
        folder.fails(&train, 1, "another byteglot is training");
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -INT {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
    });
    assert!(said.contains("Paused"), "{said}");
    assert_eq!(folder.json("info stopped.byteglot.run/member-1.byteglot --json")["members"], 1);
}

#[test]
fn a_finished_run_is_kept_until_it_is_extended_or_forced() {
    let folder = toy_folder("[[stage]]");
    let trained_bytes = || model(&folder, "m.byteglot").header.card.compute.target_bytes;
    folder.succeeds(&format!("{TRAIN} --out m.byteglot --steps 3"));
    let (first, first_bytes) = (folder.read("m.byteglot"), trained_bytes());
    folder.succeeds(&format!("{TRAIN} --out m.byteglot --steps 3"));
    folder.fails(&format!("{TRAIN} --out m.byteglot --steps 3 --seed 2"), 1, "m.byteglot exists");
    assert!(folder.read("m.byteglot") == first);

    folder.succeeds(&format!("{TRAIN} --out m.byteglot --steps 9"));
    assert!((first_bytes + 6 * 400..first_bytes + 6 * 440).contains(&trained_bytes()));
    let before_minutes = trained_bytes();
    // A second more than it has had, however slow the machine.
    let minutes = (model(&folder, "m.byteglot").header.card.compute.cpu_seconds + 1.0) / 60.0;
    folder.succeeds(&format!("{TRAIN} --out m.byteglot --minutes {minutes}"));
    assert!(trained_bytes() > before_minutes);

    std::fs::rename(folder.path("m.byteglot"), folder.path("moved.byteglot")).unwrap();
    folder.fails(
        &format!("{TRAIN} --out m.byteglot --steps 3 --seed 2"),
        1,
        "holds a run with other data",
    );
    folder.succeeds(&format!("{TRAIN} --out m.byteglot --steps 1 --seed 2 --force"));
    assert!(trained_bytes() < first_bytes);
}

#[test]
fn a_diverging_run_or_a_failed_write_leaves_the_last_checkpoint_whole() {
    let folder = toy_folder("[[stage]]\nsteps = 2\n[[stage]]\nsteps = 30\nlearning_rate = 1e30");
    let checkpoint = "m.byteglot.run/member-1.checkpoint";
    folder.succeeds(&format!("{TRAIN} --out m.byteglot --pause-after-steps 1"));
    let saved = folder.read(checkpoint);
    if cfg!(unix) {
        // A limit on the size of files stands in for a full disk.
        let limited = format!("trap '' XFSZ; ulimit -f 100; exec \"$0\" {TRAIN} --out m.byteglot");
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-c", &limited, env!("CARGO_BIN_EXE_byteglot")])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert!(String::from_utf8(output.stderr).unwrap().contains("cannot write"));
        assert!(folder.read(checkpoint) == saved);
    }
    folder.fails(&format!("{TRAIN} --out m.byteglot"), 1, "training diverged");
    model(&folder, "m.byteglot.run/member-1.byteglot");

    let mut damaged = folder.read(checkpoint);
    *damaged.last_mut().unwrap() ^= 1;
    folder.write(checkpoint, damaged);
    folder.fails(&format!("{TRAIN} --out m.byteglot"), 1, "does not match its checksum");
}

#[test]
fn members_trained_apart_merge_into_the_same_ensemble() {
    let folder = toy_folder("[[stage]]\nsteps = 3");
    folder.succeeds(&format!("{TRAIN} --out both.byteglot --members 2"));
    folder.succeeds(&format!("{TRAIN} --out 1.byteglot"));
    folder.succeeds(&format!("{TRAIN} --out 2.byteglot --first-member 2"));
    folder.succeeds("merge 1.byteglot 2.byteglot --out merged.byteglot");
    assert!(model(&folder, "merged.byteglot").members == model(&folder, "both.byteglot").members);
    folder.fails("merge 1.byteglot 2.byteglot --out merged.byteglot", 1, "exists");
    folder.fails("merge both.byteglot 2.byteglot --out again.byteglot", 1, "the same member");
}

#[test]
fn init_takes_a_new_language_and_claims_only_what_it_was_trained_on() {
    let folder = toy_folder("[[stage]]\nsteps = 3");
    folder.succeeds(&format!("{TRAIN} --out old.byteglot"));
    folder
        .write("train.qac", String::from_utf8(folder.read("train.qaa")).unwrap().replace('a', "ɨ"));
    folder.succeeds("train --data train --from qac --to qab --init old.byteglot --steps 1 --members 2 --device cpu --out new.byteglot");
    let (old, new) = (model(&folder, "old.byteglot"), model(&folder, "new.byteglot"));
    assert_eq!(
        folder.json("info new.byteglot --json")["directions"],
        serde_json::json!([["qab", "qac"], ["qac", "qab"]])
    );
    assert_eq!(
        (&new.members[0].permutation, permutations(&new.members)),
        (&old.members[0].permutation, 2)
    );
    let (before, after) =
        (old.members[0].matrices[0].to_f32(), new.members[0].matrices[0].to_f32());
    assert!(before.iter().zip(&*after).all(|(before, after)| (before - after).abs() < 0.01));
    assert!(new.header.card.compute.target_bytes > old.header.card.compute.target_bytes);
}

#[test]
fn text_is_found_by_its_markers_and_monolingual_text_joins_in() {
    let folder = toy_folder("[[stage]]\nsteps = 1");
    let record = |(source, target): &(String, String)| {
        format!("\\ref {source}\n\\tx {source}\n\\ft {target}\n\n")
    };
    folder.write("story.txt", toy_pairs()[..300].iter().map(record).collect::<String>());
    let data =
        "--data story.txt --from qaa --to qab --source tx --target ft --monolingual qab=unseen.qab";
    folder.succeeds(&format!("train {data} --recipe tiny.toml --device cpu --out m.byteglot"));
    let card = model(&folder, "m.byteglot").header.card;
    assert!(card.sources.iter().map(|source| &source.name).eq(["story.txt", "unseen.qab"]));
    assert!(card.recipe.contains("denoise = 0.2") && card.scores[0].sentences > 0);
}

#[test]
fn bad_input_gets_one_line_that_names_the_cause() {
    let folder = toy_folder("[[stage]]\nsteps = 1");
    folder.write("short.qaa", "uno\ndos\n");
    folder.write("short.qab", "one\n");
    folder.write("typo.toml", "[[stage]]\nstep = 1");
    folder.write("weights.toml", "[[stage]]\nweights = { legal = 2 }");
    folder.write("page.byteglot", "<html>");
    let train = "train --from qaa --to qab --out m.byteglot --device cpu";
    for (arguments, status, cause) in [
        ("--data absent", 1, "absent"),
        ("--data short", 1, "short.qab"),
        ("--data train --recipe typo.toml", 1, "the nearest is `steps`"),
        ("--data train --recipe weights.toml", 1, "\"legal\""),
        ("--data train --recipe compcat", 2, "compact, tiny"),
        ("--data train --init page.byteglot", 1, "a web page"),
        ("--data train --members 99", 2, "at most 32"),
        ("--data train --minutes 0", 2, "minutes is 0"),
        ("", 2, "nothing to train on"),
    ] {
        folder.fails(&format!("{train} {arguments}"), status, cause);
    }
    assert!(!folder.path("m.byteglot.run").exists());
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU or a software Vulkan driver; `cargo xtask test` supplies one"]
fn a_leg_on_a_gpu_leaves_a_model_that_the_cpu_goes_on_from() {
    let folder = toy_folder("[[stage]]\nsteps = 3\ndropout_after_epochs = 0");
    let on_gpu = TRAIN.replace("cpu", "gpu");
    let leg = folder.run(&format!("{on_gpu} --out m.byteglot --pause-after-steps 2"));
    let said = String::from_utf8(leg.stderr).unwrap();
    assert!(leg.status.success() && said.contains("Training on the GPU"), "{said}");
    assert!(
        model(&folder, "m.byteglot.run/member-1.byteglot").header.card.compute.gpu_seconds > 0.0
    );
    folder.succeeds(&format!("{TRAIN} --out m.byteglot"));
    folder.write("word.qaa", "sol\n");
    assert_eq!(
        folder
            .succeeds(
                "translate --model m.byteglot --from qaa --to qab --beam 1 --device gpu word.qaa"
            )
            .lines()
            .count(),
        1
    );
}

#[test]
#[ignore = "needs CUDA; `cargo xtask test` supplies an emulator"]
fn on_cuda_members_share_the_card_and_resume_exactly() {
    let folder = toy_folder("[[stage]]\nsteps = 3\ndropout_after_epochs = 0");
    let train = format!("{} --members 2", TRAIN.replace("cpu", "auto"));
    let leg = folder.run(&format!("{train} --out legs.byteglot --pause-after-steps 2"));
    let said = String::from_utf8(leg.stderr).unwrap();
    assert!(leg.status.success() && said.matches("(CUDA)").count() == 2, "{said}");
    folder.succeeds(&format!("{train} --out legs.byteglot"));
    folder.succeeds(&format!("{train} --out whole.byteglot"));
    let [legs, whole] = ["legs.byteglot", "whole.byteglot"].map(|name| model(&folder, name));
    assert!(legs.members == whole.members && whole.header.card.compute.gpu_seconds > 0.0);

    folder.write("word.qaa", "sol\n");
    let translate = "translate --model whole.byteglot --from qaa --to qab --beam 1 --device gpu";
    let translated = folder.run(&format!("{translate} word.qaa"));
    let said = String::from_utf8(translated.stderr).unwrap();
    assert!(translated.status.success() && !said.contains("GPU failed"), "{said}");
}
