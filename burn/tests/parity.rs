//! The three ways to compute the model agree: int8 kernels, burn's operations, and fused kernels.
#![cfg(feature = "train")]

use burn::tensor::{Device, Tensor};
use byteglot_burn::{
    BurnEngine,
    train::{Example, Hardware, Learner, LearnerState, Method, Optimiser, Parameter, Step},
};
use byteglot_core::{
    cpu::CpuEngine,
    file::Model,
    model::{Layout, Shape},
    search::{
        Backend, Ensemble, Request,
        beam::{Query, Scorer},
    },
    text::{Guard, Language, Spelling},
    tokens::VOCABULARY,
};
use pollster::block_on;

const PAIRS: [(&str, &str); 4] = [
    ("el perro come", "the dog eats"),
    ("", "nothing"),
    ("sí", ""),
    (
        "una frase bastante más larga que las otras tres , con muchas palabras y un fin",
        "a much longer sentence than the other three",
    ),
];

fn model(members: usize) -> Model {
    let language = |code| Language::learn(code, Spelling::default(), ["a b c"].into_iter());
    let shape = Shape { decoder_layers: 2, byte_layers: 2, byte_width: 48, ..Shape::tiny() };
    Model::random(shape, vec![language("es"), language("en")], members, 3)
}

fn learner(hardware: Hardware, optimiser: &Optimiser) -> (Learner, Vec<Example>) {
    let model = model(1);
    let member = &model.members[0];
    let parameters =
        member.matrices.iter().map(|weights| Parameter::new(weights.to_f32())).collect();
    let state = LearnerState { permutation: member.permutation.clone(), parameters, steps: 0 };
    let tags = CpuEngine::new(&model).ensemble.tags("es", "en").unwrap();
    let examples = PAIRS.map(|(source, target)| Example {
        source: source.into(),
        target: target.into(),
        tags,
    });
    let layout = Layout::new(&model.header.shape);
    (Learner::new(&layout, &model.header.codes(), optimiser, &hardware, state), examples.into())
}

/// The ensemble's distributions along fixed outputs, for two sentences in one batch.
fn distributions(ensemble: &Ensemble<impl Backend>) -> Vec<[f32; VOCABULARY]> {
    let request = |source: &str| Request {
        source: source.into(),
        from: "es".into(),
        to: "en".into(),
        prefix: vec![],
        guard: Guard::raw(99),
    };
    let requests = [request(PAIRS[0].0), request(PAIRS[3].0)];
    let mut scorer = ensemble.scorer(&requests.each_ref()).unwrap();
    let outputs = [(0, b"the dog eats"), (0, b"a hound eats"), (1, b"a much longe")];
    let step = |length: usize| {
        let query = |place: usize| Query {
            sentence: outputs[place].0,
            parent: (length > 0).then_some(place),
            bytes: &outputs[place].1[..length],
        };
        block_on(scorer.advance(&[0, 1, 2].map(query))).unwrap()
    };
    (0..=12).flat_map(step).collect()
}

/// The largest total variation distance: the most that any set of tokens' probability differs by.
fn distance(a: &[[f32; VOCABULARY]], b: &[[f32; VOCABULARY]]) -> f32 {
    let one = |(a, b): (&[f32; VOCABULARY], &[f32; VOCABULARY])| {
        a.iter().zip(b).map(|(a, b)| (a - b).abs() / 2.0).sum()
    };
    a.iter().zip(b).map(one).fold(0.0, f32::max)
}

fn relative_error(found: &Tensor<2>, expected: &Tensor<2>) -> f32 {
    let values = |tensor: &Tensor<2>| tensor.to_data().try_into_vec::<f32>().unwrap();
    let (found, expected) = (values(found), values(expected));
    let error: f32 = found.iter().zip(&expected).map(|(a, b)| (a - b).powi(2)).sum();
    (error / expected.iter().map(|value| value * value).sum::<f32>()).sqrt()
}

fn losses(hardware: Hardware, method: Method) -> Vec<f64> {
    let (mut learner, examples) = learner(hardware, &Optimiser { method, ..Default::default() });
    let step = |_| {
        learner.step(
            &examples,
            Step { learning_rate: 3e-3, label_smoothing: 0.1, ..Default::default() },
        );
        learner.take_loss()
    };
    (0..4).map(step).collect()
}

