//! The shapes of addresses, template variables and numbers.
//!
//! Each function gives the length in bytes of the shape at the start of `text`. None reads far
//! beyond what it matches, so that a scan of any text takes linear time.

use super::characters::{is_invisible, is_letter, run_length};

/// How far a function looks for what would confirm a shape, such as a closing brace.
const LOOKAHEAD_BYTES: usize = 256;

/// What makes `name.ending` a site or a file, and not two words that lack a space.
const ENDINGS: &str = "com org net edu gov gob int info io app dev ar bo br cl co cr ec es gt mx pe py \
    uk us uy ve csv doc docx html jpg json mp3 mp4 odt pdf png pptx txt xlsx zip";

/// A wrong unit does as much harm as a wrong number.
const UNITS: [&str; 19] = [
    "mg", "mcg", "µg", "μg", "kg", "ml", "mL", "mm", "cm", "km", "km/h", "mmHg", "kW", "kWh", "kB",
    "MB", "GB", "°C", "°F",
];

fn lookahead(text: &str) -> &str {
    &text[..text.floor_char_boundary(LOOKAHEAD_BYTES)]
}

fn is_name_character(c: char) -> bool {
    is_letter(c) || c.is_ascii_digit() || c == '_' || is_invisible(c)
}

/// A web or e-mail address, or a file's name.
pub fn address(text: &str) -> Option<usize> {
    let in_host = |c| is_name_character(c) || matches!(c, '.' | '-');
    let head_length = run_length(lookahead(text), |c| in_host(c) || matches!(c, '+' | '%'));
    let (head, tail) = text.split_at(head_length);
    let is_drive = head.len() == 1 && tail.starts_with(":\\");
    if tail.starts_with("://") || is_drive || (head == "mailto" && tail.starts_with(':')) {
        return head.is_ascii().then(|| to_end_of_address(text));
    }
    if let Some(host) = tail.strip_prefix('@') {
        let host = host[..run_length(lookahead(host), in_host)].trim_end_matches(['.', '-']);
        return host.contains('.').then_some(head.len() + 1 + host.len());
    }
    let host = head.trim_end_matches('.');
    let (name, last) = host.rsplit_once('.')?;
    // In `example.org-pe`, the rest is a suffix of the sentence's language.
    let ending = last.split('-').next()?;
    let is_site = name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("www."))
        || ENDINGS
            .split(' ')
            .any(|known| known == ending || known.len() > 2 && known.eq_ignore_ascii_case(ending))
        || (tail.starts_with('/')
            && ending.len() > 1
            && ending.bytes().all(|b| b.is_ascii_lowercase()));
    if !is_site || name.contains("..") {
        return None;
    }
    let has_path = host.len() == head.len() && tail.starts_with(['/', ':', '?', '#']);
    Some(if has_path { to_end_of_address(text) } else { name.len() + 1 + ending.len() })
}

/// A path such as `/etc/hosts`.
pub fn path(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("~/").or(text.strip_prefix('/'))?;
    let folder = run_length(lookahead(rest), |c| is_name_character(c) || matches!(c, '.' | '-'));
    (folder > 0 && rest[folder..].starts_with('/')).then(|| to_end_of_address(text))
}

/// Up to the next space, less the punctuation of the sentence around it.
fn to_end_of_address(text: &str) -> usize {
    let mut open_brackets = 0usize;
    let length = run_length(text, |c| match c {
        '(' | '[' => {
            open_brackets += 1;
            true
        }
        ')' | ']' => open_brackets.checked_sub(1).map(|fewer| open_brackets = fewer).is_some(),
        _ => !c.is_whitespace() && !"<>\"“”«»".contains(c),
    });
    text[..length].trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '’', '…']).len()
}

