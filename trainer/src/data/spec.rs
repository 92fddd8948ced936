//! The data part of a recipe.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use byteglot_core::text::{Language, Spelling};
use byteglot_formats::{Encoding, ReadOptions};
use serde::{Deserialize, Serialize};

use super::monolingual::MonolingualCleaning;

/// Everything that decides what a model is trained on.
pub struct DataSpec<'a> {
    /// Of two equal pairs the earlier is kept, so the better corpora come first.
    pub corpora: &'a [CorpusSpec],
    pub monolingual: &'a [MonolingualSpec],
    pub dev: &'a [DevSpec],
    /// The `[languages.xx]` tables, by language code.
    pub spellings: &'a BTreeMap<String, Spelling>,
    pub cleaning: &'a Cleaning,
    /// Where relative paths start.
    pub root: &'a Path,
    pub encoding: Encoding,
    /// The languages of a model that training continues from. They keep their rules and order.
    pub known_languages: &'a [Language],
    /// With no dev set, sets a sample of the corpora aside as one.
    pub hold_out: bool,
}

/// A model travels, so its card gives no more of a path than the part below the user's folders.
pub fn card_name(path: &Path) -> String {
    let is_local = path.components().all(|part| matches!(part, Component::Normal(_)));
    let shown = if is_local { path.as_os_str() } else { path.file_name().unwrap_or(".".as_ref()) };
    shown.to_string_lossy().into_owned()
}

/// Where the two sides are in a file whose languages do not name them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// The source's column, tier or marker, where its language does not name it. Repeat it if the
    /// files differ
    #[arg(long, value_name = "NAME")]
    pub source: Vec<String>,
    /// The same for the target
    #[arg(long, value_name = "NAME")]
    pub target: Vec<String>,
    /// The one sheet of a workbook to read
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

impl Selection {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn options(&self, encoding: Encoding) -> ReadOptions {
        let Self { source, target, sheet } = self.clone();
        ReadOptions { encoding, source, target, sheet, verbatim: false }
    }
}

/// A regular expression and what replaces each match, where `${1}` is its first group.
pub type Replacement = [String; 2];

/// The first and last of a run of lines, counted from 1.
pub type LineRange = [usize; 2];

/// A `[[corpus]]` table: translated text to learn from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CorpusSpec {
    /// A prefix (`PATH.gn`, `PATH.es`), a corpus file or a folder.
    pub path: PathBuf,
    pub from: String,
    pub to: String,
    /// How often its pairs are drawn, against other corpora of the same direction.
    #[serde(default = "one")]
    pub weight: f32,
    /// Marks text whose manner the model should not take on, such as `legal` or `machine`.
    /// Translation uses no tag.
    pub domain: Option<String>,
    /// `false` trains `from` into `to` only, as when the `from` side is machine output.
    #[serde(default = "yes")]
    pub both_ways: bool,

    /// More paths to read with `path` as one corpus, such as the other of two subtitle files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub with: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "Selection::is_empty")]
    pub select: Selection,
    /// Uses these lines only.
    pub lines: Option<LineRange>,
    /// Uses this part of the lines, evenly spaced.
    pub fraction: Option<f64>,
    /// By language: uses only the pairs in which that side matches a regular expression.
    #[serde(default)]
    pub only_matching: BTreeMap<String, String>,
    /// Lines to leave out.
    #[serde(default)]
    pub skip: Vec<LineRange>,
    /// Lines whose sides are the wrong way round.
    #[serde(default)]
    pub swap: Vec<LineRange>,
    /// By language: leaves out pairs in which that side matches a regular expression.
    #[serde(default)]
    pub skip_matching: BTreeMap<String, String>,
    /// By language: replacements made in order, before any other repair.
    #[serde(default)]
    pub replace: BTreeMap<String, Vec<Replacement>>,
    /// The tables of `[cleaning.respellings]` to apply, by language.
    #[serde(default)]
    pub respell: BTreeMap<String, String>,
    /// The languages whose side gets a capital and a full stop, unless it is only a word or two.
    #[serde(default)]
    pub sentence_case: Vec<String>,

    /// Who made the text, for the model's card.
    pub credit: Option<String>,
    /// Its licence, for the model's card.
    pub terms: Option<String>,
}

