//! The columns, tiers, markers or languages of a file, and which of them a user's name means.

use byteglot_core::text::language_code;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::corpus::tidy;

/// What a field holds, as far as its format or its name tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Original,
    Translation,
    /// Words, morphemes, glosses or parts of speech.
    Analysis,
    /// Numbers, notes, dates, and our own machine drafts.
    Other,
    Unknown,
}

const ANALYSIS: &str = "gloss glosses glosa glosas gls gl ge gr g mb m morph morphs morpheme \
    morphemes morfema morfemas pos ps p msa cf wd";
const OTHER: &str = "id ref no num number numero index note notes nt nota notas comment comments \
    comentario comentarios description date dt fecha speaker hablante author url segnum score \
    status lang language lit machine";
const ORIGINAL: &str = "source src original text texto tx t txt transcription transcripcion \
    utterance sentence phrase oracion frase term termino word palabra";
const TRANSLATION: &str = "target tgt trg translation traduccion ft fte ftn f free";

impl Role {
    pub(crate) fn of(name: &str) -> Self {
        let words = words(name);
        let has = |list: &str| words.iter().any(|word| list.split(' ').any(|known| known == word));
        // FLEx calls a free translation `phrase-gls`, and a line of glosses `word-gls`.
        if has("machine") {
            Self::Other
        } else if has("gls") && has("phrase translation") {
            Self::Translation
        } else if has(ANALYSIS) || has("word") && has("txt") {
            Self::Analysis
        } else if has(OTHER) {
            Self::Other
        } else if has(TRANSLATION) {
            Self::Translation
        } else if has(ORIGINAL) {
            Self::Original
        } else {
            Self::Unknown
        }
    }
}

/// A name without its case, accents or a marker's backslash.
pub(crate) fn fold(name: &str) -> String {
    let letters = name.trim().trim_start_matches('\\').nfd().filter(|&c| !is_combining_mark(c));
    letters.flat_map(char::to_lowercase).map(|c| if c == '_' { '-' } else { c }).collect()
}

/// The folded words of a name such as `Free translation`, `text_es` or `sourceString`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if previous.is_lowercase() && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(c);
        previous = c;
    }
    let folded = fold(&spaced);
    folded.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(From::from).collect()
}

/// Such as `sourceLang`, which holds the language of another column.
pub(crate) fn is_language_column(name: &str) -> bool {
    matches!(&words(name)[..], [_, last] if last.starts_with("lang"))
}

/// Whether two codes or names, such as `es-MX` and `Spanish`, mean one language.
pub(crate) fn same_language(one: &str, other: &str) -> bool {
    fold(one) == fold(other)
        || language_code(one).is_some_and(|code| means(other, &code))
        || language_code(other).is_some_and(|code| means(one, &code))
}

/// Whether a code or a name means the language of `code`.
fn means(name: &str, code: &str) -> bool {
    let own_code = language_code(name);
    // FLEx files a language that it does not know under a private tag, such as `qaa-x-agr`.
    let private_code = || fold(name).strip_prefix("qaa-x-").and_then(language_code);
    own_code.as_deref() == Some(code)
        || private_code().as_deref() == Some(code)
        || is_iso_name(own_code.as_deref().unwrap_or(name), code)
}

/// Whether `name` is ISO 639's other code for a language, or its English name.
#[cfg(feature = "files")]
fn is_iso_name(name: &str, code: &str) -> bool {
    let language = isolang::Language::from_639_1(code).or(isolang::Language::from_639_3(code));
    language.is_some_and(|language| {
        let names = [language.to_639_3(), language.to_name()].into_iter();
        names.chain(language.to_639_1()).any(|known| fold(known) == fold(name))
    })
}

#[cfg(not(feature = "files"))]
fn is_iso_name(_: &str, _: &str) -> bool {
    false
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    /// Empty for a column without a header.
    pub name: String,
    /// The language that the file declares for it.
    pub tag: Option<String>,
    pub role: Role,
    /// Counted from 0.
    pub column: Option<usize>,
    /// The part of a tier's name that says who speaks. `name` is the rest.
    pub speaker: Option<String>,
    /// The tier's whole name.
    pub tier: Option<String>,
    /// How many texts it holds.
    pub count: usize,
    pub sample: String,
}

impl Field {
    pub(crate) fn new(name: &str, tag: Option<&str>, role: Role) -> Self {
        Self {
            name: tidy(name),
            tag: tag.map(tidy).filter(|tag| !tag.is_empty()),
            role,
            column: None,
            speaker: None,
            tier: None,
            count: 0,
            sample: String::new(),
        }
    }

    pub(crate) fn named(name: &str) -> Self {
        Self::new(name, None, Role::of(name))
    }

    pub(crate) fn tally(&mut self, text: &str) {
        if self.count == 0 {
            self.sample = tidy(text).chars().take(30).collect();
        }
        self.count += 1;
    }

