//! A scratch folder to run the command in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use byteglot_core::{cpu::CpuEngine, file::Model};
use tempfile::TempDir;

/// One row for each token of `target`, and one for its end.
pub fn logits(model: &Model, source: &str, target: &str, [from, to]: [&str; 2]) -> Vec<f32> {
    let ensemble = CpuEngine::new(model).ensemble;
    pollster::block_on(ensemble.logits(source.as_bytes(), target.as_bytes(), from, to)).unwrap()
}

pub fn largest_difference(found: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_byteglot"));
        // A test's own server must be reached directly.
        for proxy in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"] {
            command.env_remove(proxy).env_remove(proxy.to_lowercase());
        }
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Gives standard output.
    pub fn succeeds(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.succeeds(arguments)).unwrap()
    }

    /// Expects this exit status, and an error line that holds `cause`.
    pub fn fails(&self, arguments: &str, status: i32, cause: &str) {
        let output = self.run(arguments);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {errors}");
        let is_named =
            errors.lines().any(|line| line.starts_with("error: ") && line.contains(cause));
        assert!(is_named, "{arguments}: {errors}");
    }
}
