//! Markdown tables, lined up so that they also read well in a terminal.

/// The first `text_columns` keep to the left, and the figures after them to the right.
pub fn table(headings: &[&str], text_columns: usize, rows: Vec<Vec<String>>) -> String {
    let headings = headings.iter().map(|&heading| heading.to_owned()).collect();
    let escaped = |row: Vec<String>| row.iter().map(|cell| cell.replace('|', "\\|")).collect();
    let rows: Vec<Vec<String>> = [headings].into_iter().chain(rows).map(escaped).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let is_text = |column: usize| column < text_columns;
    let line = |cells: &Vec<String>| {
        let padded = cells.iter().enumerate().map(|(column, cell)| match width(column) {
            width if is_text(column) => format!(" {cell:width$} |"),
            width => format!(" {cell:>width$} |"),
        });
        format!("|{}\n", padded.collect::<String>())
    };
    let rule =
        |column: usize| "-".repeat(width(column) - 1) + if is_text(column) { "-" } else { ":" };
    let rules = (0..rows[0].len()).map(rule).collect();
    [&rows[0], &rules].into_iter().chain(&rows[1..]).map(line).collect()
}
