//! A function's optimised code is thrown away again and again.

use std::collections::{BTreeMap, BTreeSet};

use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{FunctionId, Nanos, Profile, Signal, Span};
use jitlens_vm::jvm::is_of_hidden_class;

use super::shared::case::{Case, Lack, SECOND, remedy, remedy_for_reason};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use super::shared::methods::MethodFacts;
use super::shared::tally::Tally;
use crate::words::{count, duration};

pub(super) const CHECK: Check = Check { id: "deopt-loop", needs: &[Signal::Deopts], run };

const REMEDY: &str = "Keep the types and branches that it meets the same over the run; \
                      `jitlens compiles --function NAME` lists each turn.";
/// Large healthy programs reach 8 on HotSpot and 10 on V8.
const LOOP_TURNS: usize = 12;
/// Fewer are a loop too, if they go on to the end of a run of some length, when all else is calm.
const LEAST_TURNS: usize = 5;
const LEAST_LENGTH: Nanos = 5 * SECOND;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    for method in case.methods().all.values().filter(|method| method.events.len() >= LEAST_TURNS) {
        let turns = longest_loop(case.profile, method);
        if turns.len() >= LOOP_TURNS || turns.len() >= LEAST_TURNS && never_ends(case, &turns) {
            found.findings.push(finding(case, method, &turns));
        }
    }
    Ok(())
}

/// Whether the run's last quarter has two of the turns, and few other deoptimisations.
fn never_ends(case: &Case<'_>, turns: &[&JitEvent]) -> bool {
    let Some(span) = case.study.span() else { return false };
    let is_late = |event: &&JitEvent| {
        event.time >= Some(span.end - span.length() / 4)
            && matches!(event.kind, JitKind::Deopt { own_fault: true, .. })
    };
    let late_turns = turns.iter().copied().filter(is_late).count();
    case.if_idle(span.length()) >= LEAST_LENGTH
        && late_turns >= 2
        && late_turns * 2 > case.profile.jit.iter().filter(is_late).count()
}

/// What must be the same for deoptimisations to be turns of one loop. A few in each of several
/// processes or workers are none, and nor are a few in each of a class's lambdas.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LoopKey {
    isolate: usize,
    lambda: Option<FunctionId>,
}

/// One event for each body of code that was thrown away by its own fault, in the isolate that has
/// most.
fn longest_loop<'a>(profile: &Profile, method: &MethodFacts<'a>) -> Vec<&'a JitEvent> {
    let mut loops = BTreeMap::<LoopKey, Vec<&JitEvent>>::new();
    let mut bodies = BTreeSet::new();
    for &event in &method.events {
        if !matches!(event.kind, JitKind::Deopt { own_fault: true, .. }) {
            continue;
        }
        let key = LoopKey {
            isolate: profile.sources[event.source as usize].link.isolate,
            lambda: event.function.filter(|&function| is_of_hidden_class(profile.name(function))),
        };
        if event.compile_id.is_none_or(|id| bodies.insert((key, id))) {
            loops.entry(key).or_default().push(event);
        }
    }
    loops.into_values().max_by_key(Vec::len).unwrap_or_default()
}

fn finding(case: &Case<'_>, method: &MethodFacts<'_>, turns: &[&JitEvent]) -> Finding {
    let (mut reasons, mut sites) = (Tally::default(), Tally::default());
    for event in turns {
        if let JitKind::Deopt { reason, site, .. } = event.kind {
            reasons.add(case.profile.text(reason));
            sites.add(case.profile.text(site));
        }
    }
    let mut evidence = Vec::new();
    if let Some(list) = reasons.list(2) {
        evidence.push(format!("because of {list}"));
    }
    if let Some(list) = sites.list(2) {
        evidence.push(format!("at {list}"));
    }
    if let Some(span) = Span::of(turns.iter().filter_map(|event| event.time)) {
        evidence.push(format!("first at {}, last at {}", duration(span.start), duration(span.end)));
    }
    let vm = case.vm_of(method);
    let reason = reasons.commonest().unwrap_or_default();
    let remedy = remedy_for_reason(vm, CHECK.id, reason, remedy(vm, CHECK.id, REMEDY));
    let predicate = format!("was optimised and thrown away {} times", count(turns.len() as u64));
    case.finding_in(method, CHECK.id, &predicate, evidence, remedy)
}
