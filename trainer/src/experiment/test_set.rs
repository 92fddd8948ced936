//! The pairs that a grid scores its systems on.

use std::path::Path;

use anyhow::{Result, ensure};
use byteglot_formats::Encoding;
use xxhash_rust::xxh3::xxh3_64;

use super::grid::{Grid, Test, hashed};
use crate::{
    data::{DevSet, DevSpec},
    files,
};

pub struct TestSet {
    /// Its name with a hash of its text.
    pub file_name: String,
    pub set: DevSet,
}

impl TestSet {
    pub fn load(test: &Test, grid: &Grid, corpora: &Path) -> Result<Self> {
        let Test { path, from, to, lines, .. } = test;
        let is_code = |code: &String| !code.contains(std::path::is_separator);
        ensure!(is_code(from) && is_code(to), "the test {} needs two language codes", test.name());
        let (path, from, to) = (path.clone(), from.clone(), to.clone());
        let spec = DevSpec { path, from, to, select: Default::default() };
        let whole = DevSet::load(&spec, corpora, Encoding::default())?;
        let most_bytes = grid.form.test_bytes.unwrap_or(usize::MAX);
        // A corpus has empty sides that a published test set, which is scored whole, does not.
        let least_bytes = usize::from(lines.is_some());
        let fits = |side: &String| (least_bytes..=most_bytes).contains(&side.trim().len());
        let pairs = whole.sources.into_iter().zip(whole.targets);
        let (sources, targets) = pairs.filter(|pair| fits(&pair.0) && fits(&pair.1)).unzip();
        let set = DevSet { name: test.name(), sources, targets, ..whole }.sample(
            lines.iter().chain(&grid.form.test_lines).min().map_or(usize::MAX, |most| most.get()),
        );
        ensure!(!set.sources.is_empty(), "no pair of the test {} is within test_bytes", set.name);
        let text = [&set.sources, &set.targets].map(|side| xxh3_64(side.join("\n").as_bytes()));
        Ok(Self { file_name: hashed(&set.name, text), set })
    }

    /// Writes both sides into `folder`, and gives the dev set that training can read them as.
    pub fn write(&self, folder: &Path) -> Result<DevSpec> {
        let DevSet { from, to, sources, targets, .. } = &self.set;
        let path = std::path::absolute(folder.join(&self.file_name))?;
        for (code, side) in [(from, sources), (to, targets)] {
            files::write_lines(&path.with_added_extension(code), side)?;
        }
        Ok(DevSpec { path, from: from.clone(), to: to.clone(), select: Default::default() })
    }
}
