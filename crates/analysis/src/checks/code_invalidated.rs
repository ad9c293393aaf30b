//! A hot function keeps losing its optimised code through a change that is made elsewhere.

use jitlens_model::jit::JitKind;
use jitlens_model::{Nanos, Signal, TierClass};
use jitlens_vm::v8::Work;

use super::dictionary_objects;
use super::shared::blame::Culprit;
use super::shared::case::{Case, Lack, SECOND};
use super::shared::check::{Check, Found};
use super::shared::methods::MethodFacts;
use super::slow_paths::{SlowPaths, SlowStack, finding, is_costly, is_javascript};
use crate::words::{count, percent};

pub(super) const CHECK: Check =
    Check { id: "code-invalidated", needs: &[Signal::Samples, Signal::Deopts], run };

/// Fields and constants settle after a few changes. Only a prototype can be changed for ever.
const LEAST_CHANGES: usize = 12;
/// One change discards the code of all of a function's closures within this time.
const ONE_CHANGE: Nanos = SECOND / 1000;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    // Other VMs discard code for ordinary reasons too.
    if !is_javascript(case)? {
        return Ok(());
    }
    for method in case.methods().all.values().filter(|it| it.events.len() >= LEAST_CHANGES) {
        let changes = changes(method);
        if changes < LEAST_CHANGES {
            continue;
        }
        // Code that is compiled while its prototypes are in flux reads through inline caches.
        let paths = SlowPaths::of(case)?;
        let is_cached_read =
            |stack: &SlowStack| stack.is_optimised && stack.is_in(Work::CachedRead);
        let weight =
            unoptimised_weight(case, method)? + paths.weight_in(method.function, is_cached_read);
        if !is_costly(case, weight) {
            continue;
        }
        let line = case.profile.functions[method.function].line;
        let culprit = Culprit { function: method.function, line, weight };
        let predicate = format!(
            "had its optimised code invalidated {} times, by changes to a prototype that it uses",
            count(changes as u64)
        );
        let mut finding = finding(case, culprit, CHECK.id, &predicate);
        let share = percent(finding.rank());
        finding.saw(format!("it runs unoptimised or in inline caches in {share} of the samples"));
        finding.leads_to = vec![dictionary_objects::CHECK.id];
        finding.evidence.extend(changer(case, &paths));
        found.findings.push(finding);
    }
    Ok(())
}

fn changes(method: &MethodFacts<'_>) -> usize {
    let discards = method.events.iter().filter(|it| matches!(it.kind, JitKind::Discarded { .. }));
    let mut times: Vec<_> = discards.filter_map(|event| event.time).collect();
    times.dedup_by(|later, earlier| later.abs_diff(*earlier) < ONE_CHANGE.unsigned_abs());
    times.len()
}

fn unoptimised_weight(case: &Case<'_>, method: &MethodFacts<'_>) -> Result<u64, Lack> {
    let mut sum = 0;
    for (stack, &weight) in case.time()?.self_by_stack().iter() {
        if let Some(own) = case.study.ownership().nearest_own(stack)
            && let frame = case.profile.leaf(own)
            && frame.function == method.function
            && case.profile.tier_class(frame).is_some_and(|tier| tier < TierClass::Compiled)
        {
            sum += weight;
        }
    }
    Ok(sum)
}

/// Who was seen to reshape an object.
fn changer(case: &Case<'_>, paths: &SlowPaths<'_, '_>) -> Option<String> {
    let culprit = *paths.culprits(|stack| stack.work.contains(&Work::Reshaping)).first()?;
    let name = case.profile.name(culprit.function);
    Some(format!("{name} was seen to define or delete properties, and may make the change"))
}
