//! Which of `doctor`'s findings are new, and which are gone.

use serde::Serialize;

use super::answer::ActivityChange;
use crate::Study;
use crate::questions::doctor::{Doctor, Finding, doctor, is_found_by};

/// The findings that only one side has.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FindingChanges {
    /// Those of most runs after, and of no run before.
    pub new: Vec<Finding>,
    /// Those of most runs before, and of no run after.
    pub gone: Vec<Finding>,
}

pub(super) fn compare(
    before: &[&Study],
    after: &[&Study],
    activities: &[ActivityChange],
) -> FindingChanges {
    let (Some(before), Some(after)) = (examine(before), examine(after)) else {
        return FindingChanges::default();
    };
    let (mut new, mut gone) = (only_in(&after, &before), only_in(&before, &after));
    new.retain(|finding| !is_of_steady_activity(finding, activities));
    gone.retain(|finding| !is_of_steady_activity(finding, activities));
    FindingChanges { new, gone }
}

/// The collector's share also falls below `doctor`'s threshold when the program gets slower.
fn is_of_steady_activity(finding: &Finding, activities: &[ActivityChange]) -> bool {
    let Some(heavy) = finding.heavy else { return false };
    activities.iter().any(|it| it.name == heavy.name() && !it.change.significant)
}

/// `None` if a run has nothing to examine.
fn examine(runs: &[&Study]) -> Option<Vec<Doctor>> {
    runs.iter().map(|run| doctor(run).ok()).collect()
}

fn only_in(side: &[Doctor], other: &[Doctor]) -> Vec<Finding> {
    let mut found: Vec<Finding> = Vec::new();
    for finding in side.iter().flat_map(|run| &run.findings) {
        let runs_with_it = side.iter().filter(|run| has(&run.findings, finding)).count();
        // A run that could not have shown the trouble is no evidence that it was not there.
        let is_ruled_out = |run: &Doctor| {
            !has(&run.findings, finding)
                && !run.unchecked.iter().any(|check| is_found_by(finding.kind, check.kind))
        };
        if 2 * runs_with_it > side.len() && other.iter().all(is_ruled_out) && !has(&found, finding)
        {
            found.push(finding.clone());
        }
    }
    found
}

/// Lines move when a file is edited, so they are not compared.
fn has(findings: &[Finding], wanted: &Finding) -> bool {
    findings.iter().any(|it| it.kind == wanted.kind && it.function == wanted.function)
}
