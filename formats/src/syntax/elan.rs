//! The tiers of an ELAN file (`.eaf`), with every annotation's parent and time worked out.

use std::{collections::HashMap, ops::Range};

use super::xml::Element;
use crate::{
    Error,
    error::Result,
    fields::{Field, Role},
};

/// Real hierarchies are five or six tiers deep.
const MAX_DEPTH: usize = 32;

pub(crate) struct Annotation {
    pub id: String,
    pub line: usize,
    pub text: String,
    /// In milliseconds; its parent's, if it has none of its own.
    pub time: Range<u64>,
    /// Its index in the parent tier.
    pub parent: Option<usize>,
}

pub(crate) struct Tier {
    pub id: String,
    pub participant: Option<String>,
    /// This tier's index, its parent's, and so on up to an independent tier.
    pub lineage: Vec<usize>,
    pub annotations: Vec<Annotation>,
}

/// The tiers, and a field for each.
pub(crate) fn tiers(root: &Element) -> Result<(Vec<Tier>, Vec<Field>)> {
    let owned = |element: &Element, name| element.attribute(name).map(String::from);
    let slots = root.children("TIME_ORDER").flat_map(Element::elements);
    let times: HashMap<String, u64> = slots
        .filter_map(|slot| {
            Some((owned(slot, "TIME_SLOT_ID")?, slot.attribute("TIME_VALUE")?.parse().ok()?))
        })
        .collect();
    let elements: Vec<&Element> = root.children("TIER").collect();
    let indices: HashMap<String, usize> = elements
        .iter()
        .enumerate()
        .filter_map(|(index, tier)| Some((owned(tier, "TIER_ID")?, index)))
        .collect();
    let parent_of = |&tier: &usize| indices.get(&*elements[tier].attribute("PARENT_REF")?).copied();

    let mut tiers = Vec::new();
    for (index, element) in elements.iter().enumerate() {
        let lineage: Vec<usize> =
            std::iter::successors(Some(index), parent_of).take(MAX_DEPTH).collect();
        if lineage.len() == MAX_DEPTH {
            return Err(Error::malformed("this tier depends on itself").at_line(element.line));
        }
        let id = owned(element, "TIER_ID").unwrap_or_default();
        let participant = owned(element, "PARTICIPANT").filter(|name| !name.is_empty());
        tiers.push(Tier { id, participant, lineage, annotations: Vec::new() });
    }
    let mut parents_first: Vec<usize> = (0..tiers.len()).collect();
    parents_first.sort_by_key(|&tier| tiers[tier].lineage.len());
    for tier in parents_first {
        let parents =
            tiers[tier].lineage.get(1).map_or(&[][..], |&parent| &tiers[parent].annotations);
        tiers[tier].annotations = annotations(elements[tier], parents, &times);
    }
    let fields =
        tiers.iter().zip(elements).map(|(tier, element)| field(tier, &tiers, element)).collect();
    Ok((tiers, fields))
}

/// A tier's annotations, in the order in which they are spoken.
fn annotations(
    tier: &Element,
    parents: &[Annotation],
    times: &HashMap<String, u64>,
) -> Vec<Annotation> {
    let by_id: HashMap<&str, usize> =
        parents.iter().enumerate().map(|(index, parent)| (parent.id.as_str(), index)).collect();
    let mut annotations: Vec<Annotation> = Vec::new();
    for element in tier.children("ANNOTATION").flat_map(Element::elements) {
        let time_of = |slot| times.get(&*element.attribute(slot)?).copied();
        let (time, parent) = if let Some(reference) = element.attribute("ANNOTATION_REF") {
            let parent = by_id.get(&*reference).copied();
            (parent.map_or(0..0, |parent| parents[parent].time.clone()), parent)
        } else {
            // The inner edges of a subdivision need not have times.
            let previous = annotations.last().map_or(0, |previous| previous.time.start);
            let start = time_of("TIME_SLOT_REF1").unwrap_or(previous);
            let parent =
                parents.partition_point(|parent| parent.time.start <= start).checked_sub(1);
            let parent = parent.filter(|&parent| start <= parents[parent].time.end);
            (start..time_of("TIME_SLOT_REF2").unwrap_or(start), parent)
        };
        let id = element.attribute("ANNOTATION_ID").unwrap_or_default().into_owned();
        annotations.push(Annotation { id, line: element.line, text: element.text(), time, parent });
    }
    annotations.sort_by_key(|annotation| (annotation.time.start, annotation.parent));
    annotations
}

fn field(tier: &Tier, tiers: &[Tier], element: &Element) -> Field {
    let (name, speaker) = kind_and_speaker(tier);
    let tag = element.attribute("LANG_REF").filter(|tag| tag != "und");
    let mut field = Field {
        speaker: speaker.map(String::from),
        tier: Some(tier.id.clone()),
        ..Field::new(name, tag.as_deref(), Role::of(without_speaker(name)))
    };
    let texts = || {
        tier.annotations
            .iter()
            .map(|annotation| annotation.text.trim())
            .filter(|text| !text.is_empty())
    };
    texts().for_each(|text| field.tally(text));

    // Whatever its name, a tier that cuts utterances into single words is analysis.
    let top = tier.lineage.last().map_or(0, |&top| tiers[top].annotations.len());
    let words: usize = texts().map(|text| text.split_whitespace().count()).sum();
    if field.count > top && words * 2 < field.count * 3 {
        field.role = Role::Analysis;
    } else if field.role == Role::Other && tier.lineage.len() == 1 && words > field.count * 2 {
        // Some projects transcribe straight into `ref`.
        field.role = Role::Original;
    }
    field
}

/// Speakers are marked as `ft@Ana`, or by the tier's participant at either end, as in `Ana-ft`.
fn kind_and_speaker(tier: &Tier) -> (&str, Option<&str>) {
    const JOINERS: [char; 5] = ['@', '_', '-', ' ', '.'];
    let by_participant = tier.participant.as_deref().and_then(|speaker| {
        let after = tier.id.strip_prefix(speaker).and_then(|rest| rest.strip_prefix(JOINERS));
        let before = tier.id.strip_suffix(speaker).and_then(|rest| rest.strip_suffix(JOINERS));
        Some((after.or(before)?, Some(speaker)))
    });
    let by_sign = tier.id.split_once('@').map(|(kind, speaker)| (kind, Some(speaker)));
    by_participant.or(by_sign).unwrap_or((&tier.id, None))
}

/// Files that came from FLEx mark speakers by a letter: `A_phrase-gls-en`.
fn without_speaker(name: &str) -> &str {
    name.split_once('_').filter(|(speaker, _)| speaker.len() == 1).map_or(name, |(_, rest)| rest)
}

/// Whether the tiers are of different kinds, and not one kind for several speakers.
pub(crate) fn clash(fields: &[Field], chosen: &[usize]) -> bool {
    let kind = |tier: usize| without_speaker(&fields[tier].name).to_lowercase();
    chosen.iter().any(|&tier| kind(tier) != kind(chosen[0]))
}
