//! Pairs from a gettext catalogue. The crates for PO give no line numbers, and one panics on
//! damaged files, so its few rules are here.

use super::records::Records;
use crate::{Error, error::Result, fields::Role, syntax::line_ranges};

#[derive(Default)]
struct Entry {
    line: usize,
    is_fuzzy: bool,
    /// The singular, and perhaps a plural.
    originals: Vec<String>,
    translations: Vec<String>,
}

pub(super) fn read(text: &str) -> Result<Records> {
    let mut records = Records::default();
    let mut entries = entries(text, &mut records)?;
    let header =
        entries.iter().position(|entry| entry.originals == [""]).map(|at| entries.remove(at));
    let header =
        header.and_then(|header| header.translations.into_iter().next()).unwrap_or_default();
    let value = |key| header.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
    // By gettext's convention the originals are English.
    let original = value("X-Source-Language:").filter(|&tag| tag != "C").or(Some("en"));
    let language = value("Language:").and_then(|tag| tag.split(['@', '.']).next());
    let source = records.field("msgid", original, Some(Role::Original));
    let target = records.field("msgstr", language, Some(Role::Translation));
    for entry in entries {
        if entry.is_fuzzy {
            records.skip("marked fuzzy", entry.line);
            continue;
        }
        let mut translations = entry.translations.into_iter();
        for original in entry.originals {
            records.start(entry.line);
            records.add(source, original);
            records.add(target, translations.next().unwrap_or_default());
        }
        translations.for_each(|_| records.skip("a third or later plural form", entry.line));
    }
    Ok(records)
}

fn entries(text: &str, records: &mut Records) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::new();
    let (mut is_fuzzy, mut keyword) = (false, "");
    for (line, number) in line_ranges(text).map(|range| text[range].trim()).zip(1..) {
        if line.strip_prefix("#~").is_some_and(|rest| rest.trim_start().starts_with("msgid ")) {
            records.skip("an obsolete entry", number);
            is_fuzzy = false;
        }
        is_fuzzy |= line.starts_with("#,") && line.split([',', ' ']).any(|flag| flag == "fuzzy");
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let fault = || {
            Error::malformed("expected a keyword such as msgid, and text in quotes").at_line(number)
        };
        let (word, quoted) = line.split_once('"').ok_or_else(fault)?;
        let string = quoted.strip_suffix('"').and_then(unescape).ok_or_else(fault)?;
        let is_continued = word.is_empty();
        if !is_continued {
            keyword = word.split('[').next().unwrap_or(word).trim();
        }
        if keyword == "msgid" && !is_continued {
            entries.push(Entry {
                line: number,
                is_fuzzy: std::mem::take(&mut is_fuzzy),
                ..Entry::default()
            });
        }
        let strings = match (keyword, entries.last_mut()) {
            ("msgctxt" | "domain", _) => continue,
            ("msgid" | "msgid_plural", Some(entry)) => &mut entry.originals,
            ("msgstr", Some(entry)) => &mut entry.translations,
            _ => return Err(fault()),
        };
        match strings.last_mut().filter(|_| is_continued) {
            Some(last) => last.push_str(&string),
            None => strings.push(string),
        }
    }
    Ok(entries)
}

fn unescape(escaped: &str) -> Option<String> {
    let (mut text, mut characters) = (String::new(), escaped.chars());
    while let Some(c) = characters.next() {
        match c {
            '\\' => match characters.next()? {
                'n' => text.push('\n'),
                't' | 'r' | 'a' | 'b' | 'f' | 'v' => text.push(' '),
                c @ ('"' | '\\' | '\'' | '?') => text.push(c),
                other => text.extend(['\\', other]),
            },
            _ => text.push(c),
        }
    }
    Some(text)
}
