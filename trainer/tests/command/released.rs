//! Files that released versions wrote. `tests/released/N/` holds those of format version N: a
//! finished model, and the same run paused ten steps from its end. Never regenerate them.

use std::{fs, path::Path};

use byteglot_core::file::FORMAT_VERSION;

use crate::support::Folder;

pub fn released(version: u32) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("paused.byteglot.run")).unwrap();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/released/{version}"));
    for (name, place) in [
        ("toy.tsv", ""),
        ("recipe.toml", ""),
        ("finished.byteglot", ""),
        ("run.json", "paused.byteglot.run"),
        ("member-1.checkpoint", "paused.byteglot.run"),
    ] {
        fs::copy(stored.join(name), folder.path(place).join(name)).unwrap();
    }
    folder.write("input.txt", "mano mira sol\nave oye casa\n");
    folder
}

fn assert_translates(folder: &Folder, model: &str) {
    let output =
        folder.succeeds(&format!("translate --model {model} --from qaa --to qab input.txt"));
    assert_eq!(output, "kesh yex fenu\nñapi dorim sarna\n");
}

#[test]
fn a_model_of_each_version_translates() {
    for version in 1..=FORMAT_VERSION {
        assert_translates(&released(version), "finished.byteglot");
    }
}

#[test]
fn a_run_of_each_version_resumes() {
    for version in 1..=FORMAT_VERSION {
        let folder = released(version);
        let output = folder.run("train --recipe recipe.toml --out paused.byteglot --device cpu");
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(log.contains("resuming from step 490"), "{log}");
        assert_translates(&folder, "paused.byteglot");
    }
}
