//! The phrases of a FLEx interlinear text (`.flextext`).

use super::xml::Element;

/// How the note starts that marks a phrase's translation into `language` as our draft.
pub(crate) fn draft_note(language: &str) -> String {
    format!("Machine translation ({language})")
}

/// Older exports call a phrase `word`, so any child of `phrases` is one.
pub(crate) fn phrases<'e, 'a>(root: &'e Element<'a>) -> impl Iterator<Item = &'e Element<'a>> {
    root.descendants("phrases").into_iter().flat_map(Element::elements)
}

/// An element's own items of one type, so never the glosses of its words or morphemes.
pub(crate) fn items<'e, 'a>(
    parent: &'e Element<'a>,
    kind: &str,
) -> impl Iterator<Item = &'e Element<'a>> {
    parent.children("item").filter(move |item| item.has("type", kind))
}

pub(crate) fn language(item: &Element) -> String {
    item.attribute("lang").unwrap_or_default().into_owned()
}

/// The phrase's text in each writing system: as it is written out, or else put together from its
/// words.
pub(crate) fn baselines(phrase: &Element) -> Vec<(String, String)> {
    let written = items(phrase, "txt").map(|item| (language(item), item.text()));
    let written: Vec<_> = written.filter(|(_, text)| !text.trim().is_empty()).collect();
    if !written.is_empty() {
        return written;
    }
    let words: Vec<&Element> = phrase.children("words").flat_map(Element::elements).collect();
    let mut tags: Vec<String> =
        words.iter().flat_map(|word| items(word, "txt")).map(language).collect();
    tags.sort();
    // A borrowed word in another writing system does not make a second text.
    let groups = || tags.chunk_by(|a, b| a == b);
    let most = groups().map(<[_]>::len).max().unwrap_or(0);
    let usual = groups().filter(|group| group.len() * 2 > most).take(16);
    usual.map(|group| (group[0].clone(), join(&words, &group[0]))).collect()
}

fn join(words: &[&Element], tag: &str) -> String {
    let mut text = String::new();
    let (mut after_opening, mut in_quotes) = (true, false);
    for word in words {
        let spelled =
            items(word, "txt").find(|item| item.has("lang", tag)).or(items(word, "txt").next());
        let Some(item) = spelled.or(items(word, "punct").next()) else { continue };
        let piece = item.text();
        let piece = piece.trim();
        let opens = |c| "¿¡([{«“‘„".contains(c) || c == '"' && !in_quotes;
        // FLEx files numbers and dashes under punctuation too.
        let stands_alone = |c: char| opens(c) || c.is_alphanumeric() || "–—".contains(c);
        if !after_opening && (spelled.is_some() || piece.starts_with(stands_alone)) {
            text.push(' ');
        }
        text.push_str(piece);
        after_opening = spelled.is_none() && piece.ends_with(opens);
        in_quotes ^= piece.matches('"').count() % 2 == 1;
    }
    text
}
