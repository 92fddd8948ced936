//! Pairs from the columns of a table.

use super::{Reading, records::Records};
use crate::{
    Error, ErrorKind,
    error::Result,
    format::extension,
    syntax::{delimited, grid},
};

pub(super) fn delimited(text: &str, reading: &Reading) -> Result<Records> {
    let ending = extension(&reading.file);
    let table = delimited::parse(text, ending != "csv")?;
    let is_plain_text = !["csv", "tsv", "tab"].contains(&ending.as_str()) && !text.contains('\t');
    if is_plain_text && !reading.is_glossary {
        let cause = "this is text in one language; give it a translation with as many lines, and \
                     end both names with their language, as in story.agr and story.es";
        return Err(Error::new(ErrorKind::Unsupported, cause));
    }
    Ok(records(table.rows, reading, table.separator != '\t'))
}

/// `may_spill` says that a separator inside a sentence may have pushed text into a further cell.
pub(super) fn records(mut rows: Vec<grid::Row>, reading: &Reading, may_spill: bool) -> Records {
    let header = grid::find_header(&rows, &[reading.names(0), reading.names(1)]);
    // Tables that were pasted together each bring theirs.
    let repeats: Vec<grid::Row> = header.map_or(Vec::new(), |header| {
        let headings = rows[header].cells.clone();
        rows.extract_if(header + 1.., |row| row.cells == headings).collect()
    });
    let mut columns = grid::columns(&rows, header);
    let width = header.filter(|_| may_spill).map_or(usize::MAX, |header| rows[header].cells.len());
    columns.truncate(width);
    let mut records = Records::with_fields(columns);
    repeats.iter().for_each(|row| records.skip("the header again", row.line));
    // Someone who chooses columns by number may not expect a header.
    let is_position = |name: &&str| name.len() == 1 || name.parse::<usize>().is_ok();
    if let Some(header) = header.filter(|_| reading.names(0).iter().any(is_position)) {
        records.skip("a row taken for the header", rows[header].line);
    }
    for (index, row) in rows.into_iter().enumerate() {
        if header.is_some_and(|header| index < header) {
            records.skip("a row above the header", row.line);
        } else if row.filled().any(|(column, _)| column >= width) {
            records
                .skip("more cells than the header has (a separator in unquoted text?)", row.line);
        } else if header != Some(index) {
            let mut texts = Vec::with_capacity(row.filled().count());
            texts.extend(
                row.cells.into_iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty()),
            );
            records.push(row.line, texts);
        }
    }
    records.apply_language_columns();
    records
}
