//! A hot function stays in the interpreter, or at a tier that is little better.

use std::collections::BTreeSet;

use jitlens_model::jit::JitKind;
use jitlens_model::{LossKind, Nanos, Profile, Signal, TierClass};
use jitlens_vm::Vm;

use super::shared::case::{Case, Lack, SECOND, remedy, remedy_for_reason};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use super::shared::methods::MethodFacts;
use super::{code_cache_full, compile_failed, long_compile_queue};

pub(super) const CHECK: Check =
    Check { id: "hot-not-compiled", needs: &[Signal::Samples, Signal::InterpretedFrames], run };

const REMEDY: &str = "Split it into smaller functions, and keep the hot loop in a short one.";
/// Healthy programs have no method with more than 3% of the samples in the interpreter.
const HOT_SHARE: f64 = 0.05;
const INTERPRETED_SAMPLES: f64 = 20.0;
const FEW_LINES: usize = 3;
const SAMPLES_ON_FEW_LINES: f64 = 50.0;
const SAMPLES_ON_FEW_CALLS: f64 = 200.0;
const UNOPTIMISED_SAMPLES: f64 = 125.0;
/// V8 optimises a hot function within 0.1 s or so.
const UNOPTIMISED_TIME: Nanos = SECOND / 4;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    if has_cut_log(case.profile) {
        return Err(Lack("the log is cut, so a compilation may be missing from it"));
    }
    for method in case.methods().all.values() {
        if !method.is_ambiguous
            && case.is_at_least(method.own, HOT_SHARE, INTERPRETED_SAMPLES)
            && let Some(finding) = left_slow(case, method)
        {
            found.findings.push(finding);
            found.rests_on_stacks = true;
        }
    }
    Ok(())
}

fn has_cut_log(profile: &Profile) -> bool {
    let mut cuts = profile.losses.iter().filter(|loss| loss.kind == LossKind::Cut);
    cuts.any(|cut| profile.sources.iter().any(|log| log.jit.is_some() && log.path == cut.file))
}

fn left_slow(case: &Case<'_>, method: &MethodFacts<'_>) -> Option<Finding> {
    let vm = case.vm_of(method);
    let slow_tier = vm.and_then(|vm| vm.jit.slow_tier).unwrap_or(TierClass::Interpreted);
    if best_tier(case.profile, method)? > slow_tier {
        return None;
    }
    let is_interpreted = slow_tier == TierClass::Interpreted;
    let (weight, least_samples, least_time) = if is_interpreted {
        (method.interpreted, INTERPRETED_SAMPLES, 0)
    } else {
        (method.own - method.inlined, UNOPTIMISED_SAMPLES, UNOPTIMISED_TIME)
    };
    if !case.is_at_least(weight, HOT_SHARE, least_samples)
        || case.share_of_run(weight)? < HOT_SHARE
        || !case.lasts_at_least(weight, least_time)
        || is_interpreted && only_waits_for_callees(case, method)
    {
        return None;
    }
    let (predicate, state) = if is_interpreted {
        ("is hot, and was never compiled", "it runs only in the interpreter")
    } else {
        ("is hot, and was never optimised", "it runs only unoptimised")
    };
    let mut evidence = vec![state.to_owned()];
    if case.profile.has_jit() {
        evidence[0] += ", and the log has no better code for it";
    }
    let (cause, remedy) = cause(case, method, vm);
    evidence.extend(cause);
    let mut finding = case.finding_in(method, CHECK.id, predicate, evidence, remedy);
    finding.share = case.share(weight);
    Some(finding)
}

/// A small function that seldom runs is rightly left to the interpreter, and a sampler may still
/// charge it for the end of each call that it makes. Its samples are then few, on a few lines.
fn only_waits_for_callees(case: &Case<'_>, method: &MethodFacts<'_>) -> bool {
    let frames = case.profile.frames.values().filter(|frame| frame.function == method.function);
    let lines: BTreeSet<_> = frames.filter_map(|frame| frame.line).collect();
    let mut callers = case.profile.stacks.values().filter_map(|stack| stack.parent);
    let makes_calls = callers.any(|caller| case.profile.leaf(caller).function == method.function);
    let enough = if makes_calls { SAMPLES_ON_FEW_CALLS } else { SAMPLES_ON_FEW_LINES };
    (1..=FEW_LINES).contains(&lines.len())
        && !case.is_at_least(method.interpreted, 0.0, enough)
        && stated_reason(case.profile, method).is_none()
        && case.profile.compilations().next().is_some()
}

/// The best code that a method ever had, by the samples and the log.
fn best_tier(profile: &Profile, method: &MethodFacts<'_>) -> Option<TierClass> {
    let mut best = method.best_seen;
    for event in &method.events {
        best = best.max(match event.kind {
            JitKind::Compiled(compilation) => Some(profile.tiers[compilation.tier].class),
            JitKind::Deopt { .. } | JitKind::Discarded { .. } => Some(TierClass::Optimised),
            _ => None,
        });
    }
    best
}

/// Why a hot function was left slow, if anything shows it, and the remedy for that.
fn cause<'a>(
    case: &Case<'_>,
    method: &MethodFacts<'_>,
    vm: Option<&'a Vm>,
) -> (Option<String>, &'a str) {
    let profile = case.profile;
    let usual = remedy(vm, CHECK.id, REMEDY);
    if let Some(reason) = stated_reason(profile, method) {
        let remedy = remedy_for_reason(vm, compile_failed::CHECK.id, reason, usual);
        return (Some(format!("the cause: {reason}")), remedy);
    }
    if profile.jit.iter().any(|event| event.kind == JitKind::CodeCacheFull) {
        let remedy = remedy(vm, code_cache_full::CHECK.id, code_cache_full::REMEDY);
        return (Some("the likely cause: the code cache was full".to_owned()), remedy);
    }
    if method.events.iter().any(|event| matches!(event.kind, JitKind::Queued { .. })) {
        let remedy = remedy(vm, long_compile_queue::CHECK.id, long_compile_queue::REMEDY);
        return (Some("the cause: it never left the compiler's queue".to_owned()), remedy);
    }
    let mut classes = profile.tiers.values().map(|tier| tier.class);
    if classes.all(|class| matches!(class, TierClass::Interpreted | TierClass::Native)) {
        let cause = "the likely cause: nothing at all was compiled, so the JIT seems to be off";
        let remedy = remedy(vm, "jit-is-off", "Remove the option that switches the JIT off.");
        return (Some(cause.to_owned()), remedy);
    }
    if let Some(known) = vm.and_then(|vm| vm.reason(CHECK.id, &case.flags())) {
        return (None, &known.remedy);
    }
    let size_limit = vm.and_then(|vm| vm.jit.size_limit.as_ref());
    (size_limit.map(|limit| format!("the likely cause: {limit}")), usual)
}

/// The last reason that the VM gave for not compiling a method.
fn stated_reason<'a>(profile: &'a Profile, method: &MethodFacts<'_>) -> Option<&'a str> {
    method.events.iter().rev().find_map(|event| match event.kind {
        JitKind::Excluded { reason, .. } => {
            Some(profile.text(reason).unwrap_or("the VM was told to leave it out"))
        }
        JitKind::Failed { reason, permanent: true, .. } => Some(&profile.strings[reason]),
        _ => None,
    })
}
