//! Where things are, and how other programs are run.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The repository. Cargo names it at run time, so a cached xtask follows a clone that has moved.
pub fn root() -> PathBuf {
    let package = path_in("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    package.parent().expect("xtask lies inside the repository").to_owned()
}

/// Where cargo puts native builds.
pub fn target_folder() -> PathBuf {
    root().join(path_in("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A place for tools and slow builds that outlives the clone.
pub fn cache(name: &str) -> PathBuf {
    let user_cache = path_in("XDG_CACHE_HOME")
        .or_else(|| path_in("LOCALAPPDATA"))
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .unwrap_or_else(target_folder);
    path_in("BYTEGLOT_CACHE").unwrap_or(user_cache.join("byteglot")).join(name)
}

pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A program that runs in the repository. Looking it up first also finds Windows' `npm.cmd`.
pub fn program(name: impl AsRef<Path>) -> Command {
    let name = name.as_ref();
    let mut command = Command::new(which::which(name).unwrap_or(name.to_owned()));
    command.current_dir(root());
    command
}

/// The cargo that started us, with these arguments.
pub fn cargo(arguments: &str) -> Command {
    let mut command = program(path_in("CARGO").unwrap_or("cargo".into()));
    command.args(arguments.split_whitespace());
    command
}

/// The command's default features, less GPU support.
pub const WITHOUT_GPU: [&str; 2] = ["--no-default-features", "--features=byteglot/default-model"];

pub trait Run {
    /// Runs to the end with its output shown, and fails if the program does.
    fn run(&mut self) -> Result<()>;
    /// The same, but returns standard output.
    fn read(&mut self) -> Result<String>;
    /// Puts a folder first in a list of folders such as PATH.
    fn prepend(&mut self, variable: &str, folder: &Path) -> &mut Self;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        eprintln!("$ {}", describe(self));
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let name = describe(self);
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start `{name}`"))?;
        ensure!(output.status.success(), "`{name}` failed ({})", output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn prepend(&mut self, variable: &str, folder: &Path) -> &mut Self {
        let mut list = folder.as_os_str().to_owned();
        if let Some(rest) = path_in(variable) {
            list.push(if cfg!(windows) { ";" } else { ":" });
            list.push(rest);
        }
        self.env(variable, list)
    }
}

fn describe(command: &Command) -> String {
    let name = Path::new(command.get_program()).file_stem().unwrap_or_default();
    let words = [name].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
    words.collect::<Vec<_>>().join(" ")
}
