//! Pairs from Toolbox and Shoebox files, both interlinear texts and dictionaries.

use std::collections::HashMap;

use super::records::Records;
use crate::{fields::Role, syntax::line_ranges};

struct Entry<'a> {
    marker: &'a str,
    text: String,
    line: usize,
}

/// Each marker with its text, which runs on until a line starts with another marker.
fn entries(text: &str) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    for (content, line) in line_ranges(text).map(|range| &text[range]).zip(1..) {
        if let Some(marked) = content.strip_prefix('\\') {
            let (marker, text) = marked.split_once(char::is_whitespace).unwrap_or((marked, ""));
            entries.push(Entry { marker, text: text.into(), line });
        } else if let Some(entry) = entries.last_mut() {
            entry.text.extend([" ", content]);
        }
    }
    entries.retain(|entry| !entry.marker.starts_with('_'));
    entries
}

/// The marker that starts each record: the usual one, or else the first that recurs.
fn record_marker<'a>(entries: &[Entry<'a>]) -> Option<&'a str> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    entries.iter().for_each(|entry| *counts.entry(entry.marker).or_default() += 1);
    let recurs = |marker: &&str| counts[marker] > 1 && !["id", "name", "dt", "nt"].contains(marker);
    let usual = ["lx", "ref"].into_iter().find(|marker| counts.contains_key(marker));
    usual.or_else(|| entries.iter().map(|entry| entry.marker).find(recurs))
}

pub(super) fn read(text: &str) -> Records {
    let entries = entries(text);
    let record_marker = record_marker(&entries);
    let is_dictionary = record_marker == Some("lx");
    // Where the text itself starts a record, it may also wrap, with its glosses in between.
    let text_starts_records = record_marker.is_none_or(|marker| Role::of(marker) == Role::Original);
    let mut records = Records::default();
    let (mut is_open, mut is_translated) = (false, false);
    // In a dictionary, an example's fields are a record of their own, beside the headword's.
    let (examples, entries): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| is_dictionary && entry.marker.starts_with('x'));
    for Entry { marker, text, line } in entries.into_iter().chain(examples) {
        let is_first =
            Some(marker) == record_marker && (is_translated || !text_starts_records || !is_open);
        if is_first
            || is_dictionary && ["se", "xv"].contains(&marker)
            || record_marker.is_none() && !is_open
        {
            records.start(line);
            (is_open, is_translated) = (true, false);
        } else if marker == "id" && !is_dictionary {
            // What follows describes a whole text, until its first record.
            is_open = false;
        } else if text_starts_records && Some(marker) != record_marker {
            is_translated |= Role::of(marker) != Role::Analysis;
        }
        if is_open {
            let field = records.field(marker, None, None);
            // A dictionary repeats a marker for another sense, not to continue the line.
            let is_another_sense = is_dictionary && records.latest_has(field);
            records.add(field, if is_another_sense { format!("/ {text}") } else { text });
        } else if matches!(Role::of(marker), Role::Original | Role::Translation) {
            records.skip("text outside any record", line);
        }
    }
    records
}
