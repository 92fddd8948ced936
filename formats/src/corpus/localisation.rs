//! Pairs from translators' XML formats: TMX, and XLIFF 1.2 and 2.

use super::records::Records;
use crate::{
    error::Result,
    fields::Role,
    syntax::xml::{self, Element},
};

/// The words of a segment, without the formatting codes of the document that it came from.
fn words(segment: &Element) -> String {
    segment.text_with(&|inline| match inline.name {
        "cp" => {
            let code = inline.attribute("hex").and_then(|hex| u32::from_str_radix(&hex, 16).ok());
            Some(code.and_then(char::from_u32).filter(|c| !c.is_control()).unwrap_or(' ').into())
        }
        "x" | "ph"
            if inline.has("ctype", "lb")
                || inline.has("type", "lb")
                || inline.has("subType", "xlf:lb")
                || inline.text().to_lowercase().starts_with("<br") =>
        {
            Some(" ".into())
        }
        "bpt" | "ept" | "it" | "ph" | "ut" => Some(String::new()),
        _ => None,
    })
}

pub(super) fn tmx(text: &str) -> Result<Records> {
    let mut records = Records::default();
    xml::stream(text, &["tu"], |unit, _| {
        records.start(unit.line);
        for variant in unit.children("tuv") {
            let field =
                records.field("", variant.attribute("lang").as_deref(), Some(Role::Unknown));
            if records.latest_has(field) {
                records.skip("a second wording in the same language", variant.line);
            } else if let Some(segment) = variant.child("seg") {
                records.add(field, words(segment));
            }
        }
        Ok(())
    })?;
    Ok(records)
}

/// Trados marks each sentence of a paragraph, and leaves the mark empty until it is translated.
fn lacks_a_segment(target: &Element) -> bool {
    let segments = target.descendants("mrk").into_iter().filter(|mark| mark.has("mtype", "seg"));
    segments.map(Element::text).any(|text| text.trim().is_empty())
}

pub(super) fn xliff(text: &str) -> Result<Records> {
    let sides = [
        ("source", Role::Original, ["source-language", "srcLang"]),
        ("target", Role::Translation, ["target-language", "trgLang"]),
    ];
    let mut records = Records::default();
    xml::stream(text, &["trans-unit", "segment"], |unit, ancestors| {
        let inherited =
            |name| ancestors.iter().chain([unit]).rev().find_map(|element| element.attribute(name));
        if inherited("translate").is_some_and(|translate| translate == "no") {
            records.skip("marked as not to be translated", unit.line);
        } else if unit
            .child("target")
            .is_some_and(|target| target.has("state", "needs-translation"))
        {
            records.skip("marked as not yet translated", unit.line);
        } else if unit.child("target").is_some_and(lacks_a_segment) {
            records.skip("only partly translated", unit.line);
        } else {
            records.start(unit.line);
            for (name, role, attributes) in sides {
                let side = unit.child(name);
                let tag =
                    attributes.into_iter().find_map(inherited).or_else(|| side?.attribute("lang"));
                let field = records.field(name, tag.as_deref(), Some(role));
                records.add(field, side.map(words).unwrap_or_default());
            }
        }
        Ok(())
    })?;
    Ok(records)
}
