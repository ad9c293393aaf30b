//! Did both sides do the same work? If so, time itself is compared. If not, each run is first
//! brought to a common scale, which the functions that did not change set.

use std::sync::Arc;

use jitlens_model::Basis;
use jitlens_model::manifest::Mode;
use serde::Serialize;

use super::allocation::{Allocation, Bytes};
use super::estimate::Estimate;
use super::machine::{Machine, UNKNOWN_DRIFT};
use super::rows::{Charge, Rows};
use super::runs::{Run, Runs, Side};
use crate::{Selection, Study};

/// A function is steady, and helps to set the scale, with this many samples in each run.
const SAMPLES_TO_SCALE: f64 = 30.0;
/// A weight that changes by a smaller factor has stayed the same.
const SAME: f64 = 1.1;
/// Runs of different lengths are of the same work if this much of the shorter has stayed the same,
const STAYING_PART: f64 = 0.2;
/// or if one function explains this much of the difference.
const EXPLAINING_PART: f64 = 0.8;

/// The standard deviation of one function's sensitivity about that of all, as a part of that.
const OWN_SENSITIVITY_SPREAD: f64 = 0.8;

/// What the runs are, which decides how they are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Work {
    /// Each did the same work, so weights themselves are compared.
    Same,
    /// They are stretches of any length, so shares are compared.
    Windows,
}

/// How the runs are made comparable.
#[derive(Clone)]
pub(super) struct Footing {
    pub(super) work: Work,
    /// Whether `work` is inferred from the weights, as neither the user nor the files tell.
    pub(super) is_inferred: bool,
    /// Each run's weight for the same work, relative to the mean of those before.
    pub(super) scales: Vec<f64>,
    /// Whether enough steady functions set the scales. If not, they come from the totals.
    pub(super) is_scale_robust: bool,
    /// For the same work, the variance of the machine's speed between the sides, after scaling: the
    /// part that all functions share, and the part that each has to itself.
    pub(super) drift: f64,
    pub(super) own_drift: f64,
    /// Only for several recordings a side.
    pub(super) probed: Option<Arc<Probed>>,
}

/// The time in all functions, held against the probes.
pub(super) struct Probed {
    /// The logarithm of after over before.
    pub(super) growth: Estimate,
    pub(super) machine: Machine,
    /// The standard deviation of one function's sensitivity about that of all.
    pub(super) own_spread: f64,
    pub(super) allocation: Option<Allocation>,
}

impl Probed {
    /// `time` is the function's, in nanoseconds.
    pub(super) fn bytes(&self, runs: &Runs<'_>, function: usize, time: f64) -> Bytes {
        self.allocation.as_ref().map_or(Bytes::Unknown, |it| it.of_function(runs, function, time))
    }
}

impl Footing {
    pub(super) fn new(runs: &Runs<'_>, machine: &Machine, given: Option<Work>) -> Self {
        let is_exact = runs.all.iter().all(|run| run.measure.metric.basis == Basis::Exact);
        let known = given.or_else(|| from_manifests(runs)).or(is_exact.then_some(Work::Same));
        if known == Some(Work::Same) {
            return Self::by_probes(runs, machine).unwrap_or(Self::same(runs));
        }
        // The functions that the user focuses on are the last that should set the scale.
        let wider = unfocused(runs).unwrap_or_default();
        let wider: Vec<&Study> = wider.iter().collect();
        let sides = wider.split_at_checked(runs.side(Side::Before).len());
        let wider = sides.and_then(|(before, after)| Runs::new(before, after).ok());
        let whole = wider.as_ref().unwrap_or(runs);

        let rows = Rows::new(whole, Charge::Running);
        let (scales, is_scale_robust) = scales(whole, &rows);
        let is_inferred = known.is_none();
        let windows =
            Self { work: Work::Windows, is_inferred, scales, is_scale_robust, ..Self::same(runs) };
        if known.is_none() && looks_like_same_work(whole, &rows, windows.scale(whole)) {
            return Self { is_inferred, ..Self::same(runs) };
        }
        windows
    }

    fn same(runs: &Runs<'_>) -> Self {
        Self {
            work: Work::Same,
            is_inferred: false,
            scales: vec![1.0; runs.all.len()],
            is_scale_robust: true,
            drift: UNKNOWN_DRIFT.powi(2),
            own_drift: 0.0,
            probed: None,
        }
    }

