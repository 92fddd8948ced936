//! Finds the header of a table, below whatever title it has.

use std::collections::HashSet;

use byteglot_core::text::language_code;

use crate::fields::{self, Field, Role, fold};

/// How far down a header may be.
const TITLE_ROWS: usize = 50;

pub(crate) struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    pub(crate) fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(|cell| cell.trim()).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    /// Its cells as the headings of columns. Sentences head none.
    fn headings(&self) -> Vec<Field> {
        let short =
            self.filled().filter(|(_, cell)| cell.len() < 80 && !cell.ends_with(['.', '?', '!']));
        let short = short.filter(|(_, cell)| cell.split_whitespace().count() <= 5);
        short.map(|(_, cell)| Field { count: 1, ..Field::named(cell) }).collect()
    }

    /// How many of the two sides have a heading here, by any of their names.
    fn sides_named(&self, sides: &[Vec<&str>], loosely: bool) -> usize {
        let mut headings = self.headings();
        // In a sentence, `es` and `en` are words.
        headings.retain(|heading| {
            loosely || !heading.name.contains(' ') || heading.language().is_some()
        });
        let named = |name: &&str| {
            name.parse::<usize>().is_err() && !fields::find(&headings, name, &|_| false).is_empty()
        };
        sides.iter().filter(|names| names.iter().any(named)).count()
    }

    /// Whether it has usual words for headings, such as `id`, `translation` or `French`.
    fn looks_like_a_header(&self) -> bool {
        let headings = self.headings();
        // Any three letters may be a language's code, but they may as well be a word.
        let is_usual = |heading: &&Field| match language_code(&heading.name) {
            _ if heading.role != Role::Unknown => fields::words(&heading.name).len() <= 2,
            Some(code) => code.len() == 2 || code != fold(&heading.name),
            None => false,
        };
        let is_code =
            |heading: &&Field| !is_usual(heading) && language_code(&heading.name).is_some();
        let usual = headings.iter().filter(is_usual).count();
        let codes = headings.iter().filter(is_code).count();
        let filled = self.filled().count();
        // Beside `Español`, a word that we do not know is the name of the other language.
        headings.len() == filled
            && (usual > 0 && usual + codes >= filled.min(2) || self.languages_named() > 0)
    }

    /// How many different languages it spells out, as `Español` does and `es` does not.
    fn languages_named(&self) -> usize {
        let is_word =
            |heading: &Field| heading.name.len() > 3 && !heading.name.contains(['-', '_']);
        let words = self.headings().into_iter().filter(is_word);
        words.filter_map(|heading| heading.language()).collect::<HashSet<_>>().len()
    }
}

/// The index of the header, if there is one. `sides` has the names that each wanted column may have.
pub(crate) fn find_header(rows: &[Row], sides: &[Vec<&str>]) -> Option<usize> {
    let top = || rows.iter().enumerate().take(TITLE_ROWS);
    let width = top().map(|(_, row)| row.filled().count()).max()?.min(2);
    let is_label = |row: &Row| row.filled().next().is_some_and(|(_, cell)| cell.ends_with(':'));
    let wide = || top().filter(|(_, row)| row.filled().count() >= width && !is_label(row));
    let first = wide().next();
    let names_all = |row: &Row, loosely| row.sides_named(sides, loosely) == sides.len();
    // Below `sourceLang` and `targetLang`, every row names both languages.
    let has_language_columns =
        |row: &Row| row.filled().filter(|(_, cell)| fields::is_language_column(cell)).count() == 2;
    let header = wide()
        .find(|(_, row)| has_language_columns(row) || sides.len() == 2 && names_all(row, false))
        .or(first.filter(|(_, row)| sides.len() == 2 && names_all(row, true)))
        .or(first.filter(|(_, row)| row.sides_named(sides, false) > 0 || row.looks_like_a_header()))
        // Below lines such as `Author | Ana`.
        .or_else(|| wide().take(10).find(|(_, row)| row.languages_named() > 1));
    header.map(|(index, _)| index)
}

/// One field for each column, with the texts below the header tallied.
pub(crate) fn columns(rows: &[Row], header: Option<usize>) -> Vec<Field> {
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let heading = |column| header.and_then(|header| rows[header].cells.get(column));
    let mut fields: Vec<Field> = (0..width)
        .map(|column| Field {
            column: Some(column),
            ..Field::named(heading(column).map_or("", String::as_str))
        })
        .collect();
    let mut has_letters = vec![false; width];
    for (column, cell) in rows[header.map_or(0, |header| header + 1)..].iter().flat_map(Row::filled)
    {
        fields[column].tally(cell);
        has_letters[column] = has_letters[column] || cell.contains(char::is_alphabetic);
    }
    for (field, _) in fields.iter_mut().zip(has_letters).filter(|(_, has_letters)| !has_letters) {
        field.role = Role::Other;
    }
    fields
}
