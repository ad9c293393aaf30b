//! Did a function allocate more or less? No neighbour changes that, so it tells whether a function's
//! work changed where its time is too noisy to.

use jitlens_model::runtime::metrics;
use jitlens_model::{Column, Sample, StackId};

use super::estimate::Estimate;
use super::runs::Runs;
use super::spread::Spread;
use super::time::cpu_time;
use crate::Study;
use crate::stacks::measure::Measure;
use crate::stacks::walk::{Children, with_callees};
use crate::stats::Sampling;

/// What bytes are taken to vary by at least between runs, through escape analysis and the like.
const SMALLEST_SPREAD: f64 = 0.02;
/// The chance of seeing a change where there is none. The time must bear it out.
const LEVEL: f64 = 0.05;
/// A change of fewer standard errors than this is lost in the whole program's bytes.
const SHOWS_IN_TOTAL: f64 = 2.0;
/// Code that allocates this much for each nanosecond, or 50 MB a second, keeps the caches and the
/// memory busy. Neighbours share those too, and the probe does not see it.
const MANY_BYTES: f64 = 0.05;

/// A third of a second of JFR's samples.
const SAMPLES_TO_EVEN: usize = 100;

/// How the bytes under a function compare.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bytes {
    Unknown,
    Few,
    /// Many, and as many as before.
    Same,
    /// With the chance of so large a change if there is none.
    More(f64),
    Fewer(f64),
}

impl Bytes {
    /// `None` unless the change is significant.
    fn changed(effect: f64, chance: f64) -> Option<Self> {
        let bytes = if effect > 0.0 { Self::More(chance) } else { Self::Fewer(chance) };
        (chance <= LEVEL).then_some(bytes)
    }

    pub(super) fn are_many(self) -> bool {
        !matches!(self, Self::Unknown | Self::Few)
    }

    /// If they changed in the direction of `effect`, how likely that is to be chance.
    pub(super) fn chance_of_following(self, effect: f64) -> Option<f64> {
        match self {
            Self::More(chance) if effect > 0.0 => Some(chance),
            Self::Fewer(chance) if effect < 0.0 => Some(chance),
            _ => None,
        }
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
            let (by_stack, each) = bytes_by_stack(&measure)?;
            sample_bytes += each / runs.all.len() as f64;
            totals.push(measure.total as f64);
            let key_of = |stack| Some(run.function_of_stack(stack));
            let children = Children::new(measure.profile(), &by_stack);
            under.push(children.once_a_stack(&by_stack, runs.functions.len(), key_of));
        }
        // JFR's sum is exact, however few its samples are.
        Some(Self { under, sample_bytes, total: change(runs, &totals, 0.0).0 })
    }

    pub(super) fn of_program(&self, runs: &Runs<'_>) -> Bytes {
        Bytes::changed(self.total.effect, self.total.p_value(runs.degrees())).unwrap_or(Bytes::Same)
    }

    /// `time` is the function's, in nanoseconds.
    pub(super) fn of_function(&self, runs: &Runs<'_>, function: usize, time: f64) -> Bytes {
        let under = Vec::from_iter(self.under.iter().map(|of_run| of_run[function] as f64));
        let (own, level) = change(runs, &under, self.sample_bytes);
        // What a JIT inlines can move bytes between functions, but leaves their sum.
        let is_one_change = (0.5..=2.0).contains(&(own.effect / self.total.effect));
        let is_lost_in_total = own.effect.abs() < SHOWS_IN_TOTAL * self.total.variance.sqrt();
        let [of_own, of_total] = [own, self.total].map(|it| it.p_value(runs.degrees()));
        let chance = if is_one_change { of_own.min(of_total) } else { of_own };
        if (is_one_change || is_lost_in_total)
            && let Some(changed) = Bytes::changed(own.effect, chance)
        {
            return changed;
        }
        if level < MANY_BYTES * time { Bytes::Few } else { Bytes::Same }
    }
}

/// The bytes at or under each stack, and what one sample stands for.
fn bytes_by_stack(measure: &Measure) -> Option<(Column<StackId, u64>, f64)> {
    let (total, sampling) = (measure.total as f64, Sampling::of(measure)?);
    let mut samples = Vec::from_iter(measure.samples().filter(|&(_, bytes)| bytes > 0));
    if samples.iter().any(|(sample, _)| sample.time.is_none()) {
        return Some((measure.total_by_stack().clone(), total / sampling.samples));
    }
    even_out(&mut samples);
    let (mut by_stack, mut squares) = (measure.profile().stacks.map(|_| 0), 0.0);
    for (sample, bytes) in samples {
        by_stack[sample.stack] += bytes;
        squares += (bytes as f64).powi(2);
    }
    Some((with_callees(measure.profile(), by_stack), squares / total))
}

/// JFR's throttle pauses now and then, and the next sample is given all the bytes of the pause. That
/// can make 1,500 samples worth 50. So a thread's successive samples share their bytes equally.
fn even_out(samples: &mut [(&Sample, u64)]) {
    samples.sort_by_key(|(sample, _)| (sample.thread, sample.time));
    for of_thread in samples.chunk_by_mut(|a, b| a.0.thread == b.0.thread) {
        for group in of_thread.chunks_mut(SAMPLES_TO_EVEN) {
            let mean = group.iter().map(|(_, bytes)| bytes).sum::<u64>() / group.len() as u64;
            group.iter_mut().for_each(|(_, bytes)| *bytes = mean);
        }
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

#[cfg(test)]
mod tests {
    use jitlens_model::{Id, ThreadId};

    use super::*;

    #[test]
    fn the_bytes_of_a_pause_are_shared_by_its_neighbours_on_the_same_thread() {
        let sample = |time: usize| Sample {
            thread: Some(ThreadId::new(time % 2)),
            time: Some(time as i64),
            ..Sample::of(StackId::new(0))
        };
        let all = Vec::from_iter((0..400).map(sample));
        let mut samples = Vec::from_iter(all.iter().map(|it| (it, 10)));
        samples[50].1 += 3000;
        even_out(&mut samples);
        for (sample, bytes) in samples {
            let time = sample.time.unwrap();
            assert_eq!(bytes, if time % 2 == 0 && time < 200 { 40 } else { 10 }, "{time}");
        }
    }
}
