//! Is a change larger than two runs of one program differ by?
//!
//! Runs of a JIT differ by far more than sampling explains, and one function's growth lowers every
//! other share. So each run is first brought to a common scale, set by the functions that did not
//! change, and the variance has a term for what varies between runs. `docs/compare.md` has the
//! formulas and the measured rate of false alarms.

use jitlens_model::{Basis, Sample};

use super::answer::Change;
use super::runs::{Run, Runs, Side};
use crate::stats::{holm, normal_p_value, student_p_value};
use crate::{Selection, Study};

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

/// How much a function's weight is taken to differ between two runs, where there are too few to
/// measure it.
const DEFAULT_ALLOWANCE: f64 = 0.10;
/// A few runs can agree by luck, and the scale hides what the steadiest functions vary by.
const SMALLEST_ALLOWANCE: f64 = 0.05;

pub(super) struct Noise {
    /// The noisiest of the runs'.
    basis: Basis,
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

impl Verdict {
    /// The verdict on a weight that each run has, with that weight's means.
    pub(super) fn change<'a>(self, runs: &Runs<'a>, weight: impl Fn(&Run<'a>) -> f64) -> Change {
        let (before, after) = (runs.mean(Side::Before, &weight), runs.mean(Side::After, &weight));
        let total_before = runs.mean(Side::Before, Run::total);
        let total_after = runs.mean(Side::After, Run::total);
        let share = |part: f64, total: f64| if total > 0.0 { part / total } else { 0.0 };
        Change {
            before: runs.amount(before),
            after: runs.amount(after),
            before_share: share(before, total_before),
            after_share: share(after, total_after),
            effect: share(self.effect, if total_before > 0.0 { total_before } else { total_after }),
            significant: self.is_significant,
        }
    }
}

impl Noise {
    pub(super) fn new(runs: &Runs<'_>, allowance: Option<f64>) -> Self {
        let has = |basis: &Basis| runs.all.iter().any(|run| run.measure.metric.basis == *basis);
        let Some(basis) = [Basis::Sampled, Basis::Timed].into_iter().find(has) else {
            return Self {
                basis: Basis::Exact,
                scales: vec![1.0; runs.all.len()],
                is_scale_robust: true,
                allowance: allowance.unwrap_or(0.0),
                is_measured: false,
            };
        };
        let steady = steady_functions(runs);
        let (scales, is_scale_robust) =
            unfocused_scales(runs).unwrap_or_else(|| scales(runs, &steady));
        // One side alone cannot show how much the other varies.
        let has_several = runs.side(Side::Before).len() > 1 && runs.side(Side::After).len() > 1;
        let is_measured = has_several && !steady.is_empty();
        let allowance = match allowance {
            Some(given) => given,
            None if is_measured => measure_allowance(runs, &scales, &steady),
            None => DEFAULT_ALLOWANCE,
        };
        Self { basis, scales, is_scale_robust, allowance, is_measured }
    }

    /// The weight after, for work that weighed 1 before.
    pub(super) fn scale(&self, runs: &Runs<'_>) -> f64 {
        let scale = |run: &Run<'_>| self.scales[run.index];
        runs.mean(Side::After, scale) / runs.mean(Side::Before, scale)
    }

    /// After less before, on the scale of the runs before, for a weight that each run has.
    pub(super) fn effect(&self, runs: &Runs<'_>, weight: impl Fn(&Run<'_>) -> f64) -> f64 {
        Spread::of(runs, &self.scales, weight).effect
    }

