//! What most formats come down to: records whose texts each belong to a field.

use std::collections::HashMap;

use super::Reading;
use crate::{
    error::Result,
    fields::{self, Field, Role},
};

struct Record {
    line: usize,
    /// Each text with its field's index. Empty texts are left out.
    texts: Vec<(usize, String)>,
}

#[derive(Default)]
pub(super) struct Records {
    fields: Vec<Field>,
    /// By name and language, with a NUL between them.
    indices: HashMap<String, usize>,
    records: Vec<Record>,
    skipped: Vec<(&'static str, usize)>,
}

impl Records {
    /// Starts with the columns of a table, already tallied.
    pub(super) fn with_fields(fields: Vec<Field>) -> Self {
        Self { fields, ..Self::default() }
    }

    pub(super) fn push(&mut self, line: usize, texts: Vec<(usize, String)>) {
        self.records.push(Record { line, texts });
    }

    pub(super) fn start(&mut self, line: usize) {
        self.push(line, Vec::with_capacity(2));
    }

    pub(super) fn skip(&mut self, reason: &'static str, line: usize) {
        self.skipped.push((reason, line));
    }

    /// The index of a field, which is made on first use. Without a `role`, its name tells.
    pub(super) fn field(&mut self, name: &str, tag: Option<&str>, role: Option<Role>) -> usize {
        let key = [name, "\0", tag.unwrap_or("")].concat();
        *self.indices.entry(key).or_insert_with(|| {
            self.fields.push(Field::new(name, tag, role.unwrap_or_else(|| Role::of(name))));
            self.fields.len() - 1
        })
    }

    /// Adds a text to the latest record. Several texts of one field are joined when read.
    pub(super) fn add(&mut self, field: usize, text: String) {
        if let Some(record) = self.records.last_mut().filter(|_| !text.trim().is_empty()) {
            self.fields[field].tally(&text);
            record.texts.push((field, text));
        }
    }

    /// Adds texts that are known by their position alone.
    pub(super) fn add_columns<'t>(&mut self, texts: impl Iterator<Item = &'t str>) {
        for (column, text) in texts.enumerate() {
            let field = *self.indices.entry(column.to_string()).or_insert_with(|| {
                self.fields.push(Field { column: Some(column), ..Field::named("") });
                self.fields.len() - 1
            });
            self.add(field, text.into());
        }
    }

    pub(super) fn len(&self) -> usize {
        self.records.len()
    }

    pub(super) fn latest_has(&self, field: usize) -> bool {
        self.records
            .last()
            .is_some_and(|record| record.texts.iter().any(|(other, _)| *other == field))
    }

    /// Lets a column such as `sourceLang` give the language of `sourceString`, row by row.
    pub(super) fn apply_language_columns(&mut self) {
        let words: Vec<Vec<String>> =
            self.fields.iter().map(|field| fields::words(&field.name)).collect();
        let is_language = |&field: &usize| fields::is_language_column(&self.fields[field].name);
        let languages: Vec<usize> = (0..words.len()).filter(is_language).take(2).collect();
        for language in languages {
            let is_its_text = |&field: &usize| {
                self.fields[field].is_text() && words[field].first() == words[language].first()
            };
            let [text] = (0..words.len()).filter(is_its_text).collect::<Vec<_>>()[..] else {
                continue;
            };
            let Field { name, role, column, .. } = self.fields[text].clone();
            let mut records = std::mem::take(&mut self.records);
            for record in &mut records {
                let tag = record
                    .texts
                    .iter()
                    .find(|(field, _)| *field == language)
                    .map(|(_, tag)| tag.clone());
                for (field, words) in
                    record.texts.iter_mut().filter(|(field, _)| *field == text && tag.is_some())
                {
                    *field = self.field(&name, tag.as_deref(), Some(role));
                    self.fields[*field].column = column;
                    self.fields[*field].tally(words);
                    self.fields[text].count = self.fields[text].count.saturating_sub(1);
                }
            }
            self.records = records;
        }
    }

    /// Whether some record has text in more than one of these fields.
    fn clash(&self, chosen: &[usize]) -> bool {
        let competes = |record: &Record| {
            let mut present =
                record.texts.iter().map(|(field, _)| field).filter(|field| chosen.contains(field));
            present.next().is_some_and(|first| present.any(|other| other != first))
        };
        chosen.len() > 1 && self.records.iter().any(competes)
    }

    /// Chooses the two sides, and hands over their pairs.
    pub(super) fn emit(self, reading: &mut Reading) -> Result<()> {
        if !self.records.is_empty() {
            let sides = reading.choose(&self.fields, &|chosen| self.clash(chosen))?;
            for record in self.records {
                let [source, target] = sides.each_ref().map(|side| {
                    let texts = record.texts.iter().filter(|(field, _)| side.contains(field));
                    texts.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join(" ")
                });
                reading.pair(record.line, &source, &target);
            }
        }
        self.skipped.into_iter().for_each(|(reason, line)| reading.skip(reason, line));
        Ok(())
    }
}
