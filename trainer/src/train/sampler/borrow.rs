//! Puts names and loanwords into pairs, on both sides at once. Small corpora have few of them, so a
//! model otherwise meets an unknown word and writes a familiar one, where it should have copied.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use fastrand::Rng;
use rayon::prelude::*;

use super::{
    Kind, Stream,
    links::{Links, bare_words},
};
use crate::data::Lines;

/// With these limits, a changed pair still fits a model.
const LONGEST_SIDE_BYTES: usize = 400;
const LONGEST_LOAN_BYTES: usize = 24;
/// One in this many of a pair's linked words gives way, so that most of the sentence still holds.
const LINKS_FOR_A_LOAN: usize = 4;

pub struct Borrower<'a> {
    /// Domains are kept apart, since they may differ in spelling.
    links: BTreeMap<Kind<'a>, Links>,
    /// Each word that both sides of some pair have, whatever its languages.
    loans: Vec<&'a [u8]>,
}

impl<'a> Borrower<'a> {
    pub fn new(streams: &[Stream<'a>]) -> Self {
        let mut texts = BTreeMap::<_, Vec<[&[u8]; 2]>>::new();
        for stream in streams {
            let pairs = stream.sources.into_iter().flat_map(Lines::iter).zip(stream.targets.iter());
            texts.entry(stream.kind()).or_default().extend(pairs.map(<[_; 2]>::from));
        }
        let loans: BTreeSet<_> =
            texts.values().flatten().flat_map(|&pair| shared_words(pair)).collect();
        Self {
            links: texts.into_par_iter().map(|(kind, pairs)| (kind, Links::new(&pairs))).collect(),
            loans: loans.into_iter().collect(),
        }
    }

    /// Changes nothing if no word of the pair has a known translation in it.
    pub fn borrow(&self, kind: Kind<'a>, sides: [&mut Vec<u8>; 2], rng: &mut Rng) {
        let has_room = sides.iter().all(|side| side.len() <= LONGEST_SIDE_BYTES);
        let Some(links) = self.links.get(&kind).filter(|_| has_room) else { return };
        let mut places = links.within(sides[0], sides[1]);
        rng.shuffle(&mut places);
        places.truncate(places.len().div_ceil(LINKS_FOR_A_LOAN));
        let mut changes: Vec<_> = (places.into_iter())
            .filter_map(|place| Some((place, *rng.choice(&self.loans)?)))
            .collect();
        for (side, text) in sides.into_iter().enumerate() {
            // From the end, so that the earlier places stay true.
            changes.sort_by_key(|(place, _)| Reverse(place[side].start));
            for (place, loan) in &changes {
                let start = place[side].start;
                let was_capital = text[start].is_ascii_uppercase();
                text.splice(place[side].clone(), loan.iter().copied());
                if was_capital {
                    text[start].make_ascii_uppercase();
                }
            }
        }
    }
}

fn shared_words([source, target]: [&[u8]; 2]) -> impl Iterator<Item = &[u8]> {
    let others: Vec<_> = bare_words(target).map(|word| &target[word]).collect();
    bare_words(source).map(|word| &source[word]).filter(move |word| {
        word.len() <= LONGEST_LOAN_BYTES
            && !word.iter().any(u8::is_ascii_digit)
            && others.contains(word)
    })
}
