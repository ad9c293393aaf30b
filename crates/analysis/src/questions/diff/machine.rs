//! Allows for the machine's own speed, which differs from run to run.
//!
//! A recording says how long a fixed probe took on the program's cores. How closely a program
//! follows the probe is its *sensitivity*: near 0 for one long chain of arithmetic, and up to 2 for
//! code that fills the core and its caches. It is fitted within the sides, where the work is the same.

use jitlens_model::Nanos;
use jitlens_model::manifest::Thread;

use super::estimate::Estimate;
use crate::Study;
use crate::stats::mean;
use crate::study::processes::ranked;

/// The standard deviation of the sides' speeds, if one was recorded after the other: beyond what
/// probes show, and where there are none.
const DRIFT_BEYOND_PROBES: f64 = 0.01;
pub(super) const UNKNOWN_DRIFT: f64 = 0.05;
/// What a sensitivity is taken to be, and its standard deviation, before the runs are seen.
const USUAL_SENSITIVITY: f64 = 1.0;
pub(super) const SENSITIVITY_SPREAD: f64 = 0.45;
/// What one run's time is taken to vary by, where a side has only one, and at least.
const DEFAULT_SPREAD: f64 = 0.05;
pub(super) const SMALLEST_SPREAD: f64 = 0.02;
/// A probe tells only roughly what neighbours cost a program. A run's time is taken to be off by this
/// part of that cost, and by at most that much.
const ERROR_OF_CROWDING: f64 = 0.25;
const LARGEST_ERROR_OF_CROWDING: f64 = 0.055;

/// The machine as it was for the runs before and after, in that order.
pub(super) struct Machine {
    runs_before: usize,
    /// The variance of the difference in the sides' speeds that nothing measures.
    drift: f64,
    /// The least standard deviation of a run's time, on a quiet machine.
    least: f64,
    /// The logarithm of each run's probe over that of a core with no neighbour.
    crowding: Vec<f64>,
    /// The logarithm of each run's probe, or all 0: for its busiest thread, and for all its threads.
    pub(super) of_busiest: Vec<f64>,
    pub(super) of_all: Vec<f64>,
}

/// A time of each run, held against the probes.
pub(super) struct Fit {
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

impl Machine {
    pub(super) fn new(before: &[&Study], after: &[&Study]) -> Self {
        let runs = [before, after].concat();
        let build = |run: &Study| run.whole().manifests.first()?.recorder_build.clone();
        let is_one_build = runs.iter().all(|run| build(run) == build(runs[0]));
        let probes: Option<Vec<_>> =
            runs.iter().map(|run| probes_of(run).filter(|_| is_one_build)).collect();
        let drift = if probes.is_some() { DRIFT_BEYOND_PROBES } else { UNKNOWN_DRIFT };
        let (of_busiest, of_all): (Vec<_>, Vec<_>) =
            probes.unwrap_or(vec![(0.0, 0.0); runs.len()]).into_iter().unzip();
        // Where the sides took turns, the drift is in the spread of each side's runs.
        let drift = if took_turns(before, after) { 0.0 } else { drift * drift };
        // One side alone cannot show how much the other varies.
        let least =
            if before.len().min(after.len()) > 1 { SMALLEST_SPREAD } else { DEFAULT_SPREAD };
        let crowding = crowding(&runs, &of_busiest);
        Self { runs_before: before.len(), drift, least, crowding, of_busiest, of_all }
    }

    /// A weighted linear regression of the times' logarithms on `probes`, with a mean for each side.
    pub(super) fn fit(&self, times: &[f64], probes: &[f64]) -> Fit {
        let times = Vec::from_iter(times.iter().map(|it| it.ln()));
        let (least, prior) = (self.least, SENSITIVITY_SPREAD.powi(-2));
        let (mut change, mut gap, mut degrees, mut weights) = (0.0, 0.0, 1.0, Vec::new());
        let (mut noise, mut sensitivity, mut uncertainty) = (least * least, 0.0_f64, 1.0 / prior);

        // The sensitivity, the runs' weights and the noise that is left depend on each other, and
        // settle quickly.
        for _ in 0..10 {
            weights = self.weights((sensitivity * sensitivity + uncertainty).sqrt());
            let (within, offsets);
            (change, within) = self.within_sides(&times, &weights);
            (gap, offsets) = self.within_sides(probes, &weights);
            let squares = sum_of_products(&offsets, &offsets, &weights);
            let products = sum_of_products(&offsets, &within, &weights);
            uncertainty = 1.0 / (squares / noise + prior);
            sensitivity = ((products / noise + USUAL_SENSITIVITY * prior) * uncertainty).max(0.0);
            degrees = (times.len() as f64 - 2.0 - uncertainty * squares / noise).max(1.0);
            let left =
                within.iter().zip(&offsets).map(|(time, offset)| time - sensitivity * offset);
            let left = Vec::from_iter(left);
            noise = (sum_of_products(&left, &left, &weights) / degrees).max(least * least);
        }

        let (before, after) = weights.split_at(self.runs_before);
        let of_means = 1.0 / before.iter().sum::<f64>() + 1.0 / after.iter().sum::<f64>();
        let drift = self.drift + gap * gap * uncertainty;
        let usual = mean(&probes[..self.runs_before]);
        Fit {
            scales: probes.iter().map(|probe| (sensitivity * (probe - usual)).exp()).collect(),
            growth: Estimate {
                effect: change - sensitivity * gap,
                variance: noise * of_means + drift,
                // Only what exceeds the least rests on the few runs.
                uncertain: (noise - least * least) * of_means,
            },
            degrees,
            drift,
            gap,
        }
    }

    /// How much each run counts for: 1 if its neighbours cost it nothing, and else less.
    fn weights(&self, sensitivity: f64) -> Vec<f64> {
        let weight = |crowding: &f64| {
            let error = (ERROR_OF_CROWDING * sensitivity * crowding).min(LARGEST_ERROR_OF_CROWDING);
            1.0 / (1.0 + (error / self.least).powi(2))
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
