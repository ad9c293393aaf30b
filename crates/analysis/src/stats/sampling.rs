//! Sampling error. It comes from the number of samples, never from their weights.

use jitlens_model::{Basis, Metric, Sample, Samples, Span, Unit, Weights};

use crate::stacks::measure::Measure;
use crate::words;

/// The run is cut into this many slices of time, to see how much neighbouring samples resemble each
/// other.
const SLICES: usize = 20;

pub(crate) struct Sampling {
    /// The number of equal samples that would give the same error: `(Σw)² / Σw²`.
    pub(crate) samples: f64,
    /// Whether what one sample weighs was inferred from the weights.
    is_period_guessed: bool,
}

impl Sampling {
    /// `None` unless the metric is sampled and has weight.
    pub(crate) fn of(measure: &Measure) -> Option<Self> {
        if measure.metric.basis != Basis::Sampled || measure.total == 0 {
            return None;
        }
        let (mut squares, mut is_period_guessed) = (0.0, false);
        for (table, column) in measure.columns() {
            let counts = count_column(table).filter(|counts| !std::ptr::eq(*counts, column));
            let is_timed = table.rows.first().is_some_and(|row| row.time.is_some());
            let is_count = column.metric == Metric::samples();
            // A row with a time is one sample. Others are sums, and may not say of how many.
            let mut period = None;
            if counts.is_none() && (is_count || !is_timed) {
                let guess = guess_period(column);
                is_period_guessed |= guess > 10u64.pow(column.decimals.into());
                period = Some(guess);
            }
            for (row, &weight) in column.values.iter().enumerate() {
                let each = match (counts, period) {
                    (Some(counts), _) => {
                        weight as f64 / counts.amount(counts.values[row]).as_f64().max(1.0)
                    }
                    (None, Some(period)) => weight.min(period) as f64,
                    (None, None) => weight as f64,
                };
                squares += weight as f64 * each;
            }
        }
        Some(Self { samples: (measure.total as f64).powi(2) / squares, is_period_guessed })
    }

    pub(crate) fn note(&self) -> Option<String> {
        if !self.is_period_guessed {
            return None;
        }
        let samples = words::count(self.samples.round() as u64);
        Some(format!(
            "the weights are not counts of samples; going by the smallest of them, statistics \
             assume {samples} samples"
        ))
    }

    /// For each of `keys` keys, how many times the variance of its share exceeds that of
    /// independent samples: at least 1, and 1 without times. It compares successive slices, so
    /// that a slow trend is not taken for noise.
    pub(crate) fn dispersion(
        &self,
        measure: &Measure,
        keys: usize,
        key_of: impl Fn(&Sample) -> Option<usize>,
    ) -> Vec<f64> {
        let span = Span::of(measure.samples().filter_map(|(sample, _)| sample.time));
        let Some(span) = span.filter(|span| span.start < span.end) else { return vec![1.0; keys] };
        let (start, end) = (span.start as f64, span.end as f64);

        let mut totals = [0.0; SLICES];
        let mut by_key = vec![[0.0; SLICES]; keys];
        for (sample, weight) in measure.samples() {
            let Some(time) = sample.time else { continue };
            let progress = (time as f64 - start) / (end - start);
            let slice = ((progress * SLICES as f64) as usize).min(SLICES - 1);
            totals[slice] += weight as f64;
            if let Some(key) = key_of(sample) {
                by_key[key][slice] += weight as f64;
            }
        }
        let sample_weight = measure.total as f64 / self.samples;
        by_key.iter().map(|weights| dispersion(weights, &totals, sample_weight)).collect()
    }
}

/// The mean square of the steps in a key's share from slice to slice, over what independent samples
/// would give.
fn dispersion(weights: &[f64; SLICES], totals: &[f64; SLICES], sample_weight: f64) -> f64 {
    let filled: Vec<usize> = (0..SLICES).filter(|&slice| totals[slice] > 0.0).collect();
    let share = weights.iter().sum::<f64>() / totals.iter().sum::<f64>();
    let mut sum = 0.0;
    for (&slice, &next) in filled.iter().zip(&filled[1..]) {
        let step = weights[next] / totals[next] - weights[slice] / totals[slice];
        let expected =
            share * (1.0 - share) * sample_weight * (1.0 / totals[slice] + 1.0 / totals[next]);
        sum += step * step / expected;
    }
    // A share of 0 or 1 gives NaN, which `max` drops.
    (sum / (filled.len() - 1) as f64).max(1.0)
}

/// The column that counts a table's samples. In a differential folded file `samples` only repeats
/// `after`.
fn count_column(table: &Samples) -> Option<&Weights> {
    let is_differential = table.weights.iter().any(|column| column.metric.name == "before");
    table.weights.iter().find(|column| column.metric == Metric::samples() && !is_differential)
}

/// What one sample weighs. Folded stacks and flame graphs call their weights samples even when they
/// are cycles or microseconds, and then a large common divisor, or a large smallest weight, gives
/// that away.
fn guess_period(column: &Weights) -> u64 {
    /// No stack is sampled this often without many others being sampled far less.
    const SURELY_A_PERIOD: u64 = 100_000;
    /// Round numbers are weaker evidence, and need several different weights behind them.
    const LIKELY_A_PERIOD: (u64, usize) = (1_000, 5);

    let one = 10u64.pow(column.decimals.into());
    let mut weights: Vec<u64> =
        column.values.iter().copied().filter(|&weight| weight > 0).collect();
    weights.sort_unstable();
    // Not the very smallest: perf starts with periods of 1.
    let small = weights.get(weights.len() / 10).copied().unwrap_or(one);
    weights.dedup();
    let divisor = weights.iter().fold(0, |divisor, &weight| gcd(divisor, weight));
    if divisor / one >= SURELY_A_PERIOD
        || divisor / one >= LIKELY_A_PERIOD.0 && weights.len() >= LIKELY_A_PERIOD.1
    {
        divisor
    } else if small / one >= SURELY_A_PERIOD || column.metric.unit != Unit::Count {
        small
    } else {
        one
    }
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b > 0 {
        (a, b) = (b, a % b);
    }
    a
}
