//! Recipes that extend others. Each is a layer of TOML, laid over those of its `base`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, de::IntoDeserializer};
use toml::{Table, Value, de::DeTable};

use super::{Recipe, Stage, built_in, with_nearest_name};

const BASE: &str = "base";
const EVERY_STAGE: &str = "every_stage";
const STAGES: &str = "stage";
/// A layer adds to these lists. It replaces any other.
const TEXTS: [&str; 3] = ["corpus", "monolingual", "dev"];

#[derive(Clone, Default)]
pub struct Layers {
    merged: Table,
    /// A base that two layers share is laid once, or it would undo the first of them.
    laid: Vec<PathBuf>,
    /// The recipes whose bases are being laid.
    waiting: Vec<PathBuf>,
}

impl Layers {
    /// Lays a built-in recipe, or a file whose path starts at `folder`.
    pub fn add_named(&mut self, name: &Path, folder: &Path) -> Result<()> {
        let path = folder.join(name);
        let (identity, text) = match built_in::find(name, folder)? {
            Some(recipe) => (recipe.name.into(), recipe.text.to_owned()),
            None => {
                let read =
                    || std::io::Result::Ok((path.canonicalize()?, std::fs::read_to_string(&path)?));
                read().with_context(|| format!("cannot read {}", path.display()))?
            }
        };
        ensure!(!self.waiting.contains(&identity), "{} is its own base", path.display());
        if self.laid.contains(&identity) {
            return Ok(());
        }
        self.waiting.push(identity);
        self.add_text(&text, path.parent().unwrap_or(folder))
            .with_context(|| path.display().to_string())?;
        self.laid.extend(self.waiting.pop());
        Ok(())
    }

    pub fn add_text(&mut self, text: &str, folder: &Path) -> Result<()> {
        check_keys(text).map_err(|error| with_line(&error, text))?;
        self.add(text.parse()?, folder)
    }

    /// Lays the bases of `layer`, whose paths start at `folder`, and then its own keys.
    pub fn add(&mut self, mut layer: Table, folder: &Path) -> Result<()> {
        let bases = match layer.remove(BASE) {
            Some(Value::Array(bases)) => bases,
            base => Vec::from_iter(base),
        };
        for base in bases {
            let name =
                base.as_str().context("`base` must be a recipe's name, or a list of them")?;
            self.add_named(Path::new(name), folder)?;
        }
        if layer.contains_key(STAGES) || layer.contains_key(EVERY_STAGE) {
            self.add_stages(layer.remove(EVERY_STAGE), layer.remove(STAGES))?;
        }
        for list in TEXTS {
            if let (Some(Value::Array(earlier)), Some(Value::Array(own))) =
                (self.merged.get(list), layer.get_mut(list))
            {
                own.splice(..0, earlier.iter().cloned());
            }
        }
        merge(&mut self.merged, layer);
        Ok(())
    }

    /// A layer that lists stages has just those. Each starts from the inherited stage of its name,
    /// or else from the last one.
    fn add_stages(&mut self, every: Option<Value>, own: Option<Value>) -> Result<()> {
        let mut stages: Vec<Table> =
            self.merged.remove(STAGES).map(typed).transpose()?.unwrap_or(vec![Table::new()]);
        let every: Table = every.map(typed).transpose()?.unwrap_or_default();
        stages.iter_mut().for_each(|stage| merge_stage(stage, every.clone()));
        if let Some(own) = own.map(typed::<Vec<Table>>).transpose()? {
            let extended = own.into_iter().map(|own| {
                let namesake = stages.iter().find(|stage| stage.get("name") == own.get("name"));
                let mut stage = namesake.or(stages.last()).cloned().unwrap_or_default();
                merge_stage(&mut stage, own);
                stage
            });
            stages = extended.collect();
        }
        self.merged.insert(STAGES.into(), stages.into());
        Ok(())
    }

    /// The keys that some layer sets, as one recipe with no base.
    pub fn to_toml(&self) -> String {
        self.merged.to_string()
    }

    pub fn recipe(&self) -> Result<Recipe> {
        let recipe: Recipe = typed(self.merged.clone().into())?;
        recipe.check()?;
        Ok(recipe)
    }
}

