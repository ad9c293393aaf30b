//! A compiled loop has no safepoint, so every collection waits for it to end.

use std::collections::BTreeSet;

use jitlens_model::runtime::{RuntimeKind, metrics};
use jitlens_model::{Nanos, Signal};

use super::shared::blame::Culprit;
use super::shared::case::{Case, Lack, SECOND, total};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::{duration, plural};

pub(super) const CHECK: Check =
    Check { id: "safepoint-stall", needs: &[Signal::Safepoints, Signal::Samples], run };

/// A thread that is merely waiting for a core holds the others up for less.
const LONG_WAIT: Nanos = SECOND / 50;
const LEAST_STALLS: usize = 3;
const LEAST_SHARE: f64 = 0.2;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    // Under other flags loops do have safepoints, and the input cannot show what else it was.
    let Some(known) = case.study.vm().and_then(|vm| vm.reason(CHECK.id, &case.flags())) else {
        return Ok(());
    };
    let mut stalls = Vec::new();
    for event in &case.profile.runtime {
        if let RuntimeKind::Safepoint { waited } = event.kind
            && case.if_idle(waited) >= LONG_WAIT
        {
            stalls.push(waited);
        }
    }
    let stalled = total(stalls.iter().copied());
    let share = case.share_of_length(stalled);
    if stalls.len() < LEAST_STALLS || share < LEAST_SHARE {
        return Ok(());
    }
    let headline = "A loop with no safepoint keeps the other threads waiting";
    let mut finding = Finding::new(CHECK.id, headline, &known.remedy);
    finding.costs(share);
    finding.saw(format!(
        "at {} the VM waited {} in all for a thread to stop, the longest {}",
        plural(stalls.len() as u64, "safepoint"),
        duration(stalled),
        duration(stalls.iter().copied().max().unwrap_or(0))
    ));
    if let Some(culprit) = suspect(case)? {
        let name = case.profile.name(culprit.function);
        finding.headline = format!("{name} has a loop with no safepoint, which holds up the VM");
        finding.blame_line(case.profile, culprit.function, culprit.line);
        finding.saw("no sample is taken in a stall; this is the hottest code that never allocates");
    }
    found.findings.push(finding);
    Ok(())
}

/// A function that allocates or sleeps enters the VM, and stops there.
fn suspect(case: &Case<'_>) -> Result<Option<Culprit>, Lack> {
    let in_vm = case.culprits(case.rows(metrics::ALLOC).chain(case.rows(metrics::SLEEP)));
    let stopping: BTreeSet<_> = in_vm.iter().map(|culprit| culprit.function).collect();
    let mut culprits = case.culprits(case.time()?.samples());
    culprits.retain(|culprit| !stopping.contains(&culprit.function));
    let all: u64 = culprits.iter().map(|culprit| culprit.weight).sum();
    Ok(culprits.first().copied().filter(|first| first.weight > all / 2))
}
