use super::*;

#[test]
fn an_epoch_takes_every_line_once_in_a_new_order() {
    for count in [1, 2, 3, 16, 1000] {
        let order = |seed| (0..count).map(|index| shuffled(index, count, seed)).collect::<Vec<_>>();
        let mut sorted = order(1);
        sorted.sort();
        assert!(sorted.iter().copied().eq(0..count));
        assert!(count < 16 || order(1) != order(2) && order(1) != sorted);
    }
}

/// The first batch of a stage that denoises 200 lines of two sentences each.
fn denoised(noise: Noise) -> Vec<Example> {
    let lines =
        (0..200).map(|n| format!("Line {n} has words. It has {}more.", "a lot ".repeat(n % 5)));
    let dataset = Dataset {
        languages: vec![],
        corpora: vec![],
        monolingual: vec![crate::data::Monolingual {
            language: "aa".into(),
            lines: lines.collect(),
        }],
        dev: vec![],
        cleaning: Default::default(),
    };
    let (stage, generated) = (
        Stage { denoise: 1.0, noise, marked_words: 0.0, ..Stage::default() },
        Generated::default(),
    );
    let sampler = Sampler::new(
        &stage,
        &dataset,
        &generated,
        &Codes::new(&Default::default(), None, ["aa"]),
        1,
    );
    sampler.batch(0, sampler.epoch_tokens as usize, &mut Vec::new())
}

/// A paused run must go on with the batches that it would have had.
#[test]
fn the_default_noise_draws_what_the_first_release_drew() {
    let sources: Vec<_> =
        denoised(Noise::default()).into_iter().map(|example| example.source).collect();
    assert_eq!(crc32fast::hash(&sources.join(&b'\n')), 3_811_336_278);
}

#[test]
fn samples_join_neighbouring_lines_and_an_epoch_has_each_once() {
    let mut seen = Vec::new();
    for Example { target, .. } in denoised(Noise { sample_bytes: 200, ..Noise::default() }) {
        let words = str::from_utf8(&target).unwrap().split(' ');
        let lines: Vec<usize> = words.filter_map(|word| word.parse().ok()).collect();
        assert!(lines.windows(2).all(|two| two[0] + 1 == two[1]));
        assert!((140..=200).contains(&target.len()) || lines.contains(&199));
        seen.extend(lines);
    }
    seen.sort();
    assert!(seen.into_iter().eq(0..200));
}

#[test]
fn bytes_follow_temperature_and_weights() {
    let corpus = |name: &str, to: &str, line: &str, count| {
        let mut lines = Lines::default();
        (0..count).for_each(|_| lines.push(line.as_bytes()));
        let (name, from, to) = (name.into(), "aa".into(), to.into());
        Corpus {
            name,
            from,
            to,
            weight: 1.0,
            domain: None,
            both_ways: false,
            sources: lines.clone(),
            targets: lines,
        }
    };
    // With its weight, aa-bb has 900 bytes to aa-cc's 100. A temperature of 2 makes that 3 to 1.
    let corpora = vec![
        corpus("long", "bb", "lllllllll", 30),
        corpus("short", "bb", "s", 150),
        corpus("small", "cc", "cccc", 20),
    ];
    let dataset = Dataset {
        languages: vec![],
        corpora,
        monolingual: vec![],
        dev: vec![],
        cleaning: Default::default(),
    };
    let stage =
        Stage { weights: [("short".into(), 2.0)].into(), marked_words: 0.0, ..Stage::default() };
    let generated = Generated::default();
    let sampler = Sampler::new(
        &stage,
        &dataset,
        &generated,
        &Codes::new(&Default::default(), None, ["aa", "bb", "cc"]),
        1,
    );
    let batch = sampler.batch(0, 200_000, &mut Vec::new());
    for (initial, expected) in [(b'l', 0.25), (b's', 0.5), (b'c', 0.25)] {
        let bytes: usize =
            batch.iter().filter(|example| example.target[0] == initial).map(Example::tokens).sum();
        assert!(
            (bytes as f64 / 2e5 - expected).abs() < 0.01,
            "{bytes} bytes of {}",
            initial as char
        );
    }
}
