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

/// One batch from a corpus in each of the given target languages.
fn drawn(stage: Stage, targets: &[&str], pairs: &[[String; 2]]) -> Vec<(Tags, [String; 2])> {
    let corpus = |to: &&str| Corpus {
        name: to.to_string(),
        from: "aa".into(),
        to: to.to_string(),
        weight: 1.0,
        domain: None,
        both_ways: false,
        sources: pairs.iter().map(|[source, _]| source).collect(),
        targets: pairs.iter().map(|[_, target]| target.replace("LANGUAGE", to)).collect(),
    };
    let dataset = Dataset {
        languages: vec![],
        corpora: targets.iter().map(corpus).collect(),
        monolingual: vec![],
        dev: vec![],
        cleaning: Default::default(),
    };
    let (stage, generated) = (Stage { marked_words: 0.0, ..stage }, Generated::default());
    let codes = Codes::new(&Default::default(), None, ["aa", "bb", "cc"]);
    let batch = Sampler::new(&stage, &dataset, &generated, &codes, 1).batch(0, 30_000, &mut vec![]);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    batch.into_iter().map(|pair| (pair.tags, [pair.source, pair.target].map(text))).collect()
}

#[test]
fn a_loan_takes_the_place_of_a_word_and_of_its_translation() {
    // The other language spells each word backwards, and has the other order.
    let backwards = |word: &str| word.chars().rev().collect::<String>();
    let words = ["mano", "piedra", "fuego", "nube", "cerro", "lago", "puma"];
    let mut pairs = vec![["Vi Quito, A380.".to_owned(), "Quito, A380 iv.".to_owned()]];
    for (first, second) in words.iter().flat_map(|first| words.map(|second| (*first, second))) {
        if first != second {
            let [one, two] = [first, second].map(backwards);
            pairs.push([format!("¿{first} y {second}?"), format!("{two} {one}?")]);
        }
    }
    let batch = drawn(Stage { borrowed_words: 0.3, ..Stage::default() }, &["bb"], &pairs);
    let mut changed = 0;
    for (_, [source, target]) in batch.iter().filter(|(_, pair)| *pair != pairs[0]) {
        let (first, second) = source.trim_matches(['¿', '?']).split_once(" y ").unwrap();
        let [one, two] =
            [first, second].map(|word| if word == "Quito" { word.into() } else { backwards(word) });
        assert_eq!([source, target], [&format!("¿{first} y {second}?"), &format!("{two} {one}?")]);
        assert!(words.contains(&first) || words.contains(&second));
        changed += usize::from(source.contains("Quito"));
    }
    assert!((changed as f64 / batch.len() as f64 - 0.3).abs() < 0.03, "{changed} pairs changed");
}

#[test]
fn words_that_always_come_together_are_not_linked() {
    let pairs = [[&b"alfa bravo"[..], b"uniform victor"]; 5];
    assert!(links::Links::new(&pairs).within(pairs[0][0], pairs[0][1]).is_empty());
    let more = [&pairs[..], &[[&b"alfa"[..], b"victor"], [b"bravo", b"uniform"]]].concat();
    let found = links::Links::new(&more).within(pairs[0][0], pairs[0][1]);
    assert_eq!(found, [[0..4, 8..14], [5..10, 0..7]]);
}

#[test]
fn joined_pairs_keep_their_direction_their_order_and_every_word() {
    let pair = |n: usize| match n % 3 {
        0 => [format!("Ana ve s{n}."), format!("Ana LANGUAGE t{n}.")],
        1 => [format!("Hay s{n}."), format!("There LANGUAGE t{n}.")],
        _ => [format!("Hay s{n}?"), format!("There LANGUAGE t{n}?")],
    };
    let pairs: Vec<_> = (0..60).map(pair).collect();
    let [apart, joined] = [0.0, 0.9].map(|joined_pairs| {
        drawn(Stage { joined_pairs, ..Stage::default() }, &["bb", "cc"], &pairs)
    });
    assert!(joined.len() < apart.len() / 2);
    let numbers = |text: &str| -> Vec<usize> {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|run| run.parse().ok()).collect()
    };
    let contents = |batch: &[(Tags, [String; 2])]| {
        let mut all = Vec::new();
        for (tags, [source, target]) in batch {
            assert_eq!(numbers(source), numbers(target));
            assert!(source.len().max(target.len()) <= 200);
            assert_ne!(target.contains("bb"), target.contains("cc"));
            // It reads as one sentence, whose only inner capitals are a name's.
            let inner = &target[1..target.len() - 1];
            assert!(!inner.contains(['.', '?', 'T']) && !inner.contains("ana"), "{target}");
            all.extend(numbers(source).into_iter().map(|number| (tags.to, number)));
        }
        all.sort();
        all
    };
    assert_eq!(contents(&joined), contents(&apart));
}

#[test]
fn pairs_with_the_same_marker_stay_apart() {
    let tags = Tags { from: 0, to: 0, domain: None };
    let example = |text: &[u8]| Example { source: text.into(), target: text.into(), tags };
    let batch = vec![example(b"a \xF8"), example(b"b \xF8"), example(b"c \xF9")];
    let joined = join::join(batch, 1.0, &mut Rng::with_seed(1));
    let markers = |example: &Example| example.source.iter().filter(|&&byte| byte >= 0xF8).count();
    assert_eq!(joined.iter().map(markers).collect::<Vec<_>>(), [1, 2]);
}
