//! The tiny checkpoints that `benches/import_fixtures.py` made, for tests to copy and change.

use std::{fs, path::Path};

use byteglot_core::file::Model;
use serde_json::Value;

use crate::support::Folder;

pub const FAMILIES: [&str; 5] = ["bart", "mbart", "mbart50", "m2m100", "nllb"];

/// A folder that holds a copy of the checkpoint, as `hf`.
pub fn copy_of(family: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("hf")).unwrap();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checkpoints");
    for file in fs::read_dir(fixtures.join(family)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path("hf").join(file.file_name())).unwrap();
    }
    folder
}

/// The direction that the checkpoint was trained in.
pub fn direction(family: &str) -> [&'static str; 2] {
    [if family == "bart" { "en" } else { "es" }, "en"]
}

impl Folder {
    /// Imports `hf` as `old.byteglot`.
    pub fn import(&self) -> Model {
        self.succeeds("import hf --out old.byteglot --force");
        self.open("old.byteglot")
    }

    pub fn open(&self, name: &str) -> Model {
        Model::from_bytes(&self.read(name)).unwrap()
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut json = serde_json::from_slice(&self.read(name)).unwrap();
        edit(&mut json);
        self.write(name, json.to_string());
    }

    /// Gives standard error.
    pub fn reports(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        let report = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{arguments}: {report}");
        report
    }

    /// One line for each of `sources`.
    pub fn translates(
        &self,
        model: &str,
        [from, to]: [&str; 2],
        options: &str,
        sources: &[&str],
    ) -> Vec<String> {
        self.write("sources.txt", sources.join("\n"));
        let command =
            format!("translate --model {model} --from {from} --to {to} {options} sources.txt");
        self.succeeds(&command).lines().map(str::to_owned).collect()
    }
}
