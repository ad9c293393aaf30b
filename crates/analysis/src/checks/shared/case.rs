//! What every check looks at.

use std::cell::OnceCell;

use jitlens_model::jit::JitKind;
use jitlens_model::runtime::{Collection, RuntimeKind, metrics};
use jitlens_model::{Metric, Nanos, Profile, Result, Sample, Signal, Span, TierClass, Unit};
use jitlens_vm::Vm;

use super::blame::{Blame, Culprit};
use super::cpu::{self, ProgramTime};
use super::finding::Finding;
use super::methods::{MethodFacts, MethodTable};
use crate::Study;
use crate::stacks::measure::Measure;

pub(crate) const SECOND: Nanos = 1_000_000_000;
/// A VM that warms up compiles hard for its first seconds, and a shorter run is all warm-up.
pub(crate) const WARM_UP: Nanos = 10 * SECOND;

/// Why a check cannot be made, as the end of a sentence.
pub(crate) struct Lack(pub(crate) &'static str);

const NO_SAMPLES: Lack = Lack("there are no samples of time");

pub(crate) struct Case<'a> {
    pub(crate) study: &'a Study,
    pub(crate) profile: &'a Profile,
    /// `None` if nothing measures where the time went.
    measure: Option<&'a Measure>,
    methods: OnceCell<MethodTable<'a>>,
    program_time: OnceCell<Option<ProgramTime>>,
    /// See [`cpu::speed`].
    speed: f64,
    /// The index of the source whose collections took longest.
    most_paused: usize,
    first_sample: Option<Nanos>,
}

impl<'a> Case<'a> {
    pub(crate) fn new(study: &'a Study) -> Result<Self> {
        let profile = study.profile();
        let mut measure = None;
        if profile.has_stacks() {
            measure = Some(study.measure()?);
            measure.take_if(|measure| !tells_time(measure));
        }
        let paused =
            |&source: &usize| total(collections_in(profile, source, None).map(|it| it.paused));
        let has_collections = |&it: &usize| profile.sources[it].records(Signal::Collections);
        let sources = (0..profile.sources.len()).filter(has_collections);
        let most_paused = sources.max_by_key(paused).unwrap_or(0);
        Ok(Self {
            most_paused,
            first_sample: profile.sample_times().min(),
            study,
            profile,
            measure,
            methods: OnceCell::new(),
            program_time: OnceCell::new(),
            speed: cpu::speed(profile),
        })
    }

