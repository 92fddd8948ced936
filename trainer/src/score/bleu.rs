//! BLEU (Papineni et al. 2002) with the `13a` tokeniser and exponential smoothing.

use std::sync::LazyLock;

use regex::Regex;

use super::{Ngrams, Overlap, is_space, ngrams, shared, words};

pub const ORDERS: usize = 4;

/// In each order, `reference` is the length in words of the reference closest in length.
pub fn count(hypothesis: &str, references: &[&str]) -> [Overlap; ORDERS] {
    let hypothesis = tokenise(hypothesis);
    let hypothesis: Vec<&str> = words(&hypothesis).collect();
    let references: Vec<String> = references.iter().copied().map(tokenise).collect();
    let references: Vec<Vec<&str>> = references.iter().map(|text| words(text).collect()).collect();
    let lengths = references.iter().map(Vec::len);
    let closest = lengths.min_by_key(|&length| (length.abs_diff(hypothesis.len()), length));
    std::array::from_fn(|index| {
        let order = index + 1;
        let mut allowed = Ngrams::new();
        for (ngram, count) in references.iter().flat_map(|words| ngrams(words, order)) {
            let most = allowed.entry(ngram).or_default();
            *most = count.max(*most);
        }
        Overlap {
            hypothesis: hypothesis.windows(order).len() as u64,
            reference: closest.unwrap_or(0) as u64,
            shared: shared(&ngrams(&hypothesis, order), &allowed),
        }
    })
}

pub fn score(orders: &[Overlap]) -> f64 {
    let words = orders[0];
    if words.shared == 0 || orders.iter().any(|order| order.hypothesis == 0) {
        return 0.0;
    }
    // Each order with no match counts as half the match of the one before it.
    let mut smoothed = 1.0;
    let mut log_precision = 0.0;
    for order in orders {
        let mut matches = order.shared as f64;
        if order.shared == 0 {
            smoothed /= 2.0;
            matches = smoothed;
        }
        log_precision += (matches / order.hypothesis as f64).ln() / orders.len() as f64;
    }
    let log_brevity = (1.0 - words.reference as f64 / words.hypothesis as f64).min(0.0);
    100.0 * (log_precision + log_brevity).exp()
}

/// The rules of mteval-v13a: spaces around ASCII punctuation, except within numbers and words.
fn tokenise(text: &str) -> String {
    const MARKUP: [(&str, &str); 7] = [
        ("<skipped>", ""),
        ("-\n", ""),
        ("\n", " "),
        ("&quot;", "\""),
        ("&amp;", "&"),
        ("&lt;", "<"),
        ("&gt;", ">"),
    ];
    static SPACING: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        [
            (r"[\{-~\[-`!-&(-+:-@/]", " $0 "),
            (r"([^0-9])([.,])", "$1 $2 "),
            (r"([.,])([^0-9])", " $1 $2"),
            (r"([0-9])-", "$1 - "),
        ]
        .map(|(pattern, spaced)| (Regex::new(pattern).expect("a valid pattern"), spaced))
    });
    let mut text = format!(" {} ", text.trim_end_matches(is_space));
    for (markup, plain) in MARKUP {
        text = text.replace(markup, plain);
    }
    for (pattern, spaced) in SPACING.iter() {
        text = pattern.replace_all(&text, *spaced).into_owned();
    }
    text
}
