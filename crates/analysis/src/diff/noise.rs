//! Is a change larger than two runs of one program differ by?
//!
//! Runs of a JIT differ by far more than sampling explains, and one function's growth lowers every
//! other share. So each run is first brought to a common scale, set by the functions that did not
//! change, and the variance has a term for what varies between runs. `docs/compare.md` has the
//! formulas and the measured rate of false alarms.

use jitlens_model::{Basis, Sample};

use super::runs::{Run, Runs};
use crate::stats::{Sampling, holm, normal_p_value, student_p_value};

/// The chance of any false alarm in one comparison, if the model of the noise holds.
const LEVEL: f64 = 0.01;
/// A significant change moves at least this share of the total.
const SMALLEST_CHANGE: f64 = 0.005;
/// A function helps to set the scale with this many samples in each run, and is tested with this
/// many in all.
const SAMPLES_TO_SCALE: f64 = 30.0;
const SAMPLES_TO_TEST: f64 = 20.0;
/// What the spread of all functions together counts for in each one's variance, in degrees of
/// freedom.
const POOLED_DEGREES: f64 = 10.0;

pub(super) struct Noise<'a> {
    runs: &'a Runs<'a>,
    basis: Basis,
    samplings: Vec<Option<Sampling>>,
    /// The weight of one sample in each run, or 0 if the metric has no sampling error.
    sample_weights: Vec<f64>,
    /// Each run's weight for the same work, relative to the mean of those before.
    scales: Vec<f64>,
    /// Whether enough steady functions set the scale. If not, it comes from the totals.
    pub(super) is_scale_robust: bool,
    /// The standard deviation between two runs, as a fraction of a weight.
    pub(super) allowance: f64,
    /// Whether the allowance was measured on several runs.
    pub(super) is_measured: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Verdict {
    /// After less before, on the scale of the runs before.
    pub(super) effect: f64,
    pub(super) is_significant: bool,
}

impl<'a> Noise<'a> {
    pub(super) fn new(runs: &'a Runs<'a>, allowance: Option<f64>) -> Self {
        let bases = || runs.runs.iter().map(|run| run.measure.metric.basis);
        let basis = [Basis::Sampled, Basis::Timed]
            .into_iter()
            .find(|&basis| bases().any(|other| other == basis));
        let samplings: Vec<_> = runs.runs.iter().map(|run| Sampling::of(&run.measure)).collect();
        let sample_weight = |(run, sampling): (&Run<'_>, &Option<Sampling>)| {
            sampling.as_ref().map_or(0.0, |sampling| run.total() / sampling.samples)
        };
        let mut noise = Self {
            runs,
            basis: basis.unwrap_or(Basis::Exact),
            sample_weights: runs.runs.iter().zip(&samplings).map(sample_weight).collect(),
            samplings,
            scales: vec![1.0; runs.runs.len()],
            is_scale_robust: true,
            allowance: allowance.unwrap_or(if basis.is_some() {
                super::DEFAULT_ALLOWANCE
            } else {
                0.0
            }),
            is_measured: false,
        };
        if noise.basis != Basis::Exact {
            let steady = noise.find_scales();
            // The functions that the user focuses on are the last that should set the scale.
            if let Some(whole) = runs.unfocused() {
                let whole = Noise::new(&whole, allowance);
                (noise.scales, noise.is_scale_robust) = (whole.scales, whole.is_scale_robust);
            }
            // One side alone cannot show how much the other varies.
            let has_several = [false, true]
                .map(|side| runs.runs.iter().filter(|run| run.is_after == side).count() > 1);
            noise.is_measured = has_several == [true; 2] && !steady.is_empty();
            if noise.is_measured && allowance.is_none() {
                noise.allowance = noise.measure_allowance(&steady);
            }
        }
        noise
    }

    /// The weight after, for work that weighed 1 before.
    pub(super) fn scale(&self) -> f64 {
        self.runs.mean(true, |run, _| self.scales[run])
            / self.runs.mean(false, |run, _| self.scales[run])
    }

    /// Whether a weight is at least `samples` samples. Without sampling, the smallest change stands
    /// in.
    fn is_at_least(&self, samples: f64, run: usize, weight: f64) -> bool {
        let unit = self.sample_weights[run];
        weight > 0.0
            && weight
                >= if unit > 0.0 {
                    samples * unit
                } else {
                    SMALLEST_CHANGE * self.runs.runs[run].total()
                }
    }

    /// Returns the functions that are well sampled in every run.
    fn find_scales(&mut self) -> Vec<usize> {
        let runs = &self.runs.runs;
        let is_steady = |&function: &usize| {
            (0..runs.len())
                .all(|run| self.is_at_least(SAMPLES_TO_SCALE, run, runs[run].own[function]))
        };
        let steady: Vec<usize> = (0..self.runs.functions.len()).filter(is_steady).collect();
        self.is_scale_robust = steady.len() >= 3;
        for (scale, run) in self.scales.iter_mut().zip(runs) {
            let ratio = |&function: &usize| {
                run.own[function] / self.runs.mean(false, |_, run| run.own[function])
            };
            let of_totals = run.total() / self.runs.mean(false, |_, run| run.total());
            let found = if self.is_scale_robust {
                median(steady.iter().map(ratio).collect())
            } else {
                of_totals
            };
            *scale = if found.is_normal() { found } else { 1.0 };
        }
        steady
    }

