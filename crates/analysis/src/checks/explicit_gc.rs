//! The program asks for collections, and stands still for them.

use jitlens_model::runtime::{GcCause, metrics};
use jitlens_model::{Nanos, Signal};

use super::shared::case::{Case, Lack, SECOND, remedy_for_reason, total};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::{duration, plural};

pub(super) const CHECK: Check = Check { id: "explicit-gc", needs: &[Signal::Collections], run };

const REMEDY: &str = "Remove the call. The VM collects by itself when it needs room.";
const LEAST_SHARE: f64 = 0.1;
const LEAST_PAUSES: Nanos = SECOND / 5;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let explicit = case.collections().filter(|it| it.cause == GcCause::Explicit);
    let paused = total(explicit.clone().map(|collection| collection.paused));
    let share = case.share_of_length(paused);
    if share < LEAST_SHARE || case.if_idle(paused) < LEAST_PAUSES {
        return Ok(());
    }
    let usual = case.remedy(CHECK.id, REMEDY);
    let remedy = remedy_for_reason(case.study.vm(), "explicit-gc-by", &longest_call(case), usual);
    let predicate = "forces full garbage collections";
    let mut finding = match case.main_culprit(metrics::EXPLICIT_GC) {
        Some((culprit, _)) => Finding::at(case.profile, culprit, CHECK.id, predicate, remedy),
        None => Finding::new(CHECK.id, format!("The program {predicate}"), remedy),
    };
    finding.costs(share);
    finding.leads_to = vec!["gc-heavy"];
    let collections = plural(explicit.count() as u64, "collection");
    finding.saw(format!("{collections} that it asked for stopped it for {}", duration(paused)));
    found.findings.push(finding);
    Ok(())
}

/// The names in the stack of the longest call. The library may have made it for the user.
fn longest_call(case: &Case<'_>) -> String {
    let profile = case.profile;
    let longest = case.rows(metrics::EXPLICIT_GC).max_by_key(|&(_, time)| time);
    let frames = longest.into_iter().flat_map(|(sample, _)| profile.frames_of(sample.stack));
    frames.map(|frame| profile.spelling(frame)).collect::<Vec<_>>().join(" ")
}
