//! XML elements with their positions, built from quick-xml's events.
//!
//! Entities that a document defines for itself are refused, so none can expand or name a file.

use std::{borrow::Cow, ops::Range};

use quick_xml::{
    Reader, XmlVersion,
    events::{BytesStart, Event},
};

use super::LineCounter;
use crate::{Error, ErrorKind, error::Result};

/// Far above real files, and low enough for walks over the tree to recurse.
const MAX_DEPTH: usize = 200;

pub(crate) enum Node<'a> {
    Element(Element<'a>),
    Text(Cow<'a, str>, Range<usize>),
}

pub(crate) struct Element<'a> {
    tag: BytesStart<'a>,
    /// With its prefix, such as `w:p`.
    pub full_name: &'a str,
    pub name: &'a str,
    pub line: usize,
    pub outer: Range<usize>,
    /// Between the tags. For `<empty/>`, the empty range at its end.
    pub inner: Range<usize>,
    pub nodes: Vec<Node<'a>>,
}

impl<'a> Element<'a> {
    /// By its name without a prefix.
    pub(crate) fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        let mut attributes = attributes.with_checks(false).flatten();
        let found = attributes.find(|attribute| attribute.key.local_name().as_ref() == name)?;
        Some(found.normalized_value(XmlVersion::Implicit1_0).unwrap_or(found.value))
    }

    pub(crate) fn has(&self, attribute: &str, value: &str) -> bool {
        self.attribute(attribute).is_some_and(|found| found == value)
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = &Element<'a>> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            Node::Text(..) => None,
        })
    }

    pub(crate) fn children(&self, name: &str) -> impl Iterator<Item = &Element<'a>> {
        self.elements().filter(move |element| element.name == name)
    }

    pub(crate) fn child(&self, name: &str) -> Option<&Element<'a>> {
        self.children(name).next()
    }

    /// In document order, those inside one another included.
    pub(crate) fn descendants(&self, name: &str) -> Vec<&Element<'a>> {
        let mut found = Vec::new();
        for element in self.elements() {
            found.extend((element.name == name).then_some(element));
            found.append(&mut element.descendants(name));
        }
        found
    }

    /// The range to replace in order to add to the end of this element, and the markup to put
    /// around the addition, which `<empty/>` needs.
    pub(crate) fn append(&self) -> (Range<usize>, [String; 2]) {
        if self.inner.end == self.outer.end {
            (self.outer.end - 2..self.outer.end, [">".into(), format!("</{}>", self.full_name)])
        } else {
            (self.inner.end..self.inner.end, Default::default())
        }
    }

    pub(crate) fn text(&self) -> String {
        self.text_with(&|_| None)
    }

    /// The text within, where `replace` may give other text for an element and all it holds.
    pub(crate) fn text_with(&self, replace: &dyn Fn(&Element) -> Option<String>) -> String {
        let mut text = String::new();
        for node in &self.nodes {
            match node {
                Node::Text(piece, _) => text.push_str(piece),
                Node::Element(inner) => {
                    text.push_str(&replace(inner).unwrap_or_else(|| inner.text_with(replace)));
                }
            }
        }
        text
    }
}

/// The root element, with everything in it.
pub(crate) fn parse(text: &str) -> Result<Element<'_>> {
    stream(text, &[], |_, _| Ok(()))
}

/// Hands each element named in `records` to `visit`, with its ancestors, and then forgets it.
pub(crate) fn stream<'a>(
    text: &'a str,
    records: &[&str],
    mut visit: impl FnMut(&Element<'a>, &[Element<'a>]) -> Result<()>,
) -> Result<Element<'a>> {
    let mut reader = Reader::from_str(text);
    let mut lines = LineCounter::new(text);
    let mut open: Vec<Element> = Vec::new();
    let mut root = None;
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event();
        let range = start..reader.buffer_position() as usize;
        let mut fault = |cause: &dyn std::fmt::Display| {
            Error::malformed(format!("the XML is damaged: {cause}")).at_line(lines.line_at(start))
        };
        let event = event.map_err(|error| fault(&error))?;
        let closes = matches!(event, Event::Empty(_) | Event::End(_));
        let piece = match event {
            Event::Start(_) | Event::Empty(_) if root.is_some() => {
                return Err(fault(&"more follows the end of the document"));
            }
            Event::Start(tag) | Event::Empty(tag) => {
                let line = lines.line_at(start);
                if open.len() == MAX_DEPTH {
                    let cause = format!("elements nest more than {MAX_DEPTH} deep");
                    return Err(Error::new(ErrorKind::TooLarge, cause).at_line(line));
                }
                let full_name = &text[start + 1..][..tag.name().as_ref().len()];
                let name = full_name.split_once(':').map_or(full_name, |(_, name)| name);
                let (outer, inner) = (range.clone(), range.end..range.end);
                open.push(Element { tag, full_name, name, line, outer, inner, nodes: Vec::new() });
                None
            }
            Event::Text(piece) => Some(piece.into_inner()),
            Event::CData(piece) => Some(piece.into_inner()),
            Event::GeneralRef(_) => {
                let reference = &text[range.clone()];
                let cause =
                    || format!("{reference} is not one of XML's own entities or characters");
                Some(quick_xml::escape::unescape(reference).map_err(|_| fault(&cause()))?)
            }
            Event::Eof => {
                let unclosed =
                    open.last().map(|last| format!("the file ends inside <{}>", last.name));
                return root
                    .ok_or_else(|| fault(&unclosed.as_deref().unwrap_or("it has no elements")));
            }
            _ => None,
        };
        if let (Some(piece), Some(parent)) = (piece, open.last_mut()) {
            parent.nodes.push(Node::Text(piece, range.clone()));
        }
        if closes && let Some(mut element) = open.pop() {
            element.inner.end = element.inner.start.max(start);
            element.outer.end = range.end;
            if records.contains(&element.name) {
                visit(&element, &open)?;
                // The indents between a million records would otherwise pile up.
                open.last_mut().into_iter().for_each(|parent| parent.nodes.clear());
            } else if let Some(parent) = open.last_mut() {
                element.nodes.shrink_to_fit();
                parent.nodes.push(Node::Element(element));
                continue;
            }
            if open.is_empty() {
                root = Some(element);
            }
        }
    }
}

/// Text for an element or a double-quoted attribute. Characters that XML forbids become spaces.
pub(crate) fn escape(text: &str) -> String {
    let forbidden = |c| c < ' ' && !"\t\n\r".contains(c) || c == '\u{fffe}' || c == '\u{ffff}';
    quick_xml::escape::partial_escape(text.replace(forbidden, " ")).replace('"', "&quot;")
}
