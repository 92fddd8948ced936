//! Writes pairs as TMX or TSV, which the corpus readers read back unchanged.

use std::fmt::Write;

use crate::{
    corpus::tidy,
    syntax::{delimited, xml::escape},
};

/// A TMX 1.4 translation memory.
pub fn write_tmx<'a>(
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    from: &str,
    to: &str,
) -> String {
    let (from, to, version) = (escape(from), escape(to), env!("CARGO_PKG_VERSION"));
    let mut tmx = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4">
  <header creationtool="byteglot" creationtoolversion="{version}" segtype="sentence" o-tmf="byteglot" adminlang="en" srclang="{from}" datatype="plaintext"/>
  <body>
"#
    );
    for (source, target) in pairs {
        tmx.push_str("    <tu>\n");
        for (language, text) in [(&from, escape(source)), (&to, escape(target))] {
            let _ = writeln!(tmx, r#"      <tuv xml:lang="{language}"><seg>{text}</seg></tuv>"#);
        }
        tmx.push_str("    </tu>\n");
    }
    tmx + "  </body>\n</tmx>\n"
}

/// A table headed by the two languages. Its byte-order mark tells Excel that it is UTF-8.
pub fn write_tsv<'a>(
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    from: &'a str,
    to: &'a str,
) -> String {
    let cell = |text| delimited::cell(&tidy(text), '\t');
    let rows = [(from, to)].into_iter().chain(pairs);
    let lines = rows.map(|(source, target)| format!("{}\t{}\n", cell(source), cell(target)));
    lines.fold("\u{feff}".to_owned(), |tsv, line| tsv + &line)
}