    /// A name that chooses this field alone.
    pub(crate) fn label(&self) -> String {
        match (self.speaker.as_ref().and(self.tier.as_ref()), &self.tag, self.column) {
            (Some(tier), ..) => tier.clone(),
            (_, Some(tag), _) if self.name.is_empty() => tag.clone(),
            (_, Some(tag), _) => format!("{}:{tag}", self.name),
            (.., Some(column)) if self.name.is_empty() => (column + 1).to_string(),
            _ => self.name.clone(),
        }
    }

    pub(crate) fn language(&self) -> Option<String> {
        match &self.tag {
            Some(tag) => language_code(tag).or_else(|| Some(fold(tag))),
            None if self.role == Role::Unknown => language_code(&self.name),
            None => None,
        }
    }

    /// Whether it may be taken for one side of a corpus without being named.
    pub(crate) fn is_text(&self) -> bool {
        self.count > 0 && !matches!(self.role, Role::Analysis | Role::Other)
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        let name = fold(name);
        !name.is_empty() && (name == fold(&self.name) || name == fold(&self.label()))
    }

    fn is_tagged(&self, name: &str) -> bool {
        self.is_text() && self.tag.as_ref().is_some_and(|tag| fold(tag) == fold(name))
    }

    fn is_in(&self, code: &str) -> bool {
        let untagged = (self.role == Role::Unknown).then_some(&self.name);
        self.is_text() && self.tag.as_ref().or(untagged).is_some_and(|name| means(name, code))
    }

    /// As `Spanish text` and `ft-es` mention Spanish.
    fn mentions(&self, code: &str) -> bool {
        let mentioned = |word: &String| language_code(word).is_some_and(|found| found == code);
        self.is_text() && self.tag.is_none() && words(&self.name).iter().any(mentioned)
    }

    fn is_at(&self, position: &str) -> bool {
        let letter = |column| u8::try_from(column + 97).ok().map(|c| char::from(c).to_string());
        self.column.is_some_and(|column| {
            position == (column + 1).to_string() || letter(column) == Some(fold(position))
        })
    }
}

/// The fields that `name` may mean: by name, by language, or by a column's number or letter.
///
/// `clash` tells whether some fields compete for one record. Fields that never do, such as `es`
/// and `es-MX` in different units of a translation memory, are all meant.
pub(crate) fn find(fields: &[Field], name: &str, clash: &dyn Fn(&[usize]) -> bool) -> Vec<usize> {
    let all = |test: &dyn Fn(&Field) -> bool| -> Vec<usize> {
        (0..fields.len()).filter(|&index| test(&fields[index])).collect()
    };
    let code = language_code(name).unwrap_or_default();
    // Beside a column headed `Indonesian`, `id` does not mean the one headed `ID`.
    let is_a_language = fields.iter().any(|field| field.is_in(&code));
    let is_called =
        |field: &Field| field.is_called(name) && !(is_a_language && field.role == Role::Other);
    let exact = all(&|field| is_called(field) || field.is_tagged(name));
    let related = all(&|field| is_called(field) || field.is_in(&code));
    let names_a_region = name.contains(['-', '_']);
    if !names_a_region && related.len() > exact.len() && !clash(&related) {
        return related;
    }
    let choices =
        [exact, related, all(&|field| field.mentions(&code)), all(&|field| field.is_at(name))];
    let mut found = choices.into_iter().find(|found| !found.is_empty()).unwrap_or_default();

    // A phonetic spelling or an audio track (`-fonipa`, `-x-audio`) yields to the ordinary one.
    let is_ordinary = |&index: &usize| {
        let tag = fields[index].tag.as_deref().map(fold);
        !tag.is_some_and(|tag| tag.contains("-x-") || tag.contains("-fon"))
    };
    if found.iter().any(is_ordinary) && clash(&found) {
        found.retain(is_ordinary);
    }
    // A language that is mostly translated into is now and then typed as the text, and vice versa.
    let is_declared = |&index: &usize| fields[index].tag.is_some() && fields[index].is_in(&code);
    if let Some(&usual) = found.iter().max_by_key(|&&index| fields[index].count)
        && found.iter().all(is_declared)
        && clash(&found)
    {
        found.retain(|&index| fields[index].role == fields[usual].role);
    }
    found
}

/// Lists fields for a user who has to choose among them.
pub(crate) fn describe(fields: &[Field]) -> String {
    const MOST: usize = 40;
    let filled = || fields.iter().filter(|field| field.count > 0);
    let mut items: Vec<String> = filled()
        .take(MOST)
        .map(|field| format!("{} ({} × “{}”)", field.label(), field.count, field.sample))
        .collect();
    match filled().count() {
        0 => items.push("no text".into()),
        1..=MOST => {}
        count => items.push(format!("and {} more", count - MOST)),
    }
    items.join(", ").replace(char::is_control, " ")
}
