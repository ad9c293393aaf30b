//! An array is read at a negative or fractional index.
//!
//! Such a number is no index, so the VM turns it into a string and looks for a property of that
//! name. From then on, every read at that place takes the generic path.

use jitlens_model::Signal;
use jitlens_model::caches::CacheSite;
use jitlens_vm::v8::Work;

use super::cache_sites::Sites;
use super::shared::blame::Culprit;
use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::slow_paths::{SlowPaths, SlowStack, finding};
use crate::words::percent;

pub(super) const CHECK: Check = Check { id: "invalid-index", needs: &[Signal::Samples], run };

/// No other read makes a string of its key, so a few samples are proof.
const LEAST_SAMPLES: f64 = 3.0;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let paths = SlowPaths::with_true_callers(case)?;
    for culprit in paths.costly(is_generic_read) {
        let sites = Sites::of(case, culprit.function, is_read_at_invalid_index);
        let site = sites.likeliest(case, culprit);
        let spelling = paths.weight_in(culprit.function, spells_its_key);
        if site.is_none() && !case.is_at_least(spelling, 0.0, LEAST_SAMPLES) {
            continue;
        }
        // Unlike the samples in the builtin, these have the line.
        let spellers = paths.culprits(spells_its_key);
        let line =
            spellers.iter().find(|it| it.function == culprit.function).and_then(|it| it.line);
        let line = site.map(|site| site.place.line).or(line);
        let predicate = "reads out of bounds, at a negative or fractional index, which slows \
                         every read at that place";
        let mut finding = finding(case, Culprit { line, ..culprit }, CHECK.id, predicate);
        let share = percent(finding.rank());
        finding.saw(format!("{share} of the samples are in its generic reads by key"));
        match site.and_then(|site| site.invalid_index.as_ref()) {
            Some(index) => finding.saw(format!("that line was seen to read at the index {index}")),
            None => finding.saw("some of them turn a number into the name of a property"),
        }
        found.findings.push(finding);
        found.rests_on_stacks = true;
    }
    Ok(())
}

fn is_read_at_invalid_index(site: &CacheSite) -> bool {
    !site.is_write && site.invalid_index.is_some()
}

fn is_generic_read(stack: &SlowStack) -> bool {
    stack.is_in(Work::MegamorphicKeyedRead) || stack.work.contains(&Work::SlowLookup)
}

fn spells_its_key(stack: &SlowStack) -> bool {
    stack.work.contains(&Work::NumberToString) && stack.work.contains(&Work::SlowLookup)
}
