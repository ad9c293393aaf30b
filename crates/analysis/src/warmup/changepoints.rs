//! Finds a series' outliers, and the places where its mean or variance changes.

use std::ops::Range;

/// Interpolates between the two nearest of values that are sorted.
fn percentile(sorted: &[f64], share: f64) -> f64 {
    let position = (sorted.len() - 1) as f64 * share;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

/// Whether each value lies far from the tenth of the series around it. The first never do: they are
/// the warm-up.
pub(super) fn outliers(values: &[f64]) -> Vec<bool> {
    let width = values.len() / 10;
    if width < 10 {
        return vec![false; values.len()];
    }
    let (mut sorted, mut held) = (Vec::new(), 0..0);
    let place = |sorted: &[f64], value: f64| sorted.partition_point(|&other| other < value);
    let is_outlier = |(index, value): (usize, &f64)| {
        let window = index.saturating_sub(width / 2)..(index + width / 2).min(values.len());
        for &entering in &values[held.end..window.end] {
            sorted.insert(place(&sorted, entering), entering);
        }
        for &leaving in &values[held.start..window.start] {
            sorted.remove(place(&sorted, leaving));
        }
        held = window;
        let spread = percentile(&sorted, 0.9) - percentile(&sorted, 0.1);
        (held.start > 0 || held.end >= width)
            && (value - percentile(&sorted, 0.5)).abs() > 3.0 * spread
    };
    values.iter().enumerate().map(is_outlier).collect()
}

/// The runs of at least two values that best fit a normal distribution each, by PELT (Killick and
/// others, 2012).
pub(super) fn segments(values: &[f64]) -> Vec<Range<usize>> {
    /// A coarse clock gives runs of equal values, which would otherwise fit perfectly.
    const LEAST_VARIANCE: f64 = 1e-6;
    /// Larger values would leave the sums no precision for the others.
    const MOST_MEDIANS: f64 = 1e4;

    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let scale =
        [0.5, 1.0].map(|share| percentile(&sorted, share)).into_iter().find(|&scale| scale > 0.0);
    let mut sums = vec![(0.0, 0.0)];
    for (index, value) in values.iter().enumerate() {
        let value = (value / scale.unwrap_or(1.0)).min(MOST_MEDIANS) - 1.0;
        sums.push((sums[index].0 + value, sums[index].1 + value * value));
    }
    // The terms that depend only on the length are the same for every split, and are left out.
    let cost = |start: usize, end: usize| {
        let length = (end - start) as f64;
        let mean = (sums[end].0 - sums[start].0) / length;
        length * ((sums[end].1 - sums[start].1) / length - mean * mean).max(LEAST_VARIANCE).ln()
    };

    let penalty = 15.0 * (values.len() as f64).ln();
    // For each prefix, the cost of its best split and the start of that split's last segment.
    let mut best = vec![(-penalty, 0); values.len() + 1];
    let mut candidates = vec![(0.0, 0)];
    for end in 2..=values.len() {
        best[end].0 = f64::INFINITY;
        for (total, start) in &mut candidates {
            *total = best[*start].0 + cost(*start, end);
            if *total + penalty < best[end].0 {
                best[end] = (*total + penalty, *start);
            }
        }
        candidates.retain(|&(total, _)| total <= best[end].0);
        candidates.extend((end >= 3).then_some((0.0, end - 1)));
    }
    let before =
        |segment: &Range<usize>| (segment.start > 0).then(|| best[segment.start].1..segment.start);
    let mut segments: Vec<_> =
        std::iter::successors(Some(best[values.len()].1..values.len()), before).collect();
    segments.reverse();
    segments
}
