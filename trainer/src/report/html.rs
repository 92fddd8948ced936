//! Pages that are one file, with no scripts and nothing to fetch.

/// Makes text safe as an element's content and as a quoted attribute's value.
pub fn escape(text: &str) -> String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")];
    entities.iter().fold(text.to_owned(), |text, (mark, entity)| text.replace(mark, entity))
}

/// A whole document around `body`, which is HTML. Charts inside `<div class="charts">` form a grid.
pub fn page(title: &str, body: &str) -> String {
    let (title, style) = (escape(title), include_str!("report.css"));
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
<h1>{title}</h1>
{body}
</html>
"#
    )
}

/// A table of plain text.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let head: String = headings.iter().map(|text| format!("<th>{}</th>", escape(text))).collect();
    let cell = |text: &String| format!(r#"<td dir="auto">{}</td>"#, escape(text));
    let row =
        |cells: Vec<String>| format!("<tr>{}</tr>\n", cells.iter().map(cell).collect::<String>());
    let body: String = rows.into_iter().map(row).collect();
    format!("<table>\n<tr>{head}</tr>\n{body}</table>\n")
}
