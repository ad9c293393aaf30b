//! Threads queue for a lock.

use std::collections::BTreeSet;

use jitlens_model::runtime::metrics;
use jitlens_model::{FunctionId, Nanos, Sample, Signal};

use super::shared::blame::Culprit;
use super::shared::case::{Case, Lack, SECOND};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::{duration, plural};

pub(super) const CHECK: Check = Check { id: "lock-contention", needs: &[Signal::LockWaits], run };

const REMEDY: &str = "Hold the lock for less of the work, or give each thread or key its own data.";
const REMEDY_IF_BLOCKED: &str = "Move the call that blocks out of the section that holds the lock.";
/// How many threads must be waiting, on average over the run.
const LEAST_WAITERS: f64 = 0.5;
const LEAST_WAIT: Nanos = SECOND;
/// Ways to block, and how to say each.
const BLOCKING: [(&str, &str); 3] = [
    (metrics::SLEEP, "sleeping"),
    (metrics::SOCKET_IO, "in socket I/O"),
    (metrics::FILE_IO, "in file I/O"),
];

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let Some(length) = case.length() else { return Ok(()) };
    for culprit in case.culprits(case.rows(metrics::LOCK_WAIT)) {
        // A busy machine stops threads that hold a lock, and so makes others wait.
        let waited = case.if_idle(culprit.weight as Nanos);
        if waited >= LEAST_WAIT && waited as f64 >= LEAST_WAITERS * length as f64 {
            found.findings.push(finding(case, culprit, length));
        }
    }
    Ok(())
}

fn finding(case: &Case<'_>, culprit: Culprit, length: Nanos) -> Finding {
    let waits =
        case.rows(metrics::LOCK_WAIT).filter(|(it, _)| is_under(case, it, culprit.function));
    let threads = waits.map(|(sample, _)| sample.thread).collect::<BTreeSet<_>>().len();
    let predicate = "makes threads queue for a lock";
    let remedy = case.remedy(CHECK.id, REMEDY);
    let mut finding = Finding::at(case.profile, culprit, CHECK.id, predicate, remedy);
    finding.costs((culprit.weight as f64 / (threads as f64 * length.max(1) as f64)).min(1.0));
    finding.saw(format!(
        "{} waited there for {} in all, in a run of {}",
        plural(threads as u64, "thread"),
        duration(culprit.weight as Nanos),
        duration(length)
    ));
    for (metric, words) in BLOCKING {
        let rows = case.rows(metric).filter(|(it, _)| is_under(case, it, culprit.function));
        // Only one thread at a time holds the lock, so more than the run's length was outside it.
        if let Some(blocker) = case.culprits(rows).first()
            && (length / 4..=length).contains(&(blocker.weight as Nanos))
        {
            let (name, time) = (case.profile.name(blocker.function), blocker.weight as Nanos);
            finding.saw(format!("under that function, {name} spends {} {words}", duration(time)));
            finding.remedy = REMEDY_IF_BLOCKED.to_owned();
        }
    }
    finding
}

fn is_under(case: &Case<'_>, sample: &Sample, function: FunctionId) -> bool {
    let profile = case.profile;
    profile.frames_of(sample.stack).any(|frame| profile.frames[frame].function == function)
}
