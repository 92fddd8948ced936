//! HTML pages, and the pieces of HTML inside Markdown.

use std::ops::Range;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use super::{
    DocumentOptions, notice,
    part::{Escape, Part, Pending},
};
use crate::{corpus::tidy, decode::declaration, syntax::xml::escape};

/// Elements that style words within a sentence. Any other ends the sentence.
const STYLES: &str = "a abbr b bdi bdo big cite data del dfn em font i ins mark q s small span strike \
    strong sub sup time u";
/// Elements that stand in a sentence, and are not translated.
const OBJECTS: &str = "img input wbr code kbd samp var tt math svg";
const UNTRANSLATED: &str = "script style pre textarea code kbd samp var tt math svg xmp iframe";
const VOID: &str = "area base br col embed hr img input link meta source track wbr";
const TEXT_ATTRIBUTES: &str = "alt title placeholder aria-label";

fn is_among(name: &[u8], list: &str) -> bool {
    list.split(' ').any(|known| known.as_bytes() == name)
}

fn tokens(html: &str) -> impl Iterator<Item = Token<usize>> {
    let mut emitter = DefaultEmitter::<usize>::new_with_span();
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).flatten()
}

pub(super) fn read(text: &str, options: &DocumentOptions) -> Part {
    let mut part = Part::new(text, Escape::Xml);
    let mut walker = Walker::default();
    walker.walk(text, 0..text.len(), &mut part);
    part.end(&mut walker.pending);

    // The note goes after whichever of the doctype, <html> and <head> comes last.
    let mut top = 0;
    for token in tokens(text) {
        match token {
            Token::Doctype(doctype) => top = doctype.span.end,
            Token::StartTag(tag) if is_among(&tag.name, "html head") => {
                top = tag.span.end;
                let languages =
                    tag.attributes.iter().filter(|(name, _)| is_among(name, "lang xml:lang"));
                for (name, value) in languages {
                    let markup =
                        format!("{}=\"{}\"", String::from_utf8_lossy(name), escape(&options.to));
                    part.edit(attribute_range(text, value.span.start..value.span.end), markup);
                }
            }
            Token::StartTag(_) => break,
            _ => {}
        }
    }
    let has_charset = declaration(text.as_bytes(), "charset=").is_some();
    let charset = if has_charset { "" } else { r#"<meta charset="utf-8"/>"# };
    part.edit(top..top, format!(r#"{charset}<meta name="generator" content="{}"/>"#, notice()));
    part
}

/// An attribute from its name to the end of its value. The tokenizer's span may stop short of a
/// closing quote, or take in the `>` after a bare value.
fn attribute_range(text: &str, span: Range<usize>) -> Range<usize> {
    let Some((_, value)) = text[span.clone()].split_once('=') else {
        return span.start..span.start + text[span].trim_end_matches(['>', '/', ' ']).len();
    };
    let start = span.end - value.trim_start().len();
    let value = &text[start..];
    let length = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].find(quote).map(|length| length + 2),
        _ => value.find(|c: char| c == '>' || c.is_ascii_whitespace()),
    };
    span.start..start + length.unwrap_or(value.len())
}

#[derive(Default)]
pub(super) struct Walker {
    pub pending: Pending,
    /// The element that is not being translated, and how many of its name are open.
    skipping: Option<(Vec<u8>, usize)>,
}

impl Walker {
    pub(super) fn is_skipping(&self) -> bool {
        self.skipping.is_some()
    }

    /// Reads the HTML in one range of `text`.
    pub(super) fn walk(&mut self, text: &str, range: Range<usize>, part: &mut Part) {
        let shift = |start: usize, end: usize| range.start + start..range.start + end;
        for token in tokens(&text[range.clone()]) {
            match (token, &mut self.skipping) {
                (Token::StartTag(tag), Some((name, depth))) => {
                    *depth += usize::from(**tag.name == **name && !tag.self_closing)
                }
                (Token::EndTag(tag), Some((name, depth))) if **tag.name == **name => {
                    *depth -= 1;
                    self.skipping.take_if(|(_, depth)| *depth == 0);
                }
                (_, Some(_)) => {}
                (Token::StartTag(tag), None) => self.start(&tag, text, range.start, part),
                (Token::EndTag(tag), None) if is_among(&tag.name, STYLES) => {
                    self.pending.close(range.start + tag.span.end)
                }
                (Token::EndTag(_), None) => {
                    part.end(&mut self.pending);
                    self.pending.clear_styles();
                }
                (Token::String(string), None) => {
                    let words = String::from_utf8_lossy(&string.value);
                    self.pending.text(&words, shift(string.span.start, string.span.end));
                }
                _ => {}
            }
        }
    }

    fn start(&mut self, tag: &StartTag<usize>, text: &str, offset: usize, part: &mut Part) {
        let value = |name: &str| {
            tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(&value.value))
        };
        let is_excluded = value("translate").is_some_and(|value| value.eq_ignore_ascii_case("no"))
            || value("class").is_some_and(|classes| is_among(b"notranslate", &classes));
        // On a whole page these keep browsers from offering to translate, but the user has asked.
        let is_excluded = is_excluded && !is_among(&tag.name, "html body");
        let is_style = is_among(&tag.name, STYLES);
        if is_among(&tag.name, OBJECTS) || is_style && is_excluded {
            self.pending.object();
        } else if is_style && !tag.self_closing {
            self.pending.open(&String::from_utf8_lossy(&tag.name), offset + tag.span.start);
        } else if !is_style {
            part.end(&mut self.pending);
        }
        if (is_excluded || is_among(&tag.name, UNTRANSLATED))
            && !is_among(&tag.name, VOID)
            && !tag.self_closing
        {
            self.skipping = Some((tag.name.to_vec(), 1));
        }
        for (name, value) in tag
            .attributes
            .iter()
            .filter(|(name, _)| !is_excluded && is_among(name, TEXT_ATTRIBUTES))
        {
            let words = tidy(&String::from_utf8_lossy(&value.value));
            if words.contains(char::is_alphabetic) {
                let range =
                    attribute_range(text, offset + value.span.start..offset + value.span.end);
                part.add(
                    &words,
                    range,
                    [format!("{}=\"", String::from_utf8_lossy(name)), "\"".into()],
                );
            }
        }
    }
}
