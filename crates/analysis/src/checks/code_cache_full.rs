//! The JIT ran out of room for code.

use jitlens_model::Signal;
use jitlens_model::jit::{JitEvent, JitKind};

use super::shared::case::{Case, Lack, remedy};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::{bytes, duration, percent};

pub(super) const CHECK: Check = Check { id: "code-cache-full", needs: &[Signal::JitLog], run };

pub(super) const REMEDY: &str = "Give the JIT more room for code.";

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let profile = case.profile;
    let complaints = profile.jit.iter().filter(|event| is_complaint(case, event));
    let Some(first) = complaints.min_by_key(|event| (event.time.is_none(), event.time)) else {
        return case.require(Signal::CodeCache);
    };
    let headline = "The code cache filled up, and the JIT stopped compiling";
    let remedy = remedy(case.study.vm_of(first), CHECK.id, REMEDY);
    let mut finding = Finding::new(CHECK.id, headline, remedy);
    match first.time {
        Some(time) => finding.saw(format!("the VM first says so at {}", duration(time))),
        None => finding.saw("the VM says so"),
    }
    if let Some(capacity) = profile.jit.iter().find_map(capacity) {
        finding.saw(format!("the cache holds {}", bytes(capacity)));
    }
    if profile.frames.values().any(|frame| frame.tier.is_some()) {
        finding.share = case.share(case.methods().all.values().map(|it| it.interpreted).sum());
    }
    if let Some(share) = finding.share {
        finding.saw(format!("{} of the samples are in the interpreter", percent(share)));
    }
    found.findings.push(finding);
    Ok(())
}

fn is_complaint(case: &Case<'_>, event: &JitEvent) -> bool {
    match event.kind {
        JitKind::CodeCacheFull => true,
        JitKind::Failed { reason, .. } => {
            let vm = case.study.vm_of(event);
            vm.is_some_and(|vm| vm.is_lack_of_room(&case.profile.strings[reason]))
        }
        _ => false,
    }
}

fn capacity(event: &JitEvent) -> Option<u64> {
    match event.kind {
        JitKind::CodeCacheUse { capacity, .. } => capacity,
        _ => None,
    }
}
