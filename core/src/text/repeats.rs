//! Phrases that are said several times in a row.

use std::ops::Range;

const LONGEST_PHRASE_WORDS: usize = 8;

/// What is left of a word for telling whether it repeats another: `Muy,` repeats `muy`.
pub fn key(word: &str) -> String {
    word.trim_matches(|c: char| ".,;:!?¡¿\"()-".contains(c)).to_lowercase()
}

/// How many times in a row `words` starts with its first `length` words.
fn copies(words: &[String], length: usize) -> usize {
    words.chunks_exact(length).take_while(|chunk| **chunk == words[..length]).count()
}

/// The most times in a row that `text` says any word or phrase. At least 1.
pub fn most_copies(text: &str) -> usize {
    let words: Vec<String> =
        text.split([' ', ',', '-']).map(key).filter(|key| !key.is_empty()).collect();
    let at = |start| (1..=LONGEST_PHRASE_WORDS).map(move |length| (start, length));
    let places = (0..words.len()).flat_map(at);
    places.map(|(start, length)| copies(&words[start..], length)).fold(1, usize::max)
}

/// The first words to remove so that no phrase comes more than `allowed` times in a row. The last
/// copy stays, because it has the punctuation that leads on.
pub fn surplus(keys: &[String], allowed: usize) -> Option<Range<usize>> {
    (0..keys.len()).find_map(|start| {
        (1..=LONGEST_PHRASE_WORDS).find_map(|length| {
            let copies = copies(&keys[start..], length);
            (copies > allowed)
                .then(|| start + (allowed - 1) * length..start + (copies - 1) * length)
        })
    })
}
