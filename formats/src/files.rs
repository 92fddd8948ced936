//! Reads corpora from the file system.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Encoding, Error, ErrorKind, Pair, Place, ReadOptions, ReadReport, TextReader, corpus::tidy,
    error::Result,
};

/// Opens a text file, which may be compressed as `.gz`, `.xz` or `.zst`.
pub fn open_text(path: &Path, encoding: Encoding) -> Result<TextReader<Box<dyn Read + Send>>> {
    let failed = |cause: String| Error::new(ErrorKind::Io, cause).in_file(path.display());
    let file = BufReader::new(File::open(path).map_err(|error| failed(error.to_string()))?);
    let bytes: Box<dyn Read + Send> = match path.extension().and_then(|end| end.to_str()) {
        Some("gz") => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        Some("xz") => Box::new(lzma_rust2::XzReader::new(file, true)),
        Some("zst") => Box::new(
            ruzstd::decoding::StreamingDecoder::new(file).map_err(|e| failed(e.to_string()))?,
        ),
        _ => Box::new(file),
    };
    Ok(TextReader::new(bytes, encoding).named(path.display()))
}

/// Reads monolingual text, one line at a time.
pub fn read_lines(
    path: &Path,
    options: &ReadOptions,
    mut sink: impl FnMut(String),
) -> Result<ReadReport> {
    let mut report = ReadReport::default();
    for line in open_text(path, options.encoding)? {
        let text = if options.verbatim { line?.text } else { tidy(&line?.text) };
        if options.verbatim || !text.is_empty() {
            report.read += 1;
            sink(text);
        }
    }
    Ok(report)
}

fn side(prefix: &Path, language: &str) -> PathBuf {
    let plain = prefix.with_added_extension(language);
    let compressed = ["gz", "xz", "zst"].map(|end| plain.with_added_extension(end));
    compressed.into_iter().find(|path| !plain.exists() && path.exists()).unwrap_or(plain)
}

/// Reads the pairs of a corpus, in order. After an error, discard the pairs already given.
pub fn read_pairs(
    path: &Path,
    from: &str,
    to: &str,
    options: &ReadOptions,
    mut sink: impl FnMut(Pair),
) -> Result<ReadReport> {
    let (source_path, target_path) = (side(path, from), side(path, to));
    let file: Arc<str> = source_path.display().to_string().into();
    let mut sources = open_text(&source_path, options.encoding)?;
    let mut targets = open_text(&target_path, options.encoding)?;
    let mut report = ReadReport::default();
    let mut counts = [0, 0];
    loop {
        let (source, target) = (sources.next().transpose()?, targets.next().transpose()?);
        counts[0] += usize::from(source.is_some());
        counts[1] += usize::from(target.is_some());
        let (source, target) = match (source, target) {
            (Some(source), Some(target)) => (source, target),
            (None, None) => break,
            _ => continue,
        };
        let place = Place { file: file.clone(), line: source.number };
        let [source, target] = [source.text, target.text]
            .map(|text| if options.verbatim { text } else { tidy(&text) });
        if !options.verbatim && (source.is_empty() || target.is_empty()) {
            report.skip("one side is empty", place);
        } else {
            report.read += 1;
            sink(Pair { source, target, place });
        }
    }
    if counts[0] != counts[1] {
        let target = target_path.display();
        let cause = format!("{file} has {} lines, but {target} has {}", counts[0], counts[1]);
        return Err(Error::new(ErrorKind::Misaligned, cause));
    }
    Ok(report)
}
