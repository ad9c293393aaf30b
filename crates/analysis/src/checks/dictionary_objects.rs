//! Hot code works on objects that the VM has turned into hash tables.
//!
//! Optimised code reads an object of a known shape in line, and one of many shapes through the
//! megamorphic stub. It goes through the ordinary inline cache when the object has no fixed layout.

use jitlens_model::Signal;
use jitlens_model::caches::Dictionary;
use jitlens_vm::v8::Work;

use super::cache_sites::{self, Sites};
use super::shared::case::{Case, Lack, remedy_for_reason};
use super::shared::check::{Check, Found};
use super::slow_paths::{SlowPaths, SlowStack, finding};
use crate::words::percent;

pub(super) const CHECK: Check = Check { id: "dictionary-objects", needs: &[Signal::Samples], run };

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let paths = SlowPaths::with_true_callers(case)?;
    // Writes alone show nothing, since megamorphic ones use the same stub.
    for mut culprit in paths.costly(|stack| is_optimised_in(stack, Work::CachedRead)) {
        culprit.weight +=
            paths.weight_in(culprit.function, |stack| is_optimised_in(stack, Work::CachedWrite));
        let sites = Sites::of(case, culprit.function, |site| site.dictionary.is_some());
        let site = sites.likeliest(case, culprit);
        culprit.line = site.map(|site| site.place.line).or(culprit.line);
        let predicate = "works on objects in dictionary mode, so each access is a hash lookup";
        let mut finding = finding(case, culprit, CHECK.id, predicate);
        finding.saw(format!(
            "it is optimised, and yet {} of the samples are in its inline caches",
            percent(finding.rank())
        ));
        if let Some(site) = site
            && let Some(Dictionary { reason, place }) = &site.dictionary
        {
            finding.saw(format!(
                "{} meets an object that became a dictionary in {} ({reason})",
                cache_sites::access(site),
                cache_sites::place(place)
            ));
            let usual = case.remedy(CHECK.id, "");
            finding.remedy = remedy_for_reason(case.study.vm(), CHECK.id, reason, usual).to_owned();
        }
        cache_sites::note_if_absent(case, found);
        found.findings.push(finding);
        found.rests_on_stacks = true;
    }
    Ok(())
}

fn is_optimised_in(stack: &SlowStack, work: Work) -> bool {
    stack.is_optimised && stack.is_in(work)
}
