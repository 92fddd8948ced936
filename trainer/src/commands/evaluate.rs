//! `byteglot evaluate`: translates dev sets and scores them, with controls.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use byteglot_core::file::{DirectionScores, Header, Model};
use byteglot_core::translator::{Languages, Options, Translator};
use byteglot_formats::Encoding;
use serde_json::json;

use super::UsageError;
use crate::data::{DevSet, DevSpec, Selection};
use crate::device::DeviceArgs;
use crate::evaluate::{Evaluation, directions, evaluate, record, table};
use crate::recipe::Recipe;
use crate::{files, models};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("sets").args(["dev", "recipe"]).required(true).multiple(true))]
pub struct Args {
    /// The model to score [default: the one inside this command]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// A dev set: a prefix (PATH.gn, PATH.es) or any corpus file. May be repeated
    #[arg(long, value_name = "PATH")]
    dev: Vec<PathBuf>,
    #[command(flatten)]
    select: Selection,
    /// Take the dev sets of a recipe
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
    /// Where the recipe's relative paths start [default: the recipe's folder]
    #[arg(long, value_name = "FOLDER", requires = "recipe")]
    corpora: Option<PathBuf>,
    /// Score only directions out of this language
    #[arg(long, value_name = "LANGUAGE")]
    from: Option<String>,
    /// Score only directions into this language
    #[arg(long, value_name = "LANGUAGE")]
    to: Option<String>,
    /// Score this many lines of each set, evenly spaced
    #[arg(long, value_name = "N")]
    lines: Option<NonZeroUsize>,
    /// Hypotheses kept at each step
    #[arg(long, value_name = "N", default_value_t = Options::default().beam)]
    beam: usize,
    /// Use only the first N members
    #[arg(long, value_name = "N")]
    members: Option<usize>,
    /// Score each member alone too
    #[arg(long)]
    each_member: bool,
    /// The model alone: no sentence splitting, protected spans or guards
    #[arg(long)]
    raw: bool,
    /// Write the scores into the card of the model file
    #[arg(long, requires = "model", conflicts_with_all = ["lines", "beam", "members", "raw"])]
    update_card: bool,
    /// Keep the translations in this folder, as FROM-TO.txt
    #[arg(long, value_name = "FOLDER")]
    translations: Option<PathBuf>,
    /// The encoding of the dev sets
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    encoding: Encoding,
    /// Print a JSON object in place of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let card_file = args.model.as_deref().filter(|_| args.update_card);
    if card_file == Some(Path::new(models::DEFAULT_NAME)) {
        bail!(UsageError(
            "--update-card needs a model file, not the one inside this command".into()
        ));
    }
    args.device.start_threads()?;
    let mut model = models::open(args.model.as_deref())?;
    models::keep_members(&mut model, args.members)?;
    let sets = args.dev_sets(&model.header)?;

    let scores = args.score(&model, &sets, args.translations.as_deref())?;
    let mut members = Vec::new();
    for member in model.members.iter().filter(|_| args.each_member) {
        let alone = Model { header: model.header.clone(), members: vec![member.clone()] };
        members.push(args.score(&alone, &sets, None)?);
    }
    if let Some(path) = card_file {
        record(&mut model.header.card, scores.clone());
        models::save(&model, path)?;
    }

    let mut out = std::io::stdout().lock();
    if args.json {
        let (beam, raw, count) = (args.beam, args.raw, model.members.len());
        let result = json!({ "beam": beam, "raw": raw, "members": count, "scores": scores, "each_member": members });
        return Ok(writeln!(out, "{result:#}")?);
    }
    write!(out, "{}", table(&scores))?;
    for (number, scores) in (1..).zip(&members) {
        write!(out, "\nMember {number} alone:\n\n{}", table(scores))?;
    }
    Ok(())
}

