//! Reads corpora from the file system: one file, several, a folder, or the prefix of two files.

mod couples;
mod listing;

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use self::listing::Entry;
use crate::{
    Document, DocumentOptions, Encoding, Error, ErrorKind, Pair, ReadOptions, ReadReport,
    TextReader,
    corpus::{Reading, parallel, tidy},
    error::Result,
    format::{Format, extension},
};

/// For formats that are read whole. Line-aligned files are streamed, and may be of any size.
const MAX_FILE_BYTES: u64 = 1 << 30;

const COMPRESSIONS: [&str; 3] = ["gz", "xz", "zst"];

fn failed(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, cause).in_file(path.display())
}

fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    let file = BufReader::new(File::open(path).map_err(|error| failed(path, error))?);
    Ok(match extension(&path.to_string_lossy()).as_str() {
        "gz" => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        "xz" => Box::new(lzma_rust2::XzReader::new(file, true)),
        "zst" => Box::new(Zstandard { input: Some(file), frame: None }),
        _ => Box::new(file),
    })
}

/// Reads every frame of a `.zst` file. The library alone stops, without a word, after the first.
struct Zstandard<R: BufRead> {
    /// Between frames. Otherwise `frame` has it.
    input: Option<R>,
    frame: Option<StreamingDecoder<R, FrameDecoder>>,
}

impl<R: BufRead> Read for Zstandard<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(mut input) = self.input.take()
                && !input.fill_buf()?.is_empty()
            {
                self.frame = Some(StreamingDecoder::new(input).map_err(io::Error::other)?);
            }
            let Some(frame) = &mut self.frame else { return Ok(0) };
            match frame.read(output)? {
                0 if !output.is_empty() => {
                    self.input = self.frame.take().map(StreamingDecoder::into_inner)
                }
                count => return Ok(count),
            }
        }
    }
}

/// At most `limit` bytes from the start of a file, unpacked.
fn read_start(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?
        .take(limit)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::from(error).in_file(path.display()))?;
    Ok(bytes)
}

fn read_whole(path: &Path) -> Result<Vec<u8>> {
    let cause = "the file holds more than 1 GB; split it, or give it as line-aligned text";
    let too_large = || Error::new(ErrorKind::TooLarge, cause).in_file(path.display());
    if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        return Err(too_large());
    }
    let bytes = read_start(path, MAX_FILE_BYTES + 1)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Opens a text file, which may be compressed as `.gz`, `.xz` or `.zst`.
pub fn open_text(path: &Path, encoding: Encoding) -> Result<TextReader<Box<dyn Read + Send>>> {
    Ok(TextReader::new(open(path)?, encoding).named(path.display()))
}

/// Reads monolingual text, one line at a time, or one paragraph of a `.docx` or `.odt` file. Empty
/// lines are left out unless `verbatim`.
pub fn read_lines(
    path: &Path,
    options: &ReadOptions,
    mut sink: impl FnMut(String),
) -> Result<ReadReport> {
    let mut report = ReadReport::default();
    let mut take = |line: String| {
        let text = if options.verbatim { line } else { tidy(&line) };
        if options.verbatim || !text.is_empty() {
            report.read += 1;
            sink(text);
        }
    };
    let name = path.display().to_string();
    if matches!(Format::of(&name, b""), Format::Docx | Format::Odt) {
        let document = Document::open(&name, &read_whole(path)?, &DocumentOptions::default())?;
        document.texts()[..document.passage_count()].iter().cloned().for_each(take);
    } else {
        open_text(path, options.encoding)?.try_for_each(|line| line.map(|line| take(line.text)))?;
    }
    Ok(report)
}

/// Reads a glossary file, as [`crate::glossary_from_bytes`] does.
pub fn read_glossary(
    path: &Path,
    from: &str,
    to: &str,
    encoding: Encoding,
) -> Result<(Vec<Pair>, ReadReport)> {
    crate::glossary_from_bytes(&path.display().to_string(), &read_whole(path)?, from, to, encoding)
}

