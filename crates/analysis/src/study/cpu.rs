//! Divides the CPU time that the recorded processes really used.
//!
//! The manifest has each thread's CPU time, from the kernel. A thread with samples is divided as
//! they are, as far as they reach. A thread of the VM's goes by its name. What is left is what the
//! samples missed. Every nanosecond so goes to one place, and the parts sum to the whole.

mod parts;

use foldhash::HashMap;
use indexmap::IndexMap;
use jitlens_model::jit::JitKind;
use jitlens_model::manifest::{Process, Thread};
use jitlens_model::{Activity, Nanos, Pid, Profile, Source, VmId};
use jitlens_vm::{Rules, Vm};

use crate::stacks::classifier::Classifier;
use crate::stacks::measure::Measure;
use parts::SAMPLED;
pub(crate) use parts::{CpuSplit, Use};

/// `None` unless the manifests have CPU times, and cover every file with samples.
pub(super) fn divide(
    profile: &Profile,
    time: Option<&Measure>,
    classifier: &Classifier,
    rules: &Rules,
) -> Option<CpuSplit> {
    if profile.sources.iter().any(|source| source.has_stacks() && !source.link.is_in_manifest) {
        return None;
    }
    let mut seen = time.map(|measure| seen_by_process(measure, classifier)).unwrap_or_default();
    let mut split = CpuSplit::default();
    for process in profile.recorded_processes() {
        let vm = process.vm.as_ref().and_then(|name| rules.vm(&VmId::new(name)));
        let samples = Pid::new(process.pid).and_then(|pid| seen.remove(&pid)).unwrap_or_default();
        let mut divider = Divider::new(profile, process, vm, classifier, rules);
        divider.divide(samples);
        split.missed_on_helpers =
            split.missed_on_helpers.saturating_add(divider.split.missed_on_helpers);
        for ((used_for, reason), time) in divider.split.parts {
            split.add(used_for, &reason, time);
        }
    }
    (split.total() > 0).then_some(split)
}

/// The samples of one thread, or of several, in which it was not idle.
#[derive(Default)]
struct Seen {
    by_activity: IndexMap<usize, u64>,
    times: Vec<Nanos>,
}

/// By the thread's id, where the samples have one.
type SeenByThread = IndexMap<Option<i64>, Seen>;

fn seen_by_process(measure: &Measure, classifier: &Classifier) -> HashMap<Pid, SeenByThread> {
    let mut processes = HashMap::<Pid, SeenByThread>::default();
    for (sample, weight) in measure.samples() {
        let activity = classifier.of_sample(sample);
        if let Some(pid) = sample.pid
            && activity != Activity::Idle as usize
        {
            let id = sample.thread.and_then(|thread| measure.profile().threads[thread].id);
            let seen = processes.entry(pid).or_default().entry(id).or_default();
            *seen.by_activity.entry(activity).or_default() += weight;
            seen.times.extend(sample.time);
        }
    }
    processes
}

const UNSAMPLED: &str = "the program's threads, which were not sampled";
const MISSED: &str = "CPU time that no sample shows";

/// Divides one process's CPU time.
struct Divider<'a> {
    process: &'a Process,
    vm: Option<&'a Vm>,
    rules: &'a Rules,
    activities: Vec<&'a str>,
    /// The VM's own files of samples: one for a JVM, and one for each of a Node's isolates.
    samplers: Vec<&'a Source>,
    /// The length of the collector's pauses, if a file records them.
    paused: Option<u64>,
    split: CpuSplit,
    /// It is added last, when the loading of classes has been taken from it.
    missed: u64,
}