impl Args {
    fn score(
        &self,
        model: &Model,
        sets: &[DevSet],
        folder: Option<&Path>,
    ) -> Result<Vec<DirectionScores>> {
        let translator = Translator::new(&model.header, self.device.engine(model)?);
        let options = Options { beam: self.beam, raw: self.raw, ..Options::default() };
        let mut done: Vec<DirectionScores> = Vec::new();
        for set in sets {
            let evaluation = evaluate(&translator, set, &options)?;
            let DirectionScores { from, to, chrf, .. } = &evaluation.scores;
            eprintln!("{}/{} {from} → {to}: chrF {chrf:.1}", done.len() + 1, sets.len());
            if let Some(folder) = folder {
                keep_translations(&evaluation, &done, folder)?;
            }
            done.push(evaluation.scores);
        }
        Ok(done)
    }

    /// One for each direction to score.
    fn dev_sets(&self, header: &Header) -> Result<Vec<DevSet>> {
        let languages = Languages::new(header);
        let code = |name: &String| languages.find(name).map(|language| language.code.clone());
        let from = self.from.as_ref().map(code).transpose()?;
        let to = self.to.as_ref().map(code).transpose()?;

        let mut sets = Vec::new();
        for path in &self.dev {
            for [from, to] in self.languages_of(path, header)? {
                let spec = DevSpec { path: path.clone(), from, to, select: self.select.clone() };
                sets.push(DevSet::load(&spec, Path::new(""), self.encoding)?);
            }
        }
        if let Some(name) = &self.recipe {
            let (recipe, folder) = Recipe::find(name)?;
            for spec in &recipe.dev {
                sets.push(DevSet::load(
                    spec,
                    self.corpora.as_ref().unwrap_or(&folder),
                    self.encoding,
                )?);
            }
        }
        for set in &mut sets {
            for side in [&mut set.from, &mut set.to] {
                *side = code(side).unwrap_or_else(|_| side.clone());
            }
        }

        // A direction that is named in full may go through another language.
        let mut header = header.clone();
        header.directions.extend(from.clone().zip(to.clone()));
        let mut sets = directions(&header, &sets);
        let allows = |wanted: &Option<String>, side: &String| {
            wanted.as_ref().is_none_or(|code| code == side)
        };
        sets.retain(|set| allows(&from, &set.from) && allows(&to, &set.to));
        ensure!(
            !sets.is_empty(),
            "no dev set is in a direction that the model has and that was asked for"
        );
        Ok(sets
            .iter()
            .map(|set| set.sample(self.lines.map_or(usize::MAX, NonZeroUsize::get)))
            .collect())
    }

    /// The pairs of languages to read `path` as: those named, those whose files are there, or the
    /// model's only pair.
    fn languages_of(&self, path: &Path, header: &Header) -> Result<Vec<[String; 2]>> {
        if let (Some(from), Some(to)) = (&self.from, &self.to) {
            return Ok(vec![[from.clone(), to.clone()]]);
        }
        let mut pairs: Vec<[String; 2]> = Vec::new();
        for (from, to) in header.directions.iter().cloned() {
            if !pairs.contains(&[to.clone(), from.clone()]) {
                pairs.push([from, to]);
            }
        }
        if pairs.len() > 1 {
            pairs.retain(|pair| pair.iter().all(|code| path.with_added_extension(code).is_file()));
        }
        let advice =
            format!("cannot tell the languages of {}: give --from and --to", path.display());
        ensure!(!pairs.is_empty(), UsageError(advice));
        Ok(pairs)
    }
}

/// A second set in the same direction goes to FROM-TO.2.txt.
fn keep_translations(
    evaluation: &Evaluation,
    earlier: &[DirectionScores],
    folder: &Path,
) -> Result<()> {
    let DirectionScores { from, to, .. } = &evaluation.scores;
    let repeats = earlier.iter().filter(|scores| (&scores.from, &scores.to) == (from, to)).count();
    let number = if repeats > 0 { format!(".{}", repeats + 1) } else { String::new() };
    // The codes come from a model file, which must not choose where to write.
    let direction = format!("{from}-{to}").replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
    let lines = evaluation.samples.iter().map(|sample| &sample.translation);
    files::write_lines(&folder.join(format!("{direction}{number}.txt")), lines)
}
