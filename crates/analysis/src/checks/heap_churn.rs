//! One function allocates so much that allocating and collecting take much of the run.
//!
//! V8's heap samples name a function and no line, and by the end of a run may not know its script.
//! So the function is looked up by name among the samples of time.

use std::collections::BTreeMap;

use jitlens_model::runtime::metrics;
use jitlens_model::{Activity, Frame, FunctionId, Nanos, Profile, Signal, StackId};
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
const LEAST_SAMPLES: f64 = 50.0;
const LEAST_TIME: Nanos = 200_000_000;
/// The part of a function's bytes from which the trouble is its numbers.
const MOSTLY: f64 = 0.8;
/// How many of the functions that allocate most are looked at.
const ALLOCATORS: usize = 3;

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

/// The bytes of one function in the samples of time.
#[derive(Default)]
struct Allocated {
    bytes: u64,
    boxed: u64,
}

fn heavy_allocator(case: &Case<'_>) -> Option<Churn> {
    let paths = SlowPaths::of(case).ok()?;
    let (function, allocated) = main_allocator(case, &paths)?;
    let total: u64 = case.rows(metrics::ALLOC).map(|(_, weight)| weight).sum();
    let part = allocated.bytes as f64 / total.max(1) as f64;
    let collecting = case.study.activities().ok()?.get(Activity::Gc);
    let allocating = paths.weight_in(function, |stack| stack.work.contains(&Work::Allocation));
    let weight = (collecting as f64 * part) as u64 + allocating;
    let is_heavy = case.is_at_least(weight, HEAVY_SHARE, LEAST_SAMPLES);
    if part < 0.5 || !is_heavy || !case.lasts_at_least(weight, LEAST_TIME) {
        return None;
    }
    Some(Churn {
        culprit: Culprit { function, line: None, weight },
        is_of_numbers: allocated.boxed as f64 >= allocated.bytes as f64 * MOSTLY,
        evidence: [
            format!("it allocates {}, {} of all", bytes(allocated.bytes), percent(part)),
            format!(
                "collecting takes {} of the samples, and its allocating at least {}",
                percent(case.share(collecting)?),
                percent(case.share(allocating)?)
            ),
        ],
    })
}

/// A function that is inlined for part of the run has its bytes under two names.
fn main_allocator(case: &Case<'_>, paths: &SlowPaths<'_, '_>) -> Option<(FunctionId, Allocated)> {
    let is_number = |stack| case.profile.name(case.profile.leaf(stack).function) == BOXED_NUMBERS;
    let boxers = case.culprits(case.rows(metrics::ALLOC).filter(|(it, _)| is_number(it.stack)));
    let mut by_function = BTreeMap::<FunctionId, Allocated>::new();
    for allocator in case.culprits(case.rows(metrics::ALLOC)).iter().take(ALLOCATORS) {
        let Some(host) = namesake_in_time(case, allocator.function) else { continue };
        let function = inlined_allocator(case, paths, host).unwrap_or(host);
        let boxed = boxers.iter().find(|it| it.function == allocator.function);
        let allocated = by_function.entry(function).or_default();
        allocated.bytes += allocator.weight;
        allocated.boxed += boxed.map_or(0, |it| it.weight);
    }
    by_function.into_iter().max_by_key(|(_, allocated)| allocated.bytes)
}

/// The function that does most of the allocating that the samples of time show in `host`'s code.
fn inlined_allocator(
    case: &Case<'_>,
    paths: &SlowPaths<'_, '_>,
    host: FunctionId,
) -> Option<FunctionId> {
    let culprits = paths.culprits(|stack| {
        stack.work.contains(&Work::Allocation)
            && host_frame(case.profile, stack.caller).is_some_and(|it| it.function == host)
    });
    let (first, all) = (culprits.first()?, culprits.iter().map(|it| it.weight).sum::<u64>());
    (2 * first.weight > all).then_some(first.function)
}

/// The busiest function of the same name, with what it has inlined, as heap samples count it.
fn namesake_in_time(case: &Case<'_>, allocator: FunctionId) -> Option<FunctionId> {
    let profile = case.profile;
    let name = profile.functions[allocator].name;
    let mut blame = Blame::default();
    for (stack, &weight) in case.time().ok()?.self_by_stack().iter() {
        if weight > 0
            && let Some(own) = case.study.ownership().nearest_own(stack)
            && let Some(frame) = host_frame(profile, own)
            && profile.functions[frame.function].name == name
        {
            blame.add(frame, weight);
        }
    }
    Some(blame.culprits(profile).first()?.function)
}

/// The frame whose code a stack ends in.
fn host_frame(profile: &Profile, stack: StackId) -> Option<&Frame> {
    profile.frames_of(stack).map(|frame| &profile.frames[frame]).find(|frame| !frame.inlined)
}
