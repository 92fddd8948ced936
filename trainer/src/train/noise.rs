//! Random changes to training text, made afresh each time that a line is drawn.

use byteglot_core::tokens::{MARKERS, MASK};
use fastrand::Rng;

use crate::recipe::Noise;

/// Few sentences have many spans, so the later markers are only learned by turning them round.
const ROTATED_SHARE: f64 = 0.3;

/// mBART's noise, with words for tokens: shuffles a sample's sentences, and masks spans of words.
pub fn damage(lines: &[&[u8]], noise: &Noise, rng: &mut Rng) -> Vec<u8> {
    let lines: Vec<Vec<&[u8]>> =
        lines.iter().map(|line| line.split(|&byte| byte == b' ').collect()).collect();
    let ends_sentence = |word: &&[u8]| matches!(word.last(), Some(b'.' | b'?' | b'!'));
    let mut sentences: Vec<&[&[u8]]> =
        lines.iter().flat_map(|words| words.split_inclusive(ends_sentence)).collect();
    if noise.shuffle {
        rng.shuffle(&mut sentences);
    }
    let words = sentences.concat();

    // A span of no words is a mask put between two.
    let mut spans = Vec::new();
    let masked = (noise.masked * words.len() as f64 + rng.f64()) as usize;
    let mut left = masked;
    while left > 0 {
        let span = poisson(noise.span, rng).min(left);
        spans.push(Some(span));
        left -= span;
    }
    spans.resize(spans.len() + words.len() - masked, None);
    rng.shuffle(&mut spans);

    let mut next = 0;
    let pieces = spans.into_iter().map(|span| {
        next += span.unwrap_or(1);
        match span {
            None => words[next - 1],
            Some(_) if rng.f64() < noise.replaced => words[rng.usize(..words.len())],
            Some(_) => &[MASK],
        }
    });
    pieces.collect::<Vec<_>>().join(&b' ')
}

fn poisson(mean: f64, rng: &mut Rng) -> usize {
    let products = std::iter::successors(Some(rng.f64()), |product| Some(product * rng.f64()));
    products.take_while(|&product| product > (-mean).exp()).count()
}

/// Teaches markers beyond the numbers that corpora hold: with chance `marked_words`, a word that
/// both sides have becomes one.
pub fn vary_markers(source: &mut Vec<u8>, target: &mut Vec<u8>, marked_words: f64, rng: &mut Rng) {
    if rng.f64() < marked_words
        && let Some(marker) = MARKERS.into_iter().find(|marker| !source.contains(marker))
    {
        let shared = words(source).filter_map(|word| {
            let same = words(target).find(|other| target[other.clone()] == source[word.clone()])?;
            Some((word, same))
        });
        if let Some((in_source, in_target)) = rng.choice(shared.collect::<Vec<_>>()) {
            source.splice(in_source, [marker]);
            target.splice(in_target, [marker]);
        }
    }
    if rng.f64() < ROTATED_SHARE {
        let (first, count) = (*MARKERS.start(), MARKERS.len() as u8);
        let turn = rng.u8(..count);
        for byte in source.iter_mut().chain(target).filter(|byte| MARKERS.contains(byte)) {
            *byte = first + (*byte - first + turn) % count;
        }
    }
}

/// Words of four bytes or more, without the ASCII punctuation around them.
pub fn words(text: &[u8]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut start = 0;
    let ranges = text.split(|byte| b" .,;:!?()\"".contains(byte)).map(move |word| {
        start += word.len() + 1;
        start - word.len() - 1..start - 1
    });
    ranges.filter(|word| {
        word.len() >= 4 && !text[word.clone()].iter().any(|byte| MARKERS.contains(byte))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 50 damaged copies of the words `0 1 2 … 1999`. A mask is `None`.
    fn damaged_numbers(noise: Noise) -> Vec<Vec<Option<usize>>> {
        let line = (0..2000).map(|word| word.to_string()).collect::<Vec<_>>().join(" ");
        let mut rng = Rng::with_seed(1);
        let number =
            |word: &[u8]| (word != [MASK]).then(|| str::from_utf8(word).unwrap().parse().unwrap());
        let copy = |_| {
            damage(&[line.as_bytes()], &noise, &mut rng)
                .split(|&byte| byte == b' ')
                .map(number)
                .collect()
        };
        (0..50).map(copy).collect()
    }

    #[test]
    fn the_masked_share_lies_in_spans_of_poisson_length() {
        for (masked, span) in [(0.3, 3.5), (0.15, 2.0)] {
            let mut lengths = Vec::new();
            for words in damaged_numbers(Noise { masked, span, replaced: 0.0, ..Noise::default() })
            {
                assert!(
                    (words.iter().flatten().count() as f64 / 2000.0 - (1.0 - masked)).abs() < 0.001
                );
                // A lone mask shows its length by the words on either side.
                lengths.extend(words.windows(3).filter_map(|three| match *three {
                    [Some(before), None, Some(after)] => Some(after - before - 1),
                    _ => None,
                }));
            }
            let mut expected = (-span).exp();
            for length in 0..12 {
                let found = lengths.iter().filter(|&&found| found == length).count() as f64;
                let share = found / lengths.len() as f64;
                assert!(
                    (share - expected).abs() < 0.015,
                    "{share} of the spans have {length} words"
                );
                expected *= span / (length + 1) as f64;
            }
        }
    }

    #[test]
    fn a_tenth_of_the_spans_become_a_wrong_word() {
        let words = damaged_numbers(Noise::default()).concat();
        // Whatever is not one of the 70% of words that were kept stands for a span.
        let spans = words.len() as f64 - 50.0 * 1400.0;
        let masks = words.iter().filter(|word| word.is_none()).count() as f64;
        assert!((50.0 * 600.0 / spans - 3.5).abs() < 0.1, "{spans} spans");
        assert!((masks / spans - 0.9).abs() < 0.015, "{masks} masks");
    }

    #[test]
    fn lines_and_their_sentences_take_every_order_equally_often() {
        let lines: [&[u8]; 2] = [b"a b. c d", b"e f"];
        let (noise, mut rng) = (Noise { masked: 0.0, ..Noise::default() }, Rng::with_seed(1));
        let mut orders = std::collections::BTreeMap::<_, usize>::new();
        (0..6000).for_each(|_| *orders.entry(damage(&lines, &noise, &mut rng)).or_default() += 1);
        assert!(orders.len() == 6 && orders.values().all(|count| count.abs_diff(1000) < 100));
        assert!(orders.contains_key(&b"e f c d a b."[..]));
        assert_eq!(damage(&lines, &Noise { shuffle: false, ..noise }, &mut rng), b"a b. c d e f");
    }

    #[test]
    fn both_sides_get_the_same_markers() {
        let mut rng = Rng::with_seed(1);
        let mut seen = std::collections::BTreeSet::new();
        for _ in 0..200 {
            let (mut source, mut target) =
                (b"Vi a Marta, en \xF8.".to_vec(), b"In \xF8 I saw Marta.".to_vec());
            vary_markers(&mut source, &mut target, 1.0, &mut rng);
            let [name, number] = [source[5], source[11]];
            assert_eq!(target, [b"In ", &[number][..], b" I saw ", &[name], b"."].concat());
            assert_ne!(name, number);
            seen.insert(name);
        }
        assert!(seen.into_iter().eq(MARKERS));
    }
}
