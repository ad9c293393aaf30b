//! A line of the user's spends much of the run in the library or the VM, in a way that the VM's
//! catalogue knows. Each finding has the kind of its entry.

use std::collections::BTreeMap;

use jitlens_model::{FunctionId, Signal, StackId};
use jitlens_vm::key::FunctionKey;
use jitlens_vm::troubles::{self, Trouble};

use super::shared::blame::{Blame, Culprit};
use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::percent;

pub(crate) const CHECK: Check = Check { id: "library-call", needs: &[Signal::Samples], run };

/// Fewer than this are start-up or chance, whatever their share.
const LEAST_SAMPLES: f64 = 30.0;

/// What the user's line called: the frames from there to the leaf, or to the user's next frame.
struct Call {
    /// The stack that ends at the user's frame.
    caller: StackId,
    /// The leaf first.
    below: Vec<FunctionId>,
}

/// Gives each call to the first entry that it matches.
struct Matcher<'a, 'b> {
    case: &'a Case<'b>,
    troubles: &'static [Trouble],
    names: BTreeMap<FunctionId, String>,
    verdicts: BTreeMap<Vec<FunctionId>, Option<usize>>,
}

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let troubles = case.study.vm().map_or(&[][..], |vm| troubles::of(&vm.id));
    if troubles.is_empty() {
        return Err(Lack("no troubles of this VM's library are known"));
    }
    let mut matcher = Matcher { case, troubles, names: BTreeMap::new(), verdicts: BTreeMap::new() };
    let mut blames: Vec<Blame> = troubles.iter().map(|_| Blame::default()).collect();
    for (stack, &weight) in case.time()?.self_by_stack().iter() {
        if weight > 0
            && let Some((entry, caller)) = matcher.trouble_in(stack)
        {
            blames[entry].add(case.profile.leaf(caller), weight);
        }
    }
    for (trouble, blame) in troubles.iter().zip(&blames) {
        for culprit in blame.culprits(case.profile) {
            if case.is_at_least(culprit.weight, trouble.least_share, LEAST_SAMPLES) {
                found.findings.push(finding(case, trouble, culprit));
                found.rests_on_stacks = true;
            }
        }
    }
    Ok(())
}

impl Matcher<'_, '_> {
    /// The index of the entry that a stack shows, and the stack of the user's frame to blame.
    fn trouble_in(&mut self, stack: StackId) -> Option<(usize, StackId)> {
        let call = nearest_call(self.case, stack)?;
        if let Some(entry) = self.entry_for(&call) {
            return Some((entry, call.caller));
        }
        // The user's code may have been called back by the library.
        let outer = nearest_call(self.case, self.case.profile.stacks[call.caller].parent?)?;
        let entry = self.entry_for(&outer)?;
        self.troubles[entry].callbacks.then_some((entry, outer.caller))
    }

    fn entry_for(&mut self, call: &Call) -> Option<usize> {
        if let Some(&verdict) = self.verdicts.get(&call.below) {
            return verdict;
        }
        for &function in &call.below {
            let name = || FunctionKey::of(self.case.profile, function).path;
            self.names.entry(function).or_insert_with(name);
        }
        let names: Vec<_> = call.below.iter().map(|function| &self.names[function]).collect();
        let verdict = self.troubles.iter().position(|trouble| trouble.matches(&names));
        self.verdicts.insert(call.below.clone(), verdict);
        verdict
    }
}

fn nearest_call(case: &Case<'_>, mut stack: StackId) -> Option<Call> {
    let caller = case.study.ownership().nearest_own(stack)?;
    let mut below = Vec::new();
    while stack != caller {
        below.push(case.profile.leaf(stack).function);
        stack = case.profile.stacks[stack].parent?;
    }
    Some(Call { caller, below })
}

fn finding(case: &Case<'_>, trouble: &'static Trouble, culprit: Culprit) -> Finding {
    let headline = format!("{} {}", case.profile.name(culprit.function), trouble.cause);
    let mut finding = Finding::new(&trouble.kind, headline, &trouble.remedy);
    finding.blame_line(case.profile, culprit.function, culprit.line);
    finding.share = case.share(culprit.weight);
    finding.cost = finding.share;
    finding.leads_to = trouble.leads_to.iter().map(String::as_str).collect();
    let share = percent(finding.share.unwrap_or_default());
    finding.saw(format!("{share} of the samples are in such calls from this function"));
    finding
}
