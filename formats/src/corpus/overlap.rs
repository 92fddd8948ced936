//! Pairs texts by when they are spoken, or by which verses they cover.

use std::ops::Range;

use super::Reading;

pub(crate) struct Stretch {
    /// Milliseconds or verses.
    pub span: Range<u64>,
    pub line: usize,
    pub text: String,
}

/// The source and the target of one span. Either may be empty.
#[derive(Clone)]
pub(crate) struct Group {
    pub start: u64,
    pub line: usize,
    pub texts: [String; 2],
}

impl Group {
    pub(crate) fn new(start: u64, line: usize) -> Self {
        Self { start, line, texts: Default::default() }
    }

    pub(crate) fn add(&mut self, side: usize, text: &str) {
        self.texts[side].extend([text, " "]);
    }
}

/// How many neighbours are tried on either side, which keeps the work linear.
const REACH: usize = 16;

/// The stretch of `others` that overlaps `one` most, if by half of the shorter of the two.
fn partner(one: &Stretch, others: &[Stretch]) -> Option<usize> {
    let length = |span: &Range<u64>| span.end.saturating_sub(span.start);
    let middle = others.partition_point(|other| other.span.start < one.span.start);
    let near = middle.saturating_sub(REACH)..others.len().min(middle + REACH);
    let fits = near.filter_map(|index| {
        let other = &others[index].span;
        let shared = length(&(one.span.start.max(other.start)..one.span.end.min(other.end)));
        let is_enough = shared > 0 && shared >= length(&one.span).min(length(other)).div_ceil(2);
        (is_enough || *other == one.span).then_some((shared, *other == one.span, index))
    });
    fits.max().map(|(.., index)| index)
}

/// Joins each stretch to the one that it overlaps most on the other side, so that a sentence cut
/// into two cues meets its translation in one.
pub(crate) fn align(mut sides: [Vec<Stretch>; 2]) -> Vec<Group> {
    for side in &mut sides {
        side.retain(|stretch| !stretch.text.trim().is_empty());
        side.sort_by_key(|stretch| (stretch.span.start, stretch.span.end));
    }
    let offsets = [0, sides[0].len()];
    let mut leaders: Vec<usize> = (0..offsets[1] + sides[1].len()).collect();
    for side in [0, 1] {
        for (index, stretch) in sides[side].iter().enumerate() {
            if let Some(partner) = partner(stretch, &sides[1 - side]) {
                let ends = [offsets[side] + index, offsets[1 - side] + partner]
                    .map(|end| leader(&mut leaders, end));
                leaders[ends[0].max(ends[1])] = ends[0].min(ends[1]);
            }
        }
    }
    let mut groups: Vec<Option<Group>> = vec![None; leaders.len()];
    for side in [0, 1] {
        for (index, stretch) in sides[side].iter().enumerate() {
            let group = &mut groups[leader(&mut leaders, offsets[side] + index)];
            group
                .get_or_insert(Group::new(stretch.span.start, stretch.line))
                .add(side, &stretch.text);
        }
    }
    groups.into_iter().flatten().collect()
}

/// The first member of a group, as in any union-find.
fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}

impl Reading<'_> {
    pub(crate) fn pair_groups(&mut self, mut groups: Vec<Group>) {
        groups.sort_by_key(|group| group.start);
        for Group { line, texts: [source, target], .. } in groups {
            self.pair(line, source.trim(), target.trim());
        }
    }
}
