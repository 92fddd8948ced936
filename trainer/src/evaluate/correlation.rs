//! Spearman's rank correlation.

/// From -1 to 1. `None` where one of the two measures never varies.
pub fn rank_correlation(points: &[[f64; 2]]) -> Option<f64> {
    let [x, y] = [0, 1].map(|axis| centred_ranks(points.iter().map(|point| point[axis]).collect()));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let scale = (dot(&x, &x) * dot(&y, &y)).sqrt();
    (scale > 0.0).then(|| dot(&x, &y) / scale)
}

/// How many values lie below each, less how many lie above. Equal values share a rank.
fn centred_ranks(values: Vec<f64>) -> Vec<f64> {
    let mut sorted = values.clone();
    sorted.sort_by(f64::total_cmp);
    let rank = |value: &f64| {
        let below = sorted.partition_point(|other| other < value);
        let above = sorted.len() - sorted.partition_point(|other| other <= value);
        below as f64 - above as f64
    };
    values.iter().map(rank).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_order_counts_and_ties_share_a_rank() {
        assert_eq!(rank_correlation(&[[0.1, 900.0], [0.5, 2.0], [0.6, 1.0]]), Some(-1.0));
        assert_eq!(rank_correlation(&[[0.1, 7.0], [0.5, 7.0]]), None);
        // Ranks 1, 2, 3, 4 against 1, 2.5, 2.5, 4.
        let tied = rank_correlation(&[[1.0, 0.0], [2.0, 5.0], [3.0, 5.0], [4.0, 6.0]]).unwrap();
        assert!((tied - 4.5 / (5.0f64 * 4.5).sqrt()).abs() < 1e-12);
    }
}
