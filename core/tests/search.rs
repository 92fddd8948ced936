//! The search and the ensemble, on tiny seeded models.

use byteglot_core::{
    cpu::CpuEngine,
    file::Model,
    model::{Shape, Standard, TagPlace},
    search::{
        Engine, Hypothesis, Request, SearchError, SearchOptions,
        beam::{self, Query, Scorer},
    },
    text::{Guard, Language, Spelling},
    tokens::{END, Token, VOCABULARY},
};
use pollster::block_on;

/// Models of patches, and one-hot models with each place for tags and norms.
fn shapes() -> [Shape; 4] {
    let one_hot = |tags, norm_first| Shape {
        width: 264,
        standard: Some(Standard { tags, norm_first, ..Standard::default() }),
        ..Shape::tiny()
    };
    [
        Shape::tiny(),
        one_hot(TagPlace::None, false),
        one_hot(TagPlace::First, true),
        one_hot(TagPlace::Last, false),
    ]
}

fn model(members: usize) -> Model {
    model_of(Shape::tiny(), members)
}

fn model_of(shape: Shape, members: usize) -> Model {
    let language = |code| Language::learn(code, Spelling::default(), ["a b c"].into_iter());
    Model::random(shape, vec![language("aa"), language("bb")], members, 7)
}

fn request(source: &str) -> Request {
    let guard = Guard::raw(source.len());
    Request { source: source.into(), from: "aa".into(), to: "bb".into(), prefix: Vec::new(), guard }
}

fn search(engine: &CpuEngine, requests: &[Request], beam: usize) -> Vec<Hypothesis> {
    let found =
        block_on(engine.search(requests, &SearchOptions { beam, ..Default::default() })).unwrap();
    found.into_iter().map(|mut best| best.remove(0)).collect()
}

/// The paper's formula, in f64, from each member's logits for the whole of `output` at once:
/// P(v) = (1/z) Σ_l p_l[g_l(v)]. One distribution for each prefix of `output`.
fn mean_by_formula(model: &Model, source: &[u8], output: &[u8]) -> Vec<Vec<f64>> {
    let engine = CpuEngine::new(model);
    let logits = block_on(engine.ensemble.logits(source, output, "aa", "bb")).unwrap();
    let mut means = vec![vec![0.0; VOCABULARY]; output.len() + 1];
    for (logits, member) in logits.chunks(means.len() * VOCABULARY).zip(&model.members) {
        let g: Vec<usize> =
            member.permutation.as_bytes().iter().map(|&byte| byte.into()).chain([256]).collect();
        assert!((0..256).any(|byte| g[g[byte]] != byte), "the permutation is its own inverse");
        for (mean, logits) in means.iter_mut().zip(logits.chunks(VOCABULARY)) {
            let total: f64 = logits.iter().map(|&logit| f64::from(logit).exp()).sum();
            for (token, mean) in mean.iter_mut().enumerate() {
                *mean += f64::from(logits[g[token]]).exp() / total / model.members.len() as f64;
            }
        }
    }
    means
}

/// Also shows that cached steps equal the full forward pass, with two hypotheses that part ways
/// and swap places at every step.
#[test]
fn cached_steps_give_the_papers_mean_of_the_full_forward_passes() {
    shapes().into_iter().for_each(check_cached_steps);
}

fn check_cached_steps(shape: Shape) {
    let model = model_of(shape, 3);
    let engine = CpuEngine::new(&model);
    let request = request("una frase de prueba");
    let outputs: [&[u8]; 2] =
        [b"so far alike a b c then some more", b"so far aligned differently from i"];
    let expected = outputs.map(|output| mean_by_formula(&model, &request.source, output));
    let nats = block_on(engine.ensemble.nats(
        &outputs.map(|output| (&request.source, output)),
        "aa",
        "bb",
    ))
    .unwrap();
    let tokens = outputs.map(|output| engine.ensemble.codes.tokens(output));
    let answers = tokens[1].iter().chain(&[END]).zip(&expected[1]);
    let by_formula: f64 = answers.map(|(&token, mean)| -mean[token as usize].ln()).sum();
    assert!((nats[1] - by_formula).abs() < 1e-2, "{nats:?} against {by_formula}");

    let mut scorer = engine.ensemble.scorer(&[engine.ensemble.task(&request)]).unwrap();
    for length in 0..=outputs[0].len() {
        let order = [length % 2, 1 - length % 2];
        let queries = [0, 1].map(|place| Query {
            sentence: 0,
            parent: (length > 0).then_some(if length < 8 { 0 } else { 1 - place }),
            tokens: &tokens[order[place]][..length],
        });
        for (found, output) in
            block_on(scorer.advance(&queries)).unwrap().chunks(VOCABULARY).zip(order)
        {
            for (&found, expected) in found.iter().zip(&expected[output][length]) {
                assert!((f64::from(found) / expected - 1.0).abs() < 1e-4, "after {length} bytes");
            }
        }
    }
}

/// The input half of the paper's formula: a member given text is the bare network given `g(text)`.
#[test]
fn a_member_reads_each_byte_under_its_permutation() {
    shapes().into_iter().for_each(check_reading);
}

