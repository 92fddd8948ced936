//! Writing files so that a kill or a full disk leaves the old content whole.

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};

/// Refuses to replace a command's `--out` unless `--force` was given.
pub fn check_new(out: &Path, force: bool) -> Result<()> {
    let advice = "choose another --out, or pass --force to replace it";
    ensure!(force || !out.exists(), "{} exists; {advice}", out.display());
    Ok(())
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    stream_atomically(path, |file| file.write_all(bytes))
}

/// For content too large to gather first.
pub fn stream_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let write = || {
        let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
        fill(&mut file)?;
        file.commit()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// For a library that wants a path to write to. A kill leaves `PATH.partial`, which the next call reuses.
pub fn replace_atomically(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let fresh = tempfile::TempPath::try_from_path(path.with_added_extension("partial"))?;
    let replace = || {
        fill(&fresh)?;
        std::fs::File::options().write(true).open(&fresh)?.sync_all()?;
        anyhow::Ok(fresh.persist(path)?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// One line for each text, in a folder that is made if it is missing.
pub fn write_lines<'a>(path: &Path, texts: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let folder = path.with_file_name("");
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot make {}", folder.display()))?;
    let lines = texts.into_iter().map(|text| text.replace(['\n', '\r'], " ") + "\n");
    write_atomically(path, lines.collect::<String>().as_bytes())
}
