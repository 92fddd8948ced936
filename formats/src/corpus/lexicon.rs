//! Pairs from FLEx's exports: interlinear texts, and LIFT dictionaries.

use super::records::Records;
use crate::{
    error::Result,
    fields::Role,
    syntax::{
        flex,
        xml::{self, Element},
    },
};

pub(super) fn flex(text: &str) -> Result<Records> {
    let mut records = Records::default();
    xml::stream(text, &["phrases"], |phrases, _| {
        for phrase in phrases.elements() {
            records.start(phrase.line);
            for (tag, text) in flex::baselines(phrase) {
                let field = records.field("txt", Some(&tag), Some(Role::Original));
                records.add(field, text);
            }
            for (kind, role) in [("gls", Role::Translation), ("lit", Role::Other)] {
                for item in flex::items(phrase, kind) {
                    let tag = flex::language(item);
                    let field = records.field(kind, Some(&tag), Some(role));
                    let draft_note = flex::draft_note(&tag);
                    if flex::items(phrase, "note").any(|note| note.text().starts_with(&draft_note))
                    {
                        records.skip(
                            "a machine draft (remove its note once it is checked)",
                            item.line,
                        );
                    } else {
                        records.add(field, item.text());
                    }
                }
            }
        }
        Ok(())
    })?;
    Ok(records)
}

/// Adds the first text in each language.
fn add_forms<'e, 'a: 'e>(
    records: &mut Records,
    role: Role,
    forms: impl Iterator<Item = &'e Element<'a>>,
) {
    let name = if role == Role::Original { "form" } else { "translation" };
    for form in forms {
        let field = records.field(name, form.attribute("lang").as_deref(), Some(role));
        if !records.latest_has(field) {
            // Beside its text, a form may hold annotations.
            records.add(field, form.child("text").unwrap_or(form).text());
        }
    }
}

fn forms<'e, 'a>(parent: &'e Element<'a>, name: &'e str) -> impl Iterator<Item = &'e Element<'a>> {
    parent.children(name).flat_map(|child| child.children("form"))
}

/// Such as `PL` or `3SG.POSS`.
fn is_grammatical(gloss: &Element) -> bool {
    let gloss = gloss.text();
    gloss.trim().len() > 1
        && gloss.contains(|c: char| c.is_ascii_uppercase())
        && !gloss.contains(char::is_lowercase)
}

pub(super) fn lift(text: &str) -> Result<Records> {
    let mut records = Records::default();
    xml::stream(text, &["entry"], |entry, _| {
        if entry.attribute("dateDeleted").is_some() {
            records.skip("a deleted entry", entry.line);
            return Ok(());
        }
        let mut morph_types = entry.children("trait").filter(|item| item.has("name", "morph-type"));
        let is_affix = morph_types
            .any(|item| item.attribute("value").is_some_and(|kind| kind.ends_with("fix")));
        let headwords: Vec<_> =
            forms(entry, "citation").chain(forms(entry, "lexical-unit")).take(32).collect();
        let mut senses = entry.descendants("sense");
        senses.extend(entry.descendants("subsense"));
        if senses.is_empty() {
            records.skip("an entry with no sense", entry.line);
        }
        for sense in senses {
            let glosses: Vec<&Element> = sense.children("gloss").collect();
            if is_affix || !glosses.is_empty() && glosses.iter().all(|gloss| is_grammatical(gloss))
            {
                records.skip("an affix or a grammatical gloss", sense.line);
            } else {
                records.start(sense.line);
                add_forms(&mut records, Role::Original, headwords.iter().copied());
                let mut tags = std::collections::HashSet::new();
                for _ in glosses.iter().filter(|gloss| !tags.insert(gloss.attribute("lang"))) {
                    records.skip("a second gloss of one sense", sense.line);
                }
                add_forms(
                    &mut records,
                    Role::Translation,
                    glosses.into_iter().chain(forms(sense, "definition")),
                );
            }
            for example in sense.children("example") {
                records.start(example.line);
                add_forms(&mut records, Role::Original, example.children("form"));
                let mut translations: Vec<&Element> = example.children("translation").collect();
                let is_free = |kind: &str| kind.to_lowercase().starts_with("free");
                translations
                    .sort_by_key(|item| !item.attribute("type").is_none_or(|kind| is_free(&kind)));
                add_forms(
                    &mut records,
                    Role::Translation,
                    translations.iter().flat_map(|item| item.children("form")),
                );
            }
        }
        Ok(())
    })?;
    Ok(records)
}
