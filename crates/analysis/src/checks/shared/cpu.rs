//! The CPU time that the program's threads used, held against what the samples show of it.

use std::collections::BTreeSet;

use jitlens_model::runtime::metrics;
use jitlens_model::{Activity, Nanos, Profile, Unit};

use crate::Study;
use crate::stacks::measure::Measure;

/// All in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct ProgramTime {
    /// What one unit of the samples' weight stands for.
    pub(crate) period: f64,
    /// What the samples stand for.
    pub(crate) sampled: f64,
    /// What the threads used beyond that: in stubs, in native code and in the VM.
    pub(crate) missed: f64,
}

impl ProgramTime {
    /// `None` unless the samples are counted, and their period is known.
    pub(super) fn of(study: &Study, samples: &Measure) -> Option<Self> {
        let profile = study.profile();
        if samples.metric.unit != Unit::Count || samples.metric.name == metrics::NATIVE_SAMPLES {
            return None;
        }
        let period = profile.sources.iter().find_map(|source| source.setup.sample_period)? as f64;
        let sampled = samples.total as f64 * period;
        let used = used_by_sampled_threads(study).or_else(|| used_beside_compilers(profile));
        Some(Self { period, sampled, missed: (used.unwrap_or(0) as f64 - sampled).max(0.0) })
    }

    pub(crate) fn whole(self) -> f64 {
        (self.sampled + self.missed).max(1.0)
    }
}

/// By the manifest, for the threads that show in any table of samples.
fn used_by_sampled_threads(study: &Study) -> Option<Nanos> {
    let (profile, selection) = (study.profile(), study.selection());
    // The manifest tells of whole threads.
    let keeps_whole_threads = !selection.threads.is_empty()
        && !selection.has_patterns()
        && (selection.since, selection.until) == (None, None);
    if profile.manifests.is_empty() || profile.is_filtered() && !keeps_whole_threads {
        return None;
    }
    let samples = profile.tables.values().flat_map(|table| &table.rows);
    let ids: BTreeSet<_> = samples.filter_map(|it| profile.threads[it.thread?].id).collect();
    let processes = profile.recorded_processes();
    let threads = processes.flat_map(|it| &it.threads).filter(|thread| ids.contains(&thread.id));
    let used = threads.map(|thread| thread.cpu_ns.saturating_sub(thread.recorder_cpu_ns));
    Some(used.fold(0, Nanos::saturating_add))
}

/// By a file's own record of its threads' loads.
fn used_beside_compilers(profile: &Profile) -> Option<Nanos> {
    let costs = profile.sources.iter().flat_map(|source| &source.unsampled);
    let compiling = costs.filter(|cost| cost.activity == Activity::Compile);
    compiling
        .filter_map(|it| Some(it.out_of?.saturating_sub(it.time)))
        .reduce(Nanos::saturating_add)
}

/// The part of the time in which threads could run that they did run: 1 on an idle machine, and
/// where it is not known. Waits grow by about its inverse.
pub(super) fn speed(profile: &Profile) -> f64 {
    let (mut ran, mut queued) = (0.0, 0.0);
    for process in profile.recorded_processes() {
        for thread in &process.threads {
            ran += thread.cpu_ns as f64;
            queued += thread.queued_ns as f64;
        }
    }
    if ran > 0.0 && queued >= 0.0 { ran / (ran + queued) } else { 1.0 }
}