    /// Tests each key's weight, correcting for their number. `weights` has one list for each run.
    pub(super) fn test(
        &self,
        runs: &Runs<'_>,
        weights: &[&[f64]],
        key_of: impl Fn(&Run<'_>, &Sample) -> usize,
    ) -> Vec<Verdict> {
        let spread = |key: usize| Spread::of(runs, &self.scales, |run| weights[run.index][key]);
        let keys = 0..weights[0].len();
        let tested: Vec<_> =
            keys.clone().filter(|&it| self.is_testable(runs, weights, it)).collect();

        // How much more each key's share varies than with independent samples, over all runs.
        let mut dispersions = vec![0.0; tested.len()];
        for run in &runs.all {
            let place = |sample: &Sample| tested.binary_search(&key_of(run, sample)).ok();
            let of_run = match &run.sampling {
                Some(sampling) => sampling.dispersion(&run.measure, tested.len(), place),
                None => vec![1.0; tested.len()],
            };
            for (mean, dispersion) in dispersions.iter_mut().zip(of_run) {
                *mean += dispersion / runs.all.len() as f64;
            }
        }
        let mut p_values = Vec::new();
        for (&key, dispersion) in tested.iter().zip(dispersions) {
            p_values.push(self.p_value(runs, &spread(key), dispersion));
        }

        let mut verdicts: Vec<_> =
            keys.map(|key| Verdict { effect: spread(key).effect, is_significant: false }).collect();
        let smallest = SMALLEST_CHANGE * Spread::of(runs, &self.scales, |run| run.total()).level;
        for (key, passes) in tested.into_iter().zip(holm(&p_values, LEVEL)) {
            let effect = verdicts[key].effect;
            verdicts[key].is_significant = passes && effect != 0.0 && effect.abs() >= smallest;
        }
        verdicts
    }

    /// The totals as they are, with no scaling. A slowdown that is spread over everything shows
    /// only here.
    pub(super) fn total_has_changed(&self, runs: &Runs<'_>) -> bool {
        let spread = Spread::of(runs, &vec![1.0; runs.all.len()], |run| run.total());
        self.p_value(runs, &spread, 1.0) <= LEVEL
            && spread.effect.abs() >= SMALLEST_CHANGE * spread.level
    }

    /// Each test makes the others stricter, so a key with too few samples to pass gets none.
    fn is_testable(&self, runs: &Runs<'_>, weights: &[&[f64]], key: usize) -> bool {
        let weight = |run: &Run<'_>| weights[run.index][key];
        let samples = runs.all.iter().map(|run| weight(run) / sample_weight(run));
        self.basis == Basis::Exact
            || samples.filter(|count| count.is_finite()).sum::<f64>() >= SAMPLES_TO_TEST
            || runs.all.iter().any(|run| is_at_least(SAMPLES_TO_TEST, run, weight(run)))
    }

    fn p_value(&self, runs: &Runs<'_>, spread: &Spread, dispersion: f64) -> f64 {
        if spread.effect == 0.0 {
            return 1.0;
        }
        let mut variance =
            dispersion * spread.sampling + (self.allowance * spread.level).powi(2) / 2.0;
        if self.is_measured {
            variance = variance.max(spread.between_runs);
        }
        let before = runs.side(Side::Before).len() as f64;
        let after = runs.side(Side::After).len() as f64;
        let z = spread.effect / (variance * (1.0 / before + 1.0 / after)).sqrt();
        if self.is_measured {
            student_p_value(z, before + after - 2.0 + POOLED_DEGREES)
        } else {
            normal_p_value(z)
        }
    }
}

/// The weight of one sample, or 0 if the metric has no sampling error.
fn sample_weight(run: &Run<'_>) -> f64 {
    run.sampling.as_ref().map_or(0.0, |sampling| run.total() / sampling.samples)
}

/// Whether a weight is at least `samples` samples. Without sampling, the smallest change stands in.
fn is_at_least(samples: f64, run: &Run<'_>, weight: f64) -> bool {
    let each = sample_weight(run);
    let least = if each > 0.0 { samples * each } else { SMALLEST_CHANGE * run.total() };
    weight > 0.0 && weight >= least
}

/// The functions that are well sampled in every run.
fn steady_functions(runs: &Runs<'_>) -> Vec<usize> {
    let mut functions: Vec<usize> = (0..runs.functions.len()).collect();
    for run in &runs.all {
        functions.retain(|&function| is_at_least(SAMPLES_TO_SCALE, run, run.own[function]));
    }
    functions
}

/// Each run's scale, and whether enough steady functions set them.
fn scales(runs: &Runs<'_>, steady: &[usize]) -> (Vec<f64>, bool) {
    let is_robust = steady.len() >= 3;
    let mut scales = Vec::new();
    for run in &runs.all {
        let ratio = |&it: &usize| run.own[it] / runs.mean(Side::Before, |other| other.own[it]);
        let scale = if is_robust {
            median(steady.iter().map(ratio).collect())
        } else {
            run.total() / runs.mean(Side::Before, Run::total)
        };
        scales.push(if scale.is_normal() { scale } else { 1.0 });
    }
    (scales, is_robust)
}

/// The functions that the user focuses on are the last that should set the scale. So under
/// `--focus` or `--ignore` it comes from the runs without them.
fn unfocused_scales(runs: &Runs<'_>) -> Option<(Vec<f64>, bool)> {
    let mut wider = Vec::new();
    for run in &runs.all {
        let selection = run.study.selection();
        if !selection.has_patterns() {
            return None;
        }
        let selection = Selection { focus: Vec::new(), ignore: Vec::new(), ..selection.clone() };
        wider.push(run.study.with_selection(selection).ok()?);
    }
    let wider: Vec<&Study> = wider.iter().collect();
    let (before, after) = wider.split_at(runs.side(Side::Before).len());
    let runs = Runs::new(before, after).ok()?;
    Some(scales(&runs, &steady_functions(&runs)))
}

/// What the steady functions vary by between runs, beyond their sampling error.
fn measure_allowance(runs: &Runs<'_>, scales: &[f64], steady: &[usize]) -> f64 {
    let mut excess = 0.0;
    for &function in steady {
        let spread = Spread::of(runs, scales, |run| run.own[function]);
        excess += (spread.between_runs - spread.sampling) / (spread.level * spread.level);
    }
    (2.0 * excess / steady.len() as f64).sqrt().max(SMALLEST_ALLOWANCE)
}

/// One key's scaled weights over the runs.
struct Spread {
    /// The mean after, less the mean before.
    effect: f64,
    /// Midway between the two means.
    level: f64,
    /// The variance that sampling alone gives one run.
    sampling: f64,
    /// The variance of one run about its side's mean.
    between_runs: f64,
}

impl Spread {
    fn of(runs: &Runs<'_>, scales: &[f64], weight: impl Fn(&Run<'_>) -> f64) -> Self {
        let scaled = |run: &Run<'_>| weight(run) / scales[run.index];
        let (before, after) = (runs.mean(Side::Before, scaled), runs.mean(Side::After, scaled));
        let pooled = runs.all.iter().map(&weight).sum::<f64>() / scales.iter().sum::<f64>();
        let (mut sampling, mut squares) = (0.0, 0.0);
        for run in &runs.all {
            let mean = if run.side == Side::Before { before } else { after };
            sampling += pooled * sample_weight(run) / scales[run.index];
            squares += (scaled(run) - mean).powi(2);
        }
        let count = runs.all.len() as f64;
        Self {
            effect: after - before,
            level: (before + after) / 2.0,
            sampling: sampling / count,
            between_runs: squares / (count - 2.0).max(1.0),
        }
    }
}

/// Of ratios, so the middle two are averaged geometrically.
fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] * values[values.len() / 2]).sqrt()
}
