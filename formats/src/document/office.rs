//! Word (`.docx`) and OpenDocument (`.odt`) files.

use super::{
    MAX_TEXT_BYTES, check_size, decode_for_editing, notice,
    part::{Escape, Part, Pending, Run},
};
use crate::{
    Encoding, Error,
    error::Result,
    format::Format,
    syntax::{
        archive::Archive,
        xml::{self, Element, Node},
    },
};

type Walk = fn(&Element, &str, &mut Part);

/// Reads the named parts of an archive, each with its own function.
fn parts(archive: &mut Archive, wanted: Vec<(String, Walk)>) -> Result<Vec<Part>> {
    let mut total = 0;
    let read = |(name, walk): (String, Walk)| {
        let bytes = archive.read(&name)?;
        total += bytes.len();
        check_size(total, MAX_TEXT_BYTES)?;
        let inside = |error: Error| Error::new(error.kind, error.in_file(&name));
        let text = decode_for_editing(Format::Docx, &bytes, Encoding::default()).map_err(inside)?;
        let mut part = Part::new(&text, Escape::Xml);
        walk(&xml::parse(&text).map_err(inside)?, &text, &mut part);
        part.name = name;
        Ok(part)
    };
    wanted.into_iter().map(read).collect()
}

pub(super) fn docx(archive: &mut Archive) -> Result<Vec<Part>> {
    let names = archive.names();
    let mut wanted: Vec<(String, Walk)> = Vec::new();
    for kind in ["document", "footnotes", "endnotes", "header", "footer", "comments"] {
        let is_kind = |name: &&String| {
            let stem = name.strip_prefix("word/").and_then(|name| name.strip_suffix(".xml"));
            stem.is_some_and(|stem| stem.trim_end_matches(|c: char| c.is_ascii_digit()) == kind)
        };
        wanted.extend(names.iter().filter(is_kind).map(|name| (name.clone(), word_body as Walk)));
        if wanted.is_empty() {
            return Err(Error::malformed(
                "this is not a Word document: it has no word/document.xml",
            ));
        }
    }
    wanted.extend(
        names
            .into_iter()
            .filter(|name| name == "docProps/core.xml")
            .map(|name| (name, describe as Walk)),
    );
    parts(archive, wanted)
}

pub(super) fn odt(archive: &mut Archive) -> Result<Vec<Part>> {
    let mut wanted = vec![("content.xml".to_owned(), writer_body as Walk)];
    // Headers and footers are among the styles.
    let optional =
        [("styles.xml".to_owned(), writer_body as Walk), ("meta.xml".to_owned(), describe)];
    wanted.extend(optional.into_iter().filter(|(name, _)| archive.names().contains(name)));
    parts(archive, wanted)
}

/// Adds the notice to the description in the document's properties.
fn describe(root: &Element, _: &str, part: &mut Part) {
    let properties = root.child("meta").unwrap_or(root);
    if let Some(description) = properties.child("description") {
        let gap = if description.inner.is_empty() { "" } else { " " };
        let (range, [open, close]) = description.append();
        part.edit(range, format!("{open}{gap}{}{close}", notice()));
    } else {
        let (range, [open, close]) = properties.append();
        let tag = r#"dc:description xmlns:dc="http://purl.org/dc/elements/1.1/""#;
        part.edit(range, format!("{open}<{tag}>{}</dc:description>{close}", notice()));
    }
}

fn word_body(element: &Element, text: &str, part: &mut Part) {
    if element.name == "p" {
        let prefix = element.full_name.trim_end_matches('p');
        let mut paragraph = WordParagraph { text, prefix, pending: Pending::default(), fields: 0 };
        paragraph.pending.edge_wrapper = [
            format!("<{prefix}r><{prefix}t xml:space=\"preserve\">"),
            format!("</{prefix}t></{prefix}r>"),
        ];
        paragraph.walk(element, part);
        part.end(&mut paragraph.pending);
    } else {
        element.elements().for_each(|child| word_body(child, text, part));
    }
}

struct WordParagraph<'a> {
    text: &'a str,
    /// Nearly always `w:`.
    prefix: &'a str,
    pending: Pending,
    /// Counts the edges of fields, whose text must not join that around them.
    fields: usize,
}

