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
pub(crate) fn outliers(values: &[f64]) -> Vec<bool> {
    let width = values.len() / 10;
    if width < 10 {
        return vec![false; values.len()];
    }
    // The window's values in order of size. Those that enter and leave it are all that change.
    let mut sorted = Vec::new();
    let mut held = 0..0;
    let mut outliers = Vec::with_capacity(values.len());
    for (index, value) in values.iter().enumerate() {
        let window = index.saturating_sub(width / 2)..(index + width / 2).min(values.len());
        for &entering in &values[held.end..window.end] {
            sorted.insert(sorted.partition_point(|&other| other < entering), entering);
        }
        for &leaving in &values[held.start..window.start] {
            sorted.remove(sorted.partition_point(|&other| other < leaving));
        }
        held = window;
        let is_window_full = held.start > 0 || held.end >= width;
        let spread = percentile(&sorted, 0.9) - percentile(&sorted, 0.1);
        outliers.push(is_window_full && (value - percentile(&sorted, 0.5)).abs() > 3.0 * spread);
    }
    outliers
}

/// The runs of at least two values that best fit a normal distribution each, by PELT (Killick and
/// others, 2012).
pub(crate) fn segments(values: &[f64]) -> Vec<Range<usize>> {
    let sums = RunningSums::of(values);
    let penalty = 15.0 * (values.len() as f64).ln();
    // For each prefix of the values, its best split.
    let mut best = vec![Split { cost: -penalty, last_start: 0 }; values.len() + 1];
    // The starts that the last segment of a later prefix can still have.
    let mut candidates = vec![Split { cost: 0.0, last_start: 0 }];
    for end in 2..=values.len() {
        best[end].cost = f64::INFINITY;
        for candidate in &mut candidates {
            let start = candidate.last_start;
            candidate.cost = best[start].cost + sums.cost(start..end);
            if candidate.cost + penalty < best[end].cost {
                best[end] = Split { cost: candidate.cost + penalty, last_start: start };
            }
        }
        // PELT's pruning: a start that loses even without the penalty can never win again.
        candidates.retain(|candidate| candidate.cost <= best[end].cost);
        if end >= 3 {
            candidates.push(Split { cost: 0.0, last_start: end - 1 });
        }
    }
    let mut segments = Vec::new();
    let mut end = values.len();
    while end > 0 {
        segments.push(best[end].last_start..end);
        end = best[end].last_start;
    }
    segments.reverse();
    segments
}

#[derive(Clone, Copy)]
struct Split {
    cost: f64,
    /// Where its last segment starts.
    last_start: usize,
}

/// The sums of the first n values and of their squares, which give any segment's variance at once.
struct RunningSums {
    values: Vec<f64>,
    squares: Vec<f64>,
}

impl RunningSums {
    /// The values are taken as multiples of their median, less 1, so that the sums stay precise.
    fn of(values: &[f64]) -> Self {
        /// Larger values would leave the sums no precision for the others.
        const MOST_MEDIANS: f64 = 1e4;

        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let scales = [percentile(&sorted, 0.5), percentile(&sorted, 1.0)];
        let scale = scales.into_iter().find(|&scale| scale > 0.0).unwrap_or(1.0);
        let mut sums = Self { values: vec![0.0], squares: vec![0.0] };
        for (index, value) in values.iter().enumerate() {
            let value = (value / scale).min(MOST_MEDIANS) - 1.0;
            sums.values.push(sums.values[index] + value);
            sums.squares.push(sums.squares[index] + value * value);
        }
        sums
    }

    /// How badly a normal distribution fits a segment. The terms that depend only on the length are
    /// the same for every split, and are left out.
    fn cost(&self, Range { start, end }: Range<usize>) -> f64 {
        /// A coarse clock gives runs of equal values, which would otherwise fit perfectly.
        const LEAST_VARIANCE: f64 = 1e-6;

        let length = (end - start) as f64;
        let mean = (self.values[end] - self.values[start]) / length;
        let variance = (self.squares[end] - self.squares[start]) / length - mean * mean;
        length * variance.max(LEAST_VARIANCE).ln()
    }
}
