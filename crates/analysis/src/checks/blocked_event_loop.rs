//! One function runs for so long that the event loop stands still, while something waits for it.
//!
//! Samples cannot tell one long callback from many short ones, so this rests on the stalls that
//! `record` measures. The samples within them name the function.

use std::collections::{BTreeMap, BTreeSet};

use jitlens_model::manifest::{Process, Stall};
use jitlens_model::{FunctionId, Nanos, Pid, Signal, StackId};

use super::shared::blame::{Blame, Culprit};
use super::shared::case::{Case, Lack, SECOND, total};
use super::shared::check::{Check, Found};
use super::slow_paths::{finding, is_javascript};
use crate::words::{duration, plural};

pub(super) const CHECK: Check = Check { id: "blocked-event-loop", needs: &[Signal::Samples], run };

const LONG_STALL: Nanos = SECOND / 10;
/// Fewer may be a server's start, or its first request.
const LEAST_STALLS: usize = 3;
/// In a server, one stall of this length is enough.
const HANG: Nanos = SECOND;
/// The part of a stall's samples that one function must have.
const GUILTY_SHARE: f64 = 0.5;

/// The stalls that one function is to blame for.
#[derive(Default)]
struct Blocker {
    stalls: Vec<Stall>,
    lines: Blame,
}

struct TimedSample {
    /// Since its process's start.
    time: Nanos,
    stack: StackId,
    weight: u64,
}

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    if !is_javascript(case)? {
        return Ok(());
    }
    if case.profile.recorded_processes().all(|process| process.event_loop_stalls.is_none()) {
        return Err(Lack("only a full `jitlens record` of a command watches the event loop"));
    }
    let mut blockers = BTreeMap::<FunctionId, Blocker>::new();
    for process in case.profile.recorded_processes() {
        add_stalls(case, process, &mut blockers)?;
    }
    for blocker in blockers.values() {
        let hangs = |stall: &Stall| stall.is_serving && case.if_idle(stall.length_ns) >= HANG;
        if blocker.stalls.len() >= LEAST_STALLS || blocker.stalls.iter().any(hangs) {
            report(case, blocker, found);
        }
    }
    Ok(())
}

fn add_stalls(
    case: &Case<'_>,
    process: &Process,
    blockers: &mut BTreeMap<FunctionId, Blocker>,
) -> Result<(), Lack> {
    let mut stalls = process.event_loop_stalls.clone().unwrap_or_default();
    stalls.retain(|stall| case.if_idle(stall.length_ns) >= LONG_STALL);
    if stalls.is_empty() {
        return Ok(());
    }
    let samples = samples_of(case, process)?;
    for stall in stalls {
        let first = samples.partition_point(|sample| sample.time < stall.start_ns);
        let end = stall.start_ns.saturating_add(stall.length_ns);
        let within = &samples[first..samples.partition_point(|sample| sample.time < end)];
        let Some(culprit) = guilty(case, within) else { continue };
        let blocker = blockers.entry(culprit.function).or_default();
        blocker.stalls.push(stall);
        blocker.lines.add_culprit(culprit);
    }
    Ok(())
}

/// In the order of time.
fn samples_of(case: &Case<'_>, process: &Process) -> Result<Vec<TimedSample>, Lack> {
    let mut sources = case.profile.sources.iter().filter(|it| it.pid == Some(process.pid));
    let zero = sources.find_map(|source| source.uptime_at_zero).unwrap_or(0);
    let mut samples = Vec::new();
    for (sample, weight) in case.time()?.samples() {
        if let Some(time) = sample.time
            && sample.pid.map(Pid::get) == Some(process.pid)
        {
            samples.push(TimedSample {
                time: time.saturating_add(zero),
                stack: sample.stack,
                weight,
            });
        }
    }
    samples.sort_by_key(|sample| sample.time);
    Ok(samples)
}

/// The innermost function of the user's that is on the stack in most of the samples.
fn guilty(case: &Case<'_>, samples: &[TimedSample]) -> Option<Culprit> {
    let (profile, ownership) = (case.profile, case.study.ownership());
    let mut blame = Blame::default();
    // For each function, its depth among the user's frames, summed over the samples.
    let mut depths = BTreeMap::<FunctionId, u64>::new();
    for sample in samples {
        let frames = profile.frames_of(sample.stack).map(|frame| &profile.frames[frame]);
        let mut own = Vec::from_iter(frames.filter(|frame| ownership.is_own(frame.function)));
        own.retain(|frame| profile.functions[frame.function].file.is_some());
        let mut seen = BTreeSet::new();
        for (inner, frame) in own.iter().enumerate() {
            if seen.insert(frame.function) {
                blame.add(frame, sample.weight);
                *depths.entry(frame.function).or_default() +=
                    (own.len() - inner) as u64 * sample.weight;
            }
        }
    }
    let all: u64 = samples.iter().map(|sample| sample.weight).sum();
    let mut culprits = blame.culprits(profile);
    culprits.retain(|culprit| culprit.weight as f64 >= all as f64 * GUILTY_SHARE);
    culprits.into_iter().max_by_key(|culprit| 100 * depths[&culprit.function] / culprit.weight)
}

fn report(case: &Case<'_>, blocker: &Blocker, found: &mut Found) {
    let Some(&culprit) = blocker.lines.culprits(case.profile).first() else { return };
    let lengths = blocker.stalls.iter().map(|stall| stall.length_ns);
    let (longest, all) = (lengths.clone().max().unwrap_or(0), total(lengths));
    let is_serving = blocker.stalls.iter().any(|stall| stall.is_serving);
    let evidence = format!(
        "the event loop stood still {}, for {} in all and up to {}, while {}",
        plural(blocker.stalls.len() as u64, "time"),
        duration(all),
        duration(longest),
        if is_serving { "a server was listening" } else { "an interval was due" }
    );
    // A finding that says why the function is slow is worth more.
    let mut earlier = found.findings.iter_mut();
    if let Some(cause) = earlier.find(|it| it.function_id == Some(culprit.function)) {
        return cause.saw(format!("the effect: {evidence}"));
    }
    let predicate = format!("blocks the event loop for up to {} at a time", duration(longest));
    let mut finding = finding(case, culprit, CHECK.id, &predicate);
    // The work still has to be done, so a fix saves others' waiting, and no time of the run.
    finding.cost = None;
    finding.saw(evidence);
    found.findings.push(finding);
    found.rests_on_stacks = true;
}
