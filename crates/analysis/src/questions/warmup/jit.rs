//! When a JIT's work died down, from its compilations or else from what the samples show of it.

use std::collections::BTreeMap;

use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Error, FunctionId, Nanos, Profile, Result, Source, Span};

use super::samples::from_samples;
use super::slices::{EXIT, Evidence, JitWarmup, SLICES, Slicing, TAIL};
use super::verdict::Verdict;
use crate::{Study, words};

/// A slice is busy with more than this share of the busiest one's compilations,
const BUSY_SHARE_OF_PEAK: f64 = 0.05;
/// and with more than one in this time.
const BUSY_INTERVAL: f64 = 1e9;
const LOOP_TURNS: usize = 5;
const FEWEST_COMPILATIONS: usize = 10;
/// A recording that leaves out quicker compilations than this has too few to judge by.
const HIGHEST_THRESHOLD: Nanos = 1_000_000;

const RECORD: &str = "`jitlens record -- COMMAND` records samples and the JIT's work on one clock";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    AnyClock,
    /// The answer will be used to cut the samples.
    SamplesClock,
}

pub(super) fn settling(study: &Study, need: Need, notes: &mut Vec<String>) -> Result<JitWarmup> {
    let profile = study.profile();
    let has_timed_samples = profile.sample_times().next().is_some();
    let sampled: Vec<_> = profile.sources.iter().filter(|source| source.has_stacks()).collect();
    if need == Need::SamplesClock && !sampled.is_empty() && !has_timed_samples {
        return Err(unknown(profile, "its samples have no timestamps"));
    }
    let on_samples_clock = |log: &Source| sampled.iter().all(|it| it.link.clock == log.link.clock);
    let is_aligned: Vec<bool> = profile.sources.iter().map(on_samples_clock).collect();
    let mut events = Vec::new();
    for event in profile.jit.iter().filter(|event| event.time.is_some()) {
        let source = event.source as usize;
        if is_whole(&profile.sources[source]) && (need == Need::AnyClock || is_aligned[source]) {
            events.push(event);
        }
    }

    let compilations = events.iter().filter(|event| event.kind.compilation().is_some()).count();
    // Only samples show how long the run went on after the JIT's last event.
    let knows_end = has_timed_samples && events.iter().all(|it| is_aligned[it.source as usize]);
    let fewest = if knows_end { 1 } else { FEWEST_COMPILATIONS };
    if compilations >= fewest {
        return Ok(from_events(profile, &events, knows_end, notes));
    }
    let lack = why_events_do_not_tell(profile, compilations);
    let jit =
        from_samples(study).map_err(|also| unknown(profile, &format!("{lack}, and {also}")))?;
    notes.push(format!(
        "this is judged from samples, which miss a JIT's small changes: {lack}; {RECORD}"
    ));
    Ok(jit)
}

/// Whether a file records the JIT's work, quick compilations too.
fn is_whole(source: &Source) -> bool {
    source.jit.is_some_and(|jit| jit.threshold.is_none_or(|least| least <= HIGHEST_THRESHOLD))
}

fn why_events_do_not_tell(profile: &Profile, usable_compilations: usize) -> &'static str {
    if !profile.has_jit() {
        "it has no iteration times or JIT events"
    } else if !profile.sources.iter().any(is_whole) {
        "it records only slow compilations"
    } else if profile.compilations().next().is_none() {
        "it has no compilations"
    } else if usable_compilations > 0 {
        "it has too few compilations"
    } else if profile.event_times().next().is_none() {
        "its JIT events have no times"
    } else {
        "its JIT events are not on the samples' clock"
    }
}

fn unknown(profile: &Profile, reason: &str) -> Error {
    let sources = profile.describe_sources();
    Error::missing(format!("{sources} does not show when the VM settled: {reason}"))
        .with_help(RECORD)
}

/// Every event has a time, and one at least is a compilation.
fn from_events(
    profile: &Profile,
    events: &[&JitEvent],
    knows_end: bool,
    notes: &mut Vec<String>,
) -> JitWarmup {
    let times = events.iter().filter_map(|event| event.time);
    let span =
        if knows_end { Span::of(times.chain(profile.sample_times())) } else { Span::of(times) };
    let slicing = Slicing { span: span.expect("an event has a time") };
    let mut jit = from_compilations(events, slicing, notes);
    if let Some(function) = still_deoptimising(events, slicing) {
        notes.push(format!(
            "`{}` is deoptimised again and again, to the end; `jitlens compiles --function NAME` \
             lists each turn",
            profile.name(function)
        ));
        jit.overrule_as_unsettled();
    } else if jit.verdict == Verdict::NoSteadyState && !knows_end {
        notes.push(format!(
            "a log ends with its last event, so if the program ran on, the JIT was quiet from {}; \
             {RECORD}",
            words::duration(jit.end_ns)
        ));
    }
    jit
}

fn from_compilations(events: &[&JitEvent], slicing: Slicing, notes: &mut Vec<String>) -> JitWarmup {
    let compiled = events.iter().filter(|event| event.kind.compilation().is_some());
    let times: Vec<Nanos> = compiled.filter_map(|event| event.time).collect();
    let mut slices = vec![0.0; SLICES];
    let mut last_in_slice = [Nanos::MIN; SLICES];
    for &time in &times {
        let slice = slicing.slice(time);
        slices[slice] += 1.0;
        last_in_slice[slice] = last_in_slice[slice].max(time);
    }
    let peak = slices[..EXIT].iter().copied().fold(0.0, f64::max);
    let busy_above = (peak * BUSY_SHARE_OF_PEAK).max(slicing.step() / BUSY_INTERVAL);
    let at_exit: f64 = slices[EXIT..].iter().sum();

    let end_of_work = |slice: usize| last_in_slice[slice].saturating_add(1);
    let mut jit = slicing.judge(Evidence::Compilations, slices, busy_above, end_of_work);
    if at_exit > busy_above && at_exit * 2.0 >= times.len() as f64 {
        // Half of all the work is no mere way out.
        jit.overrule_as_unsettled();
    } else if at_exit > 2.0 * busy_above && jit.steady_from_ns.is_some() {
        let burst = words::plural(at_exit as u64, "compilation");
        notes.push(format!(
            "the last 5% of the recording has {burst}, taken to be the program's exit"
        ));
    }
    if let Some(from) = jit.steady_from_ns {
        jit.later_compilations = Some(times.iter().filter(|&&time| time >= from).count() as u64);
    }
    jit
}

/// A function in a loop of deoptimisations that reaches the tail. One such loop is too little work
/// to look busy.
fn still_deoptimising(events: &[&JitEvent], slicing: Slicing) -> Option<FunctionId> {
    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    struct Turns {
        all: usize,
        in_tail: usize,
    }

    let mut by_function = BTreeMap::<FunctionId, Turns>::new();
    for event in events {
        if let JitKind::Deopt { own_fault: true, .. } = event.kind
            && let (Some(function), Some(time)) = (event.function, event.time)
        {
            let turns = by_function.entry(function).or_default();
            turns.all += 1;
            turns.in_tail += usize::from(slicing.slice(time) >= TAIL);
        }
    }
    by_function.retain(|_, turns| turns.all >= LOOP_TURNS && turns.in_tail >= 2);
    by_function.into_iter().max_by_key(|&(_, turns)| turns).map(|(function, _)| function)
}
