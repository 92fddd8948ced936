//! The zip archives that office files are, within bounds.

use std::io::{self, Cursor, Read, Write};

use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{Error, ErrorKind, error::Result};

const MAX_ENTRIES: usize = 10_000;

/// Real XML shrinks about 10 to 50 times. A large part that shrinks far more is a trap.
const MAX_RATIO: u64 = 300;
const LARGE_PART: u64 = 16 << 20;

pub(crate) struct Archive<'a>(ZipArchive<Cursor<&'a [u8]>>);

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::malformed(format!("the archive is damaged, or locked with a password ({cause})"))
}

impl<'a> Archive<'a> {
    /// Opens an archive whose every part is sound, and which unpacks to at most `limit` bytes.
    pub(crate) fn open(bytes: &'a [u8], limit: u64) -> Result<Self> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let too_large =
            |cause| Error::new(ErrorKind::TooLarge, format!("the archive is too large: {cause}"));
        if zip.len() > MAX_ENTRIES {
            return Err(too_large(format!("it has more than {MAX_ENTRIES} parts")));
        }
        let mut total = 0_u64;
        for index in 0..zip.len() {
            let part = zip.by_index_raw(index).map_err(damaged)?;
            total = total.saturating_add(part.size());
            if total > limit {
                return Err(too_large(format!("it unpacks to more than {} MB", limit >> 20)));
            }
        }
        if total > LARGE_PART && total / MAX_RATIO > bytes.len() as u64 {
            return Err(too_large(format!("it unpacks to over {MAX_RATIO} times its size")));
        }
        // The sizes above are only what the archive claims.
        for index in 0..zip.len() {
            let part = zip.by_index(index).map_err(damaged)?;
            let size = part.size();
            if io::copy(&mut part.take(size + 1), &mut io::sink()).map_err(damaged)? != size {
                return Err(damaged("a part is not of its stated size"));
            }
        }
        Ok(Self(zip))
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.0.file_names().flatten().map(String::from).collect()
    }

    pub(crate) fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut part = self.0.by_name(name).map_err(|_| damaged(format!("it has no {name}")))?;
        part.read_to_end(&mut bytes).map_err(damaged)?;
        Ok(bytes)
    }

    /// A copy of the archive, with new text in the named parts.
    pub(crate) fn rewrite(&mut self, parts: &[(&str, String)]) -> Result<Vec<u8>> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        let mut names = self.names();
        // OpenDocument wants this part first.
        names.sort_by_key(|name| name != "mimetype");
        for name in names {
            if let Some((_, text)) = parts.iter().find(|(part, _)| *part == name) {
                let options =
                    SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
                writer.start_file(name, options).map_err(damaged)?;
                writer.write_all(text.as_bytes())?;
            } else {
                writer.raw_copy_file(self.0.by_name(&name).map_err(damaged)?).map_err(damaged)?;
            }
        }
        Ok(writer.finish().map_err(damaged)?.into_inner())
    }
}
