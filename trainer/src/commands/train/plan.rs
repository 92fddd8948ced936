//! Chooses the recipe when the user names none, and loads its data.

use std::path::Path;

use anyhow::Result;
use byteglot_core::file::Model;

use super::Args;
use crate::{
    data::{Cleaning, DataSpec, Dataset, FEW_PAIRS, canonical},
    recipe::Recipe,
    train::is_begun,
};

/// From this many pairs on, a text is a corpus to adapt to, at some cost to other subjects.
const MOST_CORRECTIONS: usize = 1000;

pub struct Plan {
    pub recipe: Recipe,
    pub dataset: Dataset,
    /// What to tell the user about the recipe.
    pub notes: Vec<String>,
}

/// How the corpora become a dataset.
#[derive(Clone, Copy, PartialEq)]
enum Loading {
    Usual,
    NothingHeldOut,
    NothingSplit,
}

impl Args {
    pub(super) fn plan(&self, init: Option<&Model>) -> Result<Plan> {
        if let Some(plan) = self.begun_with_older_defaults(init) {
            return Ok(plan);
        }
        if let Some(name) = &self.recipe {
            return self.load(name, init, Loading::Usual);
        }
        let name = if init.is_some() { "adapt" } else { "compact" };
        let mut plan = self.load(name.as_ref(), init, Loading::Usual)?;
        let pairs = plan.pairs();
        if let Some(init) =
            init.filter(|init| self.translates(init)[0] && (1..MOST_CORRECTIONS).contains(&pairs))
        {
            let loading = if pairs < FEW_PAIRS { Loading::NothingHeldOut } else { Loading::Usual };
            plan = self.corrections(init, loading)?;
        } else if (1..FEW_PAIRS).contains(&pairs) {
            eprintln!("Warning: {pairs} pairs are too few to learn to translate new sentences.");
        }
        plan.fit_monolingual_share();
        Ok(plan)
    }

    /// The first release trained every run with `compact`, and dropped long pairs. A run that it
    /// began goes on that way.
    fn begun_with_older_defaults(&self, init: Option<&Model>) -> Option<Plan> {
        self.out.with_added_extension("run").exists().then_some(())?;
        let name = self.recipe.as_deref().unwrap_or("compact".as_ref());
        // Any fault in the recipe or the data shows again when they are loaded as usual.
        let plan = self.load(name, init, Loading::NothingSplit).ok()?;
        let first_member = usize::from(self.first_member) - 1;
        is_begun(&self.out, &plan.recipe, &plan.dataset, init, first_member).then_some(plan)
    }

    /// Every member learns the pairs, in the directions that the model has.
    fn corrections(&self, init: &Model, loading: Loading) -> Result<Plan> {
        let mut plan = self.load("correct".as_ref(), Some(init), loading)?;
        let Plan { recipe, dataset, .. } = &mut plan;
        let others = init.members.len().saturating_sub(usize::from(self.first_member));
        recipe.members = self.members.unwrap_or(1 + others);
        let [_, both_ways] = self.translates(init);
        recipe.corpora.iter_mut().for_each(|corpus| corpus.both_ways = both_ways);
        dataset.corpora.iter_mut().for_each(|corpus| corpus.both_ways = both_ways);
        let unused = recipe.minutes.take().map_or("", |_| ", whatever --minutes allows");
        eprintln!(
            "The model already translates this direction, so these {} pairs are taken as \
             corrections. Training is short and gentle{unused}, to keep what it knows.",
            plan.pairs()
        );
        Ok(plan)
    }

    /// Whether the model translates `--from` into `--to`, and back.
    fn translates(&self, model: &Model) -> [bool; 2] {
        let [from, to] =
            [&self.texts.from, &self.texts.to].map(|code| canonical(code.as_deref().unwrap_or("")));
        [(from.clone(), to.clone()), (to, from)].map(|way| model.header.directions.contains(&way))
    }

    fn load(&self, name: &Path, init: Option<&Model>, loading: Loading) -> Result<Plan> {
        let mut notes = Vec::new();
        let (recipe, root) = self.recipe(name, init, &mut notes)?;
        let unsplit = (loading == Loading::NothingSplit).then_some(false);
        let split_long = recipe.cleaning.split_long.or(unsplit);
        let dataset = Dataset::load(&DataSpec {
            corpora: &recipe.corpora,
            monolingual: &recipe.monolingual,
            dev: &recipe.dev,
            spellings: &recipe.languages,
            cleaning: &Cleaning { split_long, ..recipe.cleaning.clone() },
            root: &root,
            encoding: self.texts.encoding.unwrap_or_default(),
            known_languages: init.map_or(&[], |model| &model.header.languages),
            hold_out: loading != Loading::NothingHeldOut,
        })?;
        Ok(Plan { recipe, dataset, notes })
    }
}

impl Plan {
    fn pairs(&self) -> usize {
        self.dataset.cleaning.total().kept + self.dataset.cleaning.held_out
    }

    /// A few lines must not fill their whole share of every batch, and a large text must not put
    /// off dropout, which waits for a number of passes over all the text.
    fn fit_monolingual_share(&mut self) {
        let Dataset { corpora, monolingual, .. } = &self.dataset;
        let pairs: usize =
            corpora.iter().map(|one| one.sources.bytes() + one.targets.bytes()).sum();
        let single: usize = monolingual.iter().map(|text| text.lines.bytes()).sum();
        let share = single as f64 / (pairs + single) as f64;
        for stage in self.recipe.stages.iter_mut().filter(|_| pairs > 0) {
            stage.denoise = stage.denoise.min(share);
            stage.dropout_after_epochs *= (1.0 - share) / (1.0 - stage.denoise);
        }
    }
}
