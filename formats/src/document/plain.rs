//! Lines of text, and a column of a table.

use super::{
    DocumentOptions, MODEL,
    part::{Escape, Part},
};
use crate::{
    Error, ErrorKind,
    error::Result,
    fields::{self, Field, Role},
    syntax::{delimited, grid, line_ranges},
};

pub(super) fn lines(text: &str) -> Part {
    let mut part = Part::new(text, Escape::None);
    for range in line_ranges(text).filter(|range| !text[range.clone()].trim().is_empty()) {
        part.add(&text[range.clone()], range, Default::default());
    }
    part
}

/// The fields to translate: those that the user or the language names, or the only ones with text.
pub(super) fn choose(
    fields: &[Field],
    options: &DocumentOptions,
    may_be_meant: impl Fn(usize) -> bool,
    clash: &dyn Fn(&[usize]) -> bool,
) -> Result<Vec<usize>> {
    let mut chosen = fields::find(fields, options.column.as_ref().unwrap_or(&options.from), clash);
    if chosen.is_empty() && options.column.is_none() {
        chosen = (0..fields.len())
            .filter(|&field| fields[field].is_text() && may_be_meant(field))
            .collect();
    }
    if chosen.is_empty() || clash(&chosen) {
        let held = fields::describe(fields);
        let cause = format!(
            "cannot tell what to translate; the file holds {held}; choose with --column NAME"
        );
        return Err(Error::new(
            if chosen.is_empty() { ErrorKind::NotFound } else { ErrorKind::Ambiguous },
            cause,
        )
        .offering(fields));
    }
    Ok(chosen)
}

/// Adds the translation of one column as a new last column, and changes no cell.
pub(super) fn column(text: &str, tabbed: bool, options: &DocumentOptions) -> Result<Part> {
    let delimited::Table { separator, rows, ends } = delimited::parse(text, tabbed)?;
    let header =
        grid::find_header(&rows, &[vec![options.column.as_ref().unwrap_or(&options.from)]]);
    let columns = grid::columns(&rows, header);
    let column =
        choose(&columns, options, |column| columns[column].role != Role::Translation, &|chosen| {
            chosen.len() > 1
        })?[0];

    let mut part = Part::new(text, Escape::Cell { separator });
    for (index, (row, end)) in rows.iter().zip(ends).enumerate().skip(header.unwrap_or(0)) {
        let padding = separator.to_string().repeat(columns.len() - row.cells.len() + 1);
        let cell = row
            .cells
            .get(column)
            .map_or("", |cell| cell.trim_start_matches(delimited::WORD_JOINER));
        if header == Some(index) {
            let heading = format!("{} (machine translation by {MODEL})", options.to);
            part.insert(end, padding + &delimited::cell(&heading, separator));
        } else if cell.trim().is_empty() {
            part.insert(end, padding);
        } else {
            part.add(cell, end..end, [padding, String::new()]);
        }
    }
    Ok(part)
}
