//! The jobs that a grid needs, and the rows of its tables that they fill.
//!
//! A job is named after a hash of all that decides its result. So grids that are run into one
//! folder share the jobs that they have in common, and an edited grid reruns just what changed.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use byteglot_core::model::Shape;

use super::{
    grid::{Grid, System, hashed},
    test_set::TestSet,
};
use crate::{
    data::{DevSet, canonical},
    recipe::Recipe,
};

pub struct Plan {
    pub tests: Vec<TestSet>,
    /// Each comes after those that it needs.
    pub jobs: Vec<Job>,
    pub rows: Vec<Row>,
    /// Pairs of places in `rows`.
    pub comparisons: Vec<[usize; 2]>,
}

pub struct Job {
    /// Of its folder.
    pub name: String,
    /// The jobs whose models it goes on from, or translates with.
    pub needs: Vec<usize>,
    pub work: Work,
}

pub enum Work {
    Train(Box<Training>),
    Translate { test: usize, beam: usize },
}

/// One member of one model.
pub struct Training {
    pub recipe: Recipe,
    pub steps: u64,
    /// Counted from 0.
    pub member: usize,
    /// A model from outside the grid to go on from.
    pub init: Option<PathBuf>,
    /// The test sets to keep out of its training text.
    pub unseen: Vec<usize>,
}

/// A system with one size of ensemble.
pub struct Row {
    pub name: String,
    pub system: String,
    pub size: usize,
    pub runs: Vec<Run>,
}

/// One seed's ensemble of some of its members.
pub struct Run {
    pub seed: u64,
    /// Counted from 0.
    pub members: Vec<usize>,
    /// By test set, the job that translates it.
    pub jobs: BTreeMap<usize, usize>,
}

/// A model that a system needs, for each seed.
struct Design {
    name: String,
    recipe: Recipe,
    steps: u64,
    tests: Vec<usize>,
}

/// By system and seed, the job of the first member.
type Parents = BTreeMap<(String, u64), usize>;

impl Plan {
    pub fn new(grid: &Grid, corpora: &Path) -> Result<Self> {
        let tests = grid.form.tests.iter().map(|test| TestSet::load(test, grid, corpora));
        let tests = tests.collect::<Result<_>>()?;
        let mut plan = Self { tests, jobs: Vec::new(), rows: Vec::new(), comparisons: Vec::new() };
        let mut parents = Parents::new();
        // Seed by seed, so that a grid that is stopped early has a result for every system.
        for &seed in &grid.form.seeds {
            for system in &grid.systems {
                plan.add_system(grid, system, seed, &mut parents)
                    .with_context(|| format!("system {:?}", system.name))?;
            }
        }
        plan.add_comparisons(grid)?;
        Ok(plan)
    }

    fn add_system(
        &mut self,
        grid: &Grid,
        system: &System,
        seed: u64,
        parents: &mut Parents,
    ) -> Result<()> {
        let layers = grid.layers(system)?;
        let recipe = layers.recipe()?;
        let sizes = match system.ensembles.as_ref().unwrap_or(&grid.form.ensembles) {
            sizes if sizes.is_empty() => vec![recipe.members],
            sizes => sizes.clone(),
        };
        let members = sizes[sizes.len() - 1];
        let (parent, init) = starting_point(grid, system, seed, parents)?;
        let start = match (parent, &init) {
            (Some(parent), _) => self.jobs[parent].name.clone(),
            (_, Some(path)) => {
                let about =
                    path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
                format!("{:?} of {} bytes", system.init, about.len())
            }
            _ => String::new(),
        };

        let recipe = job_recipe(recipe, grid, system, seed)?;
        for Design { name, recipe, steps, tests } in self.designs(grid, system, recipe)? {
            let unseen = self.tests_in_languages_of(&recipe);
            let unseen_names: Vec<_> =
                unseen.iter().map(|&test| self.tests[test].file_name.clone()).collect();
            let first = self.jobs.len();
            if !system.each_direction {
                parents.insert((system.name.clone(), seed), first);
            }
            for member in 0..members {
                let label = format!("{name}-seed{seed}-member{}", member + 1);
                let name = hashed(&label, (layers.to_toml(), steps, &start, &unseen_names));
                let (recipe, init, unseen) = (recipe.clone(), init.clone(), unseen.clone());
                let work = Work::Train(Box::new(Training { recipe, steps, member, init, unseen }));
                self.jobs.push(Job { name, needs: Vec::from_iter(parent), work });
            }
            for &size in &sizes {
                for subset in subsets(members, size) {
                    for &test in &tests {
                        let job = self.add_translation(&name, seed, &subset, first, test, grid);
                        let row = self.row(system, size, sizes.len() > 1);
                        row.run(seed, &subset).jobs.insert(test, job);
                    }
                }
            }
        }
        Ok(())
    }

