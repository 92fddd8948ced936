//! SubRip and WebVTT: each cue keeps its times, its tags and its number of lines.

use super::{
    DocumentOptions, notice,
    part::{Escape, Part, Pending},
};
use crate::{
    error::Result,
    syntax::{
        line_ranges,
        subtitles::{self, Piece},
    },
};

pub(super) fn read(text: &str, options: &DocumentOptions) -> Result<Part> {
    let is_vtt = subtitles::is_vtt(text);
    let mut part = Part::new(text, if is_vtt { Escape::WebVtt } else { Escape::Subrip });
    for cue in subtitles::parse(text)? {
        let mut pending = Pending::default();
        for (piece, range) in subtitles::pieces(text, cue.payload) {
            match piece {
                Piece::Tag(tag) if tag.starts_with("</") => pending.close(range.end),
                Piece::Tag(tag) if tag.starts_with("<v") => part.end(&mut pending),
                Piece::Tag(tag) if tag.starts_with('{') || tag.as_bytes()[1].is_ascii_digit() => {}
                Piece::Tag(tag) => pending.open(tag, range.start),
                Piece::Text => {
                    let mut start = range.start;
                    for line in line_ranges(&text[range.clone()]) {
                        // A dash at the start of a line is another speaker.
                        let at = range.start + line.start;
                        let starts_line = text[..at].ends_with(['\n', '\r']);
                        let dash = ["- ", "– ", "— ", "-"]
                            .into_iter()
                            .find(|dash| text[at..range.end].starts_with(dash));
                        let is_number = text[at..]
                            .strip_prefix('-')
                            .is_some_and(|rest| rest.starts_with(char::is_numeric));
                        if let Some(dash) = dash.filter(|_| starts_line && !is_number) {
                            pending.text(&subtitles::unescape(&text[start..at]), start..at);
                            part.end(&mut pending);
                            start = at + dash.len();
                        }
                    }
                    pending.text(&subtitles::unescape(&text[start..range.end]), start..range.end);
                }
            }
        }
        part.end(&mut pending);
    }
    if is_vtt {
        annotate(text, options, &mut part);
    }
    Ok(part)
}

/// Names the new language in the header, and the model in a note after it.
fn annotate(text: &str, options: &DocumentOptions, part: &mut Part) {
    let is_blank = |line: &std::ops::Range<usize>| text[line.clone()].trim().is_empty();
    let header = line_ranges(text)
        .skip_while(is_blank)
        .take_while(|line| !is_blank(line) && !text[line.clone()].contains("-->"));
    let mut end = 0;
    for line in header {
        let key = text[line.clone()].split(':').next().unwrap_or_default();
        if ["lang", "language"].contains(&key.to_lowercase().as_str()) {
            part.edit(line.clone(), format!("{key}: {}", options.to));
        }
        end = line.end;
    }
    part.insert(end, format!("{0}{0}NOTE {1}", part.newline, notice()));
}
