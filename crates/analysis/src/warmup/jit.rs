//! When a JIT's work died down, from its compilations or else from what the samples show of it.

mod samples;

use std::collections::BTreeMap;

use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Error, FunctionId, Nanos, Profile, Result, Source};
use serde::Serialize;

use super::Verdict;
use crate::words;
use samples::from_samples;

const SLICES: usize = 40;
/// Work from this slice on means that the run did not settle.
const TAIL: usize = SLICES - SLICES / 4;
/// Work from this slice on is taken for the program's way out, which runs code of its own for the
/// first time.
const EXIT: usize = SLICES - 2;

/// A slice is busy with more than this share of the busiest one's compilations,
const BUSY_SHARE_OF_PEAK: f64 = 0.05;
/// and with more than one in this time.
const BUSY_INTERVAL: f64 = 1e9;
const LOOP_TURNS: usize = 5;
const FEWEST_COMPILATIONS: usize = 10;
/// A recording that leaves out quicker compilations than this has too few to judge by.
const HIGHEST_THRESHOLD: Nanos = 1_000_000;

const RECORD: &str = "`jitlens record -- COMMAND` records samples and the JIT's work on one clock";

/// What shows the JIT's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// A slice's value is its number of compilations.
    Compilations,
    /// A slice's value is the share of its samples that compile, load code, or run code that is not
    /// optimised.
    Samples,
}

/// The JIT's work in equal slices of the recording.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JitWarmup {
    /// What the slices measure.
    pub evidence: Evidence,
    /// Never `slowdown`, which only iteration times can show.
    pub verdict: Verdict,
    /// When the last busy slice's work ended.
    pub steady_from_ns: Option<Nanos>,
    /// The first sample or event.
    pub start_ns: Nanos,
    /// The last sample or event.
    pub end_ns: Nanos,
    /// In order of time.
    pub slices: Vec<f64>,
    /// A slice above this is busy.
    pub busy_above: f64,
    /// The compilations from `steady_from_ns` on, if they are the evidence.
    pub later_compilations: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    AnyClock,
    /// The answer will be used to cut the samples.
    SamplesClock,
}

#[derive(Clone, Copy)]
struct Span {
    start: Nanos,
    end: Nanos,
}

impl Span {
    fn of(times: impl Iterator<Item = Nanos>) -> Option<Self> {
        let widen = |a: Self, b: Self| Self { start: a.start.min(b.start), end: a.end.max(b.end) };
        times.map(|time| Self { start: time, end: time }).reduce(widen)
    }

    fn step(self) -> f64 {
        (self.end as f64 - self.start as f64) / SLICES as f64
    }

    fn slice(self, time: Nanos) -> usize {
        if time >= self.end {
            SLICES - 1
        } else {
            (((time as f64 - self.start as f64) / self.step()) as usize).min(SLICES - 1)
        }
    }

    fn end_of(self, slice: usize) -> Nanos {
        self.start.saturating_add((self.step() * (slice + 1) as f64) as Nanos)
    }

    /// `end_of_work` says when the work in a slice ended.
    fn judge(
        self,
        evidence: Evidence,
        slices: Vec<f64>,
        busy_above: f64,
        end_of_work: impl Fn(usize) -> Nanos,
    ) -> JitWarmup {
        let is_busy = |work: f64| work > busy_above;
        // A JIT never stops altogether, so the tail is judged as a whole, unless earlier work runs
        // on into it.
        let is_tail_busy = is_busy(slices[TAIL..EXIT].iter().sum::<f64>() / (EXIT - TAIL) as f64)
            || is_busy(slices[TAIL - 1].min(slices[TAIL]));
        let (verdict, steady_from_ns) = match slices[..TAIL].iter().rposition(|&work| is_busy(work))
        {
            _ if is_tail_busy => (Verdict::NoSteadyState, None),
            Some(last) => (Verdict::Warmup, Some(end_of_work(last))),
            None => (Verdict::Flat, Some(0)),
        };
        let (start_ns, end_ns) = (self.start, self.end);
        JitWarmup {
            evidence,
            verdict,
            steady_from_ns,
            start_ns,
            end_ns,
            slices,
            busy_above,
            later_compilations: None,
        }
    }
}

impl JitWarmup {
    fn overrule_as_unsettled(&mut self) {
        (self.verdict, self.steady_from_ns, self.later_compilations) =
            (Verdict::NoSteadyState, None, None);
    }
}

fn shares_clock(a: &Source, b: &Source) -> bool {
    let agree = |a: Option<Nanos>, b| a.is_some() && a == b;
    std::ptr::eq(a, b)
        || a.pid.zip(b.pid).is_none_or(|(a, b)| a == b)
            && (agree(a.uptime_at_zero, b.uptime_at_zero)
                || agree(a.epoch_at_zero, b.epoch_at_zero))
}

