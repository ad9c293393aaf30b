//! A hot read of a property meets objects of so many shapes that it is looked up each time.

use jitlens_model::Signal;
use jitlens_vm::v8::Work;

use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::slow_paths::{SlowPaths, finding};
use crate::words::{percent, plural};

pub(super) const CHECK: Check = Check { id: "many-shapes", needs: &[Signal::Samples], run };

/// What is spread over many functions has no one fix, and gets a note from this share on.
const NOTED_SHARE: f64 = 0.03;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let paths = SlowPaths::with_true_callers(case)?;
    let costly = paths.costly(|stack| stack.is_in(Work::MegamorphicRead));
    for &culprit in &costly {
        let predicate = "reads properties from objects of many shapes, so each read is a lookup";
        let mut finding = finding(case, culprit, CHECK.id, predicate);
        let share = percent(finding.rank());
        finding.saw(format!("{share} of the samples are in its megamorphic reads"));
        found.findings.push(finding);
        found.rests_on_stacks = true;
    }
    let all = paths.culprits(|stack| stack.is_in(Work::MegamorphicRead));
    let weight = all.iter().map(|culprit| culprit.weight).sum();
    if costly.is_empty() && case.is_at_least(weight, NOTED_SHARE, 100.0) {
        found.notes.push(format!(
            "reads from objects of many shapes take at least {} of the time, spread over {}; \
             the most is {}, in {}",
            percent(case.share(weight).unwrap_or_default()),
            plural(all.len() as u64, "function"),
            percent(case.share(all[0].weight).unwrap_or_default()),
            case.profile.name(all[0].function),
        ));
    }
    Ok(())
}