fn merge(below: &mut Table, above: Table) {
    for (key, value) in above {
        match (below.get_mut(&key), value) {
            (Some(Value::Table(below)), Value::Table(above)) => merge(below, above),
            (_, value) => drop(below.insert(key, value)),
        }
    }
}

fn merge_stage(below: &mut Table, above: Table) {
    // TOML cannot unset a key, and the second of each pair would override the first.
    for (key, overriding) in
        [("epochs", "steps"), ("warmup_steps", "warmup_epochs"), ("batch_bytes", "gpu_batch_bytes")]
    {
        if above.contains_key(key) {
            below.remove(overriding);
        }
    }
    merge(below, above);
}

fn typed<T: for<'de> Deserialize<'de>>(value: Value) -> Result<T> {
    match value.try_into() {
        Ok(typed) => Ok(typed),
        Err(error) => bail!("{}", with_nearest_name(error.message())),
    }
}

/// Reads one layer as if it were a whole recipe, while its mistakes still have a line.
fn check_keys(text: &str) -> Result<(), toml::de::Error> {
    let mut layer = DeTable::parse(text)?;
    layer.get_mut().remove(BASE);
    if let Some(every) = layer.get_mut().remove(EVERY_STAGE) {
        Stage::deserialize(every.into_deserializer())?;
    }
    Recipe::deserialize(layer.into_deserializer()).map(drop)
}

/// A mistake in `text`, in one line.
pub fn with_line(error: &toml::de::Error, text: &str) -> anyhow::Error {
    let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
    anyhow!("line {line}: {}", with_nearest_name(error.message()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(files: &[(&str, &str)]) -> Result<Recipe> {
        let folder = tempfile::tempdir()?;
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text)?;
        }
        Ok(Recipe::find(&folder.path().join(files[0].0))?.0)
    }

    #[test]
    fn tables_merge_texts_add_up_and_a_shared_base_is_laid_once() {
        let corpus = |path| format!("[[corpus]]\npath = '{path}'\nfrom = 'aa'\nto = 'bb'\n");
        let recipe = find(&[
            ("top.toml", &format!("base = ['left.toml', 'right.toml']\n{}", corpus("top"))),
            ("left.toml", "base = 'root.toml'\nmodel.heads = 4"),
            ("right.toml", "base = 'root.toml'\nseed = 7"),
            ("root.toml", &format!("base = 'TINY'\n{}", corpus("root"))),
        ])
        .unwrap();
        assert_eq!((recipe.seed, recipe.model.heads, recipe.model.width), (7, 4, 64));
        let paths: Vec<_> = recipe.corpora.iter().map(|corpus| corpus.path.clone()).collect();
        assert_eq!(paths, ["root", "top"].map(PathBuf::from));
    }

    #[test]
    fn a_stage_starts_from_its_namesake_or_the_last() {
        let base = "stage = [{ name = 'a', steps = 1 }, { name = 'b', steps = 2 }]";
        let own = "base = 'base.toml'\nevery_stage.dropout = 0.5\n\
                   stage = [{ name = 'c' }, { name = 'a', dropout = 0.1 }, { epochs = 3 }]";
        let stages = find(&[("own.toml", own), ("base.toml", base)]).unwrap().stages;
        let found: Vec<_> = stages.iter().map(|stage| (stage.steps, stage.dropout)).collect();
        assert_eq!(found, [(Some(2), 0.5), (Some(1), 0.1), (None, 0.5)]);
    }

    #[test]
    fn mistakes_name_their_file_and_line() {
        for (base, expected) in [
            ("base = 'own.toml'", "own.toml is its own base"),
            ("base = 'bmnnt'", "base.toml: there is no recipe bmnnt"),
            ("base = 3", "`base` must be a recipe's name"),
            ("[every_stage]\ndropuot = 0", "base.toml: line 2: unknown key `dropuot`"),
        ] {
            let error = find(&[("own.toml", "base = 'base.toml'"), ("base.toml", base)]);
            let message = format!("{:#}", error.unwrap_err());
            assert!(message.contains(expected), "{expected:?} is not in {message:?}");
        }
    }
}