fn check_reading(shape: Shape) {
    let mut permuted = model_of(shape, 1);
    let g = permuted.members[0].permutation.clone();
    let rename =
        |text: &[u8]| text.iter().map(|&byte| g.apply(byte.into()) as u8).collect::<Vec<_>>();
    let logits = |model: &Model, source: &[u8], output: &[u8]| {
        block_on(CpuEngine::new(model).ensemble.logits(source, output, "aa", "bb")).unwrap()
    };
    // Patches end at real spaces, so neither form of the text may hold one.
    let (source, output) = (b"palabra", b"word");
    assert!(![rename(source), rename(output)].concat().contains(&b' '));
    let expected = logits(&permuted, source, output);
    permuted.members[0].permutation = (0..=255).collect::<Vec<u8>>().try_into().unwrap();
    assert_eq!(logits(&permuted, &rename(source), &rename(output)), expected);
    assert_ne!(logits(&permuted, source, output), expected);
}

#[test]
fn a_beam_of_one_is_greedy() {
    let model = model(2);
    let request = request("hola");
    let (mut greedy, mut state) = (Vec::new(), Default::default());
    loop {
        let mean = mean_by_formula(&model, &request.source, &greedy).pop().unwrap();
        let mut allowed = std::array::from_fn(|token| mean[token] as f32);
        request.guard.constrain(&state, &greedy, &mut allowed);
        let best = (0..VOCABULARY).max_by(|&a, &b| allowed[a].total_cmp(&allowed[b])).unwrap();
        let Ok(byte) = u8::try_from(best) else { break };
        request.guard.advance(&mut state, byte);
        greedy.push(byte);
    }
    assert!(greedy.len() > 10);
    assert_eq!(search(&CpuEngine::new(&model), &[request], 1)[0].bytes, greedy);
}

/// The real model, allowed only `a`, `b` and a space, and at most five of them.
struct Narrowed<S>(S);

impl<S: Scorer> Scorer for Narrowed<S> {
    async fn advance(&mut self, queries: &[Query<'_>]) -> Result<Vec<f32>, SearchError> {
        let mut distributions = self.0.advance(queries).await?;
        for (distribution, query) in distributions.chunks_mut(VOCABULARY).zip(queries) {
            for token in 0..=255 {
                if query.tokens.len() == 5 || !b"ab ".contains(&token) {
                    distribution[usize::from(token)] = 0.0;
                }
            }
        }
        Ok(distributions)
    }

    fn disagreement(&self, query: usize, token: Token) -> f32 {
        self.0.disagreement(query, token)
    }
}

#[test]
fn a_very_wide_beam_is_exhaustive_search() {
    let model = model(2);
    let request = request("hola");
    let mut outputs = vec![Vec::new()];
    for index in 0..121 {
        outputs.extend(b"ab ".map(|byte| [&outputs[index][..], &[byte]].concat()));
    }
    let score = |output: &Vec<u8>| {
        let tokens = output.iter().map(|&byte| usize::from(byte)).chain([END as usize]);
        let means = mean_by_formula(&model, &request.source, output);
        means.iter().zip(tokens).map(|(mean, token)| mean[token].ln()).sum::<f64>()
            / means.len() as f64
    };
    let mut expected: Vec<(f64, Vec<u8>)> =
        outputs.into_iter().map(|output| (score(&output), output)).collect();
    expected.sort_by(|a, b| b.0.total_cmp(&a.0));

    let engine = CpuEngine::new(&model);
    let tasks = [engine.ensemble.task(&request)];
    let mut scorer = Narrowed(engine.ensemble.scorer(&tasks).unwrap());
    let options = SearchOptions { beam: expected.len(), n_best: 10, ..Default::default() };
    let found = block_on(beam::search(&mut scorer, &tasks, &options)).unwrap().remove(0);
    assert_eq!(found.len(), 10);
    for (found, (score, output)) in found.iter().zip(&expected) {
        assert_eq!(&found.bytes, output);
        assert!((f64::from(found.score) - score).abs() < 1e-4);
    }
}

#[test]
fn a_sentence_does_not_depend_on_its_batch_and_is_valid_utf8() {
    let engine = CpuEngine::new(&model(2));
    let requests =
        ["", "a", "dos palabras", "ñandú y 東", "una frase bastante más larga que las otras"]
            .map(request);
    let together = search(&engine, &requests, 4);
    for (request, together) in requests.iter().zip(together) {
        assert_eq!(
            search(&engine, std::slice::from_ref(request), 4),
            std::slice::from_ref(&together)
        );
        assert_eq!(together.probabilities.len(), together.bytes.len());
        String::from_utf8(together.bytes).unwrap();
    }
}

#[test]
fn a_prefix_is_kept() {
    let request = Request { prefix: "así é".into(), ..request("hola") };
    let found = search(&CpuEngine::new(&model(1)), &[request], 3).remove(0);
    assert!(String::from_utf8(found.bytes).unwrap().starts_with("así é"));
}
