//! A trouble in a builtin that has no frame, as most samplers show it: under its caller's caller.
//!
//! The guilty function is then one that the seeming caller calls. It spends a little time outside
//! the builtin too, so it is among the callees that other samples show.

use std::collections::BTreeMap;

use jitlens_model::{FunctionId, StackId};
use jitlens_vm::troubles::Trouble;

use crate::checks::shared::blame::{Blame, Culprit};
use crate::checks::shared::case::Case;
use crate::checks::shared::finding::Finding;

const CALLEES_SHOWN: usize = 4;

/// `callers` are the stacks, ending in `outer`, under which the builtin was seen.
pub(super) fn finding(
    case: &Case<'_>,
    trouble: &'static Trouble,
    outer: FunctionId,
    callers: &BTreeMap<StackId, u64>,
) -> Finding {
    let (profile, Trouble { kind, cause, remedy, .. }) = (case.profile, trouble);
    let outer = profile.name(outer);
    let callees = callees(case, callers);
    if let [only] = callees[..] {
        let mut finding = Finding::at(profile, Culprit { line: None, ..only }, kind, cause, remedy);
        finding.saw(format!(
            "the samples skip the caller of this builtin, and show {outer}, which was seen to call \
             no other function there"
        ));
        return finding;
    }
    let mut finding = Finding::new(kind, format!("A function that {outer} calls {cause}"), remedy);
    finding.saw("the samples skip the caller of this builtin; `jitlens record` restores it");
    let names = callees.iter().take(CALLEES_SHOWN).map(|callee| profile.name(callee.function));
    let names = Vec::from_iter(names).join(", ");
    if !names.is_empty() {
        finding.saw(format!("{outer} was seen to call {names}"));
    }
    finding
}

fn callees(case: &Case<'_>, callers: &BTreeMap<StackId, u64>) -> Vec<Culprit> {
    let Ok(time) = case.time() else { return Vec::new() };
    let mut callees = Blame::default();
    for (id, stack) in case.profile.stacks.iter() {
        let (frame, weight) = (case.profile.leaf(id), time.total_by_stack()[id]);
        if weight > 0
            && stack.parent.is_some_and(|parent| callers.contains_key(&parent))
            && case.study.ownership().is_own(frame.function)
        {
            callees.add(frame, weight);
        }
    }
    callees.culprits(case.profile)
}
