//! Translates dev sets as a user would, and scores the result beside two controls.
//!
//! The controls matter at these scores: unrelated text in the right language already gets about 15
//! chrF, and so does a copy of the input.

mod correlation;
mod table;

use anyhow::Result;
use byteglot_core::file::{Card, DirectionScores, Header};
use byteglot_core::search::Engine;
use byteglot_core::text::Language;
use byteglot_core::translator::{Options, Translation, Translator};
use pollster::block_on;

use crate::data::DevSet;
use crate::report::Sample;
use crate::score::{Scores, Statistics};
use correlation::rank_correlation;
pub use table::table;

/// One direction of one dev set.
pub struct Evaluation {
    pub scores: DirectionScores,
    /// Every line, with its translation in the model's spelling.
    pub samples: Vec<Sample>,
    /// The counts of each line, which add up to the scores.
    pub lines: Vec<Statistics>,
}

/// The dev sets turned each way that the model was trained in.
pub fn directions(header: &Header, dev: &[DevSet]) -> Vec<DevSet> {
    let turned = dev.iter().map(DevSet::reversed).filter(|set| !dev.contains(set));
    let both_ways = dev.iter().cloned().chain(turned);
    let is_trained = |set: &DevSet| header.directions.contains(&(set.from.clone(), set.to.clone()));
    both_ways.filter(is_trained).collect()
}

/// Translates a dev set in its own direction. Of `search`, the beam and `raw` are used.
pub fn evaluate(
    translator: &Translator<impl Engine>,
    set: &DevSet,
    search: &Options,
) -> Result<Evaluation> {
    let (from, to) =
        (translator.languages().find(&set.from)?, translator.languages().find(&set.to)?);
    let options = Options {
        beam: search.beam,
        raw: search.raw,
        spelling: Some(Options::MODEL_SPELLING.into()),
        ..Options::new(&from.code, &to.code)
    };
    let translations = block_on(translator.translate_all(&set.sources, &options))?;
    let confidences: Vec<Option<f64>> = translations.iter().map(confidence).collect();
    let outputs: Vec<String> =
        translations.into_iter().map(|translation| translation.text).collect();
    let (scores, lines) = score(set, &outputs, &confidences, to);
    let scores = DirectionScores { from: from.code.clone(), ..scores };
    let texts = set.sources.iter().cloned().zip(set.targets.iter().cloned()).zip(outputs);
    let samples =
        texts.map(|((source, reference), translation)| Sample { source, reference, translation });
    Ok(Evaluation { scores, samples: samples.collect(), lines })
}

/// Scores every direction that `dev` covers with the default settings, and replaces the card's
/// scores with the result, since older ones were taken of other weights.
pub fn score_card(
    header: &mut Header,
    engine: impl Engine,
    dev: &[DevSet],
) -> Result<Vec<Evaluation>> {
    let translator = Translator::new(header, engine);
    let evaluations = (directions(header, dev).iter())
        .map(|set| evaluate(&translator, set, &Options::default()))
        .collect::<Result<Vec<_>>>()?;
    header.card.scores.clear();
    record(&mut header.card, evaluations.iter().map(|evaluation| evaluation.scores.clone()));
    Ok(evaluations)
}

/// Adds scores taken with the default settings, in place of any for the same direction and set.
pub fn record(card: &mut Card, scores: impl IntoIterator<Item = DirectionScores>) {
    let key = |scores: &DirectionScores| [&scores.from, &scores.to, &scores.dev].map(String::clone);
    let mut new: Vec<DirectionScores> = scores.into_iter().collect();
    for old in &mut card.scores {
        if let Some(index) = new.iter().position(|new| key(new) == key(old)) {
            *old = new.remove(index);
        }
    }
    card.scores.extend(new);
    card.scoring = format!(
        "All members, a beam of {}, and sacreBLEU's default settings. Output and references are \
         in the model's spelling. No dev sentence was trained on, but dev sets may have guided \
         the recipe and ended training.",
        Options::default().beam
    );
}