impl<'a> Divider<'a> {
    fn new(
        profile: &'a Profile,
        process: &'a Process,
        vm: Option<&'a Vm>,
        classifier: &'a Classifier,
        rules: &'a Rules,
    ) -> Self {
        let is_its = |source: &Source| source.pid == Some(process.pid) && source.vm.is_some();
        let samples = |source: &Source| source.has_stacks() || source.setup.sample_period.is_some();
        let mut paused = None;
        for event in &profile.jit {
            if let JitKind::GcPause { took, .. } = event.kind
                && is_its(&profile.sources[event.source as usize])
            {
                paused = Some(nanos(took).saturating_add(paused.unwrap_or(0)));
            }
        }
        Self {
            process,
            vm,
            rules,
            activities: classifier.activities(),
            samplers: profile.sources.iter().filter(|it| is_its(it) && samples(it)).collect(),
            paused,
            split: CpuSplit::default(),
            missed: 0,
        }
    }

    fn divide(&mut self, mut samples: SeenByThread) {
        let is_sampled = !samples.is_empty() || !self.samplers.is_empty();
        let period = self.period(&samples);
        // The CPU times of the program's threads that have no samples under their own id.
        let mut rest = Vec::new();
        let mut unlisted = nanos(self.process.cpu_ns.unwrap_or(0));
        for thread in &self.process.threads {
            unlisted = unlisted.saturating_sub(nanos(thread.cpu_ns));
            let cpu = self.without_recorder(thread);
            if let Some(seen) = samples.swap_remove(&Some(thread.id)) {
                self.add_sampled(cpu, &seen, period);
            } else if !self.add_by_name(&thread.name, cpu) {
                rest.push(cpu);
            }
        }
        // Threads that ended between two looks at the process.
        rest.push(unlisted);
        let mut rest_cpu = rest.iter().fold(0, |sum: u64, &cpu| sum.saturating_add(cpu));

        if !is_sampled {
            let loading = self.add_loading(rest_cpu);
            return self.split.add(Activity::Application, UNSAMPLED, rest_cpu - loading);
        }
        if period.is_none() && !self.samplers.is_empty() {
            // Each isolate is one thread, which its samples do not name. They are the busiest.
            rest.sort_unstable();
            let isolates = rest.iter().rev().take(self.samplers.len());
            let sampled = isolates.fold(0, |sum: u64, &cpu| sum.saturating_add(cpu));
            let helpers = rest_cpu - sampled;
            let compiling = self.add_background_compiling(helpers);
            self.split.missed_on_helpers = helpers - compiling;
            self.missed = self.missed.saturating_add(helpers - compiling);
            rest_cpu = sampled;
        }
        self.add_sampled(rest_cpu, &merged(samples), period);
        if period.is_some() {
            self.missed -= self.add_loading(self.missed);
        }
        // perf misses nothing that a VM's recorder is known for.
        let by_vm = self.vm.and_then(|vm| vm.recorder.misses.as_deref());
        let reason = if self.samplers.is_empty() { MISSED } else { by_vm.unwrap_or(MISSED) };
        self.split.add(Use::Missed, reason, self.missed);
    }

    /// Books the recorder's part of a thread's CPU time, and returns the rest.
    fn without_recorder(&mut self, thread: &Thread) -> u64 {
        let cpu = nanos(thread.cpu_ns);
        if self.vm.is_some_and(|vm| vm.recorder.threads.matches(&thread.name)) {
            self.split.add(Use::Recorder, "its own threads", cpu);
            return 0;
        }
        let recorders = nanos(thread.recorder_cpu_ns).min(cpu);
        self.split.add(Use::Recorder, "its start and its end, on any thread", recorders);
        cpu - recorders
    }

    /// The CPU time that one sample stands for, if the sampler can miss any. A sampler wakes a
    /// little later than it is asked to, which the usual gap between two samples shows.
    fn period(&self, samples: &SeenByThread) -> Option<u64> {
        let asked = nanos(self.samplers.iter().find_map(|source| source.setup.sample_period)?);
        let mut gaps = Vec::new();
        for seen in samples.values() {
            let mut times = seen.times.clone();
            times.sort_unstable();
            gaps.extend(times.windows(2).map(|pair| pair[1].abs_diff(pair[0])));
        }
        gaps.sort_unstable();
        let usual = gaps.get(gaps.len() / 2).copied().unwrap_or(asked);
        Some(usual.clamp(asked, asked.saturating_add(asked / 4)))
    }

