//! Turns the paths that a user gave into a list of files, each with its format.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use super::{COMPRESSIONS, failed, read_start};
use crate::{
    Encoding, TextReader,
    corpus::parallel,
    error::Result,
    format::{Format, extension},
};

pub(super) struct Entry {
    pub path: PathBuf,
    /// The path without the ending of its compression.
    pub plain_path: PathBuf,
    pub format: Format,
    /// Which of the user's paths it came from.
    pub origin: usize,
    /// Whether the user named this very file, so that failing to read it is an error.
    pub is_named: bool,
    /// Whether it is only listed as a possible translation of a named file beside it.
    pub is_neighbour: bool,
    /// Whether it is text with a tab in most lines, or a pipe, and so may be a table.
    pub is_tabbed: bool,
    /// The book, if it is scripture.
    pub book: Option<String>,
}

impl Entry {
    fn new(path: PathBuf, origin: usize) -> Result<Self> {
        let is_compressed = COMPRESSIONS.contains(&extension(&path.to_string_lossy()).as_str());
        let plain_path = if is_compressed { path.with_extension("") } else { path.clone() };
        // A pipe can be read only once.
        let head = if path.is_file() { read_start(&path, 8192)? } else { Vec::new() };
        let lines = TextReader::new(&head[..], Encoding::damaged_utf8());
        let lines: Vec<Result<String>> = lines.map(|line| Ok(line?.text)).collect();
        let format = match Format::of(&plain_path.to_string_lossy(), &head) {
            // Recordings and pictures have NULs, and so does UTF-16, but in every other byte.
            Format::Text if lines.iter().any(Result::is_err) && !is_wide_text(&head) => {
                Format::Unknown
            }
            format => format,
        };
        let lines: Vec<String> =
            lines.into_iter().flatten().filter(|line| !line.trim().is_empty()).collect();
        let tabbed_lines = lines.iter().filter(|line| line.contains('\t')).count();
        let is_tabbed =
            format == Format::Text && (tabbed_lines * 2 > lines.len() || !path.is_file());
        let book = (format == Format::Usfm).then(|| parallel::book(&lines.join("\n"))).flatten();
        Ok(Self {
            path,
            plain_path,
            format,
            origin,
            is_named: false,
            is_neighbour: false,
            is_tabbed,
            book,
        })
    }

    /// An older copy that Toolbox, ELAN or an editor left, unless the user named it.
    pub(super) fn is_backup(&self) -> bool {
        let name = self.path.to_string_lossy().to_lowercase();
        let is_elans = name.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(".eaf.");
        !self.is_named && (is_elans || name.ends_with(".bak") || name.ends_with('~'))
    }

    pub(super) fn is_named_as_dev(&self) -> bool {
        let name = self.path.file_prefix().unwrap_or_default().to_string_lossy();
        let split = name.split(['-', '_']).next().unwrap_or_default();
        ["dev", "valid", "validation", "devtest", "test"].contains(&split)
    }

    pub(super) fn holds_one_language(&self) -> bool {
        matches!(self.format, Format::Text | Format::Subtitles | Format::Usfm)
    }
}

fn is_wide_text(head: &[u8]) -> bool {
    head.iter().take(64).all(|&byte| byte >= b' ' || b"\0\t\r\n".contains(&byte))
}

/// What a folder holds, in order, without hidden files and the lock files of office programs.
fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut paths = Vec::new();
    for child in fs::read_dir(listed).map_err(|error| failed(listed, error))? {
        let name = child.map_err(|error| failed(listed, error))?.file_name();
        if ![".", "~$", "__MACOSX"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            paths.push(folder.join(name));
        }
    }
    paths.sort();
    Ok(paths)
}

fn walk(folder: &Path, visited: &mut HashSet<PathBuf>, files: &mut Vec<PathBuf>) -> Result<()> {
    // Links may lead in a circle.
    if visited.insert(folder.canonicalize().map_err(|error| failed(folder, error))?) {
        for path in children(folder)? {
            if path.is_dir() {
                walk(&path, visited, files)?;
            } else if path.is_file() {
                files.push(path);
            }
        }
    }
    Ok(())
}

/// The files named `prefix.LANGUAGE`, with at most the endings of a format and a compression.
fn with_prefix(prefix: &Path) -> Result<Vec<PathBuf>> {
    let start = format!(
        "{}.",
        prefix.file_name().unwrap_or_default().to_string_lossy().trim_end_matches('.')
    );
    let belongs = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_ending = |part: &str| {
            let part = part.to_lowercase();
            COMPRESSIONS
                .iter()
                .chain(&["txt", "srt", "vtt", "sfm", "usfm"])
                .any(|known| *known == part)
        };
        path.is_file()
            && name.strip_prefix(&start).is_some_and(|rest| rest.split('.').skip(1).all(is_ending))
    };
    let siblings = children(prefix.parent().unwrap_or(Path::new(""))).unwrap_or_default();
    let files: Vec<PathBuf> = siblings.into_iter().filter(belongs).collect();
    if files.is_empty() {
        return Err(failed(prefix, "there is no such file or folder, and no file has this prefix"));
    }
    Ok(files)
}

pub(super) fn list(paths: &[PathBuf]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut seen = HashSet::new();
    for (origin, path) in paths.iter().enumerate() {
        let is_named = path.exists() && !path.is_dir();
        let mut files = Vec::new();
        if path.is_dir() {
            walk(path, &mut HashSet::new(), &mut files)?;
        } else if is_named {
            files.push(path.clone());
        } else {
            files = with_prefix(path)?;
        }
        let is_prefix = !path.exists();
        for file in files.into_iter().filter(|file| seen.insert(file.clone())) {
            entries.push(Entry { is_named, ..Entry::new(file, origin)? });
        }
        // `train.tsv` beside `train.de` and `train.en` is most likely the same pairs again.
        if is_prefix
            && entries
                .iter()
                .filter(|entry| entry.origin == origin && entry.holds_one_language())
                .count()
                > 1
        {
            entries.retain(|entry| entry.origin != origin || entry.holds_one_language());
        }
    }
    if let [only] = &entries[..]
        && only.is_named
        && only.holds_one_language()
    {
        let siblings = children(only.path.parent().unwrap_or(Path::new(""))).unwrap_or_default();
        let others = siblings.into_iter().filter(|path| path.is_file() && !seen.contains(path));
        let neighbours = others.filter_map(|path| Entry::new(path, 0).ok());
        entries.extend(neighbours.map(|entry| Entry { is_neighbour: true, ..entry }));
    }
    Ok(entries)
}
