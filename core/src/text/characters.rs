//! What kind of character something is, in any language.

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// What keyboards and word processors produce for an apostrophe or a glottal stop.
pub const APOSTROPHES: [char; 9] = ['\'', '’', '‘', '´', '`', 'ʼ', 'ʻ', 'ꞌ', 'Ꞌ'];

/// The marks that end a statement, in the scripts that have one.
pub const FULL_STOPS: [char; 6] = ['.', '।', '。', '۔', '።', '։'];

/// A letter, or an accent that belongs to one.
pub fn is_letter(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphabetic();
    }
    // Unicode calls some pictures letters: ℹ, Ⓜ, 🅰.
    let is_picture = matches!(c, '\u{2100}'..='\u{2BFF}' | '\u{1D400}'..='\u{1D7FF}' | '\u{1F000}'..='\u{1FFFF}');
    !is_picture && !c.is_numeric() && (c.is_alphabetic() || is_mark(c))
}

/// An accent or vowel sign. Unicode counts the selectors and the keycap of emoji among these too.
pub fn is_mark(c: char) -> bool {
    !c.is_ascii() && is_combining_mark(c) && !matches!(c, '\u{FE00}'..='\u{FE0F}' | '\u{20E3}')
}

/// A letter or digit written above the line, as tones are in Chatino and Chinantec.
pub fn is_raised(c: char) -> bool {
    matches!(c, '¹' | '²' | '³' | '⁰'..='⁹' | 'ᴬ'..='ᵡ' | 'ᶛ'..='ᶿ')
}

/// Hints for typesetting, which change nothing in what a text says.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2060}' | '\u{FEFF}')
}

/// Zero-width joiners. They spell words in Persian and Indic scripts, and hold emoji together.
pub fn is_joiner(c: char) -> bool {
    matches!(c, '\u{200C}' | '\u{200D}')
}

/// Composes accents, drops what is invisible, and makes each run of white space one space.
pub fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    let mut previous = '\0';
    for c in text.chars() {
        // Scripts from Arabic on may need their joiners. Latin, Greek and Cyrillic never do.
        if is_invisible(c) || (is_joiner(c) && previous < '\u{600}') {
            continue;
        }
        let c = if c.is_whitespace() { ' ' } else { c };
        if c != ' ' || previous != ' ' {
            cleaned.push(c);
        }
        previous = c;
    }
    compose(cleaned)
}

/// Unicode's form NFC.
pub fn compose(text: String) -> String {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        return text;
    }
    text.nfc().collect()
}

/// What may come before the letter that takes a sentence's capital.
pub fn is_opener(c: char) -> bool {
    " ¿¡\"“«([-–—.…".contains(c) || APOSTROPHES.contains(&c)
}

/// Makes the first letter a capital, if it has one. Wixarika's `+` has none.
pub fn capitalise(text: &str) -> String {
    match text.char_indices().find(|&(_, c)| !is_opener(c)) {
        Some((at, c)) => {
            format!("{}{}{}", &text[..at], c.to_uppercase(), &text[at + c.len_utf8()..])
        }
        None => text.to_owned(),
    }
}

/// Lower case without accents, for matching names however they were typed.
pub fn fold(text: &str) -> String {
    let bare = text.trim().nfd().filter(|&c| !is_mark(c) && !APOSTROPHES.contains(&c));
    bare.flat_map(char::to_lowercase).collect()
}

/// Whether `text` has at least two capitals, and no letter that could be one and is not.
pub fn is_all_capitals(text: &str) -> bool {
    let letters = || text.chars().filter(|c| !APOSTROPHES.contains(c));
    let could_be_capital = |c: char| c.is_lowercase() && c.to_uppercase().ne([c]);
    !letters().any(could_be_capital) && letters().filter(|c| c.is_uppercase()).nth(1).is_some()
}

/// The length in bytes of the characters at the start of `text` that pass `test`.
pub fn run_length(text: &str, mut test: impl FnMut(char) -> bool) -> usize {
    text.find(|c| !test(c)).unwrap_or(text.len())
}
