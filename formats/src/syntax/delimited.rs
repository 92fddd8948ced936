//! CSV and TSV, with whichever separator the spreadsheet chose.

use std::ops::Range;

use super::{LineCounter, grid::Row};
use crate::{Error, ErrorKind, error::Result};

/// As many as Excel has.
const MAX_COLUMNS: usize = 16_384;

/// Keeps a spreadsheet from running a cell as a formula. The usual apostrophe would not do: it is
/// a letter in many languages, and Wixarika words really begin with `'+`.
pub(crate) const WORD_JOINER: char = '\u{2060}';

pub(crate) struct Table {
    pub separator: char,
    /// Without the empty ones.
    pub rows: Vec<Row>,
    /// Where each row ends, before its line ending.
    pub ends: Vec<usize>,
}

/// Each record's cells and position.
fn records(
    text: &str,
    separator: u8,
    quoting: bool,
) -> impl Iterator<Item = (Vec<String>, Range<usize>)> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).quoting(quoting);
    let mut reader = builder.from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        // Text in memory, with rows of any width, leaves the reader no way to fail.
        reader.read_record(&mut record).unwrap_or(false).then(|| {
            let raw = &text[start..reader.position().byte() as usize];
            let start = start + raw.len() - raw.trim_start_matches(['\r', '\n']).len();
            let range = start..start + raw.trim_matches(['\r', '\n']).len();
            (record.iter().map(String::from).collect(), range)
        })
    })
}

/// The separator that cuts most of the first rows into one number of cells.
fn separator(text: &str, tabbed: bool) -> u8 {
    let head = &text[..text.floor_char_boundary(1 << 16)];
    let evenness = |&separator: &u8| {
        let widths: Vec<usize> =
            records(head, separator, true).take(50).map(|(cells, _)| cells.len()).collect();
        let rows_of = |width: &usize| widths.iter().filter(|&other| other == width).count();
        widths.iter().filter(|&&width| width > 1).map(rows_of).max().unwrap_or(0)
    };
    let rows = head.lines().filter(|line| !line.trim().is_empty()).take(50).count();
    // Of equals the last wins, as sentences hold commas more often than tabs.
    let best = b"|,;\t".iter().copied().max_by_key(evenness).unwrap_or(b',');
    match evenness(&best) {
        even if tabbed && (head.contains('\t') || even * 2 <= rows) => b'\t',
        0 => b',',
        _ => best,
    }
}

/// For each cell, whether it was quoted; `None` if a quote is misplaced or never closed. The csv
/// crate forgives those, which would lose quotation marks or swallow the following rows.
fn quoted_cells(cells: &[String], mut raw: &str) -> Option<Vec<bool>> {
    let quoted = cells.iter().map(|cell| {
        let quoted = raw.starts_with('"');
        let quote = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
        // Spaces after the closing quote do no harm.
        let spaced =
            || Some(raw.strip_prefix(&quote(cell.trim_end_matches(' ')))?.trim_start_matches(' '));
        let rest = if quoted {
            raw.strip_prefix(&quote(cell)).or_else(spaced)
        } else {
            raw.strip_prefix(cell)
        };
        raw = rest?.get(1..).unwrap_or("");
        Some(quoted)
    });
    quoted.collect()
}

/// Whether the quotes in a tab-separated file are a spreadsheet's. In most corpora they are text.
fn tsv_has_quoting(text: &str) -> bool {
    let (mut needed, mut all_quoted) = (false, true);
    for (cells, range) in records(text, b'\t', true) {
        let Some(quoted) = quoted_cells(&cells, &text[range]) else { return false };
        for (cell, quoted) in cells.iter().zip(quoted) {
            if !quoted && cell.contains('"') || cell.contains('\t') && cell.contains('\n') {
                return false;
            }
            needed |= quoted && cell.contains(['"', '\t', '\n', ',']);
            all_quoted &= quoted || cell.is_empty();
        }
    }
    needed || all_quoted
}

/// Reads a table. `tabbed` says that its name promises tabs.
pub(crate) fn parse(text: &str, tabbed: bool) -> Result<Table> {
    let declared =
        text.strip_prefix("sep=").and_then(|rest| rest.bytes().next()).filter(u8::is_ascii);
    let separator = declared.unwrap_or_else(|| separator(text, tabbed));
    let quoting = separator != b'\t' || text.contains('"') && tsv_has_quoting(text);
    let mut table = Table { separator: separator.into(), rows: Vec::new(), ends: Vec::new() };
    let mut lines = LineCounter::new(text);
    for (cells, range) in records(text, separator, quoting).skip(declared.is_some().into()) {
        let row = Row { line: lines.line_at(range.start), cells };
        let raw = &text[range.clone()];
        let is_sound = |quoted: Vec<bool>| {
            row.cells.iter().zip(quoted).all(|(cell, quoted)| quoted || !cell.starts_with(" \""))
        };
        if quoting && raw.contains('"') && !quoted_cells(&row.cells, raw).is_some_and(is_sound) {
            let cause = "a quotation mark is not closed, or is not at the edge of its cell; \
                         write such a cell as \"he said \"\"yes\"\"\", with no space around it";
            return Err(Error::malformed(cause).at_line(row.line));
        }
        if row.cells.len() > MAX_COLUMNS {
            let cause = format!("the row has more than {MAX_COLUMNS} cells");
            return Err(Error::new(ErrorKind::TooLarge, cause).at_line(row.line));
        }
        if row.filled().next().is_some() {
            table.rows.push(row);
            table.ends.push(range.end);
        }
    }
    Ok(table)
}

/// Writes one cell, so that a spreadsheet shows it as text.
pub(crate) fn cell(text: &str, separator: char) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let text = if is_formula { format!("{WORD_JOINER}{text}") } else { text.to_owned() };
    if text.contains([separator, '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
