//! One parser for each format. They keep positions, so that corpus errors can name a line and
//! documents can be edited in place.

pub(crate) mod archive;
pub(crate) mod delimited;
pub(crate) mod elan;
pub(crate) mod flex;
pub(crate) mod grid;
pub(crate) mod subtitles;
pub(crate) mod usfm;
pub(crate) mod xml;

use std::ops::Range;

/// The lines of a text, without their endings, whichever system wrote them.
pub(crate) fn line_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.as_bytes().get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let line = start..start + length;
        start += length + if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        Some(line)
    })
}

/// Gives the line numbers of rising positions, in linear time over all.
pub(crate) struct LineCounter<'a> {
    text: &'a [u8],
    terminator: u8,
    position: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let terminator = if text.contains('\n') { b'\n' } else { b'\r' };
        Self { text: text.as_bytes(), terminator, position: 0, line: 1 }
    }

    pub(crate) fn line_at(&mut self, position: usize) -> usize {
        let position = position.clamp(self.position, self.text.len());
        self.line +=
            memchr::memchr_iter(self.terminator, &self.text[self.position..position]).count();
        self.position = position;
        self.line
    }
}
