//! Decides which of a file's fields are the source and the target, or asks the user to.

use byteglot_core::text::language_code;

use super::Reading;
use crate::{
    Error, ErrorKind,
    error::Result,
    fields::{self, Field, Role},
};

type Clash<'a> = &'a dyn Fn(&[usize]) -> bool;

impl Reading<'_> {
    /// The names that a side may have in this file, the best first.
    pub(super) fn names(&self, side: usize) -> Vec<&str> {
        let named = [&self.options.source, &self.options.target][side];
        // In a folder the names suit some files and the languages others. In one file, a name
        // that is not there is a mistake.
        let language =
            self.languages[side].iter().filter(|_| named.is_empty() || self.has_many_files);
        named.iter().chain(language).map(String::as_str).collect()
    }

    /// What the first name that fits means, and what further `--source` or `--target` names add
    /// without competing, as a dictionary's examples do to its headwords.
    fn find_side(&self, side: usize, fields: &[Field], clash: Clash) -> Vec<usize> {
        let named = [&self.options.source, &self.options.target][side].len();
        let mut chosen = Vec::new();
        for (index, name) in self.names(side).into_iter().enumerate() {
            let mut more = fields::find(fields, name, clash);
            more.retain(|field| !chosen.contains(field));
            let all = [chosen.as_slice(), &more].concat();
            if chosen.is_empty() || index < named && !clash(&all) {
                chosen = all;
            }
        }
        chosen
    }

    /// The fields of the source and of the target. For `clash`, see [`fields::find`].
    pub(super) fn choose(&mut self, fields: &[Field], clash: Clash) -> Result<[Vec<usize>; 2]> {
        let refuse = |kind, cause: String| {
            let advice = "choose with --source NAME --target NAME";
            Error::new(
                kind,
                format!("{cause}; the file holds {}; {advice}", fields::describe(fields)),
            )
            .offering(fields)
        };
        let mut sides = [0, 1].map(|side| self.find_side(side, fields, clash));
        for side in [0, 1] {
            let other = sides[1 - side].clone();
            if sides[side].len() > other.len() {
                sides[side].retain(|field| !other.contains(field));
            }
        }
        if let Some(side) = [0, 1].into_iter().find(|&side| clash(&sides[side])) {
            let cause = format!("“{}” could mean more than one thing", self.names(side)[0]);
            return Err(refuse(ErrorKind::Ambiguous, cause));
        }
        if sides.iter().any(Vec::is_empty) {
            self.complete(&mut sides, fields, clash);
        }
        // A glossary of one column lists names to keep.
        let is_list =
            self.is_glossary && fields.iter().filter(|field| field.is_text()).count() == 1;
        let needed = if is_list { 0..1 } else { 0..2 };
        let missing: Vec<usize> = needed.filter(|&side| sides[side].is_empty()).collect();
        if !missing.is_empty() {
            let names: Vec<&str> = missing.into_iter().flat_map(|side| self.names(side)).collect();
            return Err(if names.is_empty() {
                refuse(ErrorKind::Ambiguous, "cannot tell which two texts to pair".into())
            } else {
                refuse(ErrorKind::NotFound, format!("found no “{}”", names.join("” or “")))
            });
        }
        if sides[0].iter().any(|field| sides[1].contains(field)) {
            return Err(refuse(
                ErrorKind::Ambiguous,
                "the source and the target are the same".into(),
            ));
        }
        for (language, side) in self.languages.iter_mut().zip(&sides) {
            let Some(field) = side.first().map(|&field| &fields[field]) else { continue };
            let name = if field.name.is_empty() { field.label() } else { field.name.clone() };
            language.get_or_insert(field.language().unwrap_or(name));
        }
        Ok(sides)
    }

    /// Fills the sides that no name found, where the file leaves only one way to do so.
    fn complete(&mut self, sides: &mut [Vec<usize>; 2], fields: &[Field], clash: Clash) {
        let open: Vec<usize> = [0, 1].into_iter().filter(|&side| sides[side].is_empty()).collect();
        let is_free = |field: &usize| {
            fields[*field].is_text() && !sides.iter().flatten().any(|taken| taken == field)
        };
        let mut groups = group((0..fields.len()).filter(is_free), fields, clash);
        let role = |group: &Vec<usize>| fields[group[0]].role;
        let is_asked = open.iter().any(|&side| !self.names(side).is_empty());

        if !is_asked {
            let is_known = |group: &Vec<usize>| role(group) != Role::Unknown;
            if groups.len() > open.len()
                && groups.iter().filter(|group| is_known(group)).count() == 2
            {
                groups.retain(is_known);
            }
            groups.sort_by_key(|group| role(group) == Role::Translation);
        } else if !self.may_assume(&open, &groups, fields) {
            return;
        } else if self.is_glossary {
            // A third column holds comments.
            groups.truncate(open.len());
        } else if open.len() == 2 {
            groups.sort_by_key(|group| role(group) == Role::Translation);
        }
        if groups.len() != open.len() && !self.is_glossary {
            return;
        }
        for (side, group) in open.into_iter().zip(groups) {
            if is_asked && !self.is_glossary {
                let kind = if fields[group[0]].column.is_some() { "column " } else { "" };
                let (field, language) = (&fields[group[0]], self.names(side)[0]);
                let (label, sample) = (field.label(), field.sample.replace(char::is_control, " "));
                self.note(format!("took {kind}{label}, which starts “{sample}”, for {language}"));
            }
            sides[side] = group;
        }
    }

    /// Whether fields that name no language may stand for the languages that were asked for.
    fn may_assume(&self, open: &[usize], groups: &[Vec<usize>], fields: &[Field]) -> bool {
        let mut free = groups.iter().map(|group| &fields[group[0]]);
        let is_language = |&side: &usize| {
            self.names(side).first().is_some_and(|name| language_code(name).is_some())
        };
        // Of `text` and `translation`, nothing tells which is in the language to translate from.
        let is_ordered = |field: &Field| {
            let sides = ["source", "src", "target", "tgt", "trg"];
            fields::words(&field.name).first().is_none_or(|word| sides.contains(&word.as_str()))
        };
        let is_interlinear = fields.iter().any(|field| field.role == Role::Analysis);
        !groups.is_empty()
            && open.iter().all(is_language)
            && free.clone().all(|field| field.language().is_none())
            && (self.is_glossary || !is_interlinear && (open.len() == 1 || free.all(is_ordered)))
    }
}

/// Puts together the fields that are one side: a language's regions, or a tier's speakers.
fn group(free: impl Iterator<Item = usize>, fields: &[Field], clash: Clash) -> Vec<Vec<usize>> {
    const MOST: usize = 64;
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for field in free.take(MOST) {
        let key =
            |field: usize| fields[field].language().unwrap_or_else(|| fields[field].name.clone());
        let belongs =
            |group: &&mut Vec<usize>| key(group[0]) == key(field) && !clash(&[group[0], field]);
        match groups.iter_mut().find(belongs) {
            Some(group) => group.push(field),
            None => groups.push(vec![field]),
        }
    }
    groups
}
