//! Did a function allocate more or less? No neighbour changes that, so it tells whether a function's
//! work changed where its time is too noisy to.

use jitlens_model::runtime::metrics;

use super::estimate::Estimate;
use super::runs::Runs;
use super::spread::Spread;
use super::time::cpu_time;
use crate::Study;
use crate::stacks::walk::Children;
use crate::stats::Sampling;

/// What bytes are taken to vary by at least between runs, through escape analysis and the like.
const SMALLEST_SPREAD: f64 = 0.02;
/// The chance of seeing a change where there is none.
const LEVEL: f64 = 0.02;
/// Code that allocates this much for each nanosecond, or 50 MB a second, keeps the caches and the
/// memory busy. Neighbours share those too, and the probe does not see it.
const MANY_BYTES: f64 = 0.05;

/// How the bytes under a function compare.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bytes {
    Unknown,
    Few,
    /// Many, and as many as before.
    Same,
    More,
    Fewer,
}

impl Bytes {
    pub(super) fn are_many(self) -> bool {
        !matches!(self, Self::Unknown | Self::Few)
    }

    /// Whether they changed in the direction of `effect`.
    pub(super) fn have_followed(self, effect: f64) -> bool {
        self == if effect > 0.0 { Self::More } else { Self::Fewer }
    }
}

/// Each list has an entry for each run.
pub(super) struct Allocation {
    /// By function, with all that it calls.
    under: Vec<Vec<u64>>,
    /// What one sample stands for.
    sample_bytes: f64,
    /// The change in the sum.
    total: Estimate,
}

impl Allocation {
    /// `None` unless every run has samples of allocation.
    pub(super) fn of(runs: &Runs<'_>) -> Option<Self> {
        let (mut totals, mut under, mut sample_bytes) = (Vec::new(), Vec::new(), 0.0);
        for run in &runs.all {
            let measure = run.study.measure_named(Some(metrics::ALLOC)).ok()?;
            let (total, by_stack) = (measure.total as f64, measure.total_by_stack());
            sample_bytes += total / Sampling::of(&measure)?.samples / runs.all.len() as f64;
            totals.push(total);
            let key_of = |stack| Some(run.function_of_stack(stack));
            let children = Children::new(measure.profile(), by_stack);
            under.push(children.once_a_stack(by_stack, runs.functions.len(), key_of));
        }
        // JFR's sum is exact, however few its samples are.
        Some(Self { under, sample_bytes, total: change(runs, &totals, 0.0).0 })
    }

    /// Whether the whole program's bytes changed significantly, in the direction of `effect`.
    pub(super) fn has_total_followed(&self, runs: &Runs<'_>, effect: f64) -> bool {
        self.total.has_followed(effect, LEVEL, runs.degrees())
    }

    /// `time` is the function's, in nanoseconds.
    pub(super) fn of_function(&self, runs: &Runs<'_>, function: usize, time: f64) -> Bytes {
        let under = Vec::from_iter(self.under.iter().map(|of_run| of_run[function] as f64));
        let (own, level) = change(runs, &under, self.sample_bytes);
        // What a JIT inlines can move bytes between functions, but leaves their sum.
        let is_one_change = (0.5..=2.0).contains(&(own.effect / self.total.effect));
        let is_significant = [own, self.total].iter().any(|it| it.p_value(runs.degrees()) <= LEVEL);
        if is_one_change && is_significant {
            return if own.effect > 0.0 { Bytes::More } else { Bytes::Fewer };
        }
        if level < MANY_BYTES * time { Bytes::Few } else { Bytes::Same }
    }
}

pub(super) fn allocates_much(run: &Study) -> bool {
    let bytes = run.measure_named(Some(metrics::ALLOC)).map_or(0, |measure| measure.total);
    cpu_time(run).is_some_and(|time| bytes as f64 >= MANY_BYTES * time)
}

/// The change in the bytes of each run, and their level midway between the sides.
fn change(runs: &Runs<'_>, bytes: &[f64], sample_bytes: f64) -> (Estimate, f64) {
    let spread = Spread::of(runs, &vec![1.0; bytes.len()], |run| bytes[run.index]);
    let least = sample_bytes * spread.level + (SMALLEST_SPREAD * spread.level).powi(2);
    let excess = (spread.between_runs - least).max(0.0);
    (Estimate::of(runs, spread.effect, least, excess), spread.level)
}
