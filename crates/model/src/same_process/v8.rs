//! V8's tick log and its trace. Neither has compile ids, so compilations pair up by name, tier and
//! order.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::jit::{JitEvent, JitKind};
use crate::{FunctionId, Profile, StrId, TierId};

/// Of a trace's compilations, one in this many may be missing from the log: the two stop at
/// different moments.
const TOLERANCE: usize = 10;

/// Returns the log and the trace, if there is one trace and it tells of a log's run.
pub(super) fn merge(
    profile: &mut Profile,
    sources: &[usize],
    events: &[Vec<usize>],
    is_dropped: &mut [bool],
) -> Option<Vec<usize>> {
    let of_format = |format: &str| -> Vec<usize> {
        sources.iter().copied().filter(|&at| profile.sources[at].format == format).collect()
    };
    let (&[trace], logs) = (of_format("v8-trace").as_slice(), of_format("v8-tick-log")) else {
        return None;
    };
    let (log, pairs) = logs
        .into_iter()
        .find_map(|log| Some((log, pair(profile, &events[log], &events[trace])?)))?;

    let mut located = HashMap::<Option<FunctionId>, Option<FunctionId>>::default();
    for (kept, other) in pairs {
        let (other_event, kept) = (profile.jit[other], &mut profile.jit[kept]);
        if let (JitKind::Compiled(kept), JitKind::Compiled(other)) =
            (&mut kept.kind, other_event.kind)
        {
            (kept.took, kept.osr) = (other.took, kept.osr || other.osr);
        }
        located.entry(other_event.function).or_insert(kept.function);
        is_dropped[other] = true;
    }
    let log_has_deopts = profile.sources[log].jit.is_some_and(|coverage| coverage.deopts);
    for &index in &events[trace] {
        let event = &mut profile.jit[index];
        event.function = located.get(&event.function).copied().unwrap_or(event.function);
        is_dropped[index] |= match event.kind {
            JitKind::Deopt { .. } | JitKind::Discarded { .. } => log_has_deopts,
            // With no time, it could not be put in order among the log's events.
            JitKind::Queued { .. } | JitKind::Excluded { .. } => true,
            _ => false,
        };
    }
    Some(vec![log, trace])
}

/// Each of the trace's compilations with the log's, if nearly all have one.
fn pair(profile: &Profile, log: &[usize], trace: &[usize]) -> Option<Vec<(usize, usize)>> {
    let key = |index: usize| match profile.jit[index] {
        JitEvent { function: Some(function), kind: JitKind::Compiled(compilation), .. } => {
            Some(((profile.functions[function].name, compilation.tier), index))
        }
        _ => None,
    };
    let mut waiting = HashMap::<(StrId, TierId), VecDeque<usize>>::default();
    for (key, index) in log.iter().copied().filter_map(key) {
        waiting.entry(key).or_default().push_back(index);
    }
    let traced: Vec<_> = trace.iter().copied().filter_map(key).collect();
    let pairs =
        traced.iter().filter_map(|(key, index)| Some((waiting.get_mut(key)?.pop_front()?, *index)));
    let pairs: Vec<_> = pairs.collect();
    (!pairs.is_empty() && traced.len() - pairs.len() <= traced.len() / TOLERANCE).then_some(pairs)
}
