//! Groups sentences of like length, so that a batch's hypotheses end at about the same time.

use super::{Request, SearchOptions};

/// Indices of `requests`, longest first, in batches whose source bytes times the beam's width stay
/// near `budget`. A short list is still cut into one batch for each thread.
pub fn split(
    requests: &[Request],
    options: &SearchOptions,
    budget: usize,
    threads: usize,
) -> Vec<Vec<usize>> {
    let cost = |index: usize| (requests[index].source.len() + 1) * options.width();
    let mut order: Vec<usize> = (0..requests.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(cost(index)));
    let budget =
        budget.min(order.iter().map(|&index| cost(index)).sum::<usize>().div_ceil(threads));
    let mut batches: Vec<Vec<usize>> = Vec::new();
    let mut filled = 0;
    for index in order {
        match batches.last_mut() {
            Some(batch) if filled < budget => batch.push(index),
            _ => {
                batches.push(vec![index]);
                filled = 0;
            }
        }
        filled += cost(index);
    }
    batches
}

/// Puts each batch's results back in the order of the requests.
pub fn join<T>(batches: &[Vec<usize>], results: Vec<Vec<T>>) -> Vec<T> {
    let mut indexed: Vec<_> = batches.iter().flatten().zip(results.into_iter().flatten()).collect();
    indexed.sort_by_key(|(index, _)| **index);
    indexed.into_iter().map(|(_, result)| result).collect()
}
