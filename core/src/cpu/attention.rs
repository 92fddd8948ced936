//! Attention for a few queries at a time, straight from the rows of keys and values.

use super::Rows;
use crate::{
    math::{self, LANES},
    model::Pattern,
};

/// The usual width of a head. That many sums fit in registers.
const BLOCK: usize = 64;

crate::vectorised! {
    pub(super) fn attend(queries: &Rows, memory: &Rows, heads: usize, pattern: &Pattern) -> Rows {
        // With the width a constant, the compiler unrolls every loop over a head.
        match queries.width / heads {
            BLOCK => attend_with(queries, memory, BLOCK, pattern),
            head_width => attend_with(queries, memory, head_width, pattern),
        }
    }
}

#[inline(always)]
fn attend_with(queries: &Rows, memory: &Rows, head_width: usize, pattern: &Pattern) -> Rows {
    let width = queries.width;
    let scale = 1.0 / (head_width as f32).sqrt();
    let mut output = Rows::zeros(queries.count(), width);
    let (mut rows, mut partial_sums, mut halved) = (Vec::new(), Vec::new(), Vec::new());
    for group in &pattern.groups {
        rows.clear();
        rows.extend(
            group
                .keys
                .clone()
                .map(|key| &memory.values[pattern.key_row(key) * 2 * width..][..2 * width]),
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
                    partial_sums[head * stride + key] = products_by_lane(query, row);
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
                for (block, read) in read.chunks_mut(BLOCK).enumerate() {
                    let (start, mut sums) =
                        (width + head * head_width + block * BLOCK, [0.0; BLOCK]);
                    for (&share, row) in shares.iter().zip(visible) {
                        math::add_scaled(&mut sums, share, &row[start..][..read.len()]);
                    }
                    read.copy_from_slice(&sums[..read.len()]);
                }
            }
        }
    }
    output
}

/// A dot product, short of its last step: the sum of these lanes.
#[inline(always)]
fn products_by_lane(a: &[f32], b: &[f32]) -> [f32; LANES] {
    let mut lanes = [0.0; LANES];
    for (a, b) in a.chunks(LANES).zip(b.chunks(LANES)) {
        lanes.iter_mut().zip(a.iter().zip(b)).for_each(|(lane, (a, b))| *lane += a * b);
    }
    lanes
}

#[inline(always)]
fn add_neighbours(values: &[f32], sums: &mut [f32]) {
    for (sum, [left, right]) in sums.iter_mut().zip(values.as_chunks().0) {
        *sum = left + right;
    }
}