    fn add_sampled(&mut self, cpu: u64, seen: &Seen, period: Option<u64>) {
        let mut weight_left: u64 = seen.by_activity.values().sum();
        let mut cpu_left = match period {
            _ if weight_left == 0 => 0,
            Some(period) => cpu.min(period.saturating_mul(seen.times.len() as u64)),
            None => cpu,
        };
        self.missed = self.missed.saturating_add(cpu - cpu_left);
        for (&activity, &weight) in &seen.by_activity {
            // Each takes its share of what is left, so that rounding loses nothing.
            let part = (u128::from(cpu_left) * u128::from(weight) / u128::from(weight_left)) as u64;
            self.split.add(Use::Activity(activity), SAMPLED, part);
            cpu_left -= part;
            weight_left -= weight;
        }
    }

    /// Returns whether the name is known to be of one of the VM's threads.
    fn add_by_name(&mut self, name: &str, cpu: u64) -> bool {
        let vms_rules = self.vm.into_iter().flat_map(|vm| &vm.rules);
        for rule in self.rules.of_user().iter().chain(vms_rules) {
            if let Some(pattern) = rule.thread.find(name)
                && let Some(activity) = self.activities.iter().position(|&it| it == rule.activity)
            {
                self.split.add(Use::Activity(activity), &format!("thread {pattern}"), cpu);
                return true;
            }
        }
        let Some(vm) = self.vm else { return false };
        if let Some(pattern) = vm.threads.pauses.find(name) {
            let collecting = cpu.min(self.paused.unwrap_or(cpu));
            self.split.add(Activity::Gc, &format!("thread {pattern}"), collecting);
            self.split.add(Activity::Runtime, &format!("thread {pattern}"), cpu - collecting);
            return true;
        }
        if vm.threads.runtime.matches(name) {
            self.split.add(Activity::Runtime, "the VM's service threads", cpu);
            return true;
        }
        false
    }

    /// Books the loading of classes, up to `most`, and returns it.
    fn add_loading(&mut self, most: u64) -> u64 {
        let threads: Vec<&Thread> = self.process.threads.iter().collect();
        let loading = cpu_within(self.process.class_loading_ns, &threads).min(most);
        self.split.add(Activity::Load, "an estimate from the VM's counters", loading);
        loading
    }

    /// Books the compiling on helper threads, up to `most`, and returns it.
    fn add_background_compiling(&mut self, most: u64) -> u64 {
        let mut helpers = Vec::new();
        for thread in &self.process.threads {
            if thread.id.unsigned_abs() != self.process.pid
                && thread.recorder_cpu_ns < thread.cpu_ns
            {
                helpers.push(thread);
            }
        }
        let compiling = cpu_within(self.process.background_compile_ns, &helpers).min(most);
        let reason = "helper threads: an estimate from the VM's own times";
        self.split.add(Activity::Compile, reason, compiling);
        compiling
    }
}

/// A VM times its work by the wall clock. This takes off the part in which its `threads` only
/// waited for a core.
fn cpu_within(wall: Option<Nanos>, threads: &[&Thread]) -> u64 {
    let running: f64 = threads.iter().map(|thread| thread.cpu_ns as f64).sum();
    let queued: f64 = threads.iter().map(|thread| thread.queued_ns as f64).sum();
    (wall.unwrap_or(0) as f64 * running / (running + queued).max(1.0)) as u64
}

fn merged(samples: SeenByThread) -> Seen {
    let mut all = Seen::default();
    for mut seen in samples.into_values() {
        all.times.append(&mut seen.times);
        for (activity, weight) in seen.by_activity {
            *all.by_activity.entry(activity).or_default() += weight;
        }
    }
    all
}

/// A damaged manifest can hold a negative time.
fn nanos(time: Nanos) -> u64 {
    time.max(0).unsigned_abs()
}
