//! A class is declared again and again, and each declaration gives its objects new shapes.
//!
//! One `new` then always runs the same constructor's source, and yet the optimiser does not know
//! what it calls, and the constructor's writes meet many shapes. A base class with many subclasses
//! has the same writes, but many callers.

use jitlens_model::{FunctionId, Signal};
use jitlens_vm::v8::Work;

use super::many_shapes;
use super::shared::blame::{Blame, Culprit};
use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::slow_paths::{SlowPaths, SlowStack, finding};
use crate::words::percent;

pub(super) const CHECK: Check = Check { id: "class-per-call", needs: &[Signal::Samples], run };

/// What the generic `new` and the writes must each take.
const LEAST_SHARE: f64 = 0.02;
const LEAST_SAMPLES: f64 = 10.0;
/// The part of the cost that must be under one caller.
const ONE_CALLER: f64 = 0.9;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let paths = SlowPaths::with_true_callers(case)?;
    for mut culprit in paths.costly(is_sign) {
        let writes = paths.weight_in(culprit.function, is_write);
        let lesser = writes.min(culprit.weight - writes);
        if !case.is_at_least(lesser, LEAST_SHARE, LEAST_SAMPLES) {
            continue;
        }
        let Some(caller) = only_caller(case, &paths, culprit) else { continue };
        culprit.line = case.profile.functions[culprit.function].line;
        let predicate = "is a constructor that is declared anew again and again";
        let mut finding = finding(case, culprit, CHECK.id, predicate);
        finding.saw(format!(
            "{} always runs this source with `new`, and yet calls it as an unknown constructor",
            case.profile.name(caller)
        ));
        let share = percent(case.share(writes).unwrap_or_default());
        finding.saw(format!("its writes meet many shapes, and take {share} of the samples"));
        // The caller's reads of the new objects are an effect.
        found
            .findings
            .retain(|it| it.kind != many_shapes::CHECK.id || it.function_id != Some(caller));
        found.findings.push(finding);
        found.rests_on_stacks = true;
    }
    Ok(())
}

fn is_sign(stack: &SlowStack) -> bool {
    is_write(stack) || stack.is_optimised && stack.is_in(Work::GenericNew)
}

fn is_write(stack: &SlowStack) -> bool {
    stack.is_optimised && stack.is_in(Work::CachedWrite)
}

fn only_caller(
    case: &Case<'_>,
    paths: &SlowPaths<'_, '_>,
    constructor: Culprit,
) -> Option<FunctionId> {
    let mut callers = Blame::default();
    for stack in paths.stacks_of(constructor.function).filter(|stack| is_sign(stack)) {
        let parent = case.profile.stacks[stack.caller].parent;
        if let Some(caller) = parent.and_then(|it| case.study.ownership().nearest_own(it)) {
            callers.add(case.profile.leaf(caller), stack.weight);
        }
    }
    let caller = *callers.culprits(case.profile).first()?;
    if (caller.weight as f64) < constructor.weight as f64 * ONE_CALLER {
        return None;
    }
    Some(caller.function)
}
