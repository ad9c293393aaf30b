//! Trouble that a JIT's log states: code thrown away, compilations that failed, and a full code
//! cache.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Profile, TierClass};
use jitlens_vm::hotspot;

use super::methods::Method;
use super::{Case, Finding, Kind, Outcome, remedies};
use crate::words::{bytes, count, duration, percent};

/// Large healthy programs reach 8 on HotSpot and 10 on V8.
const LOOP_TURNS: usize = 12;

/// `a (3), b (2) and 4 more`.
fn commonest<'a>(texts: impl Iterator<Item = &'a str>, shown: usize) -> Option<String> {
    let mut counts = BTreeMap::<_, u64>::new();
    texts.for_each(|text| *counts.entry(text).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let entry = |&(text, times): &(&str, u64)| {
        if times > 1 { format!("{text} (×{times})") } else { text.to_owned() }
    };
    let list = counts.iter().take(shown).map(entry).collect::<Vec<_>>().join(", ");
    match counts.len().saturating_sub(shown) {
        0 => (!list.is_empty()).then_some(list),
        more => Some(format!("{list} and {} more", count(more as u64))),
    }
}

pub(super) fn deopt_loops(case: &Case<'_>) -> Outcome {
    let profile = case.profile;
    let is_deopt = |event: &JitEvent| matches!(event.kind, JitKind::Deopt { .. });
    if !case.covers(|jit| jit.deopts) && !profile.jit.iter().any(is_deopt) {
        return Err(case.log_lacks("the log does not record deoptimisations"));
    }
    // Two files of one format are two processes or workers, and a few deoptimisations in each are
    // no loop.
    let mut files = BTreeMap::<_, usize>::new();
    let number = |format| *files.entry(format).and_modify(|last| *last += 1).or_default();
    let runs: Vec<_> = profile.sources.iter().map(|source| &source.format).map(number).collect();

    let finding = |method: &Method<'_>| {
        let turns = longest_loop(profile, method, &runs);
        let details = turns.iter().filter_map(|event| match event.kind {
            JitKind::Deopt { reason, site, .. } => Some((profile.text(reason), profile.text(site))),
            _ => None,
        });
        let times = turns.iter().filter_map(|event| event.time);
        let (first, last) = (times.clone().min(), times.max());
        let evidence = [
            commonest(details.clone().filter_map(|(reason, _)| reason), 2)
                .map(|list| format!("because of {list}")),
            commonest(details.clone().filter_map(|(_, site)| site), 2)
                .map(|list| format!("at {list}")),
            first.zip(last).map(|(first, last)| {
                format!("first at {}, last at {}", duration(first), duration(last))
            }),
        ];
        let headline = format!("was optimised and thrown away {} times", count(turns.len() as u64));
        let finding = case.finding_in(
            method,
            Kind::DeoptLoop,
            &headline,
            evidence.into_iter().flatten().collect(),
        );
        let reason = commonest(details.filter_map(|(reason, _)| reason), 1).unwrap_or_default();
        Finding {
            remedy: remedies::for_deopt(&reason).map_or(finding.remedy.clone(), str::to_owned),
            ..finding
        }
    };
    let is_looping = |method: &&Method<'_>| {
        method.events.len() >= LOOP_TURNS
            && longest_loop(profile, method, &runs).len() >= LOOP_TURNS
    };
    Ok(case.methods.all.iter().filter(is_looping).map(finding).collect())
}

/// One event for each body of code that was thrown away by its own fault, in the run that has most.
fn longest_loop<'a>(profile: &Profile, method: &Method<'a>, runs: &[usize]) -> Vec<&'a JitEvent> {
    let mut loops = BTreeMap::<_, Vec<_>>::new();
    let mut bodies = BTreeSet::new();
    for &event in method
        .events
        .iter()
        .filter(|event| matches!(event.kind, JitKind::Deopt { own_fault: true, .. }))
    {
        // The lambdas of a class differ only in an address, which matching leaves out.
        let lambda = event.function.filter(|&function| profile.name(function).contains("0x"));
        let run = (runs[event.source as usize], lambda);
        if event.compile_id.is_none_or(|id| bodies.insert((run, id))) {
            loops.entry(run).or_default().push(event);
        }
    }
    loops.into_values().max_by_key(Vec::len).unwrap_or_default()
}

fn lasting_reason<'a>(profile: &'a Profile, event: &JitEvent) -> Option<&'a str> {
    match event.kind {
        JitKind::Failed { reason, permanent: true, .. } => Some(&profile.strings[reason]),
        _ => None,
    }
}

