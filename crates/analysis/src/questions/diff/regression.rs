//! A weighted linear regression of the logarithm of a time on that of the probe, with a mean for each
//! side. The slope is the time's *sensitivity*. Only the runs within a side tell of it, since only
//! they did the same work, so what is known beforehand counts too.

use super::estimate::Estimate;
use crate::stats::mean;

/// A probe tells only roughly what neighbours cost a program. A run's time is taken to be off by this
/// part of that cost, and by at most that much.
const ERROR_OF_CROWDING: f64 = 0.15;
const LARGEST_ERROR_OF_CROWDING: f64 = 0.055;
/// What the probes do not show changes slowly, so the runs of a side share it. The sides are taken to
/// differ by this part of the variance that their runs show beyond the least.
const SLOW_PART_OF_NOISE: f64 = 0.2;
/// The sensitivity, the runs' weights and the noise that is left depend on each other, and settle
/// within this many steps.
const STEPS: usize = 10;

/// Each list has the runs before, and then those after.
pub(super) struct Regression<'a> {
    pub(super) runs_before: usize,
    pub(super) times: Vec<f64>,
    pub(super) probes: &'a [f64],
    /// Each run's probe over that of a core with no neighbour.
    pub(super) crowding: &'a [f64],
    /// Whether the sides took turns. All that they differ by is then in the spread of their runs.
    pub(super) took_turns: bool,
    pub(super) prior: Prior,
}

/// What is assumed before the runs are seen.
#[derive(Clone, Copy)]
pub(super) struct Prior {
    pub(super) sensitivity: f64,
    /// Its standard deviation.
    pub(super) spread: f64,
    pub(super) lowest_sensitivity: f64,
    /// The least standard deviation of a run's time, on a quiet machine.
    pub(super) least_noise: f64,
    /// The standard deviation of the difference in the sides' speeds that no probe shows.
    pub(super) drift: f64,
}

pub(super) struct Fit {
    pub(super) sensitivity: f64,
    /// How long the same work took in each run, relative to the runs before.
    pub(super) scales: Vec<f64>,
    /// The logarithm of after over before, for a machine of one speed.
    pub(super) growth: Estimate,
    /// The degrees of freedom of the runs' spread.
    pub(super) degrees: f64,
    /// The part of the growth's variance which is the machine's.
    pub(super) drift: f64,
    /// The logarithm of the probes after over those before.
    pub(super) gap: f64,
}

#[derive(Clone, Copy)]
struct Guess {
    sensitivity: f64,
    /// The variance of that.
    uncertainty: f64,
    /// The variance of a quiet run about the line, and its degrees of freedom.
    noise: f64,
    degrees: f64,
}

impl Regression<'_> {
    pub(super) fn fit(&self) -> Fit {
        let least = self.prior.least_noise.powi(2);
        let uncertainty = self.prior.spread.powi(2);
        let first = Guess { sensitivity: 0.0, uncertainty, noise: least, degrees: 1.0 };
        let guess = (0..STEPS).fold(first, |guess, _| self.improve(guess));
        let Guess { sensitivity, uncertainty, noise, degrees } = guess;

        let weights = self.weights(guess);
        let (change, _) = self.within_sides(&self.times, &weights);
        let (gap, _) = self.within_sides(self.probes, &weights);
        let (before, after) = weights.split_at(self.runs_before);
        let of_means = 1.0 / before.iter().sum::<f64>() + 1.0 / after.iter().sum::<f64>();
        let unseen = self.prior.drift.powi(2).max(SLOW_PART_OF_NOISE * (noise - least));
        let drift = if self.took_turns { 0.0 } else { unseen } + gap * gap * uncertainty;
        let usual = mean(&self.probes[..self.runs_before]);
        Fit {
            sensitivity,
            scales: self.probes.iter().map(|probe| (sensitivity * (probe - usual)).exp()).collect(),
            growth: Estimate {
                effect: change - sensitivity * gap,
                variance: noise * of_means + drift,
                // Only what exceeds the least rests on the few runs.
                uncertain: (noise - least) * of_means,
            },
            degrees,
            drift,
            gap,
        }
    }

    fn improve(&self, guess: Guess) -> Guess {
        let (prior, weights) = (self.prior, self.weights(guess));
        let (_, times) = self.within_sides(&self.times, &weights);
        let (_, probes) = self.within_sides(self.probes, &weights);
        // How precisely the runs give the sensitivity, and how precisely the prior does.
        let of_runs = sum_of_products(&probes, &probes, &weights) / guess.noise;
        let of_prior = prior.spread.powi(-2);
        let uncertainty = 1.0 / (of_runs + of_prior);
        let products = sum_of_products(&probes, &times, &weights) / guess.noise;
        let sensitivity = (products + prior.sensitivity * of_prior) * uncertainty;
        let sensitivity = sensitivity.max(prior.lowest_sensitivity);

        let degrees = (times.len() as f64 - 2.0 - uncertainty * of_runs).max(1.0);
        let left = times.iter().zip(&probes).map(|(time, probe)| time - sensitivity * probe);
        let left = Vec::from_iter(left);
        let noise = sum_of_products(&left, &left, &weights) / degrees;
        Guess { sensitivity, uncertainty, noise: noise.max(prior.least_noise.powi(2)), degrees }
    }

    /// How much each run counts for: 1 if its neighbours cost it nothing, and else less.
    fn weights(&self, guess: Guess) -> Vec<f64> {
        let sensitivity = (guess.sensitivity.powi(2) + guess.uncertainty).sqrt();
        let weight = |crowding: &f64| {
            let error = (ERROR_OF_CROWDING * sensitivity * crowding).min(LARGEST_ERROR_OF_CROWDING);
            1.0 / (1.0 + (error / self.prior.least_noise).powi(2))
        };
        self.crowding.iter().map(weight).collect()
    }

    /// The weighted mean after less that before, and each value less the mean of its side.
    fn within_sides(&self, values: &[f64], weights: &[f64]) -> (f64, Vec<f64>) {
        let mut offsets = Vec::new();
        let [before, after] = [0..self.runs_before, self.runs_before..values.len()].map(|side| {
            let (values, weights) = (&values[side.clone()], &weights[side]);
            let sum: f64 = values.iter().zip(weights).map(|(value, weight)| value * weight).sum();
            let mean = sum / weights.iter().sum::<f64>();
            offsets.extend(values.iter().map(|value| value - mean));
            mean
        });
        (after - before, offsets)
    }
}

fn sum_of_products(one: &[f64], other: &[f64], weights: &[f64]) -> f64 {
    (0..weights.len()).map(|run| one[run] * other[run] * weights[run]).sum()
}
