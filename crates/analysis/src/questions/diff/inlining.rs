//! Tells a change in an inlined function from a change in how its machine code was labelled.
//!
//! A JIT's debug information is approximate, and differs from one compilation to the next. Samples
//! so move between the functions that were inlined into one method, though that method costs what
//! it did.

use std::collections::BTreeSet;

use jitlens_model::{Column, StackId};

use super::noise::{Noise, Verdict};
use super::runs::{Run, Runs};

/// The part of a function's change that the methods holding its code must show too.
const CONFIRMING_PART: f64 = 0.5;

/// Withdraws each verdict that the enclosing methods do not bear out.
pub(super) fn confirm(verdicts: &mut [Verdict], runs: &Runs<'_>, noise: &Noise) {
    let has_inlining = |run: &Run<'_>| run.study.profile().frames.values().any(|it| it.inlined);
    if !runs.all.iter().any(has_inlining) {
        return;
    }
    let leaves: Vec<_> = runs.all.iter().map(leaves).collect();
    for (function, verdict) in (0..).zip(verdicts).filter(|(_, verdict)| verdict.is_significant) {
        let own = leaves.iter().flatten().filter(|leaf| leaf.function == function);
        let hosts: BTreeSet<u32> = own.map(|leaf| leaf.host).collect();
        if hosts.iter().any(|&host| host != function) {
            let effect = noise.effect(runs, |run| weight_in(&hosts, &leaves[run.index]));
            verdict.is_significant = effect / verdict.effect >= CONFIRMING_PART;
        }
    }
}

/// A stack that has weight of its own.
struct Leaf {
    function: u32,
    /// The function whose machine code was running.
    host: u32,
    weight: f64,
}

fn weight_in(hosts: &BTreeSet<u32>, leaves: &[Leaf]) -> f64 {
    leaves.iter().filter(|leaf| hosts.contains(&leaf.host)).map(|leaf| leaf.weight).sum()
}

fn leaves(run: &Run<'_>) -> Vec<Leaf> {
    let (profile, own) = (run.measure.profile(), run.measure.self_by_stack());
    let mut hosts = Column::<StackId, u32>::default();
    let mut leaves = Vec::new();
    for (id, stack) in profile.stacks.iter() {
        let function = run.function_of[stack.frame];
        let host = match stack.parent {
            Some(parent) if profile.frames[stack.frame].inlined => hosts[parent],
            _ => function,
        };
        hosts.push(host);
        if own[id] > 0 {
            leaves.push(Leaf { function, host, weight: run.measure.amount(own[id]).as_f64() });
        }
    }
    leaves
}
