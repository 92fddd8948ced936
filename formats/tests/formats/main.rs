//! Reads and writes small files in every format. The made-up language `qaa` is Spanish backwards,
//! or nonsense.

mod corpora;
mod damage;
mod documents;
#[cfg(feature = "files")]
mod folders;
mod tables;

use std::io::{Cursor, Read, Write};

use byteglot_formats::{Error, ReadOptions, ReadReport, pairs_from_bytes};

/// The pairs of a file as `source|target`, and the report.
fn try_read(
    name: &str,
    bytes: &[u8],
    from: &str,
    to: &str,
) -> Result<(Vec<String>, ReadReport), Error> {
    let mut pairs = Vec::new();
    let sink =
        |pair: byteglot_formats::Pair| pairs.push(format!("{}|{}", pair.source, pair.target));
    let report = pairs_from_bytes(name, bytes, from, to, &ReadOptions::default(), sink)?;
    Ok((pairs, report))
}

fn read(name: &str, text: &str, from: &str, to: &str) -> Vec<String> {
    try_read(name, text.as_bytes(), from, to).unwrap_or_else(|error| panic!("{error}\n{text}")).0
}

fn refusal(name: &str, text: &str, from: &str, to: &str) -> String {
    try_read(name, text.as_bytes(), from, to).unwrap_err().to_string()
}

fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn unzip(bytes: &[u8], name: &str) -> String {
    let mut text = String::new();
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    archive.by_name(name).unwrap().read_to_string(&mut text).unwrap();
    text
}
