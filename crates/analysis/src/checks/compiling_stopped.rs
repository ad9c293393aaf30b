//! The JIT gave up for the rest of the run, for another reason than a full code cache.

use jitlens_model::Signal;
use jitlens_model::jit::JitKind;

use super::shared::case::{Case, Lack, remedy};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::duration;

pub(super) const CHECK: Check = Check { id: "compiling-stopped", needs: &[Signal::JitLog], run };

const REMEDY: &str = "Give the process more memory outside its heap.";
/// Each compiler thread may still finish what it had begun.
const UNDER_WAY: usize = 16;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let events = &case.profile.jit;
    for (index, event) in events.iter().enumerate().filter(|(_, it)| it.function.is_none()) {
        let JitKind::Excluded { reason: Some(reason), .. } = event.kind else { continue };
        let later = events[index..].iter().filter(|it| it.source == event.source);
        if later.filter(|it| it.kind.compilation().is_some()).nth(UNDER_WAY).is_some() {
            continue;
        }
        let headline = "The JIT stopped compiling, so code that got hot later stays interpreted";
        let remedy = remedy(case.study.vm_of(event), CHECK.id, REMEDY);
        let mut finding = Finding::new(CHECK.id, headline, remedy);
        let when = event.time.map(|time| format!(" at {}", duration(time))).unwrap_or_default();
        finding.saw(format!("the VM says{when}: {}", &case.profile.strings[reason]));
        found.findings.push(finding);
        break;
    }
    Ok(())
}
