//! Joins the lines of prose that was pasted with hard line breaks.
//!
//! This is never done unasked, because lists and transcripts look much the same.

use super::characters::is_letter;
use super::segment::is_list_marker;

/// Looking no further back keeps the time linear when every line ends in a hyphen.
const LONGEST_WORD_BYTES: usize = 256;

/// Appends `line` to `paragraph` and returns true, unless either is blank or `line` starts an item
/// of a list. A word that was hyphenated across the break is put together.
pub fn continue_paragraph(paragraph: &mut String, line: &str) -> bool {
    let line = line.trim_start();
    let Some(first_word) = line.split_whitespace().next() else { return false };
    let kept = paragraph.trim_end();
    // `2020.` may as well end a sentence that was wrapped before it.
    let is_year = first_word.len() > 4 && first_word.starts_with(char::is_numeric);
    if kept.is_empty() || (is_list_marker(first_word) && first_word != line.trim_end() && !is_year)
    {
        return false;
    }
    let end = &kept[kept.floor_char_boundary(kept.len().saturating_sub(LONGEST_WORD_BYTES))..];
    let last_word = end.rsplit(char::is_whitespace).next().unwrap_or(end);
    let is_broken_word = line.starts_with(char::is_lowercase)
        && last_word
            .strip_suffix(['-', '\u{AD}'])
            .is_some_and(|stem| stem.ends_with(is_letter) && !stem.contains(['/', '@', '.']));
    paragraph.truncate(kept.len());
    if is_broken_word {
        paragraph.pop();
    } else {
        paragraph.push(' ');
    }
    paragraph.push_str(line);
    true
}

/// Makes each paragraph one line. Blank lines and items of lists stay as they are.
pub fn join_wrapped_lines(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    let (mut paragraph, mut ending) = (String::new(), "");
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        if !continue_paragraph(&mut paragraph, content) {
            joined.extend([&paragraph, ending]);
            paragraph = content.to_owned();
        }
        ending = &line[content.len()..];
    }
    joined + &paragraph + ending
}

/// Whether it is worth offering to join: some long line stops in the middle of a sentence.
pub fn looks_wrapped(text: &str) -> bool {
    text.lines().zip(text.lines().skip(1)).any(|(line, next)| {
        line.split_whitespace().count() >= 5
            && line.trim_end().ends_with(|c| is_letter(c) || matches!(c, ',' | '-'))
            && next.trim_start().starts_with(char::is_lowercase)
    })
}
