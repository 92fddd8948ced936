//! Model files on disk, and the one inside the command.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, bail};
use byteglot_core::file::{Index, LoadError, Model};

use crate::files;

/// The name that stands for the model inside the command, wherever a path is expected.
pub const DEFAULT_NAME: &str = "default";

#[cfg(feature = "default-model")]
const EMBEDDED: Option<&[u8]> = Some(include_bytes!("../../models/default.byteglot"));
#[cfg(not(feature = "default-model"))]
const EMBEDDED: Option<&[u8]> = None;

/// Opens a model file, or the embedded model if there is no path or it is [`DEFAULT_NAME`].
pub fn open(path: Option<&Path>) -> Result<Model> {
    read(path, Model::read, Model::from_bytes)
}

/// The same, without its weights.
pub fn index(path: Option<&Path>) -> Result<Index> {
    read(path, Index::read_from, Index::read)
}

fn read<T>(
    path: Option<&Path>,
    from_file: fn(File) -> Result<T, LoadError>,
    from_bytes: fn(&[u8]) -> Result<T, LoadError>,
) -> Result<T> {
    match (path.filter(|path| *path != Path::new(DEFAULT_NAME)), EMBEDDED) {
        (Some(path), _) => (File::open(path).map_err(LoadError::from).and_then(from_file))
            .with_context(|| format!("cannot use the model {}", path.display())),
        (None, Some(bytes)) => Ok(from_bytes(bytes)?),
        (None, None) => bail!("this build has no model inside it; name a .byteglot file"),
    }
}

pub fn save(model: &Model, path: &Path) -> Result<()> {
    files::stream_atomically(path, |file| model.write(file))
}

/// Keeps the first `count` members, or all of them.
pub fn keep_members(model: &mut Model, count: Option<usize>) -> Result<()> {
    let held = model.members.len();
    match count {
        Some(count) if !(1..=held).contains(&count) => {
            bail!(crate::commands::UsageError(format!(
                "--members must be from 1 to {held} for this model"
            )))
        }
        _ => model.members.truncate(count.unwrap_or(held)),
    }
    Ok(())
}
