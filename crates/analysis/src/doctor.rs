//! What is wrong, and what do I do about it?

mod cost;
mod hot;
mod inlining;
mod methods;
mod queue;
mod remedies;
mod setbacks;

use jitlens_model::jit::JitCoverage;
use jitlens_model::{Error, FunctionId, Nanos, Profile, Result, Source, Topic, Unit};
use serde::{Serialize, Serializer};

use crate::measure::Measure;
use crate::stats::Sampling;
use jitlens_vm::Rules;

use methods::{Method, Methods};

/// The troubles that a profile and a JIT's log show.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Doctor {
    /// Those that touch most samples come first. A healthy run has none.
    pub findings: Vec<Finding>,
    /// The kinds of trouble that the input cannot show, so that their absence says nothing.
    pub unchecked: Vec<Unchecked>,
    /// The limits of the answer, with remedies.
    pub notes: Vec<String>,
}

/// One trouble.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its class.
    pub kind: Kind,
    /// The guilty function, where there is one.
    pub function: Option<String>,
    /// That function's source file, if the input gives it.
    pub file: Option<String>,
    /// The line on which that function starts, if the input gives it.
    pub line: Option<u32>,
    /// The share of the run that it touches, from 0 to 1, if that is known. It is not what a fix
    /// would save.
    pub share: Option<f64>,
    /// The trouble, in one sentence.
    pub headline: String,
    /// What the input shows.
    pub evidence: Vec<String>,
    /// What to do.
    pub remedy: String,
}

/// A check that could not be made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unchecked {
    /// The trouble that would go unseen.
    pub kind: Kind,
    /// What the input lacks.
    pub reason: String,
}

/// A class of trouble. Findings whose shares are equal or unknown come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// The JIT ran out of room for code.
    CodeCacheFull,
    /// A hot function stays in the interpreter, or in V8 is never optimised.
    HotNotCompiled,
    /// A function's optimised code is thrown away again and again.
    DeoptLoop,
    /// The JIT gave up on a function.
    CompileFailed,
    /// The optimising compiler left a hot call as a call.
    HotCallNotInlined,
    /// Functions wait for seconds to be compiled.
    LongCompileQueue,
    /// Collecting garbage takes a large share.
    GcHeavy,
    /// Compiling takes a large share.
    CompileHeavy,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::CodeCacheFull,
        Self::HotNotCompiled,
        Self::DeoptLoop,
        Self::CompileFailed,
        Self::HotCallNotInlined,
        Self::LongCompileQueue,
        Self::GcHeavy,
        Self::CompileHeavy,
    ];

    /// Its name in JSON and on the command line, such as `deopt-loop`.
    pub fn name(self) -> &'static str {
        match self {
            Self::CodeCacheFull => "code-cache-full",
            Self::HotNotCompiled => "hot-not-compiled",
            Self::DeoptLoop => "deopt-loop",
            Self::CompileFailed => "compile-failed",
            Self::HotCallNotInlined => "hot-call-not-inlined",
            Self::LongCompileQueue => "long-compile-queue",
            Self::GcHeavy => "gc-heavy",
            Self::CompileHeavy => "compile-heavy",
        }
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Doctor {
    /// Whether the input would show this kind of trouble.
    pub fn could_check(&self, kind: Kind) -> bool {
        self.unchecked.iter().all(|unchecked| unchecked.kind != kind)
    }
}

pub fn doctor(profile: &Profile, rules: &Rules) -> Result<Doctor> {
    if !profile.has_stacks() && !profile.has_jit() {
        return Err(Error::missing(format!(
            "{} has no samples and no JIT events",
            profile.describe_sources()
        ))
        .with_help("`jitlens record -- COMMAND` records both"));
    }
    let measure = profile.has_stacks().then(|| Measure::of(profile)).transpose()?;
    let measure = measure.filter(|measure| measure.total > 0 && measure.metric.unit != Unit::Bytes);
    let samples = measure.as_ref().and_then(Sampling::of).map(|sampling| sampling.samples);
    let case = Case { profile, methods: Methods::new(profile, measure.as_ref()), measure, samples };
    let costs = cost::Costs::new(&case, rules)?;

    let mut doctor = Doctor { findings: Vec::new(), unchecked: Vec::new(), notes: Vec::new() };
    for &kind in Kind::ALL {
        let outcome = match kind {
            Kind::CodeCacheFull => setbacks::code_cache_full(&case),
            Kind::HotNotCompiled => hot::not_compiled(&case),
            Kind::DeoptLoop => setbacks::deopt_loops(&case),
            Kind::CompileFailed => setbacks::failures(&case),
            Kind::HotCallNotInlined => inlining::not_inlined(&case),
            Kind::LongCompileQueue => queue::long_queue(&case),
            Kind::GcHeavy => costs.collecting(),
            Kind::CompileHeavy => costs.compiling(&mut doctor.notes),
        };
        match outcome {
            Ok(mut findings) => doctor.findings.append(&mut findings),
            Err(reason) => doctor.unchecked.push(Unchecked { kind, reason: reason.to_owned() }),
        }
    }
    let share = |finding: &Finding| finding.share.unwrap_or(0.0);
    doctor.findings.sort_by(|a, b| {
        share(b)
            .total_cmp(&share(a))
            .then_with(|| (a.kind, &a.function, a.line).cmp(&(b.kind, &b.function, b.line)))
    });
    if case.measure.is_none() && !doctor.findings.is_empty() {
        let note = "with no samples of time, the cost of each finding is unknown; add a profile \
                    of the same process";
        doctor.notes.push(note.to_owned());
    }
    if doctor
        .findings
        .iter()
        .any(|finding| matches!(finding.kind, Kind::HotNotCompiled | Kind::HotCallNotInlined))
    {
        doctor.notes.extend(
            profile
                .notes_on(&[Topic::Stacks])
                .into_iter()
                .filter(|note| !profile.notes_on(&[]).contains(note)),
        );
    }
    // JFR's gaps are filled by a log that has every compilation.
    let is_whole = case.covers(|jit| jit.every_compilation && jit.deopts && jit.failures);
    doctor.notes.extend(profile.notes_on(if is_whole { &[] } else { &[Topic::Jit] }));
    Ok(doctor)
}

