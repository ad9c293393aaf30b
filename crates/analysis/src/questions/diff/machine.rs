//! Allows for the machine's own speed, which differs from run to run.
//!
//! A recording says how long a fixed probe took on the program's cores. How closely a program
//! follows the probe is its *sensitivity*: near 0 for one long chain of arithmetic, and up to 2 for
//! code that fills the core and its caches. It is fitted within the sides, where the work is the same.

use jitlens_model::Nanos;
use jitlens_model::manifest::Thread;

use super::allocation::allocates_much;
use super::estimate::Estimate;
use super::regression::{Fit, Prior, Regression};
use crate::Study;
use crate::study::processes::ranked;

/// The standard deviation of the sides' speeds, if one was recorded after the other: beyond what
/// probes show, the same for a program that allocates much, and where there are no probes.
const DRIFT_BEYOND_PROBES: f64 = 0.01;
const DRIFT_IN_MEMORY: f64 = 0.015;
pub(super) const UNKNOWN_DRIFT: f64 = 0.05;
/// What a sensitivity is taken to be, and its standard deviation, before the runs are seen.
const USUAL_SENSITIVITY: f64 = 1.15;
pub(super) const SENSITIVITY_SPREAD: f64 = 0.35;
/// The same for a function that hardly allocates.
const SENSITIVITY_OF_ARITHMETIC: f64 = 0.4;
/// What one run's time is taken to vary by, where a side has only one, and at least.
const DEFAULT_SPREAD: f64 = 0.05;
pub(super) const SMALLEST_SPREAD: f64 = 0.02;

/// The machine as it was for the runs before and after, in that order.
#[derive(Clone)]
pub(super) struct Machine {
    runs_before: usize,
    took_turns: bool,
    /// The standard deviation of the difference in the sides' speeds that nothing measures.
    drift: f64,
    /// The same for code that stays within its core.
    drift_in_core: f64,
    /// The least standard deviation of a run's time, on a quiet machine.
    least: f64,
    /// The logarithm of each run's probe over that of a core with no neighbour.
    crowding: Vec<f64>,
    /// The logarithm of each run's probe, or all 0: for its busiest thread, and for all its threads.
    pub(super) of_busiest: Vec<f64>,
    pub(super) of_all: Vec<f64>,
}

impl Machine {
    pub(super) fn new(before: &[&Study], after: &[&Study]) -> Self {
        let runs = [before, after].concat();
        let build = |run: &Study| run.whole().manifests.first()?.recorder_build.clone();
        let is_one_build = runs.iter().all(|run| build(run) == build(runs[0]));
        let probes: Option<Vec<_>> =
            runs.iter().map(|run| probes_of(run).filter(|_| is_one_build)).collect();
        let drift_in_core = if probes.is_some() { DRIFT_BEYOND_PROBES } else { UNKNOWN_DRIFT };
        let in_memory = runs.iter().all(|run| allocates_much(run));
        let drift = if in_memory { drift_in_core.max(DRIFT_IN_MEMORY) } else { drift_in_core };
        let (of_busiest, of_all): (Vec<_>, Vec<_>) =
            probes.unwrap_or(vec![(0.0, 0.0); runs.len()]).into_iter().unzip();
        // One side alone cannot show how much the other varies.
        let least =
            if before.len().min(after.len()) > 1 { SMALLEST_SPREAD } else { DEFAULT_SPREAD };
        let crowding = crowding(&runs, &of_busiest);
        Self {
            runs_before: before.len(),
            took_turns: took_turns(before, after),
            drift,
            drift_in_core,
            least,
            crowding,
            of_busiest,
            of_all,
        }
    }

    /// Holds a time of each run against `probes`.
    pub(super) fn fit(&self, times: &[f64], probes: &[f64]) -> Fit {
        let prior = Prior {
            sensitivity: USUAL_SENSITIVITY,
            spread: SENSITIVITY_SPREAD,
            lowest_sensitivity: 0.0,
            least_noise: self.least,
            drift: self.drift,
        };
        self.regress(times, probes, prior)
    }

    /// The growth of a function's share, which follows the probe only as far as the function feels the
    /// neighbours more or less than the rest does. `spread` is how far that is expected to be,
    /// and `drift` what the share differs by between the sides all the same.
    pub(super) fn fit_share(
        &self,
        shares: &[f64],
        spread: f64,
        least_noise: f64,
        drift: f64,
    ) -> Estimate {
        let lowest_sensitivity = f64::NEG_INFINITY;
        let prior = Prior { sensitivity: 0.0, spread, lowest_sensitivity, least_noise, drift };
        self.regress(shares, &self.of_busiest, prior).growth
    }

    /// The growth of the time of a function that hardly allocates.
    pub(super) fn fit_arithmetic(&self, times: &[f64], least_noise: f64) -> Estimate {
        let prior = Prior {
            sensitivity: SENSITIVITY_OF_ARITHMETIC,
            spread: SENSITIVITY_SPREAD,
            lowest_sensitivity: 0.0,
            least_noise,
            drift: self.drift_in_core,
        };
        self.regress(times, &self.of_busiest, prior).growth
    }

    fn regress(&self, times: &[f64], probes: &[f64], prior: Prior) -> Fit {
        let Self { runs_before, took_turns, ref crowding, .. } = *self;
        let times = times.iter().map(|time| time.ln()).collect();
        Regression { runs_before, times, probes, crowding, took_turns, prior }.fit()
    }
}

fn crowding(runs: &[&Study], probes: &[f64]) -> Vec<f64> {
    let quartiles = runs.iter().filter_map(|run| logarithm(busiest_thread(run)?.quiet_probe_ns));
    // Where there are no probes, all are 0, and so is this.
    let quiet = quartiles.chain(probes.iter().copied()).fold(f64::INFINITY, f64::min);
    probes.iter().map(|probe| probe - quiet).collect()
}

/// The thread that worked most for the program, in the process that the run is about.
pub(super) fn busiest_thread(run: &Study) -> Option<&Thread> {
    let threads = ranked(run.profile()).into_iter().take(1).flat_map(|process| &process.threads);
    threads.max_by_key(|thread| thread.cpu_ns.saturating_sub(thread.recorder_cpu_ns))
}

/// The logarithms of the probe for the busiest thread, and for all by their CPU time.
fn probes_of(run: &Study) -> Option<(f64, f64)> {
    let (mut sum, mut cpu) = (0.0, 0.0);
    for thread in run.whole().recorded_processes().flat_map(|process| &process.threads) {
        if let Some(probe) = logarithm(thread.probe_ns) {
            let used = thread.cpu_ns.saturating_sub(thread.recorder_cpu_ns).max(1) as f64;
            sum += probe * used;
            cpu += used;
        }
    }
    Some((logarithm(busiest_thread(run)?.probe_ns)?, sum / cpu))
}

fn logarithm(probe: Option<Nanos>) -> Option<f64> {
    probe.filter(|&it| it > 0).map(|it| (it as f64).ln())
}

fn took_turns(before: &[&Study], after: &[&Study]) -> bool {
    match (period(before), period(after)) {
        (Some(before), Some(after)) => before.0 < after.1 && after.0 < before.1,
        _ => false,
    }
}

/// When the first and the last of the runs began.
fn period(runs: &[&Study]) -> Option<(Nanos, Nanos)> {
    let mut starts = Vec::new();
    for run in runs {
        starts.push(run.whole().manifests.first()?.started_epoch_ns?);
    }
    Some((*starts.iter().min()?, *starts.iter().max()?))
}
