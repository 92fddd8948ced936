//! Model files on disk, and the one inside the command.

use std::{fs::File, io::Read, path::Path};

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
    match (path.filter(|path| *path != Path::new(DEFAULT_NAME)), EMBEDDED) {
        (Some(path), _) => {
            read(path).with_context(|| format!("cannot use the model {}", path.display()))
        }
        (None, Some(bytes)) => Ok(Model::from_bytes(bytes)?),
        (None, None) => bail!("this build has no model inside it; name a .byteglot file"),
    }
}

/// Reads no further than the header promises, so that a large wrong file is refused at once.
fn read(path: &Path) -> Result<Model> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let mut wanted = 4096;
    loop {
        let complete = (&file)
            .take(wanted - bytes.len() as u64)
            .read_to_end(&mut bytes)
            .map(|_| bytes.len() as u64 >= wanted)?;
        match Index::read(&bytes) {
            Err(LoadError::Truncated { needed, .. }) if complete => wanted = needed,
            index => {
                // One byte more shows whether anything follows the end.
                let rest = (index?.file_bytes() + 1).saturating_sub(bytes.len());
                (&file).take(rest as u64).read_to_end(&mut bytes)?;
                return Ok(Model::from_bytes(&bytes)?);
            }
        }
    }
}

pub fn save(model: &Model, path: &Path) -> Result<()> {
    files::write_atomically(path, &model.to_bytes())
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
