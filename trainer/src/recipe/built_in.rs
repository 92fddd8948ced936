//! The recipes inside the command, and what lets them serve a user's own text.

use std::path::Path;

use anyhow::{Result, bail};

use super::{Recipe, Stage};
use crate::{commands::UsageError, data::canonical};

pub struct BuiltIn {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! from_files {
    ($($name:literal),* $(,)?) => {
        &[$(BuiltIn { name: $name, text: include_str!(concat!("../../recipes/", $name, ".toml")) }),*]
    };
}

pub const ALL: &[BuiltIn] = from_files![
    "compact",
    "tiny",
    "adapt",
    "correct",
    "distil",
    "bmnmt",
    "bmnmt-iwslt",
    "bmnmt-small",
    "b-n",
    "w-n",
    "w-m",
    "t-h",
    "t-hl",
    "t-e",
    "t-e+p",
    "f-e2",
    "nict",
    "nict-base",
    "nict-multi",
    "nict-tags",
    "nict-mix",
];

impl BuiltIn {
    /// The first sentence of its opening comment.
    pub fn summary(&self) -> &'static str {
        let first_line = self.text.lines().next().unwrap_or_default().trim_start_matches("# ");
        first_line.split(". ").next().unwrap_or_default().trim_end_matches('.')
    }
}

/// `None` means that `name` is the path of a file, starting at `folder`.
pub fn find(name: &Path, folder: &Path) -> Result<Option<&'static BuiltIn>> {
    let is_file = folder.join(name).is_file();
    let is_meant = |recipe: &&BuiltIn| {
        name == Path::new(recipe.name)
            || !is_file && name.as_os_str().eq_ignore_ascii_case(recipe.name)
    };
    let found = ALL.iter().find(is_meant);
    if found.is_none() && name.extension().is_none() && !is_file {
        let names: Vec<&str> = ALL.iter().map(|recipe| recipe.name).collect();
        bail!(UsageError(format!(
            "there is no recipe {}; name a TOML file, or one of: {}",
            name.display(),
            names.join(", ")
        )));
    }
    Ok(found)
}

impl Recipe {
    /// Leaves out the text that it lists, for other text to take its place. Gives the names of the
    /// stages that were for that text alone.
    pub fn remove_texts(&mut self) -> Vec<String> {
        (self.corpora, self.monolingual, self.dev) = Default::default();
        self.stages.iter_mut().for_each(|stage| stage.weights.clear());
        self.remove_stages(|stage| !stage.only.is_empty())
    }

    /// Gives the names of the optional stages that would have needed monolingual text.
    pub fn remove_idle_stages(&mut self) -> Vec<String> {
        let has_text = !self.monolingual.is_empty();
        self.remove_stages(|stage| {
            stage.optional && stage.denoise + stage.back_translate > 0.0 && !has_text
        })
    }

    fn remove_stages(&mut self, is_idle: impl Fn(&Stage) -> bool) -> Vec<String> {
        self.stages.extract_if(.., |stage| is_idle(stage)).map(|stage| stage.name).collect()
    }

    /// The `[from, to]` codes of its corpora, each way that they are trained.
    pub fn directions(&self) -> Vec<[String; 2]> {
        let both = self.corpora.iter().flat_map(|corpus| {
            let [from, to] = [&corpus.from, &corpus.to].map(|name| canonical(name));
            let backward = corpus.both_ways.then(|| [to.clone(), from.clone()]);
            [[from, to]].into_iter().chain(backward)
        });
        both.collect()
    }
}

#[cfg(test)]
mod tests {
    use byteglot_core::model::Layout;

    use super::*;

    fn recipe(name: &str) -> Recipe {
        Recipe::find(Path::new(name)).unwrap().0
    }

    #[test]
    fn every_file_is_built_in_and_serves_other_text() {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/recipes")).unwrap();
        assert_eq!(files.count(), ALL.len());
        for BuiltIn { name, .. } in ALL {
            let mut recipe = recipe(&name.to_uppercase());
            recipe.remove_texts();
            recipe.remove_idle_stages();
            recipe.check().unwrap_or_else(|error| panic!("{name}: {error}"));
        }
    }

    #[test]
    fn bmnmt_has_the_papers_size() {
        let parameters = Layout::new(&recipe("bmnmt").model).parameters();
        assert_eq!((parameters as f64 / 1e5).round(), 263.0);
    }

    #[test]
    fn nicts_denoising_stages_make_one_schedule() {
        let mut first_step = 0;
        let mut dropouts = Vec::new();
        for stage in recipe("nict").stages.iter().filter(|stage| stage.denoise == 1.0) {
            let steps = stage.steps.unwrap();
            for step in [1, 5_000, 10_000, steps / 2, steps] {
                let overall = (first_step + step) as f64;
                let expected = 3e-4 * (overall / 1e4).min((5e5 - overall) / 4.9e5);
                let rate = stage.learning_rate_at(step, step as f64 / steps as f64);
                assert!((rate - expected).abs() < 1e-7, "{rate} at step {overall}");
            }
            dropouts.push((first_step, stage.dropout));
            first_step += steps;
        }
        assert_eq!(dropouts, [(0, 0.1), (250_000, 0.05), (400_000, 0.0)]);
        assert_eq!(first_step, 500_000);
    }
}
