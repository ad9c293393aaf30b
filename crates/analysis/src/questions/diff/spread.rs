//! One weight over all runs: how far apart the two sides are, and how far the runs of a side.

use super::runs::{Run, Runs, Side};

/// Runs that differ by this factor differ by more than any spread explains.
const FAR_APART: f64 = 4.0;

pub(super) struct Spread {
    /// The mean after, less the mean before.
    pub(super) effect: f64,
    /// Midway between the two means.
    pub(super) level: f64,
    /// The variance that sampling alone gives one run.
    pub(super) sampling: f64,
    /// The variance of one run about its side's mean.
    pub(super) between_runs: f64,
    /// Every run of one side is far above every run of the other.
    pub(super) are_far_apart: bool,
}

impl Spread {
    /// Each run's weight is first divided by its scale.
    pub(super) fn of(runs: &Runs<'_>, scales: &[f64], weight: impl Fn(&Run<'_>) -> f64) -> Self {
        let scaled = |run: &Run<'_>| weight(run) / scales[run.index];
        let [before, after] = runs.means(scaled);
        let pooled = runs.all.iter().map(&weight).sum::<f64>() / scales.iter().sum::<f64>();
        let (mut sampling, mut squares) = (0.0, 0.0);
        let (mut lowest, mut highest) = ([f64::INFINITY; 2], [0.0_f64; 2]);
        for run in &runs.all {
            let side = usize::from(run.side == Side::After);
            lowest[side] = lowest[side].min(scaled(run));
            highest[side] = highest[side].max(scaled(run));
            let mean = if run.side == Side::Before { before } else { after };
            sampling += pooled * run.sample_weight() / scales[run.index];
            squares += (scaled(run) - mean).powi(2);
        }
        let count = runs.all.len() as f64;
        Self {
            effect: after - before,
            level: (before + after) / 2.0,
            sampling: sampling / count,
            between_runs: squares / (count - 2.0).max(1.0),
            are_far_apart: lowest[0] > FAR_APART * highest[1] || lowest[1] > FAR_APART * highest[0],
        }
    }

    /// A variance as that of a fraction of the weight.
    pub(super) fn relative(&self, variance: f64) -> f64 {
        variance / (self.level * self.level)
    }
}