/// `{name}`, `{{ name }}`, `%1$s`, `$NAME`, `<b>`, `&amp;`, `@name`, `#topic`, `\n` or `` `code` ``.
pub fn template(text: &str, starts_word: bool) -> Option<usize> {
    let text = lookahead(text);
    let rest = text.get(1..)?;
    let name = run_length(rest, is_name_character);
    let inner = match text.as_bytes()[0] {
        b'{' => {
            let mut depth = 1;
            let closes = |c| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth == 0
            };
            rest.find(closes)? + 1
        }
        b'<' if rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/') => {
            rest.find('>')? + 1
        }
        b'&' if name > 0 && rest[name..].starts_with(';') => name + 1,
        b'%' if starts_word => format_specifier(rest)?,
        b'$' | b'@' | b'#' if starts_word && rest.starts_with(is_letter) => name,
        b'\\' if rest.starts_with(['n', 't', 'r']) => 1,
        b'`' if starts_word => {
            let end = rest.find('`')?;
            (end > 0 && !rest[end + 1..].starts_with(is_letter)).then_some(end + 1)?
        }
        _ => return None,
    };
    Some(1 + inner)
}

/// What follows the `%` of `%s`, `%.2f`, `%1$s`, `%(name)s` or `%NAME%`.
fn format_specifier(text: &str) -> Option<usize> {
    let options = match text.strip_prefix('(') {
        Some(name) => name.find(')')? + 2,
        None => run_length(text, |c| c.is_ascii_digit() || "$.-+#".contains(c)),
    };
    let letters = run_length(&text[options..], |c| c.is_ascii_alphabetic() || c == '_');
    (letters > 0).then_some(options + letters)
}

/// A number, time or date, with its sign and its unit.
pub fn number(text: &str, starts_word: bool) -> Option<usize> {
    let mut end = match text.chars().next()? {
        sign @ ('-' | '–' | '.' | ',') if starts_word => sign.len_utf8(),
        _ => 0,
    };
    if !text[end..].starts_with(char::is_numeric) {
        return None;
    }
    loop {
        end += run_length(&text[end..], char::is_numeric);
        let separators = ['.', ',', ':', '/', '-', '–', '\'', '’'];
        match text[end..].strip_prefix(separators) {
            Some(rest) if rest.starts_with(char::is_numeric) => end = text.len() - rest.len(),
            _ => return Some(end + unit(&text[end..])),
        }
    }
}

fn unit(text: &str) -> usize {
    let ends_word = |length: &usize| !text[*length..].starts_with(is_letter);
    let spaced = text.strip_prefix([' ', '\u{A0}', '\u{202F}']).unwrap_or(text);
    let units = UNITS.iter().filter(|unit| spaced.starts_with(**unit));
    let lengths = units.map(|unit| text.len() - spaced.len() + unit.len());
    let ordinal = ["º", "ª", ".º", ".ª"].iter().filter(|o| text.starts_with(**o)).map(|o| o.len());
    // `4G`, `12B`, `5g`: too short to be a suffix.
    let capitals = run_length(lookahead(text), |c| c.is_ascii_uppercase());
    let attached = if text.starts_with(['g', 'h', 'l', 'm']) { 1 } else { capitals.min(2) };
    lengths.chain(ordinal).chain([attached]).filter(ends_word).max().unwrap_or(0)
}

/// The rest of a code such as `mp3`, `COVID-19`, `US$` or `user_name`, given its first `letters`.
pub fn code_after(letters: &str, text: &str) -> Option<usize> {
    let in_code = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if text.strip_prefix('_').is_some_and(|rest| rest.starts_with(char::is_alphanumeric)) {
        return Some(run_length(text, is_name_character));
    }
    let capitals = letters.bytes().all(|b| b.is_ascii_uppercase());
    if capitals && text.starts_with('$') {
        return Some(1);
    }
    let hyphenated = text.strip_prefix('-');
    if !hyphenated
        .unwrap_or(text)
        .starts_with(|c: char| c.is_ascii_digit() || matches!(c, '²' | '³'))
    {
        return None;
    }
    match hyphenated {
        Some(digits) => capitals.then(|| 1 + run_length(digits, |c| c.is_ascii_digit())),
        // A longer word is a word, with a footnote or a missing space.
        None => (capitals || letters.is_ascii() && letters.len() <= 3)
            .then(|| run_length(text, in_code)),
    }
}
