//! Tells which format a file is in.

use crate::{Encoding, TextReader, decode, error::Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Format {
    // Formats that name their languages come first: `files` asks them first what a folder holds.
    Tmx,
    Xliff,
    Flex,
    Lift,
    Po,
    Json,
    Table,
    Workbook,
    Elan,
    Toolbox,
    Usfm,
    Subtitles,
    Text,
    Markdown,
    Html,
    Docx,
    Odt,
    Unknown,
}

/// A long introduction may keep the first chapter out of sight.
const USFM_MARKERS: [&str; 7] = ["\\c ", "\\v ", "\\mt", "\\toc", "\\usfm ", "\\ide ", "\\ip "];

/// The lower-case ending of a file's name.
pub(crate) fn extension(name: &str) -> String {
    name.rsplit_once('.').map_or(String::new(), |(_, end)| end.to_lowercase())
}

impl Format {
    /// Goes by the name, and by the first bytes where the name leaves it open (`.xml`, `.txt`).
    pub(crate) fn of(name: &str, head: &[u8]) -> Self {
        match extension(name).as_str() {
            "tmx" => Self::Tmx,
            "xlf" | "xliff" | "sdlxliff" | "mqxliff" => Self::Xliff,
            "flextext" => Self::Flex,
            "lift" => Self::Lift,
            "po" | "pot" => Self::Po,
            "jsonl" | "ndjson" | "json" => Self::Json,
            "csv" | "tsv" | "tab" => Self::Table,
            "xlsx" | "xlsm" | "xls" | "ods" => Self::Workbook,
            "eaf" => Self::Elan,
            "usfm" => Self::Usfm,
            "srt" | "vtt" => Self::Subtitles,
            "md" | "markdown" => Self::Markdown,
            "html" | "htm" | "xhtml" => Self::Html,
            "docx" => Self::Docx,
            "odt" => Self::Odt,
            "pdf" | "doc" | "rtf" | "pptx" | "odp" | "epub" | "pages" => Self::Unknown,
            _ => Self::of_content(head),
        }
    }

    fn of_content(head: &[u8]) -> Self {
        // Only ASCII matters here, so bytes in a legacy encoding must not stop the look.
        let lenient = Encoding::damaged_utf8();
        let lines = TextReader::new(&head[..head.len().min(8192)], lenient).map_while(Result::ok);
        let lines: Vec<String> = lines.map(|line| line.text).collect();
        let head = lines.join("\n");
        let head = head.trim_start();
        let roots = [
            ("<tmx", Self::Tmx),
            ("<xliff", Self::Xliff),
            ("<interlinear-text", Self::Flex),
            ("<lift", Self::Lift),
            ("<ANNOTATION_DOCUMENT", Self::Elan),
        ];
        let root = roots.into_iter().find(|(root, _)| head.starts_with('<') && head.contains(root));
        let has_marker = |marker| lines.iter().any(|line| line.starts_with(marker));
        match root {
            Some((_, format)) => format,
            None if head.starts_with("<?xml") => Self::Unknown,
            None if has_marker("\\tx ") && has_marker("\\ft ") && !has_marker("\\v ") => {
                Self::Toolbox
            }
            None if !head.starts_with('\\') => Self::Text,
            None if head.starts_with("\\_sh") || has_marker("\\ref ") => Self::Toolbox,
            None if USFM_MARKERS.into_iter().any(has_marker) => Self::Usfm,
            None => Self::Toolbox,
        }
    }

    /// What precedes the name of the encoding, in formats that declare theirs.
    pub(crate) fn encoding_key(self) -> Option<&'static str> {
        match self {
            Self::Tmx | Self::Xliff | Self::Flex | Self::Lift | Self::Elan => Some("encoding="),
            Self::Docx | Self::Odt => Some("encoding="),
            Self::Po | Self::Html => Some("charset="),
            _ => None,
        }
    }

    pub(crate) fn decode(self, bytes: &[u8], encoding: Encoding) -> Result<String> {
        decode(bytes, self.encoding_key().map_or(encoding, |key| encoding.or_declared(bytes, key)))
    }
}