/// The findings of one check, or why it cannot be made.
type Outcome = Result<Vec<Finding>, &'static str>;

const NEEDS_LOG: &str = "there is no JIT log";
const NEEDS_SAMPLES: &str = "there are no samples of time";

/// What every check looks at.
struct Case<'a> {
    profile: &'a Profile,
    /// `None` if nothing measures where the time went.
    measure: Option<Measure<'a>>,
    /// How many samples the measure rests on, if it is sampled.
    samples: Option<f64>,
    methods: Methods<'a>,
}

impl<'a> Case<'a> {
    fn logs(&self) -> impl Iterator<Item = &'a Source> {
        self.profile.sources.iter().filter(|source| source.jit.is_some())
    }

    fn covers(&self, wanted: impl Fn(&JitCoverage) -> bool) -> bool {
        self.logs().any(|source| source.jit.as_ref().is_some_and(&wanted))
    }

    /// Why a check that needs more of the log cannot be made.
    fn log_lacks(&self, reason: &'static str) -> &'static str {
        if self.profile.has_jit() { reason } else { NEEDS_LOG }
    }

    /// The VM that a function's events, or else the files, are from.
    fn vm(&self, method: Option<&Method<'_>>) -> &'a str {
        let sources = &self.profile.sources;
        let own = method
            .and_then(|method| method.events.first())
            .map(|event| &sources[event.source as usize]);
        own.into_iter()
            .chain(sources)
            .find_map(|source| source.vm.as_ref().map(jitlens_model::VmId::as_str))
            .unwrap_or_default()
    }

    fn share(&self, weight: u64) -> Option<f64> {
        self.measure.as_ref().map(|measure| measure.share(weight))
    }

    /// Whether a weight is at least this share of the total and, if it is sampled, this many
    /// samples.
    fn is_at_least(&self, weight: u64, share: f64, samples: f64) -> bool {
        self.share(weight).is_some_and(|its| {
            its >= share && self.samples.is_none_or(|all| (its * all).round() >= samples)
        })
    }

    /// From the first sample or JIT event to the last.
    fn length(&self) -> Option<Nanos> {
        let samples = self
            .profile
            .tables
            .values()
            .flat_map(|table| &table.rows)
            .filter_map(|sample| sample.time);
        let start = samples
            .min()
            .or_else(|| self.profile.jit.iter().filter_map(|event| event.time).min())?;
        Some(self.profile.span().map(|span| span.end)?.saturating_sub(start))
    }

    /// A finding about a function, which touches the samples in which that function was running.
    fn finding_in(
        &self,
        method: &Method<'_>,
        kind: Kind,
        headline: &str,
        mut evidence: Vec<String>,
    ) -> Finding {
        let share = self.share(method.own);
        if method.is_ambiguous && method.own > 0 {
            evidence.push(
                "the share is that of all functions of this name, which the files do not tell \
                 apart"
                    .to_owned(),
            );
        }
        let headline = format!("{} {headline}", self.profile.name(method.function));
        let finding =
            Finding::new(kind, headline, evidence, remedies::of(kind, self.vm(Some(method))));
        Finding { share, ..finding.blaming(self.profile, method.function) }
    }
}

impl Finding {
    fn new(kind: Kind, headline: String, evidence: Vec<String>, remedy: &str) -> Self {
        Self {
            kind,
            function: None,
            file: None,
            line: None,
            share: None,
            headline,
            evidence,
            remedy: remedy.to_owned(),
        }
    }

    fn blaming(self, profile: &Profile, function: FunctionId) -> Self {
        let place = &profile.functions[function];
        let file = profile.text(place.file).map(str::to_owned);
        Self { function: Some(profile.name(function).to_owned()), file, line: place.line, ..self }
    }
}
