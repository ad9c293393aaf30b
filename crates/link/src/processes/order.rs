//! V8's tick log and its trace. Neither has compile ids, so compilations pair up by name, tier and
//! order.

use std::collections::VecDeque;

use foldhash::HashMap;
use jitlens_model::jit::JitKind;
use jitlens_model::{FunctionId, Profile, Signal, StrId, TierId};

use super::events::Events;
use super::recorder::Recorder;

/// Of a trace's compilations, one in this many may be missing from the log: the two stop at
/// different moments.
const TOLERANCE: usize = 10;

/// One compilation, by the indices of its two events.
struct Pair {
    in_log: usize,
    in_trace: usize,
}

/// Returns the log and the trace, if there is one trace and it tells of a log's run.
pub(super) fn merge(
    profile: &mut Profile,
    logs: &[usize],
    events: &mut Events,
) -> Option<Vec<usize>> {
    let [trace] = written_by(profile, logs, Recorder::V8Trace)[..] else { return None };
    for log in written_by(profile, logs, Recorder::V8TickLog) {
        if let Some(pairs) = pair(profile, &events.of_source[log], &events.of_source[trace]) {
            drop_from_trace(profile, log, trace, &pairs, events);
            return Some(vec![log, trace]);
        }
    }
    None
}

fn written_by(profile: &Profile, logs: &[usize], recorder: Recorder) -> Vec<usize> {
    logs.iter().copied().filter(|&log| Recorder::of(&profile.sources[log]) == recorder).collect()
}

/// Each of the trace's compilations with the log's, if nearly all have one.
fn pair(profile: &Profile, log: &[usize], trace: &[usize]) -> Option<Vec<Pair>> {
    let mut waiting = HashMap::<(StrId, TierId), VecDeque<usize>>::default();
    for &index in log {
        if let Some(key) = name_and_tier(profile, index) {
            waiting.entry(key).or_default().push_back(index);
        }
    }
    let (mut pairs, mut traced) = (Vec::new(), 0);
    for &in_trace in trace {
        let Some(key) = name_and_tier(profile, in_trace) else { continue };
        traced += 1;
        if let Some(in_log) = waiting.get_mut(&key).and_then(VecDeque::pop_front) {
            pairs.push(Pair { in_log, in_trace });
        }
    }
    if pairs.is_empty() || traced - pairs.len() > traced / TOLERANCE {
        return None;
    }
    Some(pairs)
}

/// `None` unless the event is the compilation of a named function.
fn name_and_tier(profile: &Profile, event: usize) -> Option<(StrId, TierId)> {
    let event = &profile.jit[event];
    let JitKind::Compiled(compilation) = event.kind else { return None };
    Some((profile.functions[event.function?].name, compilation.tier))
}

fn drop_from_trace(
    profile: &mut Profile,
    log: usize,
    trace: usize,
    pairs: &[Pair],
    events: &mut Events,
) {
    // The log's functions have a file and a line, and the trace's only a name.
    let mut located = HashMap::<Option<FunctionId>, Option<FunctionId>>::default();
    for pair in pairs {
        let traced = profile.jit[pair.in_trace];
        let kept = &mut profile.jit[pair.in_log];
        if let (JitKind::Compiled(kept), JitKind::Compiled(traced)) = (&mut kept.kind, traced.kind)
        {
            kept.took = traced.took;
            kept.osr |= traced.osr;
        }
        located.entry(traced.function).or_insert(kept.function);
        events.is_dropped[pair.in_trace] = true;
    }
    let log_has_deopts = profile.sources[log].records(Signal::Deopts);
    for &index in &events.of_source[trace] {
        let event = &mut profile.jit[index];
        event.function = located.get(&event.function).copied().unwrap_or(event.function);
        events.is_dropped[index] |= match event.kind {
            JitKind::Deopt { .. } | JitKind::Discarded { .. } => log_has_deopts,
            // With no time, it could not be put in order among the log's events.
            JitKind::Queued { .. } | JitKind::Excluded { .. } => true,
            _ => false,
        };
    }
}
