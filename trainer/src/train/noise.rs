//! Random changes to training text, made afresh each time that a line is drawn.

use byteglot_core::tokens::{self, MARKERS};
use fastrand::Rng;

const MASK: &[u8] = &[tokens::MASK];
const MASKED_SHARE: f64 = 0.3;
const MEAN_SPAN_WORDS: f64 = 3.5;
/// The share of spans that become a wrong word and not a mask.
const REPLACED_SHARE: f64 = 0.1;
/// Few sentences have many spans, so the later markers are only learned by turning them round.
const ROTATED_SHARE: f64 = 0.3;

/// mBART's noise, with words for tokens: shuffles a line's sentences, and masks spans of words.
pub fn damage(line: &[u8], rng: &mut Rng) -> Vec<u8> {
    let words: Vec<&[u8]> = line.split(|&byte| byte == b' ').collect();
    let ends_sentence = |word: &&[u8]| matches!(word.last(), Some(b'.' | b'?' | b'!'));
    let mut sentences: Vec<&[&[u8]]> = words.split_inclusive(ends_sentence).collect();
    rng.shuffle(&mut sentences);
    let words = sentences.concat();

    // A span of no words is a mask put between two.
    let mut spans = Vec::new();
    let masked = (MASKED_SHARE * words.len() as f64 + rng.f64()) as usize;
    let mut left = masked;
    while left > 0 {
        let span = poisson(MEAN_SPAN_WORDS, rng).min(left);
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
            Some(_) if rng.f64() < REPLACED_SHARE => words[rng.usize(..words.len())],
            Some(_) => MASK,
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
fn words(text: &[u8]) -> impl Iterator<Item = std::ops::Range<usize>> {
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

    #[test]
    fn damage_masks_three_tenths_in_spans_of_three_and_a_half() {
        let line = (0..2000).map(|word| word.to_string()).collect::<Vec<_>>().join(" ");
        let mut rng = Rng::with_seed(1);
        let (mut masks, mut pieces) = (0.0, 0.0);
        for _ in 0..50 {
            let damaged = damage(line.as_bytes(), &mut rng);
            masks += damaged.iter().filter(|&&byte| byte == MASK[0]).count() as f64;
            pieces += damaged.split(|&byte| byte == b' ').count() as f64;
        }
        // Whatever is not one of the 70% of words that were kept stands for a span.
        let spans = pieces - 50.0 * 1400.0;
        assert!((50.0 * 600.0 / spans - 3.5).abs() < 0.1, "{spans} spans");
        assert!((masks / spans - 0.9).abs() < 0.015, "{masks} masks");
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
