//! Markdown: only the words change, so the author's markers, links and code stay as typed.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::{
    html::Walker,
    notice,
    part::{Escape, Part},
};

pub(super) fn read(text: &str) -> Part {
    let extensions = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_GFM
        | Options::ENABLE_HEADING_ATTRIBUTES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    // The parser does not end a line at a lone carriage return everywhere. The length is the same.
    let unix = if text.contains('\n') { text.to_owned() } else { text.replace('\r', "\n") };
    let mut part = Part::new(text, Escape::Markdown);
    let mut html = Walker::default();
    let mut events = Parser::new_ext(&unix, extensions).into_offset_iter().peekable();
    while let Some((event, range)) = events.next() {
        let mut skip_to =
            |end: TagEnd| events.by_ref().find(|(event, _)| *event == Event::End(end));
        match event {
            Event::Start(tag @ (Tag::CodeBlock(_) | Tag::MetadataBlock(_))) => {
                part.end(&mut html.pending);
                skip_to(tag.to_end());
            }
            Event::Start(Tag::HtmlBlock) => {
                part.end(&mut html.pending);
                // No Markdown is read in a block of HTML, so there a backslash escapes nothing.
                part.escape = Escape::Xml;
                html.walk(text, range, &mut part);
                part.end(&mut html.pending);
                part.escape = Escape::Markdown;
                skip_to(TagEnd::HtmlBlock);
            }
            Event::InlineHtml(_) => html.walk(text, range, &mut part),
            Event::Start(Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. }) => {
                html.pending.object();
                skip_to(TagEnd::Link);
            }
            Event::Start(Tag::Link { link_type, id, .. } | Tag::Image { link_type, id, .. }) => {
                html.pending.open("link", range.start);
                // In `[Home]` and `[Home][]` the words are the link's label too, which must stay.
                let close = range.start + text[range].trim_end_matches("[]").len() - 1;
                match link_type {
                    LinkType::Shortcut => part.edit(close..close + 1, format!("][{id}]")),
                    LinkType::Collapsed => part.edit(close..close + 3, format!("][{id}]")),
                    _ => {}
                }
            }
            Event::Start(Tag::Emphasis) => html.pending.open("em", range.start),
            Event::Start(Tag::Strong) => html.pending.open("strong", range.start),
            Event::Start(Tag::Strikethrough) => html.pending.open("del", range.start),
            Event::End(
                TagEnd::Link
                | TagEnd::Image
                | TagEnd::Emphasis
                | TagEnd::Strong
                | TagEnd::Strikethrough,
            ) => {
                let is_collapsed =
                    text[..range.end].ends_with(']') && text[range.end..].starts_with("[]");
                html.pending.close(range.end + if is_collapsed { 2 } else { 0 });
            }
            Event::Text(_) | Event::SoftBreak if html.is_skipping() => {}
            Event::Text(words) => {
                // The range of an escaped character leaves out its backslash.
                let is_escaped = text[..range.start].ends_with('\\')
                    && words.starts_with(|c: char| c.is_ascii_punctuation());
                let start =
                    range.start - usize::from(is_escaped && !html.pending.reaches(range.start));
                html.pending.text(&words, start..range.end);
            }
            // A wrapped paragraph comes out on one line, without the `>` or indent of the next.
            Event::SoftBreak => {
                let next = events.peek().map_or(range.end, |(_, next)| next.start.max(range.end));
                let next = next - usize::from(text[range.end..next].ends_with('\\'));
                html.pending.text(" ", range.start..next);
            }
            Event::Code(_) | Event::FootnoteReference(_) => html.pending.object(),
            _ => part.end(&mut html.pending),
        }
    }
    let newline = part.newline;
    let gap = if text.ends_with(newline) { "" } else { newline };
    part.insert(text.len(), format!("{gap}{newline}<!-- {} -->{newline}", notice()));
    part
}

/// Puts a backslash before each character that could be read as markup where it stands.
pub(super) fn escape(text: &str) -> String {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '*' | '[' | ']' | '<' | '`' | '|' | '~' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '&' => after
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#')
                .starts_with(';'),
            '#' | '>' | '=' => at == 0,
            '-' | '+' => at == 0 && !after.starts_with(char::is_alphanumeric),
            '.' | ')' => at == digits && at > 0 && (after.is_empty() || after.starts_with(' ')),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}
