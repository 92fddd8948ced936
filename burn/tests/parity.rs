//! The ways to compute the model agree: int8 kernels, burn's operations, and the fused kernels for
//! the CPU and for CUDA.
#![cfg(feature = "train")]

use burn::tensor::Device;
use byteglot_burn::{
    BurnEngine,
    train::{Example, Hardware, Learner, LearnerState, Method, Optimiser, Parameter, Step, Values},
};
use byteglot_core::{
    cpu::CpuEngine,
    file::{Model, Precision},
    model::{Activation, Dropout, Layout, Shape, Standard, TagPlace},
    search::{
        Backend, Ensemble, Request,
        beam::{Query, Scorer},
    },
    subwords::Subwords,
    text::{Guard, Language, Spelling},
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

/// One for each way through the model: patches, one-hot bytes, and subwords as in BART and NLLB.
fn shapes() -> [Shape; 4] {
    let standard = |width, standard| Shape {
        width,
        decoder_layers: 2,
        standard: Some(standard),
        ..Shape::tiny()
    };
    let subwords = Standard { subwords: 300, tags: TagPlace::First, ..Standard::default() };
    let bart = Standard {
        input_norm: true,
        activation: Activation::Gelu,
        learned_positions: 64,
        ..subwords
    };
    [
        Shape { decoder_layers: 2, byte_layers: 2, byte_width: 48, ..Shape::tiny() },
        standard(264, Standard::default()),
        standard(32, bart),
        standard(32, Standard { norm_first: true, ..subwords }),
    ]
}

/// Its subwords are single characters.
fn model(shape: &Shape, members: usize) -> Model {
    let language = |code| Language::learn(code, Spelling::default(), ["a b c"].into_iter());
    let mut model = Model::random(shape.clone(), vec![language("es"), language("en")], members, 3);
    if shape.subwords() > 0 {
        let pieces: Vec<String> = (' '..='~')
            .filter(|c| !"\"\\".contains(*c))
            .map(|c| format!(r#""{c}":{}"#, c as u32))
            .collect();
        let json =
            format!(r#"{{"model":{{"type":"BPE","merges":[],"vocab":{{{}}}}}}}"#, pieces.join(","));
        let tags = [("es".into(), 298), ("en".into(), 299)].into();
        model.header.subwords = Some(Subwords::new(json.parse().unwrap(), tags, None));
    }
    model
}

fn learner(shape: &Shape, hardware: Hardware, optimiser: &Optimiser) -> (Learner, Vec<Example>) {
    let model = model(shape, 1);
    let member = &model.members[0];
    let parameters =
        member.matrices.iter().map(|weights| Parameter::new(weights.to_f32().to_vec())).collect();
    let state = LearnerState { permutation: member.permutation.clone(), parameters, steps: 0 };
    let tags = CpuEngine::new(&model).ensemble.tags("es", "en").unwrap();
    let examples = PAIRS.map(|(source, target)| Example {
        source: source.into(),
        target: target.into(),
        tags,
    });
    (
        Learner::new(&Layout::new(shape), &model.header.codes(), optimiser, &hardware, state),
        examples.into(),
    )
}

fn on_burn(bf16: bool) -> Hardware {
    Hardware::tensors(Device::flex(), bf16, None)
}

/// The ensemble's distributions along fixed outputs, for two sentences in one batch.
fn distributions(ensemble: &Ensemble<impl Backend>) -> Vec<Vec<f32>> {
    let request = |source: &str| Request {
        source: source.into(),
        from: "es".into(),
        to: "en".into(),
        prefix: vec![],
        guard: Guard::raw(99),
    };
    let requests = [request(PAIRS[0].0), request(PAIRS[3].0)];
    let mut scorer =
        ensemble.scorer(&requests.each_ref().map(|request| ensemble.task(request))).unwrap();
    let outputs = [(0, b"the dog eats"), (0, b"a hound eats"), (1, b"a much longe")]
        .map(|(sentence, text)| (sentence, ensemble.codes.tokens(text)));
    let step = |length: usize| {
        let query = |place: usize| Query {
            sentence: outputs[place].0,
            parent: (length > 0).then_some(place),
            tokens: &outputs[place].1[..length],
        };
        let all = block_on(scorer.advance(&[0, 1, 2].map(query))).unwrap();
        all.chunks(all.len() / 3).map(<[f32]>::to_vec).collect::<Vec<_>>()
    };
    (0..=12).flat_map(step).collect()
}

/// The largest total variation distance: the most that any set of tokens' probability differs by.
fn distance(a: &[Vec<f32>], b: &[Vec<f32>]) -> f32 {
    let one =
        |(a, b): (&Vec<f32>, &Vec<f32>)| a.iter().zip(b).map(|(a, b)| (a - b).abs() / 2.0).sum();
    a.iter().zip(b).map(one).fold(0.0, f32::max)
}

fn relative_error(found: &Values, expected: &Values) -> f32 {
    let (found, expected) = (found.download(), expected.download());
    let error: f32 = found.iter().zip(&expected).map(|(a, b)| (a - b).powi(2)).sum();
    (error / expected.iter().map(|value| value * value).sum::<f32>()).sqrt()
}

fn losses(shape: &Shape, hardware: Hardware, method: Method) -> Vec<f64> {
    let optimiser = Optimiser { method, clip_norm: Some(0.5), ..Default::default() };
    let (mut learner, examples) = learner(shape, hardware, &optimiser);
    let step = |_| {
        learner.step(
            &examples,
            Step { learning_rate: 3e-3, label_smoothing: 0.1, ..Default::default() },
        );
        learner.take_loss()
    };
    (0..4).map(step).collect()
}

fn assert_trains_like_the_cpu(shape: &Shape, method: Method, hardware: Hardware, tolerance: f64) {
    let (found, expected) =
        (losses(shape, hardware, method), losses(shape, Hardware::cpu(false), method));
    assert!(expected[3] < 0.95 * expected[0], "{method:?} does not learn: {expected:?}");
    let agree = found
        .iter()
        .zip(&expected)
        .all(|(found, expected)| (found / expected - 1.0).abs() < tolerance);
    assert!(agree, "{shape:?}, {method:?}: {found:?} against {expected:?}");
}

#[test]
fn the_cpus_probabilities_are_close_to_burns_in_int8_and_equal_in_f32() {
    for shape in shapes() {
        for (precision, tolerance) in [(Precision::Int8, 0.02), (Precision::F32, 1e-5)] {
            let mut model = model(&shape, 2);
            model.header.precision = precision;
            let model = Model::from_bytes(&model.to_bytes()).unwrap();
            let float = distributions(&BurnEngine::new(&model, &Device::flex()).ensemble);
            let distance = distance(&distributions(&CpuEngine::new(&model).ensemble), &float);
            assert!(distance < tolerance, "{shape:?}, {precision:?}: {distance}");
        }
    }
}

fn assert_gradients_equal_burns(cases: &[(Hardware, f32)]) {
    let step = Step { label_smoothing: 0.1, ..Default::default() };
    for shape in shapes() {
        let gradients = |hardware| {
            let (mut learner, examples) = learner(&shape, hardware, &Optimiser::default());
            learner.gradients(&examples, step)
        };
        let expected = gradients(on_burn(false));
        for (hardware, tolerance) in cases {
            let found = gradients(hardware.clone());
            for (index, spec) in Layout::new(&shape).matrices.iter().enumerate() {
                let error = relative_error(&found[index], &expected[index]);
                assert!(error < *tolerance, "{} of {shape:?}, {hardware:?}: {error}", spec.name);
            }
        }
    }
}

/// Rounding to bf16 switches a few ReLUs, which moves a gradient far more than it moves a value.
const BF16_GRADIENT_ERROR: f32 = 0.15;

#[test]
fn fused_gradients_equal_those_that_burn_derives() {
    // With no memory to spare, burn takes small shards and computes activations again.
    let cramped = Hardware::tensors(Device::flex(), false, Some(0));
    assert_gradients_equal_burns(&[
        (Hardware::cpu(false), 1e-4),
        (cramped, 1e-4),
        (Hardware::cpu(true), BF16_GRADIENT_ERROR),
    ]);
}

#[test]
fn the_gradient_through_dropout_matches_the_loss() {
    assert_gradient_through_dropout_matches_the_loss(&Hardware::cpu(false));
}

/// With the masks fixed by the seed, a small move along the gradient must change the loss by the
/// amount that the gradient promises.
fn assert_gradient_through_dropout_matches_the_loss(hardware: &Hardware) {
    let dropout = Dropout {
        residual: 0.3,
        last_layer: 0.1,
        attention: 0.3,
        activation: 0.2,
        encoder_input: 0.1,
        decoder_input: 0.2,
    };
    let (step, optimiser) = (Step { dropout, seed: 5, ..Default::default() }, Optimiser::default());
    for shape in shapes() {
        let (mut original, examples) = learner(&shape, hardware.clone(), &optimiser);
        let gradients: Vec<Vec<f32>> =
            original.gradients(&examples, step).iter().map(Values::download).collect();
        let promised: f32 = gradients.iter().flatten().map(|slope| slope * slope).sum();
        let (layout, codes) = (Layout::new(&shape), model(&shape, 1).header.codes());
        let tokens: usize =
            examples.iter().map(|example| codes.tokens(&example.target).len() + 1).sum();
        let loss_after = |distance: f32| {
            let LearnerState { permutation, parameters, steps } = original.state();
            let parameters =
                parameters.iter().map(|parameter| parameter.map(Values::download)).collect();
            let mut state = LearnerState { permutation, parameters, steps };
            for (parameter, gradient) in state.parameters.iter_mut().zip(&gradients) {
                byteglot_core::math::add_scaled(&mut parameter.weights, distance, gradient);
            }
            let mut moved = Learner::new(&layout, &codes, &optimiser, hardware, state);
            moved.gradients(&examples, step);
            moved.take_loss() / tokens as f64
        };
        let measured = (loss_after(1e-3) - loss_after(-1e-3)) / 2e-3;
        assert!(
            (measured / f64::from(promised) - 1.0).abs() < 0.02,
            "{measured} against {promised}"
        );
    }
}

#[test]
fn clipping_scales_the_whole_gradient_alike() {
    let shape = &shapes()[0];
    let (mut learner, examples) = learner(
        shape,
        Hardware::cpu(false),
        &Optimiser { clip_norm: Some(0.01), ..Default::default() },
    );
    learner.step(&examples, Step::default());
    // After one step the momentum is the gradient.
    let momenta = learner
        .state()
        .parameters
        .into_iter()
        .flat_map(|parameter| parameter.momentum.unwrap().download());
    let length = momenta.map(|value| f64::from(value).powi(2)).sum::<f64>().sqrt();
    assert!((length / 0.01 - 1.0).abs() < 1e-3, "{length}");
}

#[test]
fn every_arithmetic_trains_alike() {
    let [patches, _, bart, _] = &shapes();
    for (shape, method) in [(patches, Method::Muon), (patches, Method::Adam), (bart, Method::Adam)]
    {
        assert_trains_like_the_cpu(shape, method, on_burn(false), 1e-3);
        assert_trains_like_the_cpu(shape, method, on_burn(true), 2e-2);
        assert_trains_like_the_cpu(shape, method, Hardware::cpu(true), 2e-2);
    }
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU or a software Vulkan driver; `cargo xtask test` supplies one"]
fn a_gpu_trains_and_translates_like_the_cpu() {
    let gpu = block_on(byteglot_burn::gpu::best()).unwrap();
    let [patches, one_hot, bart, _] = &shapes();
    for (shape, method, memory) in [
        (patches, Method::Muon, gpu.memory()),
        (one_hot, Method::Adam, None),
        (bart, Method::Adam, Some(0)),
    ] {
        // A GPU with tensor cores may round f32 products to ten bits.
        assert_trains_like_the_cpu(
            shape,
            method,
            Hardware::tensors(gpu.device.clone(), false, memory),
            5e-3,
        );
        let model = model(shape, 2);
        let on = |device: &Device| distributions(&BurnEngine::new(&model, device).ensemble);
        let distance = distance(&on(&gpu.device), &on(&Device::flex()));
        assert!(distance < 2e-3, "{distance}");
    }
}

fn cuda() -> byteglot_cuda::Device {
    byteglot_cuda::Device::all().unwrap().remove(0)
}

#[test]
#[ignore = "needs CUDA; `cargo xtask test` supplies an emulator"]
fn on_cuda_gradients_equal_those_that_burn_derives() {
    assert_gradients_equal_burns(&[
        (Hardware::cuda(cuda(), false), 1e-4),
        (Hardware::cuda(cuda(), true), BF16_GRADIENT_ERROR),
    ]);
}

#[test]
#[ignore = "needs CUDA; `cargo xtask test` supplies an emulator"]
fn on_cuda_the_gradient_through_dropout_matches_the_loss() {
    assert_gradient_through_dropout_matches_the_loss(&Hardware::cuda(cuda(), false));
}

#[test]
#[ignore = "needs CUDA; `cargo xtask test` supplies an emulator"]
fn on_cuda_training_goes_as_on_the_cpu() {
    let [patches, _, bart, _] = &shapes();
    // Heads this wide are shared between threads.
    let wide_heads = &Shape { heads: 1, ..Shape::tiny() };
    for (shape, method) in
        [(patches, Method::Muon), (wide_heads, Method::Muon), (bart, Method::Adam)]
    {
        assert_trains_like_the_cpu(shape, method, Hardware::cuda(cuda(), false), 1e-3);
        assert_trains_like_the_cpu(shape, method, Hardware::cuda(cuda(), true), 2e-2);
    }
}

#[test]
#[ignore = "needs CUDA; `cargo xtask test` supplies an emulator"]
fn on_cuda_probabilities_equal_burns() {
    for shape in shapes() {
        let model = model(&shape, 2);
        let found = distributions(&byteglot_cuda::CudaOps::ensemble(&model, &cuda()));
        let distance =
            distance(&found, &distributions(&BurnEngine::new(&model, &Device::flex()).ensemble));
        assert!(distance < 1e-4, "{shape:?}: {distance}");
    }
}
