//! A checkpoint's files, wherever they are.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use byteglot_formats::Encoding;
use serde::de::DeserializeOwned;

use super::hub::{self, Download, Snapshot};

/// Of anything but weights. NLLB's `tokenizer.json` has 32 MB at most.
const MAX_SMALL_FILE_BYTES: u64 = 256 << 20;
/// What Git leaves in place of a large file that it has not fetched.
const LFS_POINTER: &[u8] = b"version https://git-lfs";

pub struct Files {
    /// What the model is called.
    pub name: String,
    folder: PathBuf,
    /// Fetches what the folder lacks.
    download: Option<Download>,
}

impl Files {
    pub fn open(source: &Path) -> Result<Self> {
        if source.is_dir() {
            let folder = fs::canonicalize(source)?;
            let own_name = || folder.file_name().unwrap_or_default().to_string_lossy().into();
            let name = hub::name_of_snapshot(&folder).unwrap_or_else(own_name);
            return Ok(Self { name, folder, download: None });
        }
        ensure!(!source.exists(), "it is a file; name the folder that holds config.json");
        let Some(name) = source.to_str().filter(|name| hub::is_name(name)) else {
            bail!("there is no such folder, and a name on the hub has the form OWNER/MODEL");
        };
        let Snapshot { folder, download } = Snapshot::find(name)?;
        Ok(Self { name: name.to_owned(), folder, download })
    }

    /// `None` if the checkpoint has no such file.
    pub fn path(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = self.folder.join(name);
        if let Some(download) = &self.download {
            download.fetch(name, &path)?;
        }
        if !path.is_file() {
            return Ok(None);
        }
        let is_pointer = path.metadata()?.len() < 1024 && fs::read(&path)?.starts_with(LFS_POINTER);
        ensure!(!is_pointer, "{name} only points to the real file; run `git lfs pull` there");
        Ok(Some(path))
    }

    pub fn bytes(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(path) = self.path(name)? else { return Ok(None) };
        ensure!(path.metadata()?.len() <= MAX_SMALL_FILE_BYTES, "{name} is over 256 MB");
        fs::read(path).map(Some).with_context(|| format!("cannot read {name}"))
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        let decode = |bytes: Vec<u8>| byteglot_formats::decode(&bytes, Encoding::default());
        self.bytes(name)?.map(decode).transpose().with_context(|| format!("cannot read {name}"))
    }

    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let parsed = self.text(name)?.map(|text| serde_json::from_str(&text));
        parsed.transpose().with_context(|| format!("cannot read {name}"))
    }
}
