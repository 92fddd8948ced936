//! Attention for a few queries at a time, straight from the rows of keys and values.

use super::Rows;
use crate::{
    math::{self, LANES},
    model::Pattern,
};

/// The usual width of a head. That many sums fit in registers.
const BLOCK: usize = 64;
const HIGH_HALF: u32 = 0xFFFF_0000;

crate::vectorised! {
    pub(super) fn attend(queries: &Rows, memory: &Rows, heads: usize, pattern: &Pattern) -> Rows {
        // With the width a constant, the compiler unrolls every loop over a head.
        match (queries.width / heads, memory.width == queries.width) {
            (BLOCK, false) => attend_with::<false>(queries, memory, BLOCK, pattern),
            (BLOCK, true) => attend_with::<true>(queries, memory, BLOCK, pattern),
            (head_width, false) => attend_with::<false>(queries, memory, head_width, pattern),
            (head_width, true) => attend_with::<true>(queries, memory, head_width, pattern),
        }
    }

    /// Rounds keys and values to bf16, and puts each key in the high half of a float and its value
    /// in the low half. With a row for every token, reading them is most of a step's time.
    pub(super) fn halve(memory: &Rows) -> Rows {
        let (width, rounded) = (memory.width / 2, |float: &f32| float.to_bits().wrapping_add(0x8000) & HIGH_HALF);
        let mut values = Vec::with_capacity(memory.values.len() / 2);
        for row in memory.values.chunks_exact(memory.width) {
            let pairs = row.iter().zip(&row[width..]);
            values.extend(pairs.map(|(key, value)| f32::from_bits(rounded(key) | rounded(value) >> 16)));
        }
        Rows { width, values }
    }
}

#[inline(always)]
fn attend_with<const HALVED: bool>(
    queries: &Rows,
    memory: &Rows,
    head_width: usize,
    pattern: &Pattern,
) -> Rows {
    let (width, first_value) = (queries.width, memory.width - queries.width);
    let scale = 1.0 / (head_width as f32).sqrt();
    let mut output = Rows::zeros(queries.count(), width);
    let (mut rows, mut partial_sums, mut halved) = (Vec::new(), Vec::new(), Vec::new());
    for group in &pattern.groups {
        rows.clear();
        rows.extend(
            group
                .keys
                .clone()
                .map(|key| &memory.values[pattern.key_row(key) * memory.width..][..memory.width]),
        );
        let stride = rows.len().next_multiple_of(LANES);
        let scores = width / head_width * stride;
        partial_sums.resize(scores, [0.0; LANES]);
        halved.resize(scores * LANES / 2, 0.0);

        for query in group.queries.clone() {
            let visible = &rows[..pattern.visible_keys(group, query).len()];
            let heads = queries.values[query * width..][..width].chunks_exact(head_width);
            for (key, row) in visible.iter().enumerate() {
                for (head, (query, row)) in
                    heads.clone().zip(row.chunks_exact(head_width)).enumerate()
                {
                    partial_sums[head * stride + key] = products_by_lane::<HALVED>(query, row);
                }
            }
            // Adding neighbours, four times over, sums sixteen keys' lanes in the time of one's.
            let all_shares = partial_sums.as_flattened_mut();
            add_neighbours(all_shares, &mut halved);
            add_neighbours(&halved, &mut all_shares[..4 * scores]);
            add_neighbours(&all_shares[..4 * scores], &mut halved[..2 * scores]);
            add_neighbours(&halved[..2 * scores], &mut all_shares[..scores]);

            let reads = output.values[query * width..][..width].chunks_exact_mut(head_width);
            for (head, (read, shares)) in reads.zip(all_shares.chunks_exact_mut(stride)).enumerate()
            {
                shares.iter_mut().for_each(|score| *score *= scale);
                math::softmax_of_first(shares, visible.len());
                let values =
                    visible.iter().map(|row| &row[first_value + head * head_width..][..head_width]);
                if head_width == BLOCK {
                    let mut sums = [0.0; BLOCK];
                    shares
                        .iter()
                        .zip(values)
                        .for_each(|(&share, value)| add_value::<HALVED>(&mut sums, share, value));
                    read.copy_from_slice(&sums);
                } else {
                    shares
                        .iter()
                        .zip(values)
                        .for_each(|(&share, value)| add_value::<HALVED>(read, share, value));
                }
            }
        }
    }
    output
}

#[inline(always)]
fn add_value<const HALVED: bool>(sums: &mut [f32], share: f32, stored: &[f32]) {
    for (sum, &stored) in sums.iter_mut().zip(stored) {
        *sum += share * if HALVED { f32::from_bits(stored.to_bits() << 16) } else { stored };
    }
}

/// A dot product, short of its last step: the sum of these lanes.
#[inline(always)]
fn products_by_lane<const HALVED: bool>(a: &[f32], b: &[f32]) -> [f32; LANES] {
    let key =
        |stored: f32| if HALVED { f32::from_bits(stored.to_bits() & HIGH_HALF) } else { stored };
    let mut lanes = [0.0; LANES];
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    for (a, b) in a.iter().zip(b) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * key(b[lane]));
    }
    if !a_rest.is_empty() {
        let rest =
            |lane: usize| a_rest.get(lane).zip(b_rest.get(lane)).map_or(0.0, |(a, &b)| a * key(b));
        lanes = std::array::from_fn(|lane| lanes[lane] + rest(lane));
    }
    lanes
}

#[inline(always)]
fn add_neighbours(values: &[f32], sums: &mut [f32]) {
    for (sum, [left, right]) in sums.iter_mut().zip(values.as_chunks().0) {
        *sum = left + right;
    }
}
