//! A new thread is started for each small task.

use jitlens_model::Signal;
use jitlens_model::runtime::metrics;

use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::count;

pub(super) const CHECK: Check = Check { id: "thread-churn", needs: &[Signal::ThreadStarts], run };

const REMEDY: &str = "Hand the tasks to one thread pool that lives as long as the program.";
const LEAST_THREADS: u64 = 1_000;
/// The least CPU time that starting and ending a thread takes.
const THREAD_NANOS: f64 = 50_000.0;
const LEAST_SHARE: f64 = 0.1;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    for culprit in case.culprits(case.rows(metrics::THREAD_STARTS)) {
        if culprit.weight >= LEAST_THREADS
            && let Some(cost) = case.share_of_cpu(culprit.weight as f64 * THREAD_NANOS)
            && cost >= LEAST_SHARE
        {
            let predicate = format!("starts {} threads", count(culprit.weight));
            let remedy = case.remedy(CHECK.id, REMEDY);
            let mut finding = Finding::at(case.profile, culprit, CHECK.id, &predicate, remedy);
            finding.costs(cost);
            finding.saw("the cost is an estimate, at 50 µs of CPU time for each thread");
            found.findings.push(finding);
        }
    }
    Ok(())
}
