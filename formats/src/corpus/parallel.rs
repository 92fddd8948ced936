//! Pairs from two files, one in each language: lines, subtitles or scripture.

use std::io::Read;

use super::{
    Reading,
    overlap::{self, Stretch},
};
use crate::{
    Error, ErrorKind, TextReader,
    error::Result,
    format::Format,
    syntax::{
        LineCounter,
        subtitles::{self, Piece},
        usfm::{self, Token},
    },
};

/// Pairs the files line by line, in flat memory.
pub(crate) fn lines(
    mut files: [TextReader<impl Read>; 2],
    names: &[String; 2],
    reading: &mut Reading,
) -> Result<()> {
    reading.file = names[0].as_str().into();
    // Empty lines at the end of one file shift nothing, so they are not counted against it.
    let (mut counts, mut has_extra_text) = ([0, 0], false);
    loop {
        let lines = [files[0].next().transpose()?, files[1].next().transpose()?];
        for (count, line) in counts.iter_mut().zip(&lines) {
            *count += usize::from(line.is_some());
        }
        match lines {
            [Some(source), Some(target)] => reading.pair(source.number, &source.text, &target.text),
            [Some(extra), None] | [None, Some(extra)] => {
                has_extra_text |= !extra.text.trim().is_empty()
            }
            [None, None] => break,
        }
    }
    if has_extra_text {
        let ([source, target], [sources, targets]) = (names, counts);
        let cause = format!("{source} has {sources} lines, but {target} has {targets}");
        return Err(Error::new(ErrorKind::Misaligned, cause));
    }
    Ok(())
}

/// Pairs subtitles by time, or scripture by verse.
pub(crate) fn stretches(
    format: Format,
    texts: [String; 2],
    names: &[String; 2],
    reading: &mut Reading,
) -> Result<()> {
    let mut sides = [Vec::new(), Vec::new()];
    for side in [1, 0] {
        reading.file = names[side].as_str().into();
        let found =
            if format == Format::Usfm { verses(&texts[side], reading) } else { cues(&texts[side]) };
        sides[side] = found.map_err(|error| error.in_file(&names[side]))?;
    }
    let (groups, lone_targets) =
        overlap::align(sides).into_iter().partition(|group| !group.texts[0].is_empty());
    reading.pair_groups(groups);
    reading.file = names[1].as_str().into();
    reading.pair_groups(lone_targets);
    Ok(())
}

fn cues(text: &str) -> Result<Vec<Stretch>> {
    let stretch = |cue: subtitles::Cue| {
        let pieces = subtitles::pieces(text, cue.payload).into_iter();
        let words = pieces.filter(|(piece, _)| matches!(piece, Piece::Text));
        let words = words.map(|(_, range)| subtitles::unescape(&text[range]));
        // Files converted from SubStation keep its line breaks.
        let text = words.collect::<String>().replace("\\N", " ");
        Stretch { span: cue.time, line: cue.line, text }
    };
    Ok(subtitles::parse(text)?.into_iter().map(stretch).collect())
}

/// The code of the first book in a USFM file.
pub(crate) fn book(head: &str) -> Option<String> {
    usfm::tokens(head).into_iter().find_map(|(token, _)| match token {
        Token::Book(code) => Some(code.to_uppercase()),
        _ => None,
    })
}

fn verses(text: &str, reading: &mut Reading) -> Result<Vec<Stretch>> {
    let mut lines = LineCounter::new(text);
    let mut verses: Vec<Stretch> = Vec::new();
    // A verse's position has 16 bits each for its book, chapter and number.
    let (mut book, mut chapter) = (0, 0);
    let (mut has_verse, mut in_heading, mut in_note) = (false, false, false);
    for (token, range) in usfm::tokens(text) {
        let line = lines.line_at(range.start);
        let numbers = |label: &str| {
            let numbers =
                label.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse::<u16>().ok());
            let numbers: Vec<u64> = numbers.map(u64::from).collect();
            let fault = || Error::malformed("a chapter or verse has no number").at_line(line);
            numbers
                .first()
                .zip(numbers.last())
                .map(|(&first, &last)| first..last.max(first) + 1)
                .ok_or_else(fault)
        };
        let words = match token {
            Token::Book(code) => {
                book = u64::from(u16::from_str_radix(code, 36).unwrap_or(0));
                (chapter, has_verse) = (0, false);
                continue;
            }
            Token::Chapter(label) => {
                (chapter, has_verse) = (numbers(label)?.start, false);
                continue;
            }
            Token::Verse(label) => {
                let (base, numbers) = (book << 32 | chapter << 16, numbers(label)?);
                verses.push(Stretch {
                    span: base + numbers.start..base + numbers.end,
                    line,
                    text: String::new(),
                });
                (has_verse, in_heading, in_note) = (true, false, false);
                continue;
            }
            Token::Heading | Token::Paragraph => {
                in_heading = matches!(token, Token::Heading);
                if in_heading {
                    reading.skip("a title, heading or note, which no verse number pairs", line);
                }
                " "
            }
            Token::NoteStart | Token::NoteEnd => {
                in_note = matches!(token, Token::NoteStart);
                if in_note {
                    reading.skip("a title, heading or note, which no verse number pairs", line);
                }
                continue;
            }
            Token::Text(words) => words,
            Token::Open(_) | Token::Close | Token::Data => continue,
        };
        match verses.last_mut() {
            _ if in_heading || in_note => {}
            Some(verse) if has_verse => verse.text.push_str(&usfm::spaces(words)),
            _ if words.trim().is_empty() => {}
            _ => reading.skip("text before a chapter's first verse", line),
        }
    }
    Ok(verses)
}
