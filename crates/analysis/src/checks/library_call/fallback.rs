//! One line spends most of the run in one library call that the catalogue does not know.

use std::collections::BTreeMap;

use jitlens_model::{FunctionId, StackId};
use jitlens_vm::key::FunctionKey;
use jitlens_vm::troubles::Fallback;

use super::matcher::Call;
use crate::checks::shared::blame::Culprit;
use crate::checks::shared::case::Case;
use crate::checks::shared::check::Found;
use crate::checks::shared::finding::Finding;
use crate::words::percent;

const FOR_SET_UP: &str = "Make the call once, and keep its result.";
const FOR_OTHERS: &str =
    "Make this call less often, or on less data: nothing else in the run is worth as much.";
const LEAST_SHARE: f64 = 0.5;
const LEAST_SAMPLES: f64 = 100.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CallSite {
    caller: FunctionId,
    line: Option<u32>,
    callee: FunctionId,
}

/// `stacks` are those that no entry has, with their weights.
pub(super) fn look(
    case: &Case<'_>,
    kind: &'static str,
    fallback: &Fallback,
    stacks: &[(StackId, u64)],
    found: &mut Found,
) -> Option<()> {
    let profile = case.profile;
    // For each call, the weight of each leaf under it.
    let mut sites = BTreeMap::<CallSite, BTreeMap<FunctionId, u64>>::new();
    for &(stack, weight) in stacks {
        if let Some(call) = Call::nearest(case.study, stack)
            && let Some(&callee) = call.below.last()
        {
            let frame = profile.leaf(call.caller);
            let site = CallSite { caller: frame.function, line: frame.line, callee };
            *sites.entry(site).or_default().entry(call.below[0]).or_default() += weight;
        }
    }
    let (site, leaves) = sites.iter().max_by_key(|(_, leaves)| leaves.values().sum::<u64>())?;
    let weight = leaves.values().sum();
    let share = case.share_of_run(weight)?;
    if share < LEAST_SHARE || !case.is_at_least(weight, 0.0, LEAST_SAMPLES) {
        return None;
    }
    if found.findings.iter().any(|finding| finding.function_id == Some(site.caller)) {
        return None;
    }
    let callee = FunctionKey::of(profile, site.callee).path;
    if fallback.no_calls.matches(&callee) {
        return None;
    }
    let sets_up = fallback.sets_up.matches(&callee);
    let predicate =
        format!("spends {} of the time in {}", percent(share), profile.name(site.callee));
    let culprit = Culprit { function: site.caller, line: site.line, weight };
    let mut finding = Finding::at(
        profile,
        culprit,
        kind,
        &predicate,
        if sets_up { FOR_SET_UP } else { FOR_OTHERS },
    );
    let (&leaf, &in_leaf) = leaves.iter().max_by_key(|&(_, weight)| weight)?;
    let part = percent(in_leaf as f64 / weight as f64);
    let doing = format!("{part} of that is in {} itself", profile.name(leaf));
    if !sets_up && fallback.works.matches(&callee) {
        let line = site.line.map(|line| format!(", at line {line}")).unwrap_or_default();
        let call = finding.headline;
        found.notes.push(format!("{call}{line}, which may be the work that it has to do; {doing}"));
        return None;
    }
    finding.saw(doing);
    finding.share = Some(share);
    found.findings.push(finding);
    found.rests_on_stacks = true;
    Some(())
}