    fn designs(&self, grid: &Grid, system: &System, recipe: Recipe) -> Result<Vec<Design>> {
        let steps = grid.form.steps.get() as f64 * system.share.unwrap_or(1.0);
        let steps_of = |parts: usize| (steps / parts as f64).round().max(1.0) as u64;
        let mut tested: BTreeMap<[String; 2], Vec<usize>> = BTreeMap::new();
        for (test, TestSet { set, .. }) in self.tests.iter().enumerate() {
            let direction = [set.from.clone(), set.to.clone()];
            let is_named = system.tests.as_ref().map(|names| names.contains(&set.name));
            let is_trained = recipe.directions().contains(&direction);
            ensure!(is_trained || is_named != Some(true), "it has no corpus for {:?}", set.name);
            if is_trained && is_named != Some(false) {
                tested.entry(direction).or_default().push(test);
            }
        }
        let is_parent = grid.systems.iter().any(|other| other.init.as_ref() == Some(&system.name));
        ensure!(is_parent || !tested.is_empty(), "it has no corpus in the direction of any test");
        if !system.each_direction {
            let (name, tests) = (system.name.clone(), tested.into_values().flatten().collect());
            return Ok(vec![Design { name, recipe, steps: steps_of(1), tests }]);
        }
        let steps = steps_of(tested.len());
        let alone = |([from, to], tests): ([String; 2], _)| Design {
            name: format!("{}-{from}-{to}", system.name),
            recipe: one_direction(&recipe, &from, &to),
            steps,
            tests,
        };
        Ok(tested.into_iter().map(alone).collect())
    }

    /// Training takes a dev set only in languages that it has text in.
    fn tests_in_languages_of(&self, recipe: &Recipe) -> Vec<usize> {
        let single = recipe.monolingual.iter().map(|text| canonical(&text.language));
        let codes: Vec<String> = recipe.directions().into_iter().flatten().chain(single).collect();
        let has_both = |set: &DevSet| codes.contains(&set.from) && codes.contains(&set.to);
        (0..self.tests.len()).filter(|&test| has_both(&self.tests[test].set)).collect()
    }

    fn add_translation(
        &mut self,
        model: &str,
        seed: u64,
        members: &[usize],
        first_member_job: usize,
        test: usize,
        grid: &Grid,
    ) -> usize {
        let (TestSet { set, file_name }, beam) = (&self.tests[test], grid.form.beam);
        let needs: Vec<usize> = members.iter().map(|member| first_member_job + member).collect();
        let models: Vec<&String> = needs.iter().map(|&job| &self.jobs[job].name).collect();
        let (size, first) = (members.len(), members[0] + 1);
        let label = format!("{model}-seed{seed}-z{size}from{first}-on-{}", set.name);
        let name = hashed(&label, (models, file_name, beam));
        self.jobs.push(Job { name, needs, work: Work::Translate { test, beam } });
        self.jobs.len() - 1
    }

    fn row(&mut self, system: &System, size: usize, shows_size: bool) -> &mut Row {
        let system = system.name.clone();
        let name = if shows_size { format!("{system} z={size}") } else { system.clone() };
        let row = Row { name, system, size, runs: Vec::new() };
        find_or_add(&mut self.rows, row, |a, b| a.name == b.name)
    }

