//! Functions wait for seconds to be compiled.

use std::ops::Range;

use jitlens_model::jit::JitEvent;
use jitlens_model::{Nanos, Signal};

use super::shared::case::{Case, Lack, SECOND, WARM_UP};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use super::shared::methods::MethodFacts;
use crate::words::{count, duration, percent, plural};

pub(super) const CHECK: Check =
    Check { id: "long-compile-queue", needs: &[Signal::QueueLengths], run };

pub(super) const REMEDY: &str = "Give the VM more cores, and with them more compiler threads.";
const LONG_WAIT: Nanos = 2 * SECOND;
const LONG_QUEUE: u32 = 1_000;
const MANY_COMPILATIONS: usize = 50;
/// The hottest requests go first, so a long queue can hold only code that hardly runs.
const WAITING_SHARE: f64 = 0.02;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let (late, evidence) = late_compilations(case);
    if late < MANY_COMPILATIONS || case.length().is_some_and(|it| case.if_idle(it) < WARM_UP) {
        return Ok(());
    }
    let share = share_of_waiting(case);
    if share.is_some_and(|share| share < WAITING_SHARE) {
        return Ok(());
    }
    let remedy = case.remedy(CHECK.id, REMEDY);
    let mut finding = Finding::new(CHECK.id, "Functions wait a long time to be compiled", remedy);
    finding.share = share;
    finding.saw(format!("{} {evidence}", plural(late as u64, "compilation")));
    if let Some(share) = share {
        let share = percent(share);
        finding.saw(format!("{share} of the samples are in a function while it waited so"));
    }
    found.findings.push(finding);
    Ok(())
}

/// How many compilations came late, and what shows it: their waits or else the queue's length.
fn late_compilations(case: &Case<'_>) -> (usize, String) {
    let profile = case.profile;
    let waits = profile.compilations().filter_map(|(_, compilation)| compilation.waited);
    if let Some(longest) = waits.clone().max() {
        let late = waits.filter(|&waited| waited >= case.as_busy(LONG_WAIT)).count();
        let longest = duration(longest);
        return (late, format!("waited 2 s or more for the compiler, the longest {longest}"));
    }
    let queues = profile.compilations().filter_map(|(_, compilation)| compilation.queue);
    let longest = count(queues.clone().max().unwrap_or(0).into());
    let late = queues.filter(|&queue| queue >= LONG_QUEUE).count();
    (late, format!("ended with 1,000 or more requests waiting, at most {longest}"))
}

/// The share of the samples that fall in a method during one of its long waits. `None` unless the
/// waits are known, and on the samples' clock.
fn share_of_waiting(case: &Case<'_>) -> Option<f64> {
    let measure = case.time().ok()?;
    let waits = case.methods().all.map(long_waits);
    if !case.profile.has_one_clock() || waits.values().all(Vec::is_empty) {
        return None;
    }
    let mut waiting = 0;
    for (sample, weight) in measure.samples() {
        let time = sample.time?;
        let waits = &waits[case.methods().id_of(case.profile.leaf(sample.stack).function)?];
        let begun = &waits[..waits.partition_point(|wait| wait.start <= time)];
        if begun.last().is_some_and(|wait| wait.contains(&time)) {
            waiting += weight;
        }
    }
    Some(measure.share(waiting))
}

/// In order of time.
fn long_waits(method: &MethodFacts<'_>) -> Vec<Range<Nanos>> {
    let mut waits: Vec<_> = method.events.iter().filter_map(|event| long_wait(event)).collect();
    waits.sort_by_key(|wait| wait.start);
    waits
}

/// From the request to the start of a compilation, if that is known and was long.
fn long_wait(event: &JitEvent) -> Option<Range<Nanos>> {
    let compilation = event.kind.compilation()?;
    let waited = compilation.waited.filter(|&waited| waited >= LONG_WAIT)?;
    let start = event.time.unwrap_or(waited).saturating_sub(compilation.took.unwrap_or(0));
    Some(start.saturating_sub(waited)..start)
}
