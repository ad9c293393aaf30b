//! One function allocates so much that allocating and collecting take much of the run.
//!
//! V8's heap samples name a function and no line, and by the end of a run may not know its script.
//! So the function is looked up by name among the samples of time.

use jitlens_model::runtime::metrics;
use jitlens_model::{Activity, FunctionId, Signal};
use jitlens_vm::v8::{BOXED_NUMBERS, Work};

use super::gc_heavy;
use super::shared::blame::{Blame, Culprit};
use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::slow_paths::{SlowPaths, finding, is_javascript};
use crate::words::{bytes, percent};

pub(super) const OBJECTS: Check =
    Check { id: "object-churn", needs: &[Signal::Samples], run: objects };
pub(super) const NUMBERS: Check =
    Check { id: "boxed-numbers", needs: &[Signal::Samples], run: numbers };

/// What a function's part of collecting and its own allocating must take together.
const HEAVY_SHARE: f64 = 0.2;
const LEAST_SAMPLES: f64 = 200.0;
/// The part of a function's bytes from which the trouble is its numbers.
const MOSTLY: f64 = 0.8;

struct Churn {
    /// Its weight is the time that is lost.
    culprit: Culprit,
    is_of_numbers: bool,
    evidence: [String; 2],
}

fn objects(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    if let Some(churn) = churn(case)?.filter(|churn| !churn.is_of_numbers) {
        let predicate = "allocates objects so fast that making and collecting them is costly";
        report(case, churn, OBJECTS.id, predicate, found);
    }
    Ok(())
}

fn numbers(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    if let Some(churn) = churn(case)?.filter(|churn| churn.is_of_numbers) {
        let predicate = "boxes each number that it stores, in an object of its own";
        report(case, churn, NUMBERS.id, predicate, found);
    }
    Ok(())
}

fn report(case: &Case<'_>, churn: Churn, kind: &'static str, predicate: &str, found: &mut Found) {
    let mut finding = finding(case, churn.culprit, kind, predicate);
    finding.evidence.splice(0..0, churn.evidence);
    finding.leads_to = vec![gc_heavy::CHECK.id];
    found.findings.push(finding);
    found.rests_on_stacks = true;
}

fn churn(case: &Case<'_>) -> Result<Option<Churn>, Lack> {
    if !is_javascript(case)? {
        return Ok(None);
    }
    if case.rows(metrics::ALLOC).next().is_none() {
        return Err(Lack("there are no samples of allocation"));
    }
    Ok(heavy_allocator(case))
}

fn heavy_allocator(case: &Case<'_>) -> Option<Churn> {
    let (allocator, part) = case.main_culprit(metrics::ALLOC)?;
    let function = namesake_in_time(case, allocator.function)?;
    let collecting = case.study.activities().ok()?.get(Activity::Gc);
    let paths = SlowPaths::of(case).ok()?;
    let allocating = paths.weight_in(function, |stack| stack.work.contains(&Work::Allocation));
    let weight = (collecting as f64 * part) as u64 + allocating;
    if !case.is_at_least(weight, HEAVY_SHARE, LEAST_SAMPLES) {
        return None;
    }
    let is_number = |stack| case.profile.name(case.profile.leaf(stack).function) == BOXED_NUMBERS;
    let boxers = case.culprits(case.rows(metrics::ALLOC).filter(|(it, _)| is_number(it.stack)));
    let boxed = boxers.iter().find(|it| it.function == allocator.function).map(|it| it.weight);
    Some(Churn {
        culprit: Culprit { function, line: None, weight },
        is_of_numbers: boxed.unwrap_or(0) as f64 >= allocator.weight as f64 * MOSTLY,
        evidence: [
            format!("it allocates {}, {} of all", bytes(allocator.weight), percent(part)),
            format!(
                "collecting takes {} of the samples, and its allocating at least {}",
                percent(case.share(collecting)?),
                percent(case.share(allocating)?)
            ),
        ],
    })
}

/// The busiest function of the same name, with what it has inlined, as heap samples count it.
fn namesake_in_time(case: &Case<'_>, allocator: FunctionId) -> Option<FunctionId> {
    let profile = case.profile;
    let name = profile.functions[allocator].name;
    let mut blame = Blame::default();
    for (stack, &weight) in case.time().ok()?.self_by_stack().iter() {
        if weight > 0
            && let Some(own) = case.study.ownership().nearest_own(stack)
            && let Some(frame) = profile.frames_of(own).find(|&it| !profile.frames[it].inlined)
            && profile.functions[profile.frames[frame].function].name == name
        {
            blame.add(&profile.frames[frame], weight);
        }
    }
    Some(blame.culprits(profile).first()?.function)
}