    /// Each ensemble against its system's smallest, and then what the grid asks for. Two systems
    /// with several sizes each are compared size by size.
    fn add_comparisons(&mut self, grid: &Grid) -> Result<()> {
        let named = |name: &String| -> Vec<usize> {
            let is_meant = |row: &Row| [&row.name, &row.system].contains(&name);
            (0..self.rows.len()).filter(|&row| is_meant(&self.rows[row])).collect()
        };
        let mut comparisons = Vec::new();
        for rows in grid.systems.iter().map(|system| named(&system.name)) {
            comparisons.extend(rows.iter().skip(1).map(|&row| [row, rows[0]]));
        }
        for names @ [left, right] in &grid.compare {
            let [these, those] = names.each_ref().map(named);
            let by_size = these.len() > 1 && those.len() > 1;
            let pairs = these.iter().flat_map(|&a| those.iter().map(move |&b| [a, b]));
            let pairs: Vec<_> = pairs
                .filter(|&[a, b]| !by_size || self.rows[a].size == self.rows[b].size)
                .filter(|&[a, b]| self.rows[a].shares_a_test_with(&self.rows[b]))
                .collect();
            if pairs.is_empty() {
                let known: Vec<&str> = self.rows.iter().map(|row| row.name.as_str()).collect();
                bail!(
                    "cannot compare {left:?} with {right:?}; name two of these that share a test: {}",
                    known.join(", ")
                );
            }
            comparisons.extend(pairs);
        }
        self.comparisons = comparisons;
        Ok(())
    }
}

impl Row {
    fn run(&mut self, seed: u64, members: &[usize]) -> &mut Run {
        let run = Run { seed, members: members.to_vec(), jobs: BTreeMap::new() };
        find_or_add(&mut self.runs, run, |a, b| (a.seed, &a.members) == (b.seed, &b.members))
    }

    fn shares_a_test_with(&self, other: &Row) -> bool {
        self.runs[0].jobs.keys().any(|test| other.runs[0].jobs.contains_key(test))
    }
}

/// The job of the system that `system` goes on from, or else its model file.
fn starting_point(
    grid: &Grid,
    system: &System,
    seed: u64,
    parents: &Parents,
) -> Result<(Option<usize>, Option<PathBuf>)> {
    match &system.init {
        None => Ok((None, None)),
        Some(file) if file.ends_with(".byteglot") => Ok((None, Some(grid.folder.join(file)))),
        Some(name) => match parents.get(&(name.clone(), seed)) {
            Some(&job) => Ok((Some(job), None)),
            None => bail!("init must be a .byteglot file, or an earlier system with one model"),
        },
    }
}

/// Neither the clock nor a dev score may end a job, or systems would not get equal training.
fn job_recipe(mut recipe: Recipe, grid: &Grid, system: &System, seed: u64) -> Result<Recipe> {
    (recipe.seed, recipe.members, recipe.minutes) = (seed, 1, None);
    recipe.card.name = system.name.clone();
    recipe.stages.iter_mut().for_each(|stage| stage.patience = 0);
    recipe.find_teachers_in(&grid.folder);
    if system.init.is_some() {
        recipe.model = Shape::default();
    }
    recipe.check()?;
    Ok(recipe)
}

fn one_direction(recipe: &Recipe, from: &str, to: &str) -> Recipe {
    let is_forward = |a: &str, b: &str| canonical(a) == from && canonical(b) == to;
    let mut recipe = recipe.clone();
    recipe.dev.retain(|dev| is_forward(&dev.from, &dev.to) || is_forward(&dev.to, &dev.from));
    recipe.corpora.retain_mut(|corpus| {
        if std::mem::take(&mut corpus.both_ways) && is_forward(&corpus.to, &corpus.from) {
            corpus.turn_round();
        }
        is_forward(&corpus.from, &corpus.to)
    });
    recipe
}

/// Every `size` neighbours of a ring of members, so that each member counts equally often.
fn subsets(members: usize, size: usize) -> impl Iterator<Item = Vec<usize>> {
    let count = if size == members { 1 } else { members };
    (0..count).map(move |first| (first..first + size).map(|member| member % members).collect())
}

fn find_or_add<T>(items: &mut Vec<T>, new: T, same: impl Fn(&T, &T) -> bool) -> &mut T {
    let index = items.iter().position(|item| same(item, &new)).unwrap_or(items.len());
    if index == items.len() {
        items.push(new);
    }
    &mut items[index]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subsets_are_distinct_and_use_each_member_equally() {
        for size in 1..=8 {
            let mut all: Vec<Vec<usize>> = subsets(8, size).collect();
            let uses = |member| all.iter().filter(|subset| subset.contains(&member)).count();
            assert!((0..8).all(|member| uses(member) * 8 == all.len() * size));
            all.iter_mut().for_each(|subset| subset.sort());
            assert!((1..all.len()).all(|index| !all[..index].contains(&all[index])));
        }
    }
}
