//! Turns bytes into text: UTF-8, UTF-16 with a byte-order mark, or a named encoding. Nothing is
//! guessed, and nothing is replaced unless the user asks for `utf-8-damaged`.

use std::{
    io::{self, BufRead, BufReader, Read},
    ops::Range,
    str::FromStr,
};

use encoding_rs::{CoderResult, Decoder, DecoderResult};

use crate::error::{Error, ErrorKind, Result};

const BUFFER_BYTES: usize = 1 << 16;

/// Keeps a compressed file of one endless line from filling memory.
const MAX_LINE_BYTES: usize = 64 << 20;

/// A text encoding, UTF-8 by default. A byte-order mark in the file overrides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    table: &'static encoding_rs::Encoding,
    /// Marks bytes that cannot be decoded with U+FFFD, instead of refusing the file.
    pub(crate) damaged: bool,
}

impl Default for Encoding {
    fn default() -> Self {
        Self { table: encoding_rs::UTF_8, damaged: false }
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self> {
        let label = label.to_lowercase();
        if label == "utf-8-damaged" {
            return Ok(Self::damaged_utf8());
        }
        // The web's labels are the usual ones, except that many people write `latin-1`.
        let label = label.replace("latin-", "latin");
        let table = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        table.map(|table| Self { table, damaged: false }).ok_or_else(|| {
            let known = "windows-1252, iso-8859-2, macintosh, windows-1251 or utf-16le";
            Error::new(ErrorKind::Encoding, format!("unknown encoding; try one such as {known}"))
        })
    }
}

impl Encoding {
    pub(crate) fn damaged_utf8() -> Self {
        Self { damaged: true, ..Self::default() }
    }

    /// The encoding that a file names after `key`, as XML and PO do, unless the user named one.
    pub(crate) fn or_declared(self, bytes: &[u8], key: &str) -> Self {
        // The web reads `ascii` as windows-1252, which would garble the UTF-8 that such files hold.
        let declared = declaration(bytes, key)
            .filter(|label| !bytes[label.clone()].to_ascii_lowercase().ends_with(b"ascii"))
            .and_then(|label| encoding_rs::Encoding::for_label_no_replacement(&bytes[label]));
        match declared {
            // A declaration that reads as ASCII is not in UTF-16, whatever it says.
            Some(table) if self == Self::default() => {
                Self { table: table.output_encoding(), ..self }
            }
            _ => self,
        }
    }
}

/// Where the name of an encoding follows `key` near the start of a file.
pub(crate) fn declaration(bytes: &[u8], key: &str) -> Option<Range<usize>> {
    let head = &bytes[..bytes.len().min(4096)];
    // XML declares it first or not at all. Further on, TMX's `o-encoding` is about another file.
    let is_xml = key == "encoding=";
    let head = if is_xml {
        head.strip_prefix(b"<?xml").and(head.split(|&byte| byte == b'>').next())?
    } else {
        head
    };
    let after_key = memchr::memmem::find(head, key.as_bytes())? + key.len();
    let start = after_key + usize::from(matches!(head.get(after_key), Some(b'"' | b'\'')));
    let is_label = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    Some(start..start + head[start..].iter().take_while(is_label).count())
}

/// Decodes a whole file, without its byte-order mark.
pub fn decode(bytes: &[u8], encoding: Encoding) -> Result<String> {
    let mut text = String::with_capacity(bytes.len());
    TextReader::new(bytes, encoding).read_to_string(&mut text)?;
    Ok(text)
}

/// One line of text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    /// `"\n"` or `"\r\n"`; `"\r"` in an old Mac file; empty for a last line that has no ending.
    pub ending: &'static str,
    /// Counted from 1.
    pub number: usize,
}

/// Decodes a stream in flat memory. It is an iterator of [`Line`]s, and a `BufRead` of UTF-8.
///
/// It hands over whatever has arrived, so it suits a pipe or a terminal. The text before a fault
/// comes out before the error does.
pub struct TextReader<R> {
    input: BufReader<R>,
    decoder: Decoder,
    damaged: bool,
    name: Option<String>,
    buffer: Box<[u8]>,
    unread: Range<usize>,
    /// The error that follows the buffered text.
    fault: Option<Error>,
    finished: bool,
    /// The byte that ends lines, known once one has been seen.
    terminator: Option<u8>,
    lines_decoded: usize,
    lines_returned: usize,
}

impl<R: Read> TextReader<R> {
    pub fn new(input: R, encoding: Encoding) -> Self {
        Self {
            input: BufReader::with_capacity(BUFFER_BYTES, input),
            decoder: encoding.table.new_decoder(),
            damaged: encoding.damaged,
            name: None,
            buffer: vec![0; BUFFER_BYTES].into(),
            unread: 0..0,
            fault: None,
            finished: false,
            terminator: None,
            lines_decoded: 0,
            lines_returned: 0,
        }
    }

    /// Gives the file's name for errors to quote.
    pub fn named(mut self, name: impl ToString) -> Self {
        self.name = Some(name.to_string());
        self
    }

