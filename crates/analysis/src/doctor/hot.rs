//! Trouble that needs the samples: hot code that the JIT left slow.

use std::collections::BTreeMap;

use jitlens_model::jit::JitKind;
use jitlens_model::{LossKind, Profile, TierClass};

use super::methods::{Method, class_of};
use super::{Case, Finding, Kind, NEEDS_SAMPLES, Outcome, remedies};
use crate::measure::Measure;
use crate::words::percent;

/// Healthy programs have no method with more than 3% of the samples in the interpreter.
const INTERPRETED_SHARE: f64 = 0.05;
const INTERPRETED_SAMPLES: f64 = 20.0;
/// V8 samples each millisecond, and optimises a hot function within a hundred or so.
const UNOPTIMISED_SAMPLES: f64 = 250.0;
/// Most calls that are not inlined cost nothing worth a finding, so the bar is high.
const CALL_SHARE: f64 = 0.15;
const CALL_SAMPLES: f64 = 50.0;

pub(super) fn not_compiled(case: &Case<'_>) -> Outcome {
    let profile = case.profile;
    case.measure.as_ref().ok_or(NEEDS_SAMPLES)?;
    // Without the mark on interpreted frames, their time is in a frame such as `Interpreter`.
    let is_exact = |class| !matches!(class, TierClass::Compiled | TierClass::Native);
    let tells_tiers = profile.frames.values().any(|frame| class_of(profile, frame).is_some_and(is_exact));
    if !tells_tiers && !case.logs().any(|source| source.format == "jfr") {
        return Err("the samples do not say which functions were interpreted");
    }
    let is_cut = |path: &str| profile.losses.iter().any(|loss| loss.kind == LossKind::Cut && loss.file == path);
    if case.logs().any(|source| is_cut(&source.path)) {
        return Err("the log is cut, so a compilation may be missing from it");
    }
    Ok(case.methods.all.iter().filter(|method| !method.is_ambiguous).filter_map(|it| left_slow(case, it)).collect())
}

fn left_slow(case: &Case<'_>, method: &Method<'_>) -> Option<Finding> {
    if !case.is_at_least(method.own, INTERPRETED_SHARE, INTERPRETED_SAMPLES) {
        return None;
    }
    let profile = case.profile;
    let in_log = method.events.iter().filter_map(|event| match event.kind {
        JitKind::Compiled(compilation) => Some(profile.tiers[compilation.tier].class),
        JitKind::Deopt { .. } | JitKind::Discarded { .. } => Some(TierClass::Optimised),
        _ => None,
    });
    let best = in_log.chain(method.best_seen).max()?;
    let is_v8 = case.vm(Some(method)) == "V8" || profile.functions[method.function].line.is_some();
    let (headline, state) = if is_v8 {
        // Nearly all that runs gets baseline code, so only the optimiser's absence says anything.
        let is_slow =
            best <= TierClass::Baseline && case.is_at_least(method.own, INTERPRETED_SHARE, UNOPTIMISED_SAMPLES);
        is_slow.then_some(("is hot, and was never optimised", "it runs only unoptimised"))?
    } else {
        let is_slow = best == TierClass::Interpreted
            && case.is_at_least(method.interpreted, INTERPRETED_SHARE, INTERPRETED_SAMPLES);
        is_slow.then_some(("is hot, and was never compiled", "it runs only in the interpreter"))?
    };
    let weight = if is_v8 { method.own } else { method.interpreted };
    let (cause, remedy) = cause(case, method, is_v8);
    let evidence = vec![
        format!("{state}{}", if case.profile.has_jit() { ", and the log has no better code for it" } else { "" }),
        cause,
    ];
    let finding = case.finding_in(method, Kind::HotNotCompiled, headline, evidence);
    Some(Finding { share: case.share(weight), remedy: remedy.to_owned(), ..finding })
}

/// Why a hot function was left slow, and the remedy for that.
fn cause(case: &Case<'_>, method: &Method<'_>, is_v8: bool) -> (String, &'static str) {
    let profile = case.profile;
    let usual = remedies::of(Kind::HotNotCompiled, if is_v8 { "V8" } else { case.vm(Some(method)) });
    let stated = method.events.iter().rev().find_map(|event| match event.kind {
        JitKind::Excluded { reason, .. } => Some(profile.text(reason).unwrap_or("the VM was told to leave it out")),
        JitKind::Failed { reason, lasting: true, .. } => Some(&profile.strings[reason]),
        _ => None,
    });
    let has_compiled_code =
        || profile.tiers.values().any(|tier| !matches!(tier.class, TierClass::Interpreted | TierClass::Native));
    if let Some(reason) = stated {
        (format!("the cause: {reason}"), remedies::for_failure(reason).unwrap_or(usual))
    } else if profile.jit.iter().any(|event| event.kind == JitKind::CodeCacheFull) {
        ("the likely cause: the code cache was full".to_owned(), remedies::of(Kind::CodeCacheFull, case.vm(None)))
    } else if method.events.iter().any(|event| matches!(event.kind, JitKind::Queued { .. })) {
        (
            "the cause: it never left the compiler's queue".to_owned(),
            remedies::of(Kind::LongCompileQueue, case.vm(None)),
        )
    } else if !has_compiled_code() {
        ("the likely cause: nothing at all was compiled, so the JIT seems to be off".to_owned(), remedies::JIT_IS_OFF)
    } else if is_v8 {
        ("the likely cause: V8 does not optimise a function of more than 60 kB of bytecode".to_owned(), usual)
    } else {
        ("the likely cause: HotSpot does not compile a method of more than 8,000 bytes of bytecode".to_owned(), usual)
    }
}