pub(super) fn settling(
    profile: &Profile,
    need: Need,
    notes: &mut Vec<String>,
) -> Result<JitWarmup> {
    let sample_times =
        || profile.tables.values().flat_map(|table| &table.rows).filter_map(|sample| sample.time);
    let sampled: Vec<_> =
        profile.sources.iter().filter(|source| !source.metrics.is_empty()).collect();
    if need == Need::SamplesClock && !sampled.is_empty() && sample_times().next().is_none() {
        return Err(unknown(profile, "its samples have no timestamps"));
    }
    let is_aligned = Vec::from_iter(
        profile.sources.iter().map(|log| sampled.iter().all(|file| shares_clock(log, file))),
    );
    let is_whole = |source: &Source| {
        source.jit.is_some_and(|jit| jit.threshold.is_none_or(|least| least <= HIGHEST_THRESHOLD))
    };
    let is_usable = |index: usize| {
        is_whole(&profile.sources[index]) && (is_aligned[index] || need == Need::AnyClock)
    };
    let events =
        profile.jit.iter().filter(|event| event.time.is_some() && is_usable(event.source as usize));
    let events: Vec<_> = events.collect();

    let is_compiled = |event: &JitEvent| matches!(event.kind, JitKind::Compiled(_));
    let compilations = events.iter().filter(|event| is_compiled(event)).count();
    // Only samples show how long the run went on after the JIT's last event.
    let knows_end = events.iter().all(|event| is_aligned[event.source as usize])
        && sample_times().next().is_some();
    if compilations >= if knows_end { 1 } else { FEWEST_COMPILATIONS } {
        let times = events
            .iter()
            .filter_map(|event| event.time)
            .chain(sample_times().filter(|_| knows_end));
        let span = Span::of(times).expect("an event has a time");
        let mut jit = from_compilations(&events, span, notes);
        if let Some(function) = still_deoptimising(&events, span) {
            let name = profile.name(function);
            notes.push(format!(
                "`{name}` is deoptimised again and again, to the end; `jitlens doctor` says why"
            ));
            jit.overrule_as_unsettled();
        } else if jit.verdict == Verdict::NoSteadyState && !knows_end {
            let end = words::duration(jit.end_ns);
            notes.push(format!(
                "a log ends with its last event, so if the program ran on, the JIT was quiet from \
                 {end}; {RECORD}"
            ));
        }
        return Ok(jit);
    }
    let about_events = match () {
        () if !profile.has_jit() => "it has no iteration times or JIT events",
        () if !profile.sources.iter().any(is_whole) => "it records only slow compilations",
        () if !profile.jit.iter().any(is_compiled) => "it has no compilations",
        () if compilations > 0 => "it has too few compilations",
        () if profile.jit.iter().all(|event| event.time.is_none()) => {
            "its JIT events have no times"
        }
        () => "its JIT events are not on the samples' clock",
    };
    let jit = from_samples(profile)
        .map_err(|reason| unknown(profile, &format!("{about_events}, and {reason}")))?;
    notes.push(format!(
        "this is judged from samples, which miss a JIT's small changes: {about_events}; {RECORD}"
    ));
    Ok(jit)
}

fn unknown(profile: &Profile, reason: &str) -> Error {
    Error::missing(format!(
        "{} does not show when the VM settled: {reason}",
        profile.describe_sources()
    ))
    .with_help(RECORD)
}

fn from_compilations(events: &[&JitEvent], span: Span, notes: &mut Vec<String>) -> JitWarmup {
    let compiled = events.iter().filter(|event| matches!(event.kind, JitKind::Compiled(_)));
    let times: Vec<_> = compiled.filter_map(|event| event.time).collect();
    let mut slices = vec![0.0; SLICES];
    times.iter().for_each(|&time| slices[span.slice(time)] += 1.0);
    let peak = slices[..EXIT].iter().copied().fold(0.0, f64::max);
    let busy_above = (peak * BUSY_SHARE_OF_PEAK).max(span.step() / BUSY_INTERVAL);
    let at_exit: f64 = slices[EXIT..].iter().sum();

    let after_last = |slice| {
        times
            .iter()
            .filter(|&&time| span.slice(time) == slice)
            .max()
            .map_or(0, |last| last.saturating_add(1))
    };
    let mut jit = span.judge(Evidence::Compilations, slices, busy_above, after_last);
    if at_exit > busy_above && at_exit * 2.0 >= times.len() as f64 {
        jit.overrule_as_unsettled();
    } else if at_exit > 2.0 * busy_above && jit.steady_from_ns.is_some() {
        let burst = words::plural(at_exit as u64, "compilation");
        notes.push(format!(
            "the last 5% of the recording has {burst}, taken to be the program's exit"
        ));
    }
    jit.later_compilations =
        jit.steady_from_ns.map(|from| times.iter().filter(|&&time| time >= from).count() as u64);
    jit
}

/// A function in a loop of deoptimisations that reaches the tail. One such loop is too little work
/// to look busy.
fn still_deoptimising(events: &[&JitEvent], span: Span) -> Option<FunctionId> {
    let mut counts = BTreeMap::<FunctionId, (usize, usize)>::new();
    for event in
        events.iter().filter(|event| matches!(event.kind, JitKind::Deopt { own_fault: true, .. }))
    {
        if let Some((function, time)) = event.function.zip(event.time) {
            let (all, in_tail) = counts.entry(function).or_default();
            (*all, *in_tail) = (*all + 1, *in_tail + usize::from(span.slice(time) >= TAIL));
        }
    }
    let looping =
        counts.into_iter().filter(|&(_, (all, in_tail))| all >= LOOP_TURNS && in_tail >= 2);
    looping.max_by_key(|&(_, counts)| counts).map(|(function, _)| function)
}