impl WordParagraph<'_> {
    fn walk(&mut self, parent: &Element, part: &mut Part) {
        for element in parent.elements() {
            match element.name {
                "pPr"
                | "rPr"
                | "sdtPr"
                | "sdtEndPr"
                | "del"
                | "moveFrom"
                | "proofErr"
                | "bookmarkStart"
                | "bookmarkEnd"
                | "lastRenderedPageBreak"
                | "instrText"
                | "softHyphen"
                | "smartTagPr" => {}
                "r" | "hyperlink" | "ins" | "moveTo" | "smartTag" | "fldSimple" | "sdt"
                | "sdtContent" | "customXml" | "dir" | "bdo" => {
                    self.pending.open(&self.style(element), element.outer.start);
                    self.walk(element, part);
                    self.pending.close(element.outer.end);
                }
                "t" if element.text().contains('\t') => self.cut_at_tabs(element, part),
                "t" | "noBreakHyphen" => {
                    let prefix = self.prefix;
                    let wrapper =
                        [format!("<{prefix}t xml:space=\"preserve\">"), format!("</{prefix}t>")];
                    let text = if element.name == "t" { element.text() } else { "\u{2011}".into() };
                    self.pending.push_or_join(Run {
                        range: element.outer.clone(),
                        text,
                        wrapper,
                        ..Run::default()
                    });
                }
                "tab" | "ptab" | "br" | "cr" => part.end(&mut self.pending),
                "fldChar" => {
                    self.fields = match element.attribute("fldCharType").as_deref() {
                        Some("begin") => self.fields + 1,
                        Some("end") => self.fields.saturating_sub(1),
                        _ => self.fields,
                    };
                }
                _ => {
                    // A picture, an equation or a note's mark. A text box has paragraphs of its own.
                    self.pending.object();
                    word_body(element, self.text, part);
                }
            }
        }
    }

    /// Word writes a tab as an element, but other programs put it in the text.
    fn cut_at_tabs(&mut self, element: &Element, part: &mut Part) {
        for node in &element.nodes {
            let Node::Text(words, range) = node else { continue };
            if !words.contains('\t') {
                self.pending.text(words, range.clone());
            } else if words.len() != range.len() {
                part.end(&mut self.pending);
            } else {
                let mut start = range.start;
                for piece in words.split('\t') {
                    if start > range.start {
                        part.end(&mut self.pending);
                    }
                    self.pending.text(piece, start..start + piece.len());
                    start += piece.len() + 1;
                }
            }
        }
    }

    fn style(&self, element: &Element) -> String {
        if element.name != "r" {
            return format!("{}@{}", element.name, element.outer.start);
        }
        let properties = element.children("rPr").flat_map(Element::elements);
        let visible = properties.filter(|property| !["lang", "noProof"].contains(&property.name));
        let field = if self.fields > 0 { "field" } else { "" };
        visible.map(|property| &self.text[property.outer.clone()]).chain([field]).collect()
    }
}

fn writer_body(element: &Element, text: &str, part: &mut Part) {
    match element.name {
        "p" | "h" => {
            let mut pending = Pending::default();
            writer_line(element, text, &mut pending, part);
            part.end(&mut pending);
        }
        "tracked-changes" => {}
        _ => element.elements().for_each(|child| writer_body(child, text, part)),
    }
}

fn writer_line(parent: &Element, text: &str, pending: &mut Pending, part: &mut Part) {
    for node in &parent.nodes {
        let element = match node {
            Node::Text(words, range) => {
                pending.text(words, range.clone());
                continue;
            }
            Node::Element(element) => element,
        };
        match element.name {
            "span" | "a" | "meta" => {
                let style = element
                    .attribute("href")
                    .or(element.attribute("style-name"))
                    .unwrap_or_default();
                pending.open(&style, element.outer.start);
                writer_line(element, text, pending, part);
                pending.close(element.outer.end);
            }
            // Several spaces lay text out, as a tab does. One is just a space.
            "s" if element.attribute("c").is_none_or(|count| count == "1")
                && pending.has_text() =>
            {
                pending.text(" ", element.outer.clone());
            }
            "s" | "tab" | "line-break" => part.end(pending),
            name if ["bookmark", "change", "soft-page-break", "reference-mark"]
                .iter()
                .any(|mark| name.starts_with(mark))
                && element.nodes.is_empty() => {}
            _ => {
                pending.object();
                writer_body(element, text, part);
            }
        }
    }
}
