//! Tells a change in a function from a change in how its machine code was labelled.
//!
//! What a JIT inlines differs from one run to the next, and its debug information is approximate.
//! Samples so move between functions, though together they cost what they did.

use std::collections::BTreeSet;

use jitlens_model::{Column, StackId};

use super::estimate::CONFIRMING_PART;
use super::noise::{Noise, Verdict};
use super::rows::Rows;
use super::runs::{Run, Runs};

/// A function's samples can move to a caller this many calls away.
const DEEPEST_INLINING: usize = 5;
/// A neighbour's change counts if it is this many times its standard error.
const NOTABLE_STRENGTH: f64 = 1.5;

/// Withdraws each verdict that the enclosing methods do not bear out, where frames say that they
/// were inlined.
pub(super) fn confirm_by_hosts(
    verdicts: &mut [Verdict],
    runs: &Runs<'_>,
    rows: &Rows,
    noise: &Noise,
) {
    let has_inlining = |run: &Run<'_>| run.study.profile().frames.values().any(|it| it.inlined);
    if !runs.all.iter().any(has_inlining) {
        return;
    }
    let leaves: Vec<_> = runs.all.iter().map(|run| leaves(run, rows)).collect();
    for (function, verdict) in (0..).zip(verdicts).filter(|(_, verdict)| verdict.is_significant) {
        let own = leaves.iter().flatten().filter(|leaf| leaf.function == function);
        let hosts: BTreeSet<u32> = own.map(|leaf| leaf.host).collect();
        if hosts.iter().any(|&host| host != function) {
            let effect = noise.effect(runs, |run| weight_in(&hosts, &leaves[run.index]));
            verdict.is_significant = effect / verdict.effect >= CONFIRMING_PART;
        }
    }
}

/// Whether a function's callers, and with `callees` those too, lost most of what it gained, or the
/// reverse. Where frames do not show inlining, an inlined function's samples are its caller's.
pub(super) fn has_only_moved(
    function: usize,
    effect: f64,
    calls: &Calls,
    callees: bool,
    of_rows: &[Verdict],
) -> bool {
    let mut neighbours = BTreeSet::from([function]);
    let mut furthest = vec![function];
    for _ in 0..DEEPEST_INLINING {
        let callers = furthest.iter().flat_map(|&callee| &calls.callers[callee]);
        furthest = callers.copied().filter(|&caller| neighbours.insert(caller)).collect();
    }
    if callees {
        neighbours.extend(&calls.callees[function]);
    }
    neighbours.remove(&function);
    let changes = neighbours.into_iter().map(|it| (of_rows[it].effect, of_rows[it].strength));
    is_made_up_for(effect, changes)
}

/// Whether the notable ones of other changes, each an effect and its strength, undo most of `effect`.
fn is_made_up_for(effect: f64, others: impl IntoIterator<Item = (f64, f64)>) -> bool {
    let mut left = effect;
    for (other, strength) in others {
        if other * effect < 0.0 && strength >= NOTABLE_STRENGTH {
            left += other;
        }
    }
    left / effect < CONFIRMING_PART
}

/// Withdraws the verdict on each function whose callees, at any depth, lost most of what it gained, or
/// the reverse. A JIT can label a whole inlined loop as its host, and no one callee then shows that.
pub(super) fn confirm_by_totals(
    verdicts: &mut [Verdict],
    runs: &Runs<'_>,
    rows: &Rows,
    noise: &Noise,
) {
    let functions = verdicts.iter_mut().enumerate().take(runs.functions.len());
    for (function, verdict) in functions.filter(|(_, verdict)| verdict.is_significant) {
        // A library's function has no total, and so keeps its verdict.
        let in_callees = |run: &Run<'_>| {
            (runs.totals()[run.index][function] - rows.weight(run, function)).max(0.0)
        };
        let callees = noise.of_part(runs, in_callees);
        verdict.is_significant =
            !is_made_up_for(verdict.effect, [(callees.effect, callees.strength())]);
    }
}

/// Which function calls which other, in any run. Frames that are not charged are passed over.
pub(super) struct Calls {
    callers: Vec<Vec<usize>>,
    callees: Vec<Vec<usize>>,
}

impl Calls {
    pub(super) fn new(runs: &Runs<'_>, rows: &Rows) -> Self {
        let mut calls = foldhash::HashSet::default();
        for run in &runs.all {
            for (id, stack) in run.measure.profile().stacks.iter() {
                if rows.charged_part(run, id) == Some(id)
                    && let Some(caller) = stack.parent.and_then(|it| rows.charged_part(run, it))
                {
                    calls.insert((run.function_of_stack(caller), run.function_of_stack(id)));
                }
            }
        }
        let mut callers = vec![Vec::new(); runs.functions.len()];
        let mut callees = callers.clone();
        for (caller, callee) in calls {
            callers[callee].push(caller);
            callees[caller].push(callee);
        }
        Self { callers, callees }
    }
}

/// A stack that has weight of its own.
struct Leaf {
    /// The function that is charged for it.
    function: u32,
    /// The function whose machine code that was a part of.
    host: u32,
    weight: f64,
}

fn weight_in(hosts: &BTreeSet<u32>, leaves: &[Leaf]) -> f64 {
    leaves.iter().filter(|leaf| hosts.contains(&leaf.host)).map(|leaf| leaf.weight).sum()
}

fn leaves(run: &Run<'_>, rows: &Rows) -> Vec<Leaf> {
    let profile = run.measure.profile();
    let mut hosts = Column::<StackId, u32>::default();
    let mut leaves = Vec::new();
    for (id, stack) in profile.stacks.iter() {
        hosts.push(match stack.parent {
            Some(parent) if profile.frames[stack.frame].inlined => hosts[parent],
            _ => run.function_of[stack.frame],
        });
        let weight = run.weights.by_stack[id];
        if let Some(charged) = rows.charged_part(run, id).filter(|_| weight > 0.0) {
            let function = run.function_of_stack(charged) as u32;
            leaves.push(Leaf { function, host: hosts[charged], weight });
        }
    }
    leaves
}