fn one() -> f32 {
    1.0
}

fn yes() -> bool {
    true
}

impl CorpusSpec {
    /// A corpus with every optional key at its default.
    pub fn new(path: impl Into<PathBuf>, from: &str, to: &str) -> Self {
        Self {
            path: path.into(),
            from: from.into(),
            to: to.into(),
            weight: one(),
            domain: None,
            both_ways: yes(),
            with: Vec::new(),
            select: Selection::default(),
            lines: None,
            fraction: None,
            only_matching: BTreeMap::new(),
            skip: Vec::new(),
            swap: Vec::new(),
            skip_matching: BTreeMap::new(),
            replace: BTreeMap::new(),
            respell: BTreeMap::new(),
            sentence_case: Vec::new(),
            credit: None,
            terms: None,
        }
    }

    /// The same pairs, read from `to` into `from`.
    pub fn turn_round(&mut self) {
        std::mem::swap(&mut self.from, &mut self.to);
        std::mem::swap(&mut self.select.source, &mut self.select.target);
    }

    /// Whether a line, counted from 1, is in its `fraction`.
    pub(super) fn samples(&self, line: usize) -> bool {
        let taken = |lines: f64| self.fraction.map_or(lines, |fraction| (lines * fraction).ceil());
        taken(line as f64) > taken(line as f64 - 1.0)
    }
}

/// A `[[monolingual]]` table: untranslated text, one sentence a line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MonolingualSpec {
    pub path: PathBuf,
    pub language: String,
    /// Leaves out lines that match this regular expression.
    pub skip_matching: Option<String>,
    /// Who made the text, for the model's card.
    pub credit: Option<String>,
    /// Its licence, for the model's card.
    pub terms: Option<String>,
}

/// A `[[dev]]` table: translated text that is scored and never trained on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DevSpec {
    pub path: PathBuf,
    pub from: String,
    pub to: String,
    #[serde(default, skip_serializing_if = "Selection::is_empty")]
    pub select: Selection,
}

/// The `[cleaning]` table. Empty sides and overlap with a dev set are always dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cleaning {
    /// The longest side kept, in bytes.
    pub max_bytes: usize,
    /// Cuts longer text into shorter pairs. On unless `max_bytes` was lowered.
    pub split_long: Option<bool>,
    /// How many times longer one side may be than the other, beyond what is usual in its corpus.
    pub max_ratio: f32,
    /// The longest side of a pair, in tokens as `filter` estimates them.
    pub max_tokens: Option<usize>,
    /// Drops pairs of over 20 tokens in which one side has this many times the other's, or more.
    pub token_ratio: Option<f32>,
    /// The least share of a side's letters that must be in the scripts of its corpus.
    pub min_script_share: f32,
    /// Keeps pairs with a side that looks like the other side's language, as swapped and
    /// untranslated lines do.
    pub keep_wrong_language: bool,
    /// Keeps repeated pairs.
    pub keep_duplicates: bool,
    /// Keeps pairs whose sides are the same text.
    pub keep_copies: bool,
    /// By language: replacements made in all its training text, after each corpus's own. Rules
    /// that should apply to typed text too belong in `[languages.xx]`.
    pub replace: BTreeMap<String, Vec<Replacement>>,
    /// Named conversions from one spelling to another, for corpora to use. They work within each
    /// word, in lower case, and spare the words that the other side has too: names and loans.
    pub respellings: BTreeMap<String, Vec<Replacement>>,
    pub monolingual: MonolingualCleaning,
}

impl Default for Cleaning {
    fn default() -> Self {
        Self {
            max_bytes: 1024,
            split_long: None,
            max_ratio: 2.5,
            max_tokens: None,
            token_ratio: None,
            min_script_share: 0.5,
            keep_wrong_language: false,
            keep_duplicates: false,
            keep_copies: false,
            respellings: BTreeMap::new(),
            monolingual: MonolingualCleaning::default(),
            replace: BTreeMap::new(),
        }
    }
}
