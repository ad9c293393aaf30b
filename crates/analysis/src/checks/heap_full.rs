//! Live data fills the heap, so that collections follow one another and free little.

use jitlens_model::Signal;
use jitlens_model::runtime::{Collection, GcCause, metrics};

use super::shared::case::{Case, Lack, total};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::{bytes, duration, percent, plural};

pub(super) const CHECK: Check = Check { id: "heap-full", needs: &[Signal::Collections], run };

const REMEDY: &str =
    "Keep less alive: bound the collection that grows, or remove what is done with.";
/// The generational collectors have about two thirds of the heap for old objects.
const FULL_SHARE: f64 = 0.6;
const LEAST_COLLECTIONS: usize = 3;
/// A partial collection leaves garbage behind too. It shows live data only as one of so many in a
/// row, up to the last, that leave this much.
const STAYS_FULL_SHARE: f64 = 0.75;
const LEAST_IN_A_ROW: usize = 20;
const LEAST_SHARE: f64 = 0.15;
/// Fewer sampled objects than this point at no one.
const LEAST_OBJECTS: u64 = 10;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let limit = case.heap_limit().ok_or(Lack("the input does not give the heap's limit"))?;
    let futile = futile_collections(case, limit);
    let paused = total(futile.iter().map(|collection| collection.paused));
    let (count, share) = (futile.len(), case.share_of_length(paused));
    if count < LEAST_COLLECTIONS || share < LEAST_SHARE {
        return Ok(());
    }
    let live = futile.iter().filter_map(|collection| collection.heap_after).max().unwrap_or(0);
    let headline = "Live data fills the heap, so the collector runs again and again";
    let mut finding = Finding::new(CHECK.id, headline, case.remedy(CHECK.id, REMEDY));
    finding.costs(share);
    finding.leads_to = vec!["gc-heavy", "humongous-allocation"];
    finding.saw(format!(
        "{} took {}, and left up to {} in use of at most {}",
        plural(count as u64, "collection"),
        duration(paused),
        bytes(live),
        bytes(limit)
    ));
    if let Some((culprit, share)) = case.main_culprit(metrics::OLD_OBJECTS)
        && culprit.weight >= LEAST_OBJECTS
    {
        let (name, share) = (case.profile.name(culprit.function), percent(share));
        finding.headline = format!("What {name} allocates stays alive, and fills the heap");
        finding.blame_line(case.profile, culprit.function, culprit.line);
        finding.saw(format!("it made {share} of the sampled objects that were alive at the end"));
    }
    found.findings.push(finding);
    Ok(())
}

fn futile_collections(case: &Case<'_>, limit: u64) -> Vec<Collection> {
    let leaves = |it: &Collection, share| it.heap_after >= Some((share * limit as f64) as u64);
    let mut all: Vec<_> = case.collections().filter(|it| it.cause != GcCause::Explicit).collect();
    let in_a_row = all.iter().rev().take_while(|it| leaves(it, STAYS_FULL_SHARE)).count();
    let last = all.split_off(all.len() - if in_a_row >= LEAST_IN_A_ROW { in_a_row } else { 0 });
    all.retain(|it| it.is_full && leaves(it, FULL_SHARE));
    [all, last].concat()
}
