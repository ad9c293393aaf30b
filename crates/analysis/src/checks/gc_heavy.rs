//! Collecting garbage takes a large share of the run.

use jitlens_model::{Activity, Sample};

use super::shared::blame::{Blame, Culprit};
use super::shared::case::{Case, Lack};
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
    let mut remedy = case.remedy(CHECK.id, REMEDY);
    if suspect.is_some() {
        remedy = case.remedy("gc-heavy-at-line", remedy);
    }
    let mut finding = cost.finding(CHECK.id, "Collecting garbage", remedy);
    if let Some((culprit, evidence)) = suspect {
        let name = case.profile.name(culprit.function);
        finding.headline += &format!(", mostly for {name}");
        finding.saw(format!("{name} {evidence}"));
        finding.blame_line(case.profile, culprit.function, culprit.line);
    }
    found.findings.push(finding);
    Ok(())
}

/// The function that most of the garbage is due to, and what shows that.
fn suspect(case: &Case<'_>, cost: &Cost) -> Option<(Culprit, String)> {
    if let Ok(bytes) = case.study.measure_named(Some("alloc")) {
        let (culprit, share) = guilty(case, &bytes, |_| true)?;
        return Some((culprit, format!("allocates {} of the bytes", percent(share))));
    }
    if !cost.is_sampled {
        return None;
    }
    let classifier = case.study.classifier();
    let (culprit, share) = guilty(case, case.time().ok()?, |it| classifier.is(it, Activity::Gc))?;
    Some((culprit, format!("is the caller in {} of the collector's samples", percent(share))))
}

/// The user's function that is nearest the leaf in most of the wanted samples, if it is in enough
/// of them, and its share.
fn guilty(
    case: &Case<'_>,
    measure: &Measure,
    is_wanted: impl Fn(&Sample) -> bool,
) -> Option<(Culprit, f64)> {
    let mut blame = Blame::default();
    let mut total = 0;
    for (sample, weight) in measure.samples().filter(|(sample, _)| is_wanted(sample)) {
        total += weight;
        if let Some(own) = case.study.ownership().nearest_own(sample.stack) {
            blame.add(case.profile.leaf(own), weight);
        }
    }
    let culprit = *blame.culprits(case.profile).first()?;
    let share = culprit.weight as f64 / total as f64;
    (share >= GUILTY_SHARE).then_some((culprit, share))
}
