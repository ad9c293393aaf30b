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
pub(super) fn confirm(verdicts: &mut [Verdict], runs: &Runs<'_>, noise: &Noise<'_>) {
    if !runs.runs.iter().any(|run| run.measure.profile.frames.values().any(|frame| frame.inlined)) {
        return;
    }
    let leaves: Vec<_> = runs.runs.iter().map(leaves).collect();
    for (function, verdict) in (0..).zip(verdicts).filter(|(_, verdict)| verdict.is_significant) {
        let own = leaves.iter().flatten().filter(|leaf| leaf.function == function);
        let hosts: BTreeSet<u32> = own.map(|leaf| leaf.host).collect();
        if hosts.iter().any(|&host| host != function) {
            let in_hosts = |run: usize| {
                leaves[run]
                    .iter()
                    .filter(|leaf| hosts.contains(&leaf.host))
                    .map(|leaf| leaf.weight)
                    .sum()
            };
            verdict.is_significant = noise.effect(in_hosts) / verdict.effect >= CONFIRMING_PART;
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

fn leaves(run: &Run<'_>) -> Vec<Leaf> {
    let profile = run.measure.profile;
    let own = run.measure.self_by_stack();
    let mut hosts = Column::<StackId, u32>::default();
    let mut leaves = Vec::new();
    for (id, stack) in profile.stacks.iter() {
        let function = run.function_of[stack.frame];
        let host = stack
            .parent
            .filter(|_| profile.frames[stack.frame].inlined)
            .map_or(function, |parent| hosts[parent]);
        hosts.push(host);
        leaves.extend((own[id] > 0).then(|| Leaf {
            function,
            host,
            weight: run.measure.amount(own[id]).as_f64(),
        }));
    }
    leaves
}