/// A call site, by the caller's method and the callee's own name: a virtual call reaches methods of many classes.
type Call<'a> = (usize, &'a str);

fn own_name(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

/// Whether a function is the JDK's, which the user cannot change.
pub(super) fn is_library(name: &str) -> bool {
    ["java", "javax", "jdk", "sun"].contains(&name.split(['.', '/']).next().unwrap_or_default())
}

pub(super) fn not_inlined(case: &Case<'_>) -> Outcome {
    let profile = case.profile;
    if !case.covers(|jit| jit.inlining) {
        return Err(case.log_lacks("the log does not record inlining"));
    }
    let calls = hot_calls(case, case.measure.as_ref().ok_or(NEEDS_SAMPLES)?);
    // The samples show that the call was made, so the last refusal of the optimising compiler is the reason.
    let mut decisions = BTreeMap::new();
    for event in &profile.jit {
        if let JitKind::Inlining { tier: Some(tier), caller, callee, inlined: false, reason } = event.kind
            && profile.tiers[tier].class == TierClass::Optimised
            && let Some(call) = case.methods.index(caller).map(|caller| (caller, own_name(profile.name(callee))))
            && calls.contains_key(&call)
        {
            let decision = (event.compile_id, callee, reason);
            decisions.entry(call).and_modify(|last| *last = decision.max(*last)).or_insert(decision);
        }
    }
    let finding = |(call, (_, callee, reason)): (Call<'_>, (_, _, jitlens_model::StrId))| {
        let reason = &profile.strings[reason];
        let remedy = remedies::for_refused_inlining(reason)?;
        let caller = case.methods.all[call.0].function;
        // A size is the callee's to mend, and a call to many classes the caller's.
        let guilty = if reason.contains("virtual") { caller } else { callee };
        let guilty = case.methods.index(guilty).map_or(guilty, |index| case.methods.all[index].function);
        let share = case.share(calls[&call])?;
        let headline =
            format!("{} calls {}, which is hot and was not inlined", profile.name(caller), profile.name(callee));
        let evidence = vec![
            format!("the JIT says: {reason}"),
            format!(
                "{} of the samples are in the callee, under this call; inlining saves a part of that",
                percent(share)
            ),
        ];
        let finding = Finding::new(Kind::HotCallNotInlined, headline, evidence, remedy);
        (!is_library(profile.name(guilty))).then(|| Finding { share: Some(share), ..finding.blaming(profile, guilty) })
    };
    Ok(decisions.into_iter().filter_map(finding).collect())
}

/// The weight that runs in each callee's own machine code, for the calls from compiled code that have much.
fn hot_calls<'a>(case: &Case<'a>, measure: &Measure<'_>) -> BTreeMap<Call<'a>, u64> {
    let profile: &'a Profile = case.profile;
    // The call of a method that loops for long costs nothing beside the loop.
    let is_osr = |kind: JitKind| matches!(kind, JitKind::Compiled(compilation) if compilation.osr);
    let loops = Vec::from_iter(case.methods.all.iter().map(|it| it.events.iter().any(|event| is_osr(event.kind))));
    let mut weights = measure.self_by_stack();
    let mut calls = BTreeMap::new();
    for (id, stack) in profile.stacks.iter().rev() {
        let (Some(parent), weight @ 1..) = (stack.parent, weights[id]) else { continue };
        let (callee, caller) = (&profile.frames[stack.frame], &profile.frames[profile.stacks[parent].frame]);
        if callee.inlined {
            weights[parent] += weight;
        } else if [callee, caller].iter().all(|frame| class_of(profile, frame) != Some(TierClass::Interpreted))
            && case.methods.index(callee.function).is_some_and(|callee| !loops[callee])
            && let Some(caller) = case.methods.index(caller.function)
        {
            *calls.entry((caller, own_name(profile.name(callee.function)))).or_default() += weight;
        }
    }
    calls.retain(|_, weight| case.is_at_least(*weight, CALL_SHARE, CALL_SAMPLES));
    calls
}
