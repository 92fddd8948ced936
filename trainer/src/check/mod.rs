//! What is in a corpus and what is wrong with it, for the person who can put it right.

mod characters;
mod estimate;
mod sections;
mod slips;
mod spellings;

use std::collections::{BTreeMap, HashMap};

use byteglot_formats::{Pair, Place, ReadReport};
use serde::Serialize;

use self::{
    characters::Character,
    estimate::Usable,
    slips::Slip,
    spellings::{Habit, Variants},
};
use crate::data::{Fault, audit};

#[derive(Serialize)]
pub struct Check {
    pub pairs: usize,
    /// Pairs with none of the `faults`.
    pub usable: usize,
    /// How many pairs each file gave.
    pub files: Vec<(String, usize)>,
    pub reading: ReadReport,
    /// The size of the dev set, if there is one to compare with.
    pub dev_pairs: Option<usize>,
    pub sides: [Side; 2],
    pub faults: BTreeMap<Fault, Found>,
    pub slips: Vec<Slip>,
    pub estimate: String,
    /// For each hundredth of the corpus, how far its pairs' lengths are from agreeing.
    #[serde(skip)]
    mismatch: Vec<[f64; 2]>,
}

/// The pairs that have one fault.
#[derive(Default, Serialize)]
pub struct Found {
    pub count: usize,
    pub examples: Vec<Pair>,
    /// Every one of them.
    pub places: Vec<Place>,
}

#[derive(Serialize)]
pub struct Side {
    pub language: String,
    pub words: usize,
    pub different_words: usize,
    /// The share of running words that occur once. By Good and Turing's estimate, as large a share
    /// of new text will be words that the model has never seen.
    pub unseen_share: f64,
    /// In characters: the least, the median, the 95th percentile and the most.
    pub lengths: [usize; 4],
    pub rare_characters: Vec<Character>,
    pub look_alikes: Vec<[Character; 2]>,
    pub variants: Vec<Variants>,
    pub habits: Vec<Habit>,
    #[serde(skip)]
    histogram: Vec<(String, f64)>,
}

/// One side of the corpus: each text with its place.
type Texts<'a> = [(&'a str, &'a Place)];

const EXAMPLES: usize = 10;

impl Check {
    /// `pairs` must not be empty.
    pub fn new(pairs: &[Pair], reading: ReadReport, dev: Option<&[Pair]>) -> Self {
        let mut faults: BTreeMap<Fault, Found> = BTreeMap::new();
        let mut usable = Usable::default();
        for (pair, fault) in
            pairs.iter().zip(audit(pairs, &reading.languages, dev.unwrap_or_default()))
        {
            let Some(fault) = fault else {
                usable.add(pair);
                continue;
            };
            let found = faults.entry(fault).or_default();
            found.count += 1;
            found.places.push(pair.place.clone());
            found.examples.extend((found.count <= EXAMPLES).then(|| pair.clone()));
        }
        let side = |language: &str, text: fn(&Pair) -> &str| {
            Side::new(
                language,
                &pairs.iter().map(|pair| (text(pair), &pair.place)).collect::<Vec<_>>(),
            )
        };
        let [from, to] = &reading.languages;
        let sides =
            rayon::join(|| side(from, |pair| &pair.source), || side(to, |pair| &pair.target));
        Self {
            pairs: pairs.len(),
            usable: usable.pairs,
            files: pairs
                .chunk_by(|a, b| a.place.file == b.place.file)
                .map(|file| (file[0].place.file.to_string(), file.len()))
                .collect(),
            dev_pairs: dev.map(<[Pair]>::len),
            sides: sides.into(),
            faults,
            slips: slips::find(pairs),
            estimate: usable.estimate(),
            mismatch: slips::mismatch(pairs),
            reading,
        }
    }
}

impl Side {
    fn new(language: &str, texts: &Texts) -> Self {
        // Each word in lower case, with its count and the index of its first text.
        let mut vocabulary: HashMap<String, (usize, usize)> = HashMap::new();
        for (index, (text, _)) in texts.iter().enumerate() {
            for word in spellings::words(&text.to_lowercase()) {
                match vocabulary.get_mut(word) {
                    Some((count, _)) => *count += 1,
                    None => drop(vocabulary.insert(word.to_owned(), (1, index))),
                }
            }
        }
        let words: usize = vocabulary.values().map(|(count, _)| count).sum();
        let once = vocabulary.values().filter(|(count, _)| *count == 1).count();
        let mut lengths: Vec<usize> = texts.iter().map(|(text, _)| text.chars().count()).collect();
        lengths.sort_unstable();
        let percentile = |percent: usize| lengths[(lengths.len() - 1) * percent / 100];
        let inventory = characters::inventory(texts);
        Self {
            language: language.to_owned(),
            words,
            different_words: vocabulary.len(),
            unseen_share: once as f64 / words.max(1) as f64,
            lengths: [0, 50, 95, 100].map(percentile),
            rare_characters: characters::rare(&inventory),
            look_alikes: characters::look_alikes(&inventory),
            variants: spellings::variants(&vocabulary, texts),
            habits: spellings::habits(texts),
            histogram: histogram(&lengths, percentile(99)),
        }
    }
}

/// About 25 bars up to `most`. The last takes all that are longer.
fn histogram(lengths: &[usize], most: usize) -> Vec<(String, f64)> {
    let width = most / 25 + 1;
    let mut bars: Vec<_> = (0..=most / width).map(|bar| ((bar * width).to_string(), 0.0)).collect();
    lengths.iter().for_each(|length| bars[length.min(&most) / width].1 += 1.0);
    bars
}
