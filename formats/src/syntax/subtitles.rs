//! The cues of SubRip (`.srt`) and WebVTT files.

use std::{borrow::Cow, ops::Range};

use super::line_ranges;
use crate::{Error, error::Result};

pub(crate) struct Cue {
    pub line: usize,
    /// In milliseconds.
    pub time: Range<u64>,
    pub payload: Range<usize>,
}

pub(crate) fn is_vtt(text: &str) -> bool {
    text.trim_start().starts_with("WEBVTT")
}

/// Reads `1:02:03,450` or `02:03.450`.
fn milliseconds(stamp: &str) -> Option<u64> {
    let (clock, fraction) = stamp.split_once([',', '.']).unwrap_or((stamp, "0"));
    let parts: Vec<u32> = clock.split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let fraction: u64 = format!("{fraction:0<3}").get(..3)?.parse().ok()?;
    let seconds = || parts.iter().fold(0, |total, &part| total * 60 + u64::from(part));
    (2..=3).contains(&parts.len()).then(|| seconds() * 1000 + fraction)
}

fn timing(line: &str) -> Option<Range<u64>> {
    let (start, rest) = line.split_once("-->")?;
    Some(milliseconds(start.trim())?..milliseconds(rest.split_whitespace().next()?)?)
}

pub(crate) fn parse(text: &str) -> Result<Vec<Cue>> {
    let is_vtt = is_vtt(text);
    let lines: Vec<Range<usize>> = line_ranges(text).collect();
    let line_at = |index: usize| lines.get(index).map_or("", |line| text[line.clone()].trim());
    let mut cues: Vec<Cue> = Vec::new();
    let (mut in_cue, mut in_comment) = (false, false);
    for (index, range) in lines.iter().enumerate() {
        let line = line_at(index);
        let is_number = line.bytes().all(|byte| byte.is_ascii_digit());
        let is_identifier = (is_number || !in_cue) && line_at(index + 1).contains("-->");
        if line.is_empty() {
            (in_cue, in_comment) = (false, false);
        } else if let Some(time) = timing(line) {
            cues.push(Cue { line: index + 1, time, payload: range.end..range.end });
            (in_cue, in_comment) = (true, false);
        } else if line.contains("-->") && !in_cue {
            let cause = "the times should read like 00:01:02,500 --> 00:01:04,000";
            return Err(Error::malformed(cause).at_line(index + 1));
        } else if in_comment || is_identifier {
            continue;
        } else if is_vtt
            && !in_cue
            && ["WEBVTT", "NOTE", "STYLE", "REGION"].iter().any(|word| line.starts_with(word))
        {
            in_comment = true;
        } else if let Some(cue) = cues.last_mut().filter(|_| in_cue || !is_number) {
            // Text after a stray empty line still belongs to the cue above.
            let start = if cue.payload.is_empty() { range.start } else { cue.payload.start };
            cue.payload = start..range.end;
        } else if !is_vtt || !cues.is_empty() {
            return Err(Error::malformed("a cue's times are missing").at_line(index + 1));
        }
    }
    Ok(cues)
}

pub(crate) enum Piece<'a> {
    Text,
    /// Such as `<i>`, `<v Ana>` or `{\an8}`.
    Tag(&'a str),
}

/// Cuts part of a cue into text and tags.
pub(crate) fn pieces(text: &str, range: Range<usize>) -> Vec<(Piece<'_>, Range<usize>)> {
    const MAX_TAG_BYTES: usize = 200;
    let tag_at = |start: usize| {
        let close = match &text.as_bytes()[start..range.end] {
            [b'<', next, ..] if next.is_ascii_alphanumeric() || *next == b'/' => b'>',
            [b'{', b'\\', ..] => b'}',
            _ => return None,
        };
        let rest = text[start..range.end].bytes().take(MAX_TAG_BYTES);
        rest.take_while(|&byte| byte != b'\n')
            .position(|byte| byte == close)
            .map(|end| start..start + end + 1)
    };
    let mut pieces = Vec::new();
    let mut start = range.start;
    while start < range.end {
        let tag = (start..range.end).find_map(tag_at).unwrap_or(range.end..range.end);
        if start < tag.start {
            pieces.push((Piece::Text, start..tag.start));
        }
        start = tag.end;
        if !tag.is_empty() {
            pieces.push((Piece::Tag(&text[tag.clone()]), tag));
        }
    }
    pieces
}

/// Cues use HTML's character references.
pub(crate) fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    let markup_free = text.replace('<', "&lt;");
    let tokens = html5gum::Tokenizer::new(&markup_free).flatten();
    let strings = tokens.filter_map(|token| match token {
        html5gum::Token::String(string) => {
            Some(String::from_utf8_lossy(&string.value).into_owned())
        }
        _ => None,
    });
    strings.collect::<String>().into()
}
