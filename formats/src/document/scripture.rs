//! A USFM book: verses, headings and footnotes are translated, and every marker is kept.

use super::{
    notice,
    part::{Escape, Part, Pending},
};
use crate::syntax::usfm::{self, Token};

pub(super) fn read(text: &str) -> Part {
    let mut part = Part::new(text, Escape::Usfm);
    let mut pending = Pending::default();
    // The verse that a footnote interrupts.
    let mut interrupted: Option<Pending> = None;
    for (token, range) in usfm::tokens(text) {
        match token {
            Token::Text(words) => pending.text(&usfm::spaces(words), range),
            Token::Open(style) => pending.open(style, range.start),
            Token::Close => pending.close(range.end),
            Token::Data if text[range.clone()].starts_with("\\ide ") => {
                part.edit(range, "\\ide UTF-8".into())
            }
            Token::Data if text[range.clone()].starts_with('|') => {}
            Token::Data if interrupted.is_some() => part.end(&mut pending),
            Token::Data => pending.object(),
            Token::NoteStart if interrupted.is_none() => {
                pending.object();
                interrupted = Some(std::mem::take(&mut pending));
            }
            Token::NoteStart | Token::NoteEnd => {
                part.end(&mut pending);
                pending = interrupted.take().unwrap_or_default();
            }
            Token::Book(_)
            | Token::Chapter(_)
            | Token::Verse(_)
            | Token::Paragraph
            | Token::Heading => {
                part.end(&mut std::mem::take(&mut pending));
                part.end(&mut interrupted.take().unwrap_or_default());
                if matches!(token, Token::Book(_)) {
                    // `\usfm` has to follow `\id` directly.
                    let next = text[range.end..].trim_start();
                    let version = next.strip_prefix("\\usfm").and_then(|_| next.find(['\n', '\r']));
                    let end = version.map_or(range.end, |length| text.len() - next.len() + length);
                    part.insert(end, format!("{}\\rem {}", part.newline, notice()));
                }
            }
        }
    }
    part.end(&mut pending);
    part.end(&mut interrupted.unwrap_or_default());
    part
}