/// Reads the pairs of a file, a folder or a prefix, in order. After an error, discard the pairs
/// already given.
pub fn read_pairs(
    path: &Path,
    from: &str,
    to: &str,
    options: &ReadOptions,
    sink: impl FnMut(Pair),
) -> Result<ReadReport> {
    read_corpus(&[path.to_owned()], Some(from), Some(to), options, sink)
}

/// Reads several paths as one corpus. A language that is not given is found from the files, and
/// the report tells which it was.
pub fn read_corpus(
    paths: &[PathBuf],
    from: Option<&str>,
    to: Option<&str>,
    options: &ReadOptions,
    mut sink: impl FnMut(Pair),
) -> Result<ReadReport> {
    let mut reading = Reading::new([from, to], options, &mut sink);
    let mut entries = listing::list(paths)?;
    for entry in entries.extract_if(.., |entry| entry.is_backup()) {
        let note = || format!("passed over {}: a backup", entry.path.display());
        reading.report.notes.extend((!entry.is_neighbour).then(note));
    }
    let (couples, mut singles) = couples::find(&entries, paths, &mut reading)?;
    reading.has_many_files = couples.len() + singles.len() > 1;
    if reading.languages.contains(&None) {
        singles.sort_by_key(|entry| entry.format);
    }
    for couple in &couples {
        read_couple(couple, &mut reading)?;
    }
    let mut refusals = Vec::new();
    for entry in &singles {
        match read_single(entry, &mut reading) {
            Err(error)
                if !entry.is_named
                    && matches!(error.kind, ErrorKind::NotFound | ErrorKind::Unsupported) =>
            {
                refusals.push(error);
            }
            Ok(()) if !entry.is_named && reading.has_many_files && entry.is_named_as_dev() => {
                let advice = "to keep it out of training, move it out of the folder";
                reading.report.notes.push(format!("read {} too; {advice}", entry.path.display()));
            }
            outcome => outcome?,
        }
    }
    if couples.is_empty() && refusals.len() == singles.len() {
        let cause = "found no corpus here; a prefix needs two files that end in their languages, \
                     such as train.agr and train.es";
        let nothing = Error::new(ErrorKind::NotFound, cause)
            .in_file(paths.first().map_or(Path::new(""), |path| path).display());
        return Err(refusals
            .into_iter()
            .min_by_key(|error| error.kind != ErrorKind::NotFound)
            .unwrap_or(nothing));
    }
    let notes = refusals.iter().map(|refusal| match refusal.kind {
        ErrorKind::Unsupported => {
            format!("passed over {}: not a corpus", refusal.file.as_deref().unwrap_or(""))
        }
        _ => format!("passed over {refusal}"),
    });
    reading.report.notes.extend(notes);
    Ok(reading.finish())
}

fn read_couple(couple: &[&Entry; 2], reading: &mut Reading) -> Result<()> {
    let names = couple.map(|entry| entry.path.display().to_string());
    let [source, target] = couple.map(|entry| open_text(&entry.path, reading.options.encoding));
    let format = couple[0].format;
    if format == Format::Text {
        return parallel::lines([source?, target?], &names, reading);
    }
    let [source, target] = couple.map(|entry| {
        let text = format.decode(&read_whole(&entry.path)?, reading.options.encoding);
        text.map_err(|error| error.in_file(entry.path.display()))
    });
    parallel::stretches(format, [source?, target?], &names, reading)
}

fn read_single(entry: &Entry, reading: &mut Reading) -> Result<()> {
    let name = entry.path.display().to_string();
    if entry.holds_one_language() && !entry.is_tabbed {
        let [from, to] = reading.languages.each_ref().map(|language| language.as_deref());
        let (from, to) = (from.unwrap_or("agr"), to.unwrap_or("es"));
        let cause = format!(
            "found no translation to pair it with; put the languages in two files' names (as in \
             story.{from} and story.{to}, or film.{from}.srt and film.{to}.srt), or give both \
             files, the source first"
        );
        return Err(Error::new(ErrorKind::NotFound, cause).in_file(name));
    }
    let bytes = if entry.format == Format::Unknown { Vec::new() } else { read_whole(&entry.path)? };
    reading.read(&name, entry.format, &bytes)
}
