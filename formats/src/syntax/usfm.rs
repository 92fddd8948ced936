//! The markers of USFM, in which Paratext keeps scripture.

use std::ops::Range;

pub(crate) enum Token<'a> {
    /// The `\id` line, with the book's code.
    Book(&'a str),
    Chapter(&'a str),
    /// With its number, which may be a bridge such as `4-5`.
    Verse(&'a str),
    /// Starts a paragraph or a line of poetry, which continues the verse.
    Paragraph,
    /// Starts a title, heading or introduction, which is no part of a verse.
    Heading,
    /// A character style, such as `\nd`.
    Open(&'a str),
    Close,
    NoteStart,
    NoteEnd,
    Text(&'a str),
    /// Nothing to translate: references, attributes, figures, remarks and milestones.
    Data,
}

const HEADINGS: &str = "h toc toca mt mte ms s sd sp d qa qd cl cd lit imt imte is ip ipi im imi \
    ipq imq ipr iq ib ili iot io iex ie periph";
const PARAGRAPHS: &str = "p m po pr cls pmo pm pmc pmr pi mi nb pc ph b q qr qc qm lh li lf lim \
    tr th thr thc tc tcr tcc pb";
/// Data to the end of the line.
const DATA_LINES: &str = "ide sts rem usfm cp restore";
/// Data up to the closing marker.
const DATA_SPANS: &str = "x ex fig va vp ca rq ior cat fv fm xt";

/// The tokens of a book, which together cover all of it.
pub(crate) fn tokens(text: &str) -> Vec<(Token<'_>, Range<usize>)> {
    let mut tokens = Vec::new();
    let mut start = 0;
    let mut in_note = false;
    while start < text.len() {
        let rest = &text[start..];
        let (token, length) = match rest.as_bytes()[0] {
            b'\\' => marker(rest, in_note),
            b'|' if ends_a_span(&rest[until_marker(rest)..]) => (Token::Data, until_marker(rest)),
            _ => {
                let length = until_marker(rest);
                let attributes = rest[..length].find('|').filter(|_| ends_a_span(&rest[length..]));
                let length = attributes.unwrap_or(length);
                (Token::Text(&rest[..length]), length)
            }
        };
        match token {
            Token::NoteStart => in_note = true,
            Token::NoteEnd | Token::Verse(_) | Token::Chapter(_) => in_note = false,
            _ => {}
        }
        tokens.push((token, start..start + length));
        start += length;
    }
    tokens
}

fn until_marker(text: &str) -> usize {
    text.find('\\').unwrap_or(text.len())
}

/// The name of the marker that `text` starts with, without its backslash.
fn marker_name(text: &str) -> &str {
    let name = text.get(1..).unwrap_or("");
    &name[..name
        .find(|c: char| !c.is_ascii_alphanumeric() && !"+-".contains(c))
        .unwrap_or(name.len())]
}

fn ends_a_span(text: &str) -> bool {
    text.as_bytes().get(1 + marker_name(text).len()) == Some(&b'*')
}

/// The token that a marker starts, and its length.
fn marker(text: &str, in_note: bool) -> (Token<'_>, usize) {
    let name = marker_name(text);
    let end = 1 + name.len();
    let kind = name.trim_start_matches('+').trim_end_matches(|c: char| c.is_ascii_digit());
    let is = |list: &str| list.split(' ').any(|known| known == kind);
    let is_note = is("f fe ef");
    if ends_a_span(text) {
        let token = match kind {
            _ if is_note => Token::NoteEnd,
            _ if kind.is_empty() || in_note && kind.starts_with('f') => Token::Data,
            _ => Token::Close,
        };
        return (token, end + 1);
    }
    // One space after a marker, or after its argument, belongs to the marker.
    let with_space = |end: usize| end + usize::from(text[end..].starts_with(' '));
    let rest = text[end..].trim_start();
    let argument =
        &rest[..rest.find(|c: char| c.is_whitespace() || c == '\\').unwrap_or(rest.len())];
    let after_argument = with_space(text.len() - rest.len() + argument.len());
    let line_end = || end + text[end..].find(['\n', '\r', '\\']).unwrap_or(text.len() - end);
    let next_marker = || end + until_marker(&text[end..]);
    match kind {
        "id" => (Token::Book(argument), line_end()),
        "c" => (Token::Chapter(argument), after_argument),
        "v" => (Token::Verse(argument), after_argument),
        "r" | "mr" | "sr" => (Token::Heading, line_end()),
        "fr" => (Token::Data, next_marker()),
        _ if is_note => (Token::NoteStart, after_argument),
        _ if is(DATA_LINES) => (Token::Data, line_end()),
        _ if is(DATA_SPANS) => {
            // In a note the closing marker is optional, so the search for it must not run on.
            let near = &text[..text.floor_char_boundary(2000)];
            let near = near
                .split("\\v ")
                .next()
                .and_then(|near| near.split("\\f*").next())
                .unwrap_or(near);
            let close = format!("\\{name}*");
            (Token::Data, near.find(&close).map_or_else(next_marker, |at| at + close.len()))
        }
        _ if is(HEADINGS) => (Token::Heading, with_space(end)),
        _ if is(PARAGRAPHS) => (Token::Paragraph, with_space(end)),
        _ if text[next_marker()..].starts_with("\\*") => (Token::Data, next_marker() + 2),
        _ if in_note && kind.starts_with('f') => (Token::Data, with_space(end)),
        _ => (Token::Open(kind), with_space(end)),
    }
}

/// Text with USFM's no-break spaces (`~`) and optional line breaks (`//`) as spaces.
pub(crate) fn spaces(text: &str) -> String {
    text.replace('~', "\u{a0}").replace(" //", " ")
}
