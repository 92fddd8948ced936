//! Drafts for a linguist's own tools. They are added beside what a person wrote, never over it.

use std::collections::{BTreeSet, HashSet};

use super::{
    DocumentOptions, MODEL,
    part::{Escape, Part},
    plain::choose,
};
use crate::{
    Choice, Error, ErrorKind,
    corpus::tidy,
    error::Result,
    fields::{Role, same_language},
    syntax::{
        elan, flex,
        xml::{self, Element, escape},
    },
};

/// Fills each phrase's free translation if it is empty, and says so in a note on the phrase.
pub(super) fn flex(text: &str, options: &DocumentOptions) -> Result<Part> {
    let root = xml::parse(text)?;
    let is_target = |tag: &str| same_language(tag, &options.to);
    // FLEx would make a new writing system of `es` in a project that has `es-PE`.
    let mut tags = root.descendants("language").into_iter().map(flex::language);
    let target = tags.find(|tag| is_target(tag)).unwrap_or_else(|| options.to.clone());
    let wanted = options.column.as_ref().unwrap_or(&options.from);

    let mut part = Part::new(text, Escape::Xml);
    let (mut held, mut has_source) = (BTreeSet::new(), false);
    for phrase in flex::phrases(&root) {
        let mut texts = flex::baselines(phrase);
        let (targets, others): (Vec<&Element>, Vec<&Element>) =
            flex::items(phrase, "gls").partition(|item| is_target(&flex::language(item)));
        // A translation into one language may be the source for another.
        texts.extend(others.into_iter().map(|item| (flex::language(item), item.text())));
        texts.retain(|(_, text)| !text.trim().is_empty());
        held.extend(texts.iter().map(|(tag, _)| tag.clone()));
        let exact = texts.iter().find(|(tag, _)| tag == wanted);
        let Some((_, source)) =
            exact.or(texts.iter().find(|(tag, _)| wanted.is_empty() || same_language(tag, wanted)))
        else {
            continue;
        };
        has_source = true;
        if targets.iter().any(|item| !item.text().trim().is_empty()) {
            continue;
        }
        let tag = escape(&targets.first().map_or(target.clone(), |item| flex::language(item)));
        let (range, [open, close]) = targets
            .first()
            .map_or_else(|| phrase.append(), |empty| (empty.outer.clone(), Default::default()));
        let note = format!(
            r#"<item type="note" lang="{tag}">{} by Byteglot (model {MODEL})</item>"#,
            flex::draft_note(&tag)
        );
        part.add(
            &tidy(source),
            range,
            [format!(r#"{open}<item type="gls" lang="{tag}">"#), format!("</item>{note}{close}")],
        );
    }
    if !has_source {
        let choice = |name: &String| Choice { name: name.clone(), sample: String::new() };
        let choices = held.iter().map(choice).collect();
        let held = Vec::from_iter(held).join(", ");
        let cause = format!(
            "no phrase is in “{wanted}”; the file has {held}; choose one with --column NAME"
        );
        return Err(Error { choices, ..Error::new(ErrorKind::NotFound, cause) });
    }
    for languages in root.descendants("languages") {
        if !part.passages.is_empty()
            && !languages.elements().any(|language| is_target(&flex::language(language)))
        {
            let (range, [open, close]) = languages.append();
            part.edit(range, format!(r#"{open}<language lang="{}"/>{close}"#, escape(&target)));
        }
    }
    Ok(part)
}

/// Adds a tier of drafts below each speaker's tier of text.
pub(super) fn elan(text: &str, options: &DocumentOptions) -> Result<Part> {
    let root = xml::parse(text)?;
    let (tiers, fields) = elan::tiers(&root)?;
    let is_top_text =
        |tier: usize| tiers[tier].lineage[1..].iter().all(|&above| !fields[above].is_text());
    let may_be_meant = |tier: usize| is_top_text(tier) && fields[tier].role != Role::Translation;
    let chosen = choose(&fields, options, may_be_meant, &|chosen| elan::clash(&fields, chosen))?;

    let mut part = Part::new(text, Escape::Xml);
    let newline = part.newline;
    let counter = root
        .descendants("PROPERTY")
        .into_iter()
        .find(|property| property.has("NAME", "lastUsedAnnotationId"));
    let ids = tiers
        .iter()
        .flat_map(|tier| &tier.annotations)
        .map(|annotation| annotation.id.trim_start_matches('a').to_owned());
    let numbers =
        ids.chain(counter.map(Element::text)).filter_map(|id| id.trim().parse::<u32>().ok());
    let mut last_id = u64::from(numbers.max().unwrap_or(0));
    let mut names: HashSet<String> = tiers.iter().map(|tier| tier.id.clone()).collect();

    // The schema wants tiers before linguistic types, so all that is new goes where they meet.
    let end = root.children("TIER").last().map_or(root.inner.end, |tier| tier.outer.end);
    let mut markup = String::new();
    for (tier, field) in chosen.into_iter().map(|tier| (&tiers[tier], &fields[tier])) {
        let speaker = field.speaker.as_ref().map_or(String::new(), |speaker| format!("@{speaker}"));
        let count = |nth| if nth == 1 { String::new() } else { format!(" {nth}") };
        let mut candidates =
            (1..).map(|nth| format!("{} (machine translation{}){speaker}", options.to, count(nth)));
        let name = escape(&candidates.find(|name| names.insert(name.clone())).unwrap_or_default());
        let participant = tier
            .participant
            .as_ref()
            .map_or(String::new(), |name| format!(r#" PARTICIPANT="{}""#, escape(name)));
        markup += &format!(
            r#"{newline}    <TIER ANNOTATOR="Byteglot (model {MODEL})" LINGUISTIC_TYPE_REF="{DRAFT_TYPE}" PARENT_REF="{}"{participant} TIER_ID="{name}">"#,
            escape(&tier.id)
        );
        for annotation in
            tier.annotations.iter().filter(|annotation| !annotation.text.trim().is_empty())
        {
            last_id += 1;
            markup += &format!(
                r#"{newline}        <ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a{last_id}" ANNOTATION_REF="{}"><ANNOTATION_VALUE>"#,
                escape(&annotation.id)
            );
            let close = "</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>";
            part.add(
                &tidy(&annotation.text),
                end..end,
                [std::mem::take(&mut markup), close.into()],
            );
        }
        markup += &format!("{newline}    </TIER>");
    }
    part.insert(end, markup);
    declare_draft_type(&root, end, &mut part);
    if let Some(counter) = counter.filter(|counter| !counter.inner.is_empty()) {
        part.edit(counter.inner.clone(), last_id.to_string());
    }
    Ok(part)
}

const DRAFT_TYPE: &str = "byteglot-draft";

fn declare_draft_type(root: &Element, after_tiers: usize, part: &mut Part) {
    let newline = part.newline;
    if !root.children("LINGUISTIC_TYPE").any(|kind| kind.has("LINGUISTIC_TYPE_ID", DRAFT_TYPE)) {
        let attributes = r#"CONSTRAINTS="Symbolic_Association" GRAPHIC_REFERENCES="false" TIME_ALIGNABLE="false""#;
        part.insert(
            after_tiers,
            format!(
                r#"{newline}    <LINGUISTIC_TYPE {attributes} LINGUISTIC_TYPE_ID="{DRAFT_TYPE}"/>"#
            ),
        );
    }
    if !root
        .children("CONSTRAINT")
        .any(|constraint| constraint.has("STEREOTYPE", "Symbolic_Association"))
    {
        let before = root
            .elements()
            .filter(|element| ["LINGUISTIC_TYPE", "LOCALE", "LANGUAGE"].contains(&element.name));
        let position = before.last().map_or(after_tiers, |element| element.outer.end);
        part.insert(
            position,
            format!(r#"{newline}    <CONSTRAINT STEREOTYPE="Symbolic_Association"/>"#),
        );
    }
}
