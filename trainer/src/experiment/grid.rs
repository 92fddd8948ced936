//! A grid's file: the systems to compare, their test sets, and the sizes that it runs at.

use std::{
    collections::HashSet,
    fmt,
    num::{NonZeroU64, NonZeroUsize},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use byteglot_core::{file::MAX_MEMBERS, search::MAX_BEAM};
use serde::{Deserialize, Serialize};
use toml::Table;
use xxhash_rust::xxh3::xxh3_64;

use crate::recipe::{Layers, with_line};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    /// The papers' models, for a GPU
    Full,
    /// For two cores
    Small,
    /// Seconds, to try the grid; its scores mean nothing
    Tiny,
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GridFile {
    question: String,
    #[serde(default)]
    compare: Vec<[String; 2]>,
    #[serde(default)]
    recipe: Table,
    #[serde(default)]
    test: Vec<Test>,
    system: Vec<System>,
    full: Option<Form>,
    small: Option<Form>,
    tiny: Option<Form>,
}

/// A grid at one size.
pub struct Grid {
    pub question: String,
    pub size: Size,
    pub form: Form,
    pub systems: Vec<System>,
    /// Names of systems, or of rows such as `permuted z=4`.
    pub compare: Vec<[String; 2]>,
    /// Where the paths of its recipes start.
    pub folder: PathBuf,
    common_recipe: Table,
}

/// A `[full]`, `[small]` or `[tiny]` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Form {
    /// For each member of a system whose `share` is 1.
    pub steps: NonZeroU64,
    pub seeds: Vec<u64>,
    pub beam: usize,
    /// The sizes of ensemble to score. Systems get as many members as the largest.
    #[serde(default)]
    pub ensembles: Vec<usize>,
    /// Leaves out the test pairs that have a longer side.
    pub test_bytes: Option<usize>,
    /// The most pairs of each test set, evenly spaced.
    pub test_lines: Option<NonZeroUsize>,
    #[serde(default)]
    recipe: Table,
    /// In place of the grid's.
    #[serde(default, rename = "test")]
    pub tests: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    name: Option<String>,
    pub path: PathBuf,
    pub from: String,
    pub to: String,
    /// Takes this many pairs, evenly spaced. So a corpus can give up a test set of its own.
    pub lines: Option<NonZeroUsize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct System {
    pub name: String,
    #[serde(default)]
    recipe: Table,
    #[serde(default)]
    full: AtSize,
    #[serde(default)]
    small: AtSize,
    #[serde(default)]
    tiny: AtSize,
    /// Its steps, as a multiple of the form's.
    pub share: Option<f64>,
    /// Trains a model for each direction that is tested, and divides its steps among them.
    #[serde(default)]
    pub each_direction: bool,
    /// The earlier system that it goes on from, or a model file.
    pub init: Option<String>,
    /// In place of the form's.
    pub ensembles: Option<Vec<usize>>,
    /// The names of the test sets to score, if not all those in its directions.
    pub tests: Option<Vec<String>>,
}

/// What a system changes at one size: its share, and more of its recipe.
#[derive(Default, Deserialize)]
struct AtSize {
    share: Option<f64>,
    #[serde(flatten)]
    recipe: Table,
}

impl System {
    fn at(&self, size: Size) -> &AtSize {
        match size {
            Size::Full => &self.full,
            Size::Small => &self.small,
            Size::Tiny => &self.tiny,
        }
    }
}

impl Test {
    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("{}-{}", self.from, self.to))
    }
}

impl Grid {
    pub fn open(path: &Path, size: Size) -> Result<Self> {
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let folder = std::path::absolute(path)?.with_file_name("");
        Self::parse(&text, size, folder).with_context(|| path.display().to_string())
    }

    fn parse(text: &str, size: Size, folder: PathBuf) -> Result<Self> {
        let file: GridFile = toml::from_str(text).map_err(|error| with_line(&error, text))?;
        let form = match size {
            Size::Full => file.full,
            Size::Small => file.small,
            Size::Tiny => file.tiny,
        };
        let mut form =
            form.with_context(|| format!("it has no [{size}] table; try another --size"))?;
        if form.tests.is_empty() {
            form.tests = file.test;
        }
        let GridFile { question, compare, recipe: common_recipe, system: mut systems, .. } = file;
        for system in &mut systems {
            system.share = system.at(size).share.or(system.share);
        }
        let grid = Self { question, size, form, systems, compare, folder, common_recipe };
        grid.check()?;
        Ok(grid)
    }

    fn check(&self) -> Result<()> {
        let Form { seeds, beam, ensembles, tests, .. } = &self.form;
        ensure!((1..=MAX_BEAM).contains(beam), "beam must be from 1 to {MAX_BEAM}");
        let test_names: Vec<String> = tests.iter().map(Test::name).collect();
        one_or_more_distinct("seed", seeds.iter().map(u64::to_string))?;
        one_or_more_distinct("test", test_names.iter().cloned())?;
        one_or_more_distinct("system", self.systems.iter().map(|system| system.name.clone()))?;
        for System { name, share, ensembles: own, tests, .. } in &self.systems {
            let sizes = own.as_ref().unwrap_or(ensembles);
            ensure!(
                sizes.is_sorted_by(|a, b| a < b)
                    && sizes.iter().all(|size| (1..=MAX_MEMBERS).contains(size)),
                "ensembles must be rising numbers from 1 to {MAX_MEMBERS}"
            );
            let is_sound = share.is_none_or(|share| share > 0.0 && share <= 1000.0);
            ensure!(is_sound, "the share of {name:?} must be above 0, and at most 1000");
            for test in tests.iter().flatten() {
                ensure!(test_names.contains(test), "{name:?} names {test:?}, which is no test");
            }
        }
        Ok(())
    }

    /// The grid's recipe, then the system's, the size's, and the system's for that size.
    pub fn layers(&self, system: &System) -> Result<Layers> {
        let sized = &system.at(self.size).recipe;
        let mut layers = Layers::default();
        for layer in [&self.common_recipe, &system.recipe, &self.form.recipe, sized] {
            layers.add(layer.clone(), &self.folder)?;
        }
        Ok(layers)
    }
}

fn one_or_more_distinct(kind: &str, names: impl Iterator<Item = String>) -> Result<()> {
    let mut seen = HashSet::new();
    for name in names {
        ensure!(seen.insert(file_name(&name)), "it has the {kind} {name} twice");
    }
    ensure!(!seen.is_empty(), "it has no {kind}");
    Ok(())
}

/// A name as any file system takes it.
pub fn file_name(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '+', "-")
}

/// The name of a file or folder, which changes when `content` does.
pub fn hashed(label: &str, content: impl fmt::Debug) -> String {
    format!("{}-{:08x}", file_name(label), xxh3_64(format!("{content:?}").as_bytes()) as u32)
}