pub(super) fn failures(case: &Case<'_>) -> Outcome {
    let profile = case.profile;
    let mut findings: Vec<_> =
        case.methods.all.iter().filter_map(|method| failure(case, method)).collect();
    let nameless = profile.jit.iter().filter(|event| event.function.is_none());
    if let Some(reasons) = commonest(nameless.filter_map(|event| lasting_reason(profile, event)), 3)
    {
        let headline = "The JIT gave up on methods that the recording does not name".to_owned();
        let remedy = "Record again with `jitlens record`, or with jdk.Compilation#threshold=0ms, \
                      to learn which.";
        findings.push(Finding::new(
            Kind::CompileFailed,
            headline,
            vec![format!("the JIT says: {reasons}")],
            remedy,
        ));
    }
    if findings.is_empty() && !case.covers(|jit| jit.failures) {
        return Err(case.log_lacks("the log does not record failures"));
    }
    Ok(findings)
}

fn failure(case: &Case<'_>, method: &Method<'_>) -> Option<Finding> {
    let profile = case.profile;
    let last = method.events.iter().rposition(|event| lasting_reason(profile, event).is_some())?;
    let later_tier = method.events[last..].iter().rev().find_map(|event| match event.kind {
        JitKind::Compiled(compilation) => Some(compilation.tier),
        _ => None,
    });
    // HotSpot falls back on C1 for good, where the others try again at a level that is nearly as
    // fast.
    let is_hotspot = case.vm(Some(method)) == "HotSpot";
    if later_tier
        .is_some_and(|tier| !is_hotspot || profile.tiers[tier].class == TierClass::Optimised)
    {
        return None;
    }
    let JitKind::Failed { tier, reason, .. } = method.events[last].kind else { return None };
    let mut evidence = vec![format!("the JIT says: {}", &profile.strings[reason])];
    evidence
        .extend(later_tier.map(|tier| format!("it runs at {} instead", profile.tier_label(tier))));
    let at = tier.map(|tier| format!(" at {}", profile.tier_label(tier))).unwrap_or_default();
    let finding = case.finding_in(
        method,
        Kind::CompileFailed,
        &format!("could not be compiled{at}"),
        evidence,
    );
    let remedy = remedies::for_failure(&profile.strings[reason]);
    Some(Finding { remedy: remedy.map_or(finding.remedy.clone(), str::to_owned), ..finding })
}

pub(super) fn code_cache_full(case: &Case<'_>) -> Outcome {
    let profile = case.profile;
    let shows_it = |event: &&JitEvent| match event.kind {
        JitKind::Failed { reason, .. } => jitlens_vm::Rules::default()
            .vm(&hotspot::ID)
            .unwrap()
            .is_lack_of_room(&profile.strings[reason]),
        kind => kind == JitKind::CodeCacheFull,
    };
    let Some(first) =
        profile.jit.iter().filter(shows_it).min_by_key(|event| (event.time.is_none(), event.time))
    else {
        // A text log that lacks the failures lacks the VM's warnings too.
        let would_show = case.logs().any(|source| {
            source.vm.as_ref().map(jitlens_model::VmId::as_str) != Some("V8")
                && (source.format == "jfr" || source.jit.is_some_and(|jit| jit.failures))
        });
        return if would_show {
            Ok(Vec::new())
        } else {
            Err(case.log_lacks("the log does not record the code cache"))
        };
    };
    let capacity = profile.jit.iter().find_map(|event| match event.kind {
        JitKind::CodeCacheUse { capacity, .. } => capacity,
        _ => None,
    });
    let has_tiers = profile.frames.values().any(|frame| frame.tier.is_some());
    let share = case
        .share(case.methods.all.iter().map(|method| method.interpreted).sum())
        .filter(|_| has_tiers);
    let evidence = [
        Some(first.time.map_or("the VM says so".to_owned(), |time| {
            format!("the VM first says so at {}", duration(time))
        })),
        capacity.map(|capacity| format!("the cache holds {}", bytes(capacity))),
        share.map(|share| format!("{} of the samples are in the interpreter", percent(share))),
    ];
    let vm = profile.sources[first.source as usize]
        .vm
        .as_ref()
        .map(jitlens_model::VmId::as_str)
        .unwrap_or_default();
    let headline = "The code cache filled up, and the JIT stopped compiling".to_owned();
    let evidence = evidence.into_iter().flatten().collect();
    Ok(vec![Finding {
        share,
        ..Finding::new(
            Kind::CodeCacheFull,
            headline,
            evidence,
            remedies::of(Kind::CodeCacheFull, vm),
        )
    }])
}
