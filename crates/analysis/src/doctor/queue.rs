//! Trouble with the compiler's queue: functions that wait long for their turn.

use std::ops::Range;

use jitlens_model::Nanos;
use jitlens_model::jit::{JitEvent, JitKind};

use super::cost::{SECOND, WARM_UP};
use super::methods::Method;
use super::{Case, Finding, Kind, Outcome, remedies};
use crate::words::{count, duration, percent, plural};

const LONG_WAIT: Nanos = 2 * SECOND;
const LONG_QUEUE: u32 = 1_000;
const MANY_COMPILATIONS: usize = 50;
/// The hottest requests go first, so a long queue can hold only code that hardly runs.
const WAITING_SHARE: f64 = 0.02;

pub(super) fn long_queue(case: &Case<'_>) -> Outcome {
    let compilations = case.profile.jit.iter().filter_map(|event| match event.kind {
        JitKind::Compiled(compilation) => Some(compilation),
        _ => None,
    });
    let (waits, queues) =
        (compilations.clone().filter_map(|it| it.waited), compilations.filter_map(|it| it.queue));
    let (late, evidence) = match (waits.clone().max(), queues.clone().max()) {
        (Some(longest), _) => (
            waits.filter(|&waited| waited >= LONG_WAIT).count(),
            format!("waited 2 s or more for the compiler, the longest {}", duration(longest)),
        ),
        (_, Some(longest)) => (
            queues.filter(|&queue| queue >= LONG_QUEUE).count(),
            format!("ended with 1,000 or more requests waiting, at most {}", count(longest.into())),
        ),
        _ => return Err(case.log_lacks("the log does not record the compiler's queue")),
    };
    if late < MANY_COMPILATIONS || case.length().is_some_and(|length| length < WARM_UP) {
        return Ok(Vec::new());
    }
    let share = share_of_waiting(case);
    if share.is_some_and(|share| share < WAITING_SHARE) {
        return Ok(Vec::new());
    }
    let mut evidence = vec![format!("{} {evidence}", plural(late as u64, "compilation"))];
    evidence.extend(share.map(|share| {
        format!("{} of the samples are in a function while it waited so", percent(share))
    }));
    let remedy = remedies::of(Kind::LongCompileQueue, case.vm(None));
    let headline = "Functions wait a long time to be compiled".to_owned();
    Ok(vec![Finding { share, ..Finding::new(Kind::LongCompileQueue, headline, evidence, remedy) }])
}

/// From the request to the start of a compilation, if that is known and was long.
fn long_wait(event: &JitEvent) -> Option<Range<Nanos>> {
    let JitKind::Compiled(compilation) = event.kind else { return None };
    let waited = compilation.waited.filter(|&waited| waited >= LONG_WAIT)?;
    let start = event.time.unwrap_or(waited).saturating_sub(compilation.took.unwrap_or(0));
    Some(start.saturating_sub(waited)..start)
}

/// `None` unless samples and events are on one clock.
fn share_of_waiting(case: &Case<'_>) -> Option<f64> {
    let measure = case.measure.as_ref()?;
    case.profile.sources.iter().try_for_each(|source| source.uptime_at_zero.map(drop))?;
    let waits_of = |method: &Method<'_>| {
        let mut waits = Vec::from_iter(method.events.iter().filter_map(|event| long_wait(event)));
        waits.sort_by_key(|wait| wait.start);
        waits
    };
    let waits: Vec<_> = case.methods.all.iter().map(waits_of).collect();
    let mut waiting = 0;
    for (sample, weight) in measure.samples() {
        let leaf = &case.profile.frames[case.profile.stacks[sample.stack].frame];
        let (time, waits) = (sample.time?, &waits[case.methods.index(leaf.function)?]);
        if waits[..waits.partition_point(|wait| wait.start <= time)]
            .last()
            .is_some_and(|wait| wait.contains(&time))
        {
            waiting += weight;
        }
    }
    waits.iter().any(|waits| !waits.is_empty()).then(|| measure.share(waiting))
}
