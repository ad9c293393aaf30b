//! Collecting garbage takes a large share of the run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jitlens_model::{Activity, Column, FunctionId, FunctionKind, Sample, StackId};
use jitlens_vm::Rules;

use super::shared::case::{Case, Lack, remedy};
use super::shared::check::{Check, Found};
use super::shared::cost::Cost;
use crate::stacks::measure::Measure;
use crate::words::percent;

pub(super) const CHECK: Check = Check { id: "gc-heavy", needs: &[], run };

const REMEDY: &str = "Allocate less, or give the heap more room.";
const HEAVY_SHARE: f64 = 0.2;
/// The part of the cost for which one function is named as guilty.
const GUILTY_SHARE: f64 = 0.5;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let cost = Cost::of(case, Activity::Gc)?;
    if !cost.is_at_least(HEAVY_SHARE) {
        return Ok(());
    }
    let suspect = suspect(case, &cost);
    let remedy = remedy(case.study.vm(), CHECK.id, REMEDY);
    let mut finding = cost.finding(CHECK.id, "Collecting garbage", remedy);
    if let Some((function, evidence)) = suspect {
        let name = case.profile.name(function);
        finding.headline += &format!(", mostly for {name}");
        finding.saw(format!("{name} {evidence}"));
        finding.blame(case.profile, function);
    }
    found.findings.push(finding);
    Ok(())
}

/// The function that most of the garbage is due to, and what shows that.
fn suspect(case: &Case<'_>, cost: &Cost) -> Option<(FunctionId, String)> {
    let rules = case.study.rules();
    if let Ok(bytes) = case.study.measure_named(Some("alloc")) {
        let (function, share) = guilty(&bytes, rules, |_| true)?;
        return Some((function, format!("allocates {} of the bytes", percent(share))));
    }
    if !cost.is_sampled {
        return None;
    }
    let classifier = case.study.classifier();
    let (function, share) = guilty(case.time().ok()?, rules, |it| classifier.is(it, Activity::Gc))?;
    Some((function, format!("is the caller in {} of the collector's samples", percent(share))))
}

/// The program's function that is nearest the leaf in most of the wanted samples, if it is in
/// enough of them, and its share.
fn guilty(
    measure: &Measure,
    rules: &Rules,
    is_wanted: impl Fn(&Sample) -> bool,
) -> Option<(FunctionId, f64)> {
    let profile = measure.profile();
    let is_own = profile.functions.map(|function| {
        function.kind == FunctionKind::Managed && !rules.is_library(&profile.strings[function.name])
    });
    let mut nearest = Column::<StackId, Option<FunctionId>>::default();
    for stack in profile.stacks.values() {
        let function = profile.frames[stack.frame].function;
        let callers = stack.parent.and_then(|parent| nearest[parent]);
        nearest.push(if is_own[function] { Some(function) } else { callers });
    }
    let mut weights = BTreeMap::<FunctionId, u64>::new();
    let mut total = 0;
    for (sample, weight) in measure.samples().filter(|(sample, _)| is_wanted(sample)) {
        total += weight;
        if let Some(function) = nearest[sample.stack] {
            *weights.entry(function).or_default() += weight;
        }
    }
    let (function, weight) =
        weights.into_iter().max_by_key(|&(id, weight)| (weight, Reverse(profile.name(id))))?;
    let share = weight as f64 / total as f64;
    (share >= GUILTY_SHARE).then_some((function, share))
}
