//! What every check looks at.

use std::cell::OnceCell;

use jitlens_model::jit::JitKind;
use jitlens_model::{Nanos, Profile, Result, Signal, Span, TierClass, Unit};
use jitlens_vm::Vm;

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
}

impl<'a> Case<'a> {
    pub(crate) fn new(study: &'a Study) -> Result<Self> {
        let profile = study.profile();
        let mut measure = None;
        if profile.has_stacks() {
            measure = Some(study.measure()?);
            measure.take_if(|measure| measure.total == 0 || measure.metric.unit == Unit::Bytes);
        }
        Ok(Self { study, profile, measure, methods: OnceCell::new() })
    }

    /// The weights that say where the time went.
    pub(crate) fn time(&self) -> Result<&'a Measure, Lack> {
        self.measure.ok_or(NO_SAMPLES)
    }

    /// Each method's samples and JIT events.
    pub(crate) fn methods(&self) -> &MethodTable<'a> {
        self.methods.get_or_init(|| MethodTable::new(self.study, self.measure))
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

    /// From the first sample, or else the first JIT event, to the last of either.
    pub(crate) fn length(&self) -> Option<Nanos> {
        let span = self.study.span()?;
        let start = self.profile.sample_times().min().unwrap_or(span.start);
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
                "the share is that of all functions of this name, which the files do not tell apart",
            );
        }
        finding
    }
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
