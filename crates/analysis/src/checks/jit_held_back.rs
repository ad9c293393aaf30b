//! A flag keeps the optimising compiler off a program that runs long enough to need it.

use jitlens_model::{Signal, TierClass};

use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::percent;

pub(super) const CHECK: Check =
    Check { id: "jit-held-back", needs: &[Signal::Flags, Signal::Samples], run };

/// Such flags help short jobs whose time is spread over much code. So the few hottest functions
/// must have much of the run.
const HOTTEST: usize = 5;
const HOT_SHARE: f64 = 0.5;
const HOT_SAMPLES: f64 = 100.0;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let Some(known) = case.study.vm().and_then(|vm| vm.reason(CHECK.id, &case.flags())) else {
        return Ok(());
    };
    let profile = case.profile;
    // A later flag may have undone it, or it is another process's.
    if profile.compilations().any(|(_, it)| profile.tiers[it.tier].class == TierClass::Optimised) {
        return Ok(());
    }
    let mut methods: Vec<_> = case.methods().all.values().collect();
    methods.sort_by_key(|method| std::cmp::Reverse(method.own));
    let weight = methods.iter().take(HOTTEST).map(|method| method.own).sum();
    if !case.is_at_least(weight, HOT_SHARE, HOT_SAMPLES) {
        return Ok(());
    }
    let headline = "A flag keeps the optimising compiler off, so the hot code is never optimised";
    let mut finding = Finding::new(CHECK.id, headline, &known.remedy);
    finding.share = case.share(weight);
    finding.saw(format!(
        "{} of the samples are in {} and the next {} functions, and no code was optimised",
        percent(finding.share.unwrap_or_default()),
        profile.name(methods[0].function),
        HOTTEST - 1
    ));
    found.findings.push(finding);
    Ok(())
}
