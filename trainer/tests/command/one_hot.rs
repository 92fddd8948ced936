//! The one-hot model against PyTorch's own layers, as `benches/one_hot_fixture.py` recorded them.

use std::collections::HashMap;

use byteglot_burn::train::{Example, Hardware, Learner, LearnerState, Optimiser, Parameter, Step};
use byteglot_core::{
    file::{Member, Model, Precision, Weights},
    model::{Codes, Layout, MatrixSpec, Permutation, Shape, Standard, inputs::Tags},
    text::{Language, Spelling},
};
use serde::Deserialize;

use crate::support::{largest_difference, logits};

#[derive(Deserialize)]
struct Fixture {
    shape: Shape,
    pairs: Vec<(String, String)>,
    label_smoothing: f32,
    models: Vec<Recorded>,
}

#[derive(Deserialize)]
struct Recorded {
    norm_first: bool,
    /// Of the first pair.
    logits: Vec<f32>,
    /// By matrix: the gradient's length, then its projections on fixed noise.
    gradients: HashMap<String, Vec<f32>>,
}

/// The script's `noise`.
fn noise(name: &str) -> impl Iterator<Item = f32> + use<> {
    let seed = crc32fast::hash(name.as_bytes());
    (0u32..).map(move |index| {
        let mut bits = index.wrapping_add(seed);
        for factor in [0x9E37_79B1, 0x85EB_CA77, 0xC2B2_AE3D] {
            bits = bits.wrapping_mul(factor);
            bits ^= bits >> 15;
        }
        (bits >> 8) as f32 / (1 << 23) as f32 - 1.0
    })
}

fn weights(spec: &MatrixSpec) -> Weights {
    let middle = match spec.name.rsplit('.').next() {
        Some("gain") => 1.0,
        Some("scale") => 2.0,
        _ => 0.0,
    };
    let spread = if spec.inputs == 1 { 0.25 } else { (3.0 / spec.inputs as f32).sqrt() };
    Weights::F32(noise(&spec.name).take(spec.size()).map(|value| middle + spread * value).collect())
}

fn model(fixture: &Fixture, norm_first: bool) -> Model {
    let standard = Some(Standard { norm_first, ..Standard::default() });
    let shape = Shape { standard, ..fixture.shape.clone() };
    let matrices = Layout::new(&shape).matrices.iter().map(weights).collect();
    let languages = ["es", "en"].map(|code| Language::unseen(code, Spelling::default()));
    let mut model = Model::random(shape, languages.into(), 0, 0);
    model.header.precision = Precision::F32;
    model.members.push(Member { permutation: Permutation::identity(), matrices });
    model
}

fn fixture() -> Fixture {
    serde_json::from_str(include_str!("../one-hot.json")).unwrap()
}

#[test]
fn logits_equal_pytorchs() {
    let fixture = fixture();
    let (source, target) = &fixture.pairs[0];
    for recorded in &fixture.models {
        let found = logits(&model(&fixture, recorded.norm_first), source, target, ["es", "en"]);
        let difference = largest_difference(&found, &recorded.logits);
        assert!(difference < 1e-4, "norm_first = {}: {difference}", recorded.norm_first);
    }
}

#[test]
fn gradients_equal_pytorchs() {
    let fixture = fixture();
    let tags = Tags { from: Codes::PADDING, to: Codes::PADDING, domain: None };
    for recorded in &fixture.models {
        let Model { header, members } = model(&fixture, recorded.norm_first);
        let (layout, codes) = (Layout::new(&header.shape), header.codes());
        let examples = fixture.pairs.iter().map(|(source, target)| Example {
            source: source.clone().into(),
            target: target.clone().into(),
            tags,
        });
        let parameters =
            members[0].matrices.iter().map(|own| Parameter::new(own.to_f32().to_vec()));
        let state = LearnerState {
            permutation: Permutation::identity(),
            parameters: parameters.collect(),
            steps: 0,
        };
        let step = Step { label_smoothing: fixture.label_smoothing, ..Step::default() };
        let gradients =
            Learner::new(&layout, &codes, &Optimiser::default(), &Hardware::cpu(false), state)
                .gradients(&examples.collect::<Vec<_>>(), step);

        assert_eq!(gradients.len(), recorded.gradients.len());
        for (gradient, MatrixSpec { name, .. }) in gradients.iter().zip(&layout.matrices) {
            let gradient = gradient.download();
            let dot = |other: &mut dyn Iterator<Item = f32>| {
                gradient.iter().zip(other).map(|(&a, b)| f64::from(a * b)).sum::<f64>() as f32
            };
            let expected = &recorded.gradients[name];
            let along = (0..expected.len() - 1).map(|n| dot(&mut noise(&format!("{name} {n}"))));
            let length = dot(&mut gradient.iter().copied()).sqrt();
            let found: Vec<f32> = [length].into_iter().chain(along).collect();
            let error = largest_difference(&found, expected) / expected[0];
            assert!(error < 1e-4, "norm_first = {}, {name}: {error}", recorded.norm_first);
        }
    }
}
