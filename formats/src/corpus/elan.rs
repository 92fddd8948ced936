//! Pairs from the tiers of an ELAN file: by their links where they have a common parent, and
//! otherwise by time.

use std::collections::{BTreeMap, HashSet};

use super::{
    Reading,
    overlap::{self, Group, Stretch},
};
use crate::{
    error::Result,
    syntax::{
        elan::{self, Tier},
        xml,
    },
};

pub(super) fn read(text: &str, reading: &mut Reading) -> Result<()> {
    let (tiers, fields) = elan::tiers(&xml::parse(text)?)?;
    // Tiers that the user names one by one are different speakers', unless they share a parent.
    let options = reading.options;
    let are_speakers = |chosen: &[usize]| {
        let names = || options.source.iter().chain(&options.target);
        let mut tops = HashSet::new();
        chosen.iter().all(|&tier| {
            names().any(|name| fields[tier].is_called(name))
                && tops.insert(tiers[tier].lineage.last())
        })
    };
    let clash = |chosen: &[usize]| elan::clash(&fields, chosen) && !are_speakers(chosen);
    let [sources, mut targets] = reading.choose(&fields, &clash)?;
    let mut groups = Vec::new();
    let mut unlinked = Vec::new();
    for source in sources {
        // The nearest tier that both descend from, or are.
        let link = tiers[source].lineage.iter().find_map(|&common| {
            Some((
                common,
                targets.iter().position(|&target| tiers[target].lineage.contains(&common))?,
            ))
        });
        match link {
            Some((common, at)) => {
                groups.extend(by_links(&tiers, common, [source, targets.remove(at)], reading))
            }
            None => unlinked.push(source),
        }
    }

    // Speakers talk over each other, so each is paired apart if the other side names them too.
    let sides = [unlinked, targets];
    let speaker = |tier: usize| fields[tier].speaker.as_ref().or(tiers[tier].participant.as_ref());
    let mut speakers: BTreeMap<Option<&String>, [Vec<Stretch>; 2]> = BTreeMap::new();
    for side in [0, 1] {
        for &tier in &sides[side] {
            let are_named = sides.iter().flatten().all(|&tier| speaker(tier).is_some());
            let is_shared = sides[1 - side].iter().any(|&other| speaker(other) == speaker(tier));
            let key = speaker(tier).filter(|_| are_named && is_shared);
            let stretches = tiers[tier].annotations.iter().map(|annotation| Stretch {
                span: annotation.time.clone(),
                line: annotation.line,
                text: annotation.text.clone(),
            });
            speakers.entry(key).or_default()[side].extend(stretches);
        }
    }
    groups.extend(speakers.into_values().flat_map(overlap::align));
    reading.pair_groups(groups);
    Ok(())
}

/// One group for each annotation of the tier `common`, with the texts that descend from it.
fn by_links(tiers: &[Tier], common: usize, sides: [usize; 2], reading: &mut Reading) -> Vec<Group> {
    let mut groups: Vec<Group> = tiers[common]
        .annotations
        .iter()
        .map(|annotation| Group::new(annotation.time.start, annotation.line))
        .collect();
    for (side, tier) in sides.into_iter().enumerate() {
        for (index, annotation) in tiers[tier].annotations.iter().enumerate() {
            let mut below_common = tiers[tier].lineage.iter().take_while(|&&tier| tier != common);
            match below_common.try_fold(index, |index, &tier| tiers[tier].annotations[index].parent)
            {
                Some(ancestor) => groups[ancestor].add(side, &annotation.text),
                None => reading.skip("an annotation whose parent is missing", annotation.line),
            }
        }
    }
    groups
}
