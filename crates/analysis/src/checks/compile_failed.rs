//! The JIT gave up on a function.

use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Profile, Signal, TierClass};

use super::shared::case::{Case, Lack, remedy, remedy_for_reason};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use super::shared::methods::MethodFacts;
use super::shared::tally::Tally;

pub(super) const CHECK: Check = Check { id: "compile-failed", needs: &[Signal::JitLog], run };

const REMEDY: &str = "Make it smaller or simpler, or try a newer version of the VM.";

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let methods = case.methods().all.values();
    let mut findings: Vec<_> = methods.filter_map(|method| failure(case, method)).collect();
    findings.extend(unnamed_failures(case));
    if findings.is_empty() {
        return case.require(Signal::Failures);
    }
    found.findings.append(&mut findings);
    Ok(())
}

fn permanent_reason<'a>(profile: &'a Profile, event: &JitEvent) -> Option<&'a str> {
    match event.kind {
        JitKind::Failed { reason, permanent: true, .. } => Some(&profile.strings[reason]),
        _ => None,
    }
}

fn failure(case: &Case<'_>, method: &MethodFacts<'_>) -> Option<Finding> {
    let profile = case.profile;
    let last =
        method.events.iter().rposition(|event| permanent_reason(profile, event).is_some())?;
    let (failure, later) = (method.events[last], &method.events[last..]);
    let reason = permanent_reason(profile, failure)?;
    let vm = case.vm_of(method);

    let mut evidence = vec![format!("the JIT says: {reason}")];
    if let Some(success) = later.iter().rev().find_map(|event| event.kind.compilation()) {
        // Most VMs try again at a level that is nearly as fast.
        let is_far_slower = vm.is_some_and(|vm| vm.jit.falls_back_for_good)
            && profile.tiers[success.tier].class != TierClass::Optimised;
        if !is_far_slower {
            return None;
        }
        evidence.push(format!("it runs at {} instead", profile.tier_label(success.tier)));
    }
    let predicate = match failure.kind.tier() {
        Some(tier) => format!("could not be compiled at {}", profile.tier_label(tier)),
        None => "could not be compiled".to_owned(),
    };
    let remedy = remedy_for_reason(vm, CHECK.id, reason, remedy(vm, CHECK.id, REMEDY));
    Some(case.finding_in(method, CHECK.id, &predicate, evidence, remedy))
}

fn unnamed_failures(case: &Case<'_>) -> Option<Finding> {
    let mut reasons = Tally::default();
    for event in case.profile.jit.iter().filter(|event| event.function.is_none()) {
        reasons.add(permanent_reason(case.profile, event));
    }
    let reasons = reasons.list(3)?;
    let general = "Record again with `jitlens record`, to learn which.";
    let remedy = remedy(case.study.vm(), "unnamed-failures", general);
    let headline = "The JIT gave up on methods that the recording does not name";
    let mut finding = Finding::new(CHECK.id, headline, remedy);
    finding.saw(format!("the JIT says: {reasons}"));
    Some(finding)
}
