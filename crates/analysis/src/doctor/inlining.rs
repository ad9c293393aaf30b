//! Trouble with inlining: hot calls that the optimising compiler left as calls.

use std::collections::BTreeMap;

use jitlens_model::jit::JitKind;
use jitlens_model::{Profile, StrId, TierClass};

use super::methods::{class_of, is_library};
use super::{Case, Finding, Kind, NEEDS_SAMPLES, Outcome, remedies};
use crate::measure::Measure;
use crate::words::percent;

/// Most calls that are not inlined cost nothing worth a finding, so the bar is high.
const CALL_SHARE: f64 = 0.15;
const CALL_SAMPLES: f64 = 50.0;

/// A call site, by the caller's method and the callee's own name: a virtual call reaches methods of
/// many classes.
type Call<'a> = (usize, &'a str);

fn own_name(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

pub(super) fn not_inlined(case: &Case<'_>) -> Outcome {
    let profile = case.profile;
    if !case.covers(|jit| jit.inlining) {
        return Err(case.log_lacks("the log does not record inlining"));
    }
    let calls = hot_calls(case, case.measure.as_ref().ok_or(NEEDS_SAMPLES)?);
    // The samples show that the call was made, so the last refusal of the optimising compiler is
    // the reason.
    let mut decisions = BTreeMap::new();
    for event in &profile.jit {
        if let JitKind::Inlining { tier: Some(tier), caller, callee, inlined: false, reason } =
            event.kind
            && profile.tiers[tier].class == TierClass::Optimised
            && let Some(call) =
                case.methods.index(caller).map(|caller| (caller, own_name(profile.name(callee))))
            && calls.contains_key(&call)
        {
            let decision = (event.compile_id, callee, reason);
            decisions
                .entry(call)
                .and_modify(|last| *last = decision.max(*last))
                .or_insert(decision);
        }
    }
    let finding = |(call, (_, callee, reason)): (Call<'_>, (_, _, StrId))| {
        let reason = &profile.strings[reason];
        let remedy = remedies::for_refused_inlining(reason)?;
        let caller = case.methods.all[call.0].function;
        // A size is the callee's to mend, and a call to many classes the caller's.
        let guilty = if reason.contains("virtual") { caller } else { callee };
        let guilty =
            case.methods.index(guilty).map_or(guilty, |index| case.methods.all[index].function);
        let share = case.share(calls[&call])?;
        let headline = format!(
            "{} calls {}, which is hot and was not inlined",
            profile.name(caller),
            profile.name(callee)
        );
        let evidence = vec![
            format!("the JIT says: {reason}"),
            format!(
                "{} of the samples are in the callee, under this call; inlining saves a part of \
                 that",
                percent(share)
            ),
        ];
        let finding = Finding::new(Kind::HotCallNotInlined, headline, evidence, remedy);
        (!is_library(profile.name(guilty)))
            .then(|| Finding { share: Some(share), ..finding.blaming(profile, guilty) })
    };
    Ok(decisions.into_iter().filter_map(finding).collect())
}

/// The weight that runs in each callee's own machine code, for the calls from compiled code that
/// have much.
fn hot_calls<'a>(case: &Case<'a>, measure: &Measure<'_>) -> BTreeMap<Call<'a>, u64> {
    let profile: &'a Profile = case.profile;
    // The call of a method that loops for long costs nothing beside the loop.
    let is_osr = |kind: JitKind| matches!(kind, JitKind::Compiled(compilation) if compilation.osr);
    let loops = Vec::from_iter(
        case.methods.all.iter().map(|it| it.events.iter().any(|event| is_osr(event.kind))),
    );
    let mut weights = measure.self_by_stack();
    let mut calls = BTreeMap::new();
    for (id, stack) in profile.stacks.iter().rev() {
        let (Some(parent), weight @ 1..) = (stack.parent, weights[id]) else { continue };
        let (callee, caller) =
            (&profile.frames[stack.frame], &profile.frames[profile.stacks[parent].frame]);
        if callee.inlined {
            weights[parent] += weight;
        } else if [callee, caller]
            .iter()
            .all(|frame| class_of(profile, frame) != Some(TierClass::Interpreted))
            && case.methods.index(callee.function).is_some_and(|callee| !loops[callee])
            && let Some(caller) = case.methods.index(caller.function)
        {
            *calls.entry((caller, own_name(profile.name(callee.function)))).or_default() += weight;
        }
    }
    calls.retain(|_, weight| case.is_at_least(*weight, CALL_SHARE, CALL_SAMPLES));
    calls
}
