//! Compiling takes a large share of the run.

use jitlens_model::{Activity, Nanos};

use super::shared::case::{Case, Lack, WARM_UP};
use super::shared::check::{Check, Found};
use super::shared::cost::Cost;
use crate::words::percent;

pub(super) const CHECK: Check = Check { id: "compile-heavy", needs: &[], run };

const REMEDY: &str =
    "Reuse compiled code, raise the threshold for compiling, or keep the process alive longer.";
const HEAVY_SHARE: f64 = 0.3;
/// Below this share of a whole process, optimised code saves more time than making it takes.
const UNREPAID_SHARE: f64 = 0.5;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let cost = Cost::of(case, Activity::Compile)?;
    if !cost.is_at_least(HEAVY_SHARE) {
        return Ok(());
    }
    let vm = case.study.vm();
    // With no times, the usual sample a millisecond stands in.
    let length = case.length().or(case.samples().map(|samples| (samples * 1e6) as Nanos));
    let excuse = if length.is_none_or(|it| case.if_idle(it) < WARM_UP) {
        Some("which is usual in a run of under 10 s")
    } else if !case.profile.manifests.is_empty() && cost.share < UNREPAID_SHARE {
        Some("which the faster code probably repays")
    } else {
        None
    };
    if let Some(excuse) = excuse
        && vm.is_some_and(|vm| vm.jit.warms_up)
    {
        let mut note = format!("compiling takes {} of the time, {excuse}", percent(cost.share));
        if vm.is_some_and(|vm| !vm.runtimes.is_empty()) {
            note += "; `jitlens tune` times the settings that can shorten such a run";
        }
        found.notes.push(note);
        return Ok(());
    }
    let mut finding = cost.finding(CHECK.id, "Compiling", case.remedy(CHECK.id, REMEDY));
    finding.leads_to.push("long-compile-queue");
    found.findings.push(finding);
    Ok(())
}
