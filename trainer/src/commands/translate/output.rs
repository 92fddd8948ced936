//! Where a translation goes. A file appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

use crate::commands::UsageError;

pub struct Output {
    sink: Sink,
    name: String,
}

enum Sink {
    Standard(io::Stdout),
    /// A device or a named pipe, which must not be replaced by a file.
    Stream(File),
    Whole(AtomicWriteFile),
}

impl Output {
    pub fn create(path: Option<&Path>) -> Result<Output> {
        let Some(path) = path else {
            return Ok(Output {
                sink: Sink::Standard(io::stdout()),
                name: "the output".to_owned(),
            });
        };
        // Opening it also shows now, and not after an hour's work, that Word has it locked.
        let sink = match File::options().write(true).open(path) {
            Ok(file) if !file.metadata().is_ok_and(|kind| kind.is_file()) => Ok(Sink::Stream(file)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            // Through a symbolic link, so that the link stays one.
            _ => AtomicWriteFile::open(fs::canonicalize(path).unwrap_or(path.to_owned()))
                .map(Sink::Whole),
        };
        let name = path.display().to_string();
        Ok(Output { sink: sink.with_context(|| format!("cannot write {name}"))?, name })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(&self.sink, Sink::Standard(stdout) if stdout.is_terminal())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let sink: &mut dyn Write = match &mut self.sink {
            Sink::Standard(stdout) => stdout,
            Sink::Stream(file) => file,
            Sink::Whole(file) => file,
        };
        let written = sink.write_all(bytes).and_then(|()| sink.flush());
        written.with_context(|| format!("cannot write {}", self.name))
    }

    /// Without this, a file is left as it was.
    pub fn finish(self) -> Result<()> {
        let Sink::Whole(file) = self.sink else { return Ok(()) };
        file.commit().with_context(|| format!("cannot write {}", self.name))
    }
}

/// Refuses an `out` that is one of `inputs` under any name. `-` is standard input.
pub fn refuse_overwriting<'a>(
    out: Option<&Path>,
    inputs: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    // Opening a named pipe just to look at it would block.
    let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some((out, target)) = out.zip(out.and_then(open)) else { return Ok(()) };
    for input in inputs {
        let handle = if input == Path::new("-") { Handle::stdin().ok() } else { open(input) };
        if handle.as_ref() == Some(&target) {
            bail!(UsageError(format!(
                "--out would overwrite {}, which is being read; choose another name",
                out.display()
            )));
        }
    }
    Ok(())
}