    /// The weights that say where the time went.
    pub(crate) fn time(&self) -> Result<&'a Measure, Lack> {
        self.measure.ok_or(NO_SAMPLES)
    }

    /// Each method's samples and JIT events.
    pub(crate) fn methods(&self) -> &MethodTable<'a> {
        self.methods.get_or_init(|| MethodTable::new(self.study, self.measure))
    }

    /// The samples of a metric, in whichever files have it.
    pub(crate) fn rows(&self, metric: &'a str) -> impl Iterator<Item = (&'a Sample, u64)> {
        self.profile.tables.values().flat_map(move |table| {
            let column = table.weights.iter().find(|column| column.metric.name == metric);
            table.rows.iter().zip(column.into_iter().flat_map(|it| it.values.iter().copied()))
        })
    }

    /// Sums weights by the user's nearest function, the heaviest first.
    pub(crate) fn culprits(&self, rows: impl Iterator<Item = (&'a Sample, u64)>) -> Vec<Culprit> {
        let mut blame = Blame::default();
        for (sample, weight) in rows {
            if let Some(own) = self.study.ownership().nearest_own(sample.stack) {
                blame.add(self.profile.leaf(own), weight);
            }
        }
        blame.culprits(self.profile)
    }

    /// The user's function that has at least half of a metric, and its share.
    pub(crate) fn main_culprit(&self, metric: &'a str) -> Option<(Culprit, f64)> {
        let culprit = *self.culprits(self.rows(metric)).first()?;
        let total: u64 = self.rows(metric).map(|(_, weight)| weight).sum();
        let share = culprit.weight as f64 / total.max(1) as f64;
        if share >= 0.5 { Some((culprit, share)) } else { None }
    }

    /// The collections that one file records: the one with the longest pauses. Two files may tell
    /// of the same collections, and the pauses of two processes do not add up. Like
    /// [`Case::length`], they start at the first sample.
    pub(crate) fn collections(&self) -> impl Iterator<Item = Collection> + Clone {
        collections_in(self.profile, self.most_paused, self.first_sample)
    }

    /// The limit of the heap that [`Case::collections`] are of.
    pub(crate) fn heap_limit(&self) -> Option<u64> {
        self.profile.sources.get(self.most_paused)?.setup.heap_limit
    }

    pub(crate) fn program_time(&self) -> Option<ProgramTime> {
        *self.program_time.get_or_init(|| ProgramTime::of(self.study, self.measure?))
    }

    /// The share of the run that this much of the program's CPU time is.
    pub(crate) fn share_of_cpu(&self, nanos: f64) -> Option<f64> {
        let paused = self.share_of_length(total(self.collections().map(|it| it.paused)));
        Some((nanos / self.program_time()?.whole()).min(1.0) * (1.0 - paused))
    }

    /// The share of the run that a weight of the samples is, allowing for what they miss.
    pub(crate) fn share_of_run(&self, weight: u64) -> Option<f64> {
        match self.program_time() {
            Some(time) => self.share_of_cpu(weight as f64 * time.period),
            None => self.share(weight),
        }
    }

    /// The share of the run's wall time. It is 0 if the length is unknown.
    pub(crate) fn share_of_length(&self, time: Nanos) -> f64 {
        self.length().map_or(0.0, |length| time as f64 / length.max(time).max(1) as f64)
    }

    /// What a wait or a stretch of wall time would have been on an idle machine, roughly.
    pub(crate) fn if_idle(&self, time: Nanos) -> Nanos {
        (time as f64 * self.speed) as Nanos
    }

    /// What a time on an idle machine would be on this one.
    pub(crate) fn as_busy(&self, time: Nanos) -> Nanos {
        (time as f64 / self.speed) as Nanos
    }

    /// The VM's flags, with a space after each.
    pub(crate) fn flags(&self) -> String {
        let processes = self.profile.recorded_processes();
        let given = processes.filter(|it| !it.is_launcher).flat_map(|process| &process.flags);
        let in_effect = self.profile.sources.iter().flat_map(|source| &source.setup.flags);
        given.chain(in_effect).map(|flag| format!("{flag} ")).collect()
    }

    /// The VM's remedy under a key that suits the flags in use, else `general`.
    pub(crate) fn remedy(&self, key: &str, general: &'a str) -> &'a str {
        let vm = self.study.vm();
        remedy_for_reason(vm, key, &self.flags(), remedy(vm, key, general))
    }

    /// Fails unless the input records this kind of evidence.
    pub(crate) fn require(&self, signal: Signal) -> Result<(), Lack> {
        if signal == Signal::Samples {
            return self.time().map(drop);
        }
        if self.profile.records(signal) || self.shows(signal) {
            return Ok(());
        }
        Err(Lack(match signal {
            Signal::InterpretedFrames => "the samples do not say which functions were interpreted",
            Signal::Collections
            | Signal::Safepoints
            | Signal::LockWaits
            | Signal::ThreadStarts
            | Signal::ClassDefinitions
            | Signal::Flags => "the input does not record those events of the VM",
            _ if !self.profile.has_jit() => "there is no JIT log",
            Signal::Deopts => "the log does not record deoptimisations",
            Signal::Failures => "the log does not record failures",
            Signal::Inlining => "the log does not record inlining",
            Signal::CodeCache => "the log does not record the code cache",
            Signal::QueueLengths => "the log does not record the compiler's queue",
            _ => "the input does not record what it needs",
        }))
    }

    /// Whether the input has some evidence of a kind, whatever its format promises.
    fn shows(&self, signal: Signal) -> bool {
        let mut events = self.profile.jit.iter().map(|event| event.kind);
        match signal {
            Signal::Deopts => events.any(|kind| matches!(kind, JitKind::Deopt { .. })),
            Signal::Flags => !self.flags().is_empty(),
            Signal::QueueLengths => {
                self.profile.compilations().any(|(_, it)| it.waited.is_some() || it.queue.is_some())
            }
            // Where frames are only marked as compiled, the interpreter's time is in a frame of its
            // own.
            Signal::InterpretedFrames => {
                let mut classes =
                    self.profile.frames.values().map(|it| self.profile.tier_class(it));
                classes
                    .any(|it| !matches!(it, None | Some(TierClass::Compiled | TierClass::Native)))
            }
            _ => false,
        }
    }

    /// The VM that a method ran in, if that is known.
    pub(crate) fn vm_of(&self, method: &MethodFacts<'_>) -> Option<&'a Vm> {
        match method.events.first() {
            Some(event) => self.study.vm_of(event),
            None => self.study.vm(),
        }
    }

    pub(crate) fn share(&self, weight: u64) -> Option<f64> {
        self.measure.map(|measure| measure.share(weight))
    }

    /// How many samples the measure of time rests on, if it is sampled.
    pub(crate) fn samples(&self) -> Option<f64> {
        self.measure?;
        self.study.sampling().map(|sampling| sampling.samples)
    }

    /// Whether a weight is at least this share of the total and, if it is sampled, this many
    /// samples.
    pub(crate) fn is_at_least(&self, weight: u64, least_share: f64, least_samples: f64) -> bool {
        let Some(share) = self.share(weight) else { return false };
        share >= least_share
            && self.samples().is_none_or(|all| (share * all).round() >= least_samples)
    }

    /// Whether a weight's share of the run's length is at least this time, or the length is unknown.
    pub(crate) fn lasts_at_least(&self, weight: u64, time: Nanos) -> bool {
        self.share(weight) >= Some(self.share_of_length(time))
    }

    /// From the first sample, or else the first JIT event, to the last of either.
    pub(crate) fn length(&self) -> Option<Nanos> {
        let span = self.study.span()?;
        if !self.profile.has_stacks() && self.profile.event_times().next().is_none() {
            // A GC log says nothing until its first collection, and the run had begun before that.
            let start = self.study.selection().since.unwrap_or(0);
            let last = self.collections().last().map_or(0, |collection| collection.paused);
            return Some(Span { start, end: span.end.saturating_add(last) }.length());
        }
        let start = self.first_sample.unwrap_or(span.start);
        Some(Span { start, ..span }.length())
    }

    /// A finding about a method, which touches the samples in which that method was running. Its
    /// headline is the method's name and then `predicate`.
    pub(crate) fn finding_in(
        &self,
        method: &MethodFacts<'_>,
        kind: &'static str,
        predicate: &str,
        evidence: Vec<String>,
        remedy: &str,
    ) -> Finding {
        let headline = format!("{} {predicate}", self.profile.name(method.function));
        let mut finding = Finding::new(kind, headline, remedy);
        finding.blame(self.profile, method.function);
        finding.share = self.share(method.own);
        finding.evidence = evidence;
        if method.is_ambiguous && method.own > 0 {
            finding.saw(
                "the share is that of all functions of this name, which the files do not tell \
                 apart",
            );
        }
        finding
    }
}

fn tells_time(measure: &Measure) -> bool {
    let Metric { name, unit, .. } = &measure.metric;
    measure.total > 0 && *unit != Unit::Bytes && !metrics::OF_EVENTS.contains(&name.as_str())
}

fn collections_in(
    profile: &Profile,
    source: usize,
    since: Option<Nanos>,
) -> impl Iterator<Item = Collection> + Clone {
    let of_source = profile.runtime.iter().filter(move |event| event.source as usize == source);
    of_source.filter_map(move |event| match event.kind {
        RuntimeKind::Collection(collection) if Some(event.time) >= since => Some(collection),
        _ => None,
    })
}

pub(crate) fn total(times: impl Iterator<Item = Nanos>) -> Nanos {
    times.fold(0, Nanos::saturating_add)
}

/// A VM's own remedy under a key, else one that holds for any VM.
pub(crate) fn remedy<'a>(vm: Option<&'a Vm>, key: &str, general: &'a str) -> &'a str {
    vm.and_then(|vm| vm.remedy(key)).unwrap_or(general)
}

/// A VM's remedy for a reason that it gave in its own words, else `otherwise`.
pub(crate) fn remedy_for_reason<'a>(
    vm: Option<&'a Vm>,
    check: &str,
    reason: &str,
    otherwise: &'a str,
) -> &'a str {
    vm.and_then(|vm| vm.reason(check, reason)).map_or(otherwise, |known| &known.remedy)
}
