//! Much of the run is in a regular expression that can backtrack exponentially.

use std::collections::BTreeSet;

use jitlens_model::Signal;
use jitlens_vm::v8::{has_nested_repetition, pattern_of};

use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::slow_paths::{SlowPaths, finding};
use crate::words::percent;

pub(super) const CHECK: Check = Check { id: "regexp-backtracking", needs: &[Signal::Samples], run };

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let paths = SlowPaths::of(case)?;
    let leaves: BTreeSet<_> = paths.stacks.iter().map(|stack| stack.leaf).collect();
    for leaf in leaves {
        let Some(pattern) = pattern_of(case.profile.name(leaf)) else { continue };
        if !has_nested_repetition(pattern) {
            continue;
        }
        for culprit in paths.costly(|stack| stack.leaf == leaf) {
            let predicate = "runs a regular expression whose nested repetition can backtrack \
                             exponentially";
            let mut finding = finding(case, culprit, CHECK.id, predicate);
            let share = percent(finding.rank());
            finding.saw(format!("{share} of the samples are in /{pattern}/"));
            found.findings.push(finding);
            found.rests_on_stacks = true;
        }
    }
    Ok(())
}
