//! Arrays too large for the collector's regions are allocated again and again.

use jitlens_model::Signal;
use jitlens_model::runtime::{GcCause, metrics};

use super::shared::case::{Case, Lack, total};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::{bytes, count, percent};

pub(super) const CHECK: Check =
    Check { id: "humongous-allocation", needs: &[Signal::Collections], run };

const REMEDY: &str = "Allocate only the size that is needed, or reuse one buffer.";
const LEAST_COLLECTIONS: usize = 10;
const LEAST_SHARE: f64 = 0.15;
/// The VM clears each new array, which the samples miss. Memory is seldom faster than this.
const CLEARED_BYTES_PER_NANO: f64 = 10.0;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let caused = case.collections().filter(|it| it.cause == GcCause::Humongous);
    let (of_arrays, all) = (caused.clone().count(), case.collections().count());
    if of_arrays < LEAST_COLLECTIONS.max(all / 3) {
        return Ok(());
    }
    let Some((culprit, share_of_bytes)) = case.main_culprit(metrics::ALLOC) else { return Ok(()) };
    let missed = case.program_time().map_or(0.0, |time| time.missed);
    let clearing = missed.min(culprit.weight as f64 / CLEARED_BYTES_PER_NANO);
    let pauses = case.share_of_length(total(caused.map(|collection| collection.paused)));
    let least_cost = pauses + case.share_of_cpu(clearing).unwrap_or(0.0);
    // Fresh pages cost far more than clearing them, and then the missed time is all the evidence.
    let cost = pauses + case.share_of_cpu(missed).unwrap_or(0.0);
    if cost < LEAST_SHARE || least_cost < LEAST_SHARE / 3.0 {
        return Ok(());
    }
    let predicate = "allocates huge arrays again and again";
    let remedy = case.remedy(CHECK.id, REMEDY);
    let mut finding = Finding::at(case.profile, culprit, CHECK.id, predicate, remedy);
    finding.costs(cost.min(1.0));
    finding.leads_to = vec!["gc-heavy"];
    let (of_arrays, all) = (count(of_arrays as u64), count(all as u64));
    finding.saw(format!("{of_arrays} of {all} collections were started by a humongous object"));
    let (size, share) = (bytes(culprit.weight), percent(share_of_bytes));
    finding.saw(format!("it allocates {size}, which is {share} of all bytes"));
    finding.saw("the cost is those pauses, and the CPU time that the samples missed");
    found.findings.push(finding);
    Ok(())
}
