//! Translates a document by editing it in place, so that whatever is not text stays as it was.
//!
//! 1. Each format finds the passages of its file, as runs of text between pieces of markup.
//! 2. The caller translates [`Document::texts`], at its own pace.
//! 3. `share` cuts each translation among its passage's runs, and [`Document::write`] puts them in.

mod html;
mod linguistic;
mod markdown;
mod office;
mod part;
mod plain;
mod scripture;
mod share;
mod subtitles;

use self::part::Part;
use crate::{
    Encoding, Error, ErrorKind,
    decode::declaration,
    error::Result,
    format::{Format, extension},
    syntax::archive::Archive,
};

/// The largest document. A long book is about 2 MB of text; the rest is room for pictures.
pub const MAX_DOCUMENT_BYTES: usize = 200 << 20;

const MAX_UNPACKED_BYTES: u64 = 400 << 20;

/// The most text and markup in one document, which bounds the memory that it takes to edit.
const MAX_TEXT_BYTES: usize = 64 << 20;

/// Stands for the model's name in what we add to a file. Decoded text never holds a NUL.
const MODEL: &str = "\0";

#[derive(Clone, Debug, Default)]
pub struct DocumentOptions {
    /// Empty if it is not known.
    pub from: String,
    pub to: String,
    /// The column of a table or the tier of an ELAN file, where the language does not name it.
    pub column: Option<String>,
    pub encoding: Encoding,
}

/// Whether a file of this name has more structure than lines of text.
pub fn is_document(name: &str) -> bool {
    Format::of(name, b"") != Format::Text || ["sfm", "xml"].contains(&extension(name).as_str())
}

/// A file that has been cut into texts to translate.
pub struct Document {
    /// The original, if it is an archive of parts.
    archive: Option<Vec<u8>>,
    has_byte_order_mark: bool,
    parts: Vec<Part>,
    texts: Vec<String>,
    passage_count: usize,
}

impl Document {
    /// Opens a file. `name` tells its format, and errors quote it.
    pub fn open(name: &str, bytes: &[u8], options: &DocumentOptions) -> Result<Self> {
        let format = Format::of(name, bytes);
        let is_archive = matches!(format, Format::Docx | Format::Odt);
        let limit = if is_archive { MAX_DOCUMENT_BYTES } else { MAX_TEXT_BYTES };
        let parts = check_size(bytes.len(), limit).and_then(|()| match format {
            Format::Docx => office::docx(&mut Archive::open(bytes, MAX_UNPACKED_BYTES)?),
            Format::Odt => office::odt(&mut Archive::open(bytes, MAX_UNPACKED_BYTES)?),
            _ => Ok(vec![text_part(name, format, bytes, options)?]),
        });
        let parts = parts.map_err(|error| error.in_file(name))?;

        let passages = || parts.iter().flat_map(|part| &part.passages);
        let mut texts: Vec<String> = passages().map(|passage| passage.text.clone()).collect();
        let passage_count = texts.len();
        texts.extend(passages().flat_map(share::phrases).map(String::from));
        let has_byte_order_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
        Ok(Self {
            archive: is_archive.then(|| bytes.to_vec()),
            has_byte_order_mark,
            parts,
            texts,
            passage_count,
        })
    }

    /// Everything to translate: the passages in order, and then each phrase that has a style of
    /// its own. A phrase's translation only shows which words of its passage get that style.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// How many of [`Self::texts`] are passages, as a side-by-side view would show them.
    pub fn passage_count(&self) -> usize {
        self.passage_count
    }

    /// The same kind of file, in UTF-8, given one translation for each of [`Self::texts`].
    pub fn write(&self, translations: &[impl AsRef<str>], model: &str) -> Result<Vec<u8>> {
        if translations.len() != self.texts.len() {
            let cause =
                format!("got {} translations for {} texts", translations.len(), self.texts.len());
            return Err(Error::new(ErrorKind::Misaligned, cause));
        }
        // The name goes into comments, attributes and cells alike, so it keeps only what is safe in all.
        let is_safe = |c: char| c.is_alphanumeric() || " ._-()".contains(c);
        let model: String =
            model.chars().map(|c| if is_safe(c) { c } else { '_' }).take(100).collect();
        let model = model.replace("--", "-_");

        let (passages, phrases) = translations.split_at(self.passage_count);
        let (mut passages, mut phrases) =
            (passages.iter().map(AsRef::as_ref), phrases.iter().map(AsRef::as_ref));
        let parts: Vec<(&str, String)> = self
            .parts
            .iter()
            .map(|part| (part.name.as_str(), part.write(&mut passages, &mut phrases, &model)))
            .collect();
        match &self.archive {
            Some(bytes) => Archive::open(bytes, MAX_UNPACKED_BYTES)?.rewrite(&parts),
            None => Ok([if self.has_byte_order_mark { "\u{feff}" } else { "" }, &parts[0].1]
                .concat()
                .into()),
        }
    }
}

/// What a file says of itself, where its format has a place for that.
fn notice() -> String {
    format!("Machine translation by Byteglot (model {MODEL}). It may contain errors.")
}

fn check_size(bytes: usize, limit: usize) -> Result<()> {
    if bytes > limit {
        let cause =
            format!("the document is larger than {} MB; translate it in parts", limit >> 20);
        return Err(Error::new(ErrorKind::TooLarge, cause));
    }
    Ok(())
}

/// Decodes a file that will be written back as UTF-8, and makes it declare so.
fn decode_for_editing(format: Format, bytes: &[u8], encoding: Encoding) -> Result<String> {
    let mut text = format.decode(bytes, encoding)?;
    let label = format.encoding_key().and_then(|key| declaration(text.as_bytes(), key));
    let is_other = |label: &str| {
        encoding_rs::Encoding::for_label(label.as_bytes())
            .is_some_and(|found| found != encoding_rs::UTF_8)
    };
    if let Some(label) = label.filter(|label| is_other(&text[label.clone()])) {
        text.replace_range(label, "UTF-8");
    }
    Ok(text)
}

fn text_part(name: &str, format: Format, bytes: &[u8], options: &DocumentOptions) -> Result<Part> {
    let text = || decode_for_editing(format, bytes, options.encoding);
    match format {
        Format::Text => Ok(plain::lines(&text()?)),
        Format::Table => plain::column(&text()?, extension(name) != "csv", options),
        Format::Markdown => Ok(markdown::read(&text()?)),
        Format::Html => Ok(html::read(&text()?, options)),
        Format::Subtitles => subtitles::read(&text()?, options),
        Format::Usfm => Ok(scripture::read(&text()?)),
        Format::Flex => linguistic::flex(&text()?, options),
        Format::Elan => linguistic::elan(&text()?, options),
        _ => {
            let cause = "this kind of file cannot be translated; save it as .docx, .odt, .txt, .md, \
                         .html, .srt, .vtt, .csv, .tsv, .flextext, .eaf or .usfm";
            Err(Error::new(ErrorKind::Unsupported, cause))
        }
    }
}
