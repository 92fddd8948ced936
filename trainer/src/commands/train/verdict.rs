//! What the closing scores mean, in words: whether the model beats its controls and its ancestor.

use anyhow::Result;
use byteglot_core::{
    cpu::CpuEngine,
    file::{DirectionScores, Model},
    translator::{Options, Translator},
};

use super::{Args, plan::Plan};
use crate::{
    data::{DevSet, DevSpec},
    evaluate,
};

/// The chrF by which a direction must beat its controls to count as translating, as on the page.
const LEAST_LEAD: f32 = 2.0;

/// How the model that a run starts from did, in the directions that it had already.
#[derive(Default)]
pub struct Before {
    scores: Vec<(DevSet, f32)>,
    /// With no dev set, the sets are the training text.
    is_trained_on: bool,
    directions: Vec<(String, String)>,
}

impl Before {
    /// Only without a recipe: whoever writes one also has `evaluate` at hand.
    pub fn measure(args: &Args, plan: &Plan, init: Option<&Model>) -> Result<Self> {
        let Some(init) = init.filter(|_| args.recipe.is_none()) else { return Ok(Self::default()) };
        let is_trained_on = plan.dataset.dev.is_empty();
        let own_text = plan.recipe.corpora.first().filter(|_| is_trained_on).and_then(|corpus| {
            let (from, to, select) =
                (corpus.from.clone(), corpus.to.clone(), corpus.select.clone());
            let spec = DevSpec { path: corpus.path.clone(), from, to, select };
            // The first of several paths may be no corpus by itself.
            DevSet::load(&spec, "".as_ref(), args.texts.encoding.unwrap_or_default()).ok()
        });
        let sets = plan.dataset.dev.iter().chain(&own_text);
        let sets: Vec<_> = sets.map(|set| set.sample(plan.recipe.dev_lines)).collect();
        let scored = |set: DevSet| chrf(init, &set).map(|chrf| (set, chrf));
        let scores = evaluate::directions(&init.header, &sets).into_iter().map(scored);
        let directions = init.header.directions.clone();
        Ok(Self { scores: scores.collect::<Result<_>>()?, is_trained_on, directions })
    }

    pub fn print_verdict(&self, model: &Model) -> Result<()> {
        let (card, directions) = (&model.header.card, &model.header.directions);
        for DirectionScores { from, to, .. } in
            card.scores.iter().filter(|one| one.lead() < LEAST_LEAD)
        {
            eprintln!(
                "Warning: {from} → {to} is not clearly better than its controls. It needs more \
                 text or more time."
            );
        }
        for (set, before) in &self.scores {
            let DevSet { from, to, .. } = set;
            let on_card = card.scores.iter().find(|one| (&one.from, &one.to) == (from, to));
            let after = on_card.map_or_else(|| chrf(model, set), |scores| Ok(scores.chrf))?;
            let text = if self.is_trained_on { "the pairs that it trained on" } else { "dev" };
            eprintln!("{from} → {to} went from {before:.1} to {after:.1} chrF on {text}.");
        }
        if card.scores.is_empty() && !self.scores.is_empty() {
            eprintln!("Its card has no scores. For those, give other sentences with --dev.");
        }
        if self.directions.iter().any(|old| !directions.contains(old)) {
            eprintln!(
                "It offers only the directions just trained. Keep the old model for the rest."
            );
        }
        Ok(())
    }
}

fn chrf(model: &Model, set: &DevSet) -> Result<f32> {
    let translator = Translator::new(&model.header, CpuEngine::new(model));
    Ok(evaluate::evaluate(&translator, set, &Options::default())?.scores.chrf)
}