fn assert_trains_like_the_cpu(hardware: Hardware, tolerance: f64) {
    for method in [Method::Muon, Method::Adam] {
        let (found, expected) =
            (losses(hardware.clone(), method), losses(Hardware::cpu(false), method));
        assert!(expected[3] < 0.95 * expected[0], "{method:?} does not learn: {expected:?}");
        let agree = found
            .iter()
            .zip(&expected)
            .all(|(found, expected)| (found / expected - 1.0).abs() < tolerance);
        assert!(agree, "{method:?}: {found:?} against {expected:?}");
    }
}

#[test]
fn int8_probabilities_are_within_two_percent_of_burns() {
    let model = Model::from_bytes(&model(2).to_bytes()).unwrap();
    let float = distributions(&BurnEngine::new(&model, &Device::flex()).ensemble);
    let distance = distance(&distributions(&CpuEngine::new(&model).ensemble), &float);
    assert!(distance < 0.02, "{distance}");
}

#[test]
fn fused_gradients_equal_those_that_burn_derives() {
    let step = Step { label_smoothing: 0.1, ..Default::default() };
    let gradients = |hardware| {
        let (mut learner, examples) = learner(hardware, &Optimiser::default());
        learner.gradients(&examples, step)
    };
    let expected = gradients(Hardware::tensors(Device::flex(), false));
    // Rounding to bf16 switches a few ReLUs, which moves a gradient far more than it moves a value.
    for (bf16, tolerance) in [(false, 1e-4), (true, 0.15)] {
        for (index, (found, expected)) in
            gradients(Hardware::cpu(bf16)).iter().zip(&expected).enumerate()
        {
            let error = relative_error(found, expected);
            assert!(error < tolerance, "matrix {index}, bf16 {bf16}: {error}");
        }
    }
}

/// With the masks fixed by the seed, a small move along the gradient must change the loss by the
/// amount that the gradient promises.
#[test]
fn the_gradient_through_dropout_matches_the_loss() {
    let step = Step { dropout: 0.3, seed: 5, ..Default::default() };
    let (mut original, examples) = learner(Hardware::cpu(false), &Optimiser::default());
    let gradients: Vec<Vec<f32>> = original
        .gradients(&examples, step)
        .iter()
        .map(|tensor| tensor.to_data().try_into_vec().unwrap())
        .collect();
    let loss_after = |distance: f32| {
        let (model, mut state) = (model(1), original.state());
        for (parameter, gradient) in state.parameters.iter_mut().zip(&gradients) {
            parameter
                .weights
                .iter_mut()
                .zip(gradient)
                .for_each(|(weight, slope)| *weight += distance * slope);
        }
        let layout = Layout::new(&model.header.shape);
        let mut moved = Learner::new(
            &layout,
            &model.header.codes(),
            &Optimiser::default(),
            &Hardware::cpu(false),
            state,
        );
        moved.gradients(&examples, step);
        moved.take_loss() / examples.iter().map(Example::tokens).sum::<usize>() as f64
    };
    let promised: f32 = gradients.iter().flatten().map(|slope| slope * slope).sum();
    let measured = (loss_after(1e-3) - loss_after(-1e-3)) / 2e-3;
    assert!((measured / f64::from(promised) - 1.0).abs() < 0.02, "{measured} against {promised}");
}

#[test]
fn every_arithmetic_trains_alike() {
    assert_trains_like_the_cpu(Hardware::tensors(Device::flex(), false), 1e-3);
    assert_trains_like_the_cpu(Hardware::tensors(Device::flex(), true), 2e-2);
    assert_trains_like_the_cpu(Hardware::cpu(true), 2e-2);
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU or a software Vulkan driver; `cargo xtask test` supplies one"]
fn a_gpu_trains_and_translates_like_the_cpu() {
    let device = block_on(byteglot_burn::gpu::best()).unwrap().device;
    // A GPU with tensor cores may round f32 products to ten bits.
    assert_trains_like_the_cpu(Hardware::tensors(device.clone(), false), 5e-3);
    let model = model(2);
    let on = |device: &Device| distributions(&BurnEngine::new(&model, device).ensemble);
    let distance = distance(&on(&device), &on(&Device::flex()));
    assert!(distance < 2e-3, "{distance}");
}