    /// The same work, scaled to one speed of the machine.
    fn by_probes(runs: &Runs<'_>, machine: &Machine) -> Option<Self> {
        let times: Vec<f64> = runs.all.iter().map(|run| run.weights.in_functions).collect();
        if !runs.is_cpu_time || times.contains(&0.0) {
            return None;
        }
        let fit = machine.fit(&times, &machine.of_busiest);
        let own_spread = OWN_SENSITIVITY_SPREAD * fit.sensitivity.max(1.0);
        let own_drift = (fit.gap * own_spread).powi(2);
        let probed = runs.has_several_a_side().then(|| {
            let (machine, allocation) = (machine.clone(), Allocation::of(runs));
            Arc::new(Probed { growth: fit.growth, machine, own_spread, allocation })
        });
        Some(Self { scales: fit.scales, drift: fit.drift, own_drift, probed, ..Self::same(runs) })
    }

    /// The weight after, for work that weighed 1 before.
    pub(super) fn scale(&self, runs: &Runs<'_>) -> f64 {
        let scale = |run: &Run<'_>| self.scales[run.index];
        runs.mean(Side::After, scale) / runs.mean(Side::Before, scale)
    }
}

fn from_manifests(runs: &Runs<'_>) -> Option<Work> {
    let mut work = Work::Same;
    for run in &runs.all {
        let [manifest] = run.study.whole().manifests.as_slice() else { return None };
        if manifest.mode == Mode::Attach
            || manifest.interrupted
            || run.study.selection().has_time_range()
        {
            work = Work::Windows;
        }
    }
    Some(work)
}

/// The runs without `--focus` and `--ignore`, if those were given.
fn unfocused(runs: &Runs<'_>) -> Option<Vec<Study>> {
    let mut wider = Vec::new();
    for run in &runs.all {
        let selection = run.study.selection();
        if !selection.has_patterns() {
            return None;
        }
        let selection = Selection { focus: Vec::new(), ignore: Vec::new(), ..selection.clone() };
        wider.push(run.study.with_selection(selection).ok()?);
    }
    Some(wider)
}

/// The rows that are well sampled in every run.
pub(super) fn steady_rows(runs: &Runs<'_>, weights: &[Vec<f64>]) -> Vec<usize> {
    let mut steady: Vec<usize> = (0..runs.functions.len()).collect();
    for run in &runs.all {
        steady.retain(|&row| run.has_samples(SAMPLES_TO_SCALE, weights[run.index][row]));
    }
    steady
}

/// Each run's scale, and whether enough steady functions set them.
fn scales(runs: &Runs<'_>, rows: &Rows) -> (Vec<f64>, bool) {
    let steady = steady_rows(runs, &rows.weights);
    let is_robust = steady.len() >= 3;
    let mut scales = Vec::new();
    for run in &runs.all {
        let ratio = |&row: &usize| {
            rows.weight(run, row) / runs.mean(Side::Before, |it| rows.weight(it, row))
        };
        let scale = if is_robust {
            median(steady.iter().map(ratio).collect())
        } else {
            run.total() / runs.mean(Side::Before, Run::total)
        };
        scales.push(if scale.is_normal() { scale } else { 1.0 });
    }
    (scales, is_robust)
}

/// In a longer window everything grows. In the same work, some functions stay as they were.
fn looks_like_same_work(runs: &Runs<'_>, rows: &Rows, scale: f64) -> bool {
    let totals = runs.means(Run::total);
    let mut staying = 0.0;
    for row in steady_rows(runs, &rows.weights) {
        let [before, after] = runs.means(|run| rows.weight(run, row));
        // With few samples, a function can lag behind a small scale by chance.
        let error = (runs.all[0].sample_weight() * (before + after)).sqrt();
        if is_same(after / before) && (after - scale * before).abs() > 2.0 * error {
            staying += before;
        }
    }
    is_same(scale)
        || staying >= STAYING_PART * totals[0].min(totals[1])
        || one_row_explains(runs, rows)
        || one_row_explains(runs, &Rows::new(runs, Charge::Own))
}

fn one_row_explains(runs: &Runs<'_>, rows: &Rows) -> bool {
    let totals = runs.means(Run::total);
    for row in 0..rows.names.len() {
        let [before, after] = runs.means(|run| rows.weight(run, row));
        if (after - before) / (totals[1] - totals[0]) < EXPLAINING_PART {
            continue;
        }
        // A function that holds nearly everything also explains a longer window. The rest tells.
        let (rest_before, rest_after) = (totals[0] - before, totals[1] - after);
        let growth = (rest_after / rest_before).ln();
        let error = (runs.all[0].sample_weight() * (1.0 / rest_before + 1.0 / rest_after)).sqrt();
        let has_kept_pace = growth.abs() > 2.0 * error && growth / (after / before).ln() > 0.5;
        return !has_kept_pace;
    }
    false
}

fn is_same(ratio: f64) -> bool {
    (1.0 / SAME..SAME).contains(&ratio)
}

/// Of ratios, so the middle two are averaged geometrically.
fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] * values[values.len() / 2]).sqrt()
}