    fn decode_more(&mut self) -> io::Result<()> {
        let bytes = self.input.fill_buf()?;
        let last = bytes.is_empty();
        let (outcome, read, written) = if self.damaged {
            match self.decoder.decode_to_utf8(bytes, &mut self.buffer, last) {
                (CoderResult::InputEmpty, read, written, _) => {
                    (DecoderResult::InputEmpty, read, written)
                }
                (CoderResult::OutputFull, read, written, _) => {
                    (DecoderResult::OutputFull, read, written)
                }
            }
        } else {
            self.decoder.decode_to_utf8_without_replacement(bytes, &mut self.buffer, last)
        };
        self.input.consume(read);
        self.finished = last && outcome == DecoderResult::InputEmpty;

        // A NUL is valid UTF-8, but it means a binary file, or UTF-16 without its mark.
        let nul = memchr::memchr(0, &self.buffer[..written]);
        self.unread = 0..nul.unwrap_or(written);
        let text = &self.buffer[self.unread.clone()];
        // A stray carriage return among line feeds ends no line: that would misalign a corpus.
        if self.terminator.is_none() && text.contains(&b'\n') {
            self.terminator = Some(b'\n');
        } else if self.terminator.is_none() && text.trim_ascii_end().contains(&b'\r') {
            self.terminator = Some(b'\r');
        }
        self.lines_decoded += memchr::memchr_iter(self.terminator.unwrap_or(b'\n'), text).count();

        if nul.is_some() || matches!(outcome, DecoderResult::Malformed(..)) {
            let cause = format!(
                "this is not {} text; save the file as UTF-8, or name its encoding with --encoding \
                 (for example {})",
                self.decoder.encoding().name(),
                if nul.is_some() {
                    "utf-16le"
                } else {
                    "windows-1252, or utf-8-damaged if only a few bytes are bad"
                },
            );
            self.fault =
                Some(Error::new(ErrorKind::Encoding, cause).at_line(self.lines_decoded + 1));
        }
        Ok(())
    }

    fn next_line(&mut self) -> Result<Option<Line>> {
        let number = self.lines_returned + 1;
        let mut bytes = Vec::new();
        while !self.fill_buf()?.is_empty() {
            let text = &self.buffer[self.unread.clone()];
            let end = memchr::memchr(self.terminator.unwrap_or(b'\n'), text);
            let taken = end.map_or(text.len(), |end| end + 1);
            bytes.extend_from_slice(&text[..taken]);
            self.consume(taken);
            if bytes.len() > MAX_LINE_BYTES {
                let cause = format!("the line is longer than {} MB", MAX_LINE_BYTES >> 20);
                return Err(Error::new(ErrorKind::TooLarge, cause).at_line(number));
            }
            if end.is_some() {
                break;
            }
        }
        if bytes.is_empty() {
            return Ok(None);
        }
        let endings = ["\r\n", "\n", "\r"];
        let ending = endings.into_iter().find(|end| bytes.ends_with(end.as_bytes())).unwrap_or("");
        bytes.truncate(bytes.len() - ending.len());
        self.lines_returned = number;
        let text = String::from_utf8(bytes).expect("the decoder writes UTF-8");
        Ok(Some(Line { text, ending, number }))
    }
}

impl<R: Read> Iterator for TextReader<R> {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        let line = self.next_line().map_err(|error| {
            (self.finished, self.fault, self.unread) = (true, None, 0..0);
            Error { file: self.name.clone(), ..error }
        });
        line.transpose()
    }
}

impl<R: Read> BufRead for TextReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty() {
            if let Some(fault) = &self.fault {
                return Err(io::Error::new(io::ErrorKind::InvalidData, fault.clone()));
            }
            if self.finished {
                break;
            }
            self.decode_more()?;
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    fn consume(&mut self, amount: usize) {
        self.unread.start += amount;
    }
}

impl<R: Read> Read for TextReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(output)?;
        self.consume(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8]) -> Vec<(String, &'static str)> {
        let reader = TextReader::new(bytes, Encoding::default());
        reader.map(|line| line.map(|line| (line.text, line.ending)).unwrap()).collect()
    }

    #[test]
    fn marked_utf16_and_utf8_give_the_same_text() {
        let text = "año\r\n𝄞".repeat(20_000);
        let marked = format!("\u{feff}{text}");
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(decode(bytes, Encoding::default()).unwrap(), text);
        }
    }

    #[test]
    fn other_bytes_are_refused_with_their_line() {
        for (bytes, line) in [(&b"a\nb\na\xf1o\n"[..], 3), (b"a\0\n\0", 1), (b"a\n\xc3", 2)] {
            let error = decode(bytes, Encoding::default()).unwrap_err();
            assert_eq!((error.kind, error.line), (ErrorKind::Encoding, Some(line)));
            assert!(error.to_string().contains("--encoding"));
        }
        assert_eq!(decode(b"a\xf1o", "Latin-1".parse().unwrap()).unwrap(), "año");
    }

    #[test]
    fn lines_keep_their_endings() {
        let mixed = [("a".into(), "\r\n"), ("b\rc".into(), "\n"), ("d".into(), "")];
        assert_eq!(lines(b"a\r\nb\rc\nd"), mixed);
        assert_eq!(lines(b"a\rb\r"), [("a".into(), "\r"), ("b".into(), "\r")]);
    }
}
