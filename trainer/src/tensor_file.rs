//! Reads a safetensors file one tensor at a time. The library wants the whole file in memory, so
//! only the header goes through it.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use safetensors::tensor::{Metadata, TensorInfo};

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

pub struct TensorFile {
    pub header: Metadata,
    file: File,
    /// Where the tensors' offsets count from.
    start: u64,
}

impl TensorFile {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut file, mut length) = (File::open(path)?, [0; 8]);
        file.read_exact(&mut length).context("it is empty")?;
        let length = u64::from_le_bytes(length);
        ensure!(length <= MAX_HEADER_BYTES, "it is not a safetensors file");
        let header: Metadata = serde_json::from_reader(io::BufReader::new((&file).take(length)))?;
        let (start, found) = (8 + length, file.metadata()?.len());
        let needed = start.saturating_add(header.data_len() as u64);
        ensure!(found == needed, "it has {found} bytes of {needed}; copy or download it again");
        Ok(Self { header, file, start })
    }

    pub fn read(&self, tensor: &TensorInfo) -> io::Result<Vec<u8>> {
        let (first, end) = tensor.data_offsets;
        let mut bytes = vec![0; end - first];
        (&self.file).seek(SeekFrom::Start(self.start + first as u64))?;
        (&self.file).read_exact(&mut bytes).map(|()| bytes)
    }
}
