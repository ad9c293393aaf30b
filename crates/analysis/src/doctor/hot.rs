//! Trouble that needs the samples: hot code that the JIT left slow.

use jitlens_model::jit::JitKind;
use jitlens_model::{LossKind, TierClass};

use super::methods::{Method, class_of};
use super::{Case, Finding, Kind, NEEDS_SAMPLES, Outcome, remedies};

/// Healthy programs have no method with more than 3% of the samples in the interpreter.
const INTERPRETED_SHARE: f64 = 0.05;
const INTERPRETED_SAMPLES: f64 = 20.0;
/// V8 samples each millisecond, and optimises a hot function within a hundred or so.
const UNOPTIMISED_SAMPLES: f64 = 250.0;

pub(super) fn not_compiled(case: &Case<'_>) -> Outcome {
    let profile = case.profile;
    case.measure.as_ref().ok_or(NEEDS_SAMPLES)?;
    // Without the mark on interpreted frames, their time is in a frame such as `Interpreter`.
    let is_exact = |class| !matches!(class, TierClass::Compiled | TierClass::Native);
    let tells_tiers =
        profile.frames.values().any(|frame| class_of(profile, frame).is_some_and(is_exact));
    if !tells_tiers && !case.logs().any(|source| source.format == "jfr") {
        return Err("the samples do not say which functions were interpreted");
    }
    let is_cut = |path: &str| {
        profile.losses.iter().any(|loss| loss.kind == LossKind::Cut && loss.file == path)
    };
    if case.logs().any(|source| is_cut(&source.path)) {
        return Err("the log is cut, so a compilation may be missing from it");
    }
    Ok(case
        .methods
        .all
        .iter()
        .filter(|method| !method.is_ambiguous)
        .filter_map(|it| left_slow(case, it))
        .collect())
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
        let is_slow = best <= TierClass::Baseline
            && case.is_at_least(method.own, INTERPRETED_SHARE, UNOPTIMISED_SAMPLES);
        is_slow.then_some(("is hot, and was never optimised", "it runs only unoptimised"))?
    } else {
        let is_slow = best == TierClass::Interpreted
            && case.is_at_least(method.interpreted, INTERPRETED_SHARE, INTERPRETED_SAMPLES);
        is_slow.then_some(("is hot, and was never compiled", "it runs only in the interpreter"))?
    };
    let weight = if is_v8 { method.own } else { method.interpreted };
    let (cause, remedy) = cause(case, method, is_v8);
    let evidence = vec![
        format!(
            "{state}{}",
            if case.profile.has_jit() { ", and the log has no better code for it" } else { "" }
        ),
        cause,
    ];
    let finding = case.finding_in(method, Kind::HotNotCompiled, headline, evidence);
    Some(Finding { share: case.share(weight), remedy: remedy.to_owned(), ..finding })
}

/// Why a hot function was left slow, and the remedy for that.
fn cause(case: &Case<'_>, method: &Method<'_>, is_v8: bool) -> (String, &'static str) {
    let profile = case.profile;
    let usual =
        remedies::of(Kind::HotNotCompiled, if is_v8 { "V8" } else { case.vm(Some(method)) });
    let stated = method.events.iter().rev().find_map(|event| match event.kind {
        JitKind::Excluded { reason, .. } => {
            Some(profile.text(reason).unwrap_or("the VM was told to leave it out"))
        }
        JitKind::Failed { reason, permanent: true, .. } => Some(&profile.strings[reason]),
        _ => None,
    });
    let has_compiled_code = || {
        profile
            .tiers
            .values()
            .any(|tier| !matches!(tier.class, TierClass::Interpreted | TierClass::Native))
    };
    if let Some(reason) = stated {
        (format!("the cause: {reason}"), remedies::for_failure(reason).unwrap_or(usual))
    } else if profile.jit.iter().any(|event| event.kind == JitKind::CodeCacheFull) {
        (
            "the likely cause: the code cache was full".to_owned(),
            remedies::of(Kind::CodeCacheFull, case.vm(None)),
        )
    } else if method.events.iter().any(|event| matches!(event.kind, JitKind::Queued { .. })) {
        (
            "the cause: it never left the compiler's queue".to_owned(),
            remedies::of(Kind::LongCompileQueue, case.vm(None)),
        )
    } else if !has_compiled_code() {
        (
            "the likely cause: nothing at all was compiled, so the JIT seems to be off".to_owned(),
            remedies::JIT_IS_OFF,
        )
    } else if is_v8 {
        (
            "the likely cause: V8 does not optimise a function of more than 60 kB of bytecode"
                .to_owned(),
            usual,
        )
    } else {
        (
            "the likely cause: HotSpot does not compile a method of more than 8,000 bytes of \
             bytecode"
                .to_owned(),
            usual,
        )
    }
}
