//! Pairs from the sheets of an Excel or LibreOffice workbook.

use std::io::Cursor;

use calamine::{Data, Range, Reader};

use super::{Reading, table};
use crate::{
    Error, ErrorKind,
    error::Result,
    fields::fold,
    syntax::{archive::Archive, grid},
};

/// A million pairs unpack to about a third of this.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<()> {
    let is_old_excel = bytes.starts_with(b"\xd0\xcf\x11\xe0");
    if !is_old_excel {
        Archive::open(bytes, MAX_UNPACKED_BYTES)?;
    }
    let damaged = |error| {
        Error::malformed(format!("the workbook is damaged, or locked with a password ({error})"))
    };
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(damaged)?;
    let all_names = workbook.sheet_names();
    let mut sheets = Vec::new();
    for name in &all_names {
        if reading.options.sheet.as_ref().is_none_or(|wanted| fold(wanted) == fold(name)) {
            let rows = rows(&workbook.worksheet_range(name).map_err(damaged)?);
            sheets.extend((!rows.is_empty()).then_some((name, rows)));
        }
    }
    if let Some(wanted) = reading.options.sheet.as_ref().filter(|_| sheets.is_empty()) {
        let cause = format!("found no sheet “{wanted}” with text; it has {}", all_names.join(", "));
        return Err(Error::new(ErrorKind::NotFound, cause));
    }

    // Beside a sheet with both headings, one without them is a cover or a list of something else.
    let names = [reading.names(0), reading.names(1)];
    let headed: Vec<bool> =
        sheets.iter().map(|(_, rows)| grid::find_header(rows, &names).is_some()).collect();
    let (file, is_one_sheet) = (reading.file.clone(), sheets.len() == 1);
    let (mut refusals, mut any_read) = (Vec::new(), sheets.is_empty());
    for ((name, rows), &has_header) in sheets.into_iter().zip(&headed) {
        if !is_one_sheet {
            reading.file = format!("{file} [{name}]").into();
        }
        if !has_header && headed.contains(&true) {
            reading.note("passed over: it has no header; to read it, use --sheet");
            continue;
        }
        match table::records(rows, reading, false).emit(reading) {
            Ok(()) => any_read = true,
            Err(error) if error.kind == ErrorKind::NotFound => {
                refusals.push(error.in_file(&reading.file))
            }
            Err(error) => return Err(error.in_file(&reading.file)),
        }
    }
    if !any_read && !refusals.is_empty() {
        return Err(refusals.remove(0));
    }
    reading.report.notes.extend(refusals.iter().map(|refusal| format!("passed over {refusal}")));
    Ok(())
}

fn rows(sheet: &Range<Data>) -> Vec<grid::Row> {
    let (top, left) = sheet.start().unwrap_or_default();
    let text =
        |cell: &Data| if matches!(cell, Data::Error(_)) { String::new() } else { cell.to_string() };
    let rows = sheet.rows().enumerate().filter_map(|(index, cells)| {
        let last = cells.iter().rposition(|cell| *cell != Data::Empty)?;
        let margin = std::iter::repeat_n(String::new(), left as usize);
        let cells = margin.chain(cells[..=last].iter().map(text)).collect();
        Some(grid::Row { line: top as usize + index + 1, cells })
    });
    rows.filter(|row| row.filled().next().is_some()).collect()
}