/// A line is as doubtful as its most doubtful sentence.
fn confidence(translation: &Translation) -> Option<f64> {
    translation.sentences.iter().map(|sentence| f64::from(sentence.confidence)).reduce(f64::min)
}

fn score(
    set: &DevSet,
    outputs: &[String],
    confidences: &[Option<f64>],
    to: &Language,
) -> (DirectionScores, Vec<Statistics>) {
    let converted =
        |texts: &[String]| texts.iter().map(|text| to.normalise(text)).collect::<Vec<_>>();
    let (hypotheses, references) = (converted(outputs), converted(&set.targets));
    let lines = Statistics::of_each(&hypotheses, &references);
    let scores = lines.iter().sum::<Statistics>().scores();
    let predictions = confidences.iter().zip(&lines);
    let predictions =
        predictions.filter_map(|(confidence, line)| Some([(*confidence)?, line.scores().chrf]));
    let scores = DirectionScores {
        from: set.from.clone(),
        to: to.code.clone(),
        dev: set.name.clone(),
        sentences: outputs.len(),
        chrf: scores.chrf as f32,
        chrf_plus_plus: scores.chrf_plus_plus as f32,
        bleu: scores.bleu as f32,
        length_ratio: scores.length_ratio as f32,
        unconverted_chrf: Scores::of(outputs, &set.targets).chrf as f32,
        copy_chrf: Scores::of(&converted(&set.sources), &references).chrf as f32,
        wrong_lines_chrf: Scores::of(&hypotheses, &deranged(&references)).chrf as f32,
        confidence_correlation: rank_correlation(&predictions.collect::<Vec<_>>())
            .map(|r| r as f32),
    };
    (scores, lines)
}

/// A fixed shuffle that leaves nothing in its place (Sattolo's). A mere shift would pair lines
/// with their neighbours, which are often about the same thing.
fn deranged<T>(items: &[T]) -> Vec<&T> {
    let mut shuffled: Vec<&T> = items.iter().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for last in (1..items.len()).rev() {
        shuffled.swap(last, random.u32(..last as u32) as usize);
    }
    shuffled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_perfect_translation_in_another_spelling_loses_only_unconverted() {
        let spelling = toml::from_str("replace = [{ from = ['nn'], to = 'ñ' }]").unwrap();
        let spanish = Language::learn("es", spelling, ["el niño"].into_iter());
        let texts = |lines: [&str; 3]| lines.map(String::from).to_vec();
        let set = DevSet {
            name: "dev".into(),
            from: "en".into(),
            to: "es".into(),
            sources: texts(["The child sleeps.", "One more year.", "Maria is here."]),
            targets: texts(["El ninno duerme.", "Un anno más.", "Maria está aquí."]),
        };
        let outputs = texts(["El niño duerme.", "Un año más.", "Maria está aquí."]);
        let (scores, _) = score(&set, &outputs, &[None; 3], &spanish);

        assert_eq!((scores.chrf, scores.length_ratio), (100.0, 1.0));
        assert_eq!(scores.unconverted_chrf, Scores::of(&outputs, &set.targets).chrf as f32);
        assert_eq!(scores.copy_chrf, Scores::of(&set.sources, &outputs).chrf as f32);
        assert!(scores.unconverted_chrf < 90.0 && scores.wrong_lines_chrf < 15.0, "{scores:?}");
        assert!(!scores.confidence_is_telling());
    }

    #[test]
    fn no_line_keeps_its_own_reference() {
        for count in 2..40 {
            let lines: Vec<usize> = (0..count).collect();
            let mut shuffled = deranged(&lines);
            assert!(shuffled.iter().zip(&lines).all(|(moved, line)| *moved != line));
            shuffled.sort();
            assert!(shuffled.into_iter().eq(&lines));
        }
    }
}