    fn measure_allowance(&self, steady: &[usize]) -> f64 {
        /// A few runs can agree by luck, and the scale hides what the steadiest functions vary by.
        const SMALLEST: f64 = 0.05;
        let excess = |&function: &usize| {
            let spread = self.spread(&self.scales, |run| self.runs.runs[run].own[function]);
            (spread.between_runs - spread.sampling) / (spread.level * spread.level)
        };
        (2.0 * steady.iter().map(excess).sum::<f64>() / steady.len() as f64).sqrt().max(SMALLEST)
    }

    fn spread(&self, scales: &[f64], weight: impl Fn(usize) -> f64) -> Spread {
        let count = self.runs.runs.len();
        let scaled = |run: usize| weight(run) / scales[run];
        let means = [false, true].map(|side| self.runs.mean(side, |run, _| scaled(run)));
        let deviation = |run: usize| scaled(run) - means[usize::from(self.runs.runs[run].is_after)];
        let pooled = (0..count).map(&weight).sum::<f64>() / scales.iter().sum::<f64>();
        Spread {
            effect: means[1] - means[0],
            level: (means[0] + means[1]) / 2.0,
            sampling: (0..count)
                .map(|run| pooled * self.sample_weights[run] / scales[run])
                .sum::<f64>()
                / count as f64,
            between_runs: (0..count).map(|run| deviation(run).powi(2)).sum::<f64>()
                / (count as f64 - 2.0).max(1.0),
        }
    }

    /// After less before, on the scale of the runs before, for a weight that each run has.
    pub(super) fn effect(&self, weight: impl Fn(usize) -> f64) -> f64 {
        self.spread(&self.scales, weight).effect
    }

    fn p_value(&self, spread: &Spread, dispersion: f64) -> f64 {
        let expected = dispersion * spread.sampling + (self.allowance * spread.level).powi(2) / 2.0;
        let variance = if self.is_measured { expected.max(spread.between_runs) } else { expected };
        let sides = [false, true]
            .map(|side| self.runs.runs.iter().filter(|run| run.is_after == side).count() as f64);
        let z = spread.effect / (variance * (1.0 / sides[0] + 1.0 / sides[1])).sqrt();
        match self.is_measured {
            _ if spread.effect == 0.0 => 1.0,
            true => student_p_value(z, sides[0] + sides[1] - 2.0 + POOLED_DEGREES),
            false => normal_p_value(z),
        }
    }

    fn moves_enough(&self, effect: f64) -> bool {
        let total = self.spread(&self.scales, |run| self.runs.runs[run].total()).level;
        effect != 0.0 && effect.abs() >= SMALLEST_CHANGE * total
    }

    /// Tests each key's weight, correcting for their number. `weights` has one list for each run.
    pub(super) fn test(
        &self,
        weights: &[&[f64]],
        key_of: impl Fn(usize, &Sample) -> usize,
    ) -> Vec<Verdict> {
        let count = weights.len();
        let spread = |key: usize| self.spread(&self.scales, |run| weights[run][key]);
        let is_testable = |&key: &usize| {
            let samples = (0..count)
                .map(|run| weights[run][key] / self.sample_weights[run])
                .filter(|n| n.is_finite());
            self.basis == Basis::Exact
                || samples.sum::<f64>() >= SAMPLES_TO_TEST
                || (0..count).any(|run| self.is_at_least(SAMPLES_TO_TEST, run, weights[run][key]))
        };
        let keys = 0..weights[0].len();
        let tested: Vec<usize> = keys.clone().filter(is_testable).collect();
        let mut dispersions = vec![0.0; tested.len()];
        for (index, run) in self.runs.runs.iter().enumerate() {
            let place = |sample: &Sample| tested.binary_search(&key_of(index, sample)).ok();
            let of_run = match &self.samplings[index] {
                Some(sampling) => sampling.dispersion(&run.measure, tested.len(), place),
                None => vec![1.0; tested.len()],
            };
            dispersions
                .iter_mut()
                .zip(of_run)
                .for_each(|(mean, dispersion)| *mean += dispersion / count as f64);
        }
        let p_values: Vec<_> = tested
            .iter()
            .zip(dispersions)
            .map(|(&key, dispersion)| self.p_value(&spread(key), dispersion))
            .collect();

        let mut verdicts: Vec<_> =
            keys.map(|key| Verdict { effect: spread(key).effect, is_significant: false }).collect();
        for (key, passes) in tested.into_iter().zip(holm(&p_values, LEVEL)) {
            verdicts[key].is_significant = passes && self.moves_enough(verdicts[key].effect);
        }
        verdicts
    }

    /// The totals as they are, with no scaling. A slowdown that is spread over everything shows
    /// only here.
    pub(super) fn total_has_changed(&self) -> bool {
        let spread = self.spread(&vec![1.0; self.scales.len()], |run| self.runs.runs[run].total());
        self.p_value(&spread, 1.0) <= LEVEL && spread.effect.abs() >= SMALLEST_CHANGE * spread.level
    }
}

/// One key's weights over the runs. The variances are those of a single run.
struct Spread {
    effect: f64,
    level: f64,
    sampling: f64,
    between_runs: f64,
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] * values[values.len() / 2]).sqrt()
}
