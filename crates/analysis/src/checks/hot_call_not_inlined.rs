//! The optimising compiler left a hot call as a call.

use std::collections::BTreeMap;

use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{FunctionId, MethodId, Profile, Signal, StrId, TierClass};

use super::shared::blame::Blame;
use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use super::shared::methods::MethodFacts;
use crate::stacks::measure::Measure;
use crate::words::percent;

pub(super) const CHECK: Check =
    Check { id: "hot-call-not-inlined", needs: &[Signal::Inlining, Signal::Samples], run };

/// Most calls that are not inlined cost nothing worth a finding, so the bar is high.
const CALL_SHARE: f64 = 0.15;
const CALL_SAMPLES: f64 = 50.0;
/// A virtual call spends most of its time in a stub. Where the sampler misses that, fewer will do.
const SAMPLES_BESIDE_STUBS: f64 = 20.0;
/// Beside the work of a callee with more bytecode than this, a virtual call costs little.
const SMALL_BYTES: u32 = 50;

/// A call site. A virtual call reaches methods of many classes, so the callee is known by its name
/// without the class.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Call<'a> {
    caller: MethodId,
    callee: &'a str,
}

impl<'a> Call<'a> {
    fn new(case: &Case<'a>, caller: FunctionId, callee: FunctionId) -> Option<Self> {
        let callee = case.profile.name(callee).rsplit(['.', ':']).next()?;
        Some(Self { caller: case.methods().id_of(caller)?, callee })
    }
}

/// The weight that runs in the callees of one call.
#[derive(Default)]
struct HotCall {
    weight: u64,
    in_small_callees: u64,
    sites: Blame,
}

/// A decision not to inline.
struct Refusal<'a> {
    event: &'a JitEvent,
    callee: FunctionId,
    reason: StrId,
}

impl Refusal<'_> {
    /// A later compilation's refusal sorts last.
    fn order(&self) -> impl Ord {
        (self.event.compile_id, self.callee, self.reason)
    }
}

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let calls = hot_calls(case, case.time()?);
    if calls.is_empty() {
        return Ok(());
    }
    // The samples show that the call was made, so the optimising compiler's last refusal is why.
    let mut refusals = BTreeMap::<Call<'_>, Refusal<'_>>::new();
    for event in &case.profile.jit {
        if let JitKind::Inlining { tier: Some(tier), caller, callee, inlined: false, reason } =
            event.kind
            && case.profile.tiers[tier].class == TierClass::Optimised
            && let Some(call) = Call::new(case, caller, callee)
            && calls.contains_key(&call)
        {
            let refusal = Refusal { event, callee, reason };
            if refusals.get(&call).is_none_or(|last| last.order() < refusal.order()) {
                refusals.insert(call, refusal);
            }
        }
    }
    for (call, refusal) in refusals {
        if let Some(finding) = finding(case, call, &refusal, &calls[&call]) {
            found.findings.push(finding);
            found.rests_on_stacks = true;
        }
    }
    Ok(())
}

/// `None` if the user can do nothing about the refusal.
fn finding(
    case: &Case<'_>,
    call: Call<'_>,
    refusal: &Refusal<'_>,
    hot: &HotCall,
) -> Option<Finding> {
    let (profile, methods) = (case.profile, case.methods());
    let reason = &profile.strings[refusal.reason];
    let known = case.study.vm_of(refusal.event)?.reason(CHECK.id, reason)?;
    let misses_stubs = case.program_time().is_some_and(|time| time.missed > time.sampled);
    let is_solid = case.is_at_least(hot.weight, CALL_SHARE, CALL_SAMPLES);
    if !(is_solid || known.blames_caller && misses_stubs) {
        return None;
    }
    if known.blames_caller && hot.in_small_callees < hot.weight / 2 {
        return None;
    }
    // A size is the callee's to mend, and a call to many classes the caller's.
    let guilty = if known.blames_caller { call.caller } else { methods.id_of(refusal.callee)? };
    let guilty = methods.all[guilty].function;
    if !case.study.ownership().is_own(guilty) {
        return None;
    }
    let caller = profile.name(methods.all[call.caller].function);
    let callee = profile.name(refusal.callee);
    let headline = format!("{caller} calls {callee}, which is hot and was not inlined");
    let share = case.share(hot.weight)?;
    let mut finding = Finding::new(CHECK.id, headline, &known.remedy);
    finding.blame(profile, guilty);
    if known.blames_caller {
        let sites = hot.sites.culprits(profile);
        finding.blame_line(profile, guilty, sites.first().and_then(|site| site.line));
    }
    finding.share = Some(share);
    finding.saw(format!("the JIT says: {reason}"));
    finding.saw(format!(
        "{} of the samples are in the callee, under this call; inlining saves a part of that",
        percent(share)
    ));
    Some(finding)
}

/// The weight that runs in each callee's own machine code, for the calls from compiled code that
/// have much.
fn hot_calls<'a>(case: &Case<'a>, measure: &Measure) -> BTreeMap<Call<'a>, HotCall> {
    let (profile, methods): (&Profile, _) = (case.profile, case.methods());
    let loops_for_long = methods.all.map(loops_for_long);
    let mut weights = measure.self_by_stack().clone();
    // The part of each weight that is in small methods, all the way down through what they inline.
    let mut small_weights = weights.clone();
    let is_small = methods.all.map(may_be_small);
    let mut calls = BTreeMap::<Call<'a>, HotCall>::new();
    for (id, stack) in profile.stacks.iter().rev() {
        let (Some(parent), weight @ 1..) = (stack.parent, weights[id]) else { continue };
        let (callee, caller) = (profile.leaf(id), profile.leaf(parent));
        let is_large = methods.id_of(callee.function).is_some_and(|method| !is_small[method]);
        let small_weight = if is_large { 0 } else { small_weights[id] };
        if callee.inlined {
            weights[parent] += weight;
            small_weights[parent] += small_weight;
            continue;
        }
        let tiers = [profile.tier_class(callee), profile.tier_class(caller)];
        if !tiers.contains(&Some(TierClass::Interpreted))
            && let Some(method) = methods.id_of(callee.function)
            && !loops_for_long[method]
            && let Some(call) = Call::new(case, caller.function, callee.function)
        {
            let hot = calls.entry(call).or_default();
            hot.weight += weight;
            hot.sites.add(caller, weight);
            hot.in_small_callees += small_weight;
        }
    }
    calls.retain(|_, hot| case.is_at_least(hot.weight, CALL_SHARE, SAMPLES_BESIDE_STUBS));
    calls
}

/// The call of a method that was replaced on the stack costs nothing beside its loop.
fn loops_for_long(method: &MethodFacts<'_>) -> bool {
    method.events.iter().any(|event| event.kind.compilation().is_some_and(|it| it.osr))
}

fn may_be_small(method: &MethodFacts<'_>) -> bool {
    let mut sizes = method.events.iter().filter_map(|it| it.kind.compilation()?.bytecode_bytes);
    sizes.next().is_none_or(|bytes| bytes <= SMALL_BYTES)
}
