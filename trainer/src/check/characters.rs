//! Characters that are probably slips of the keyboard or of a conversion.

use std::collections::{BTreeMap, HashMap};

use byteglot_formats::Place;
use serde::Serialize;

use super::Texts;

#[derive(Clone, Serialize)]
pub struct Character {
    pub character: char,
    pub code_point: String,
    pub name: String,
    pub count: usize,
    pub first: Place,
}

/// Every character, the rarest first.
pub fn inventory(texts: &Texts) -> Vec<Character> {
    // The count and the first text of each. Nearly all are ASCII, which needs no hashing.
    let mut ascii = [(0, 0); 128];
    let mut others: HashMap<char, (usize, usize)> = HashMap::new();
    for (index, (text, _)) in texts.iter().enumerate().rev() {
        for c in text.chars() {
            let tally =
                if c.is_ascii() { &mut ascii[c as usize] } else { others.entry(c).or_default() };
            *tally = (tally.0 + 1, index);
        }
    }
    let found = ('\0'..).zip(ascii).chain(others).filter(|(_, (count, _))| *count > 0);
    let describe = |(character, (count, first)): (char, (usize, usize))| Character {
        character,
        code_point: format!("U+{:04X}", u32::from(character)),
        name: unicode_names2::name(character).map_or("(no name)".into(), |name| name.to_string()),
        count,
        first: texts[first].1.clone(),
    };
    let mut characters: Vec<Character> = found.map(describe).collect();
    characters.sort_by_key(|found| (found.count, found.character));
    characters
}

/// Those too rare to learn, and those that have no place in text however common they are.
pub fn rare(inventory: &[Character]) -> Vec<Character> {
    let total: usize = inventory.iter().map(|found| found.count).sum();
    let limit = (total / 100_000).max(3);
    let counts: HashMap<char, usize> =
        inventory.iter().map(|found| (found.character, found.count)).collect();
    let is_rare = |found: &&Character| {
        let c = found.character;
        let is_damage = c.is_control()
            || matches!(
                c,
                '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{e000}'
                    ..='\u{f8ff}' | '\u{feff}' | '\u{fffd}'
            );
        // The capital of a common letter is no surprise.
        let usual = c
            .to_lowercase()
            .filter_map(|lower| counts.get(&lower))
            .fold(found.count, |most, &count| most.max(count));
        is_damage || usual <= limit && !c.is_ascii()
    };
    inventory.iter().filter(is_rare).cloned().collect()
}

/// Each character that Unicode lists as confusable with a commoner one of this text, and that one.
pub fn look_alikes(inventory: &[Character]) -> Vec<[Character; 2]> {
    let mut groups: BTreeMap<String, Vec<&Character>> = BTreeMap::new();
    // Opening marks resemble other characters, but are meant.
    for found in inventory.iter().filter(|found| !"¡“".contains(found.character)) {
        groups
            .entry(unicode_security::skeleton(&found.character.to_string()).collect())
            .or_default()
            .push(found);
    }
    let mut pairs = Vec::new();
    for group in groups.into_values() {
        let Some((&usual, others)) = group.split_last() else { continue };
        // Everyone knows that l, I and 1 look alike.
        let odd =
            others.iter().filter(|odd| !(odd.character.is_ascii() && usual.character.is_ascii()));
        pairs.extend(odd.map(|&odd| [odd.clone(), usual.clone()]));
    }
    pairs.sort_by_key(|[odd, _]| std::cmp::Reverse(odd.count));
    pairs
}
