//! What the JIT did on each side.

use std::collections::BTreeSet;

use jitlens_model::Profile;
use jitlens_model::jit::{JitCoverage, JitKind};
use serde::Serialize;

/// One count of the JIT's, as a mean over each side's runs. It is not tested for significance.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CountChange {
    /// `compilations`, a level's label, `failed` or `deopts`.
    pub name: String,
    /// `None` if the files before cannot record it.
    pub before: Option<f64>,
    /// `None` if the files after cannot record it.
    pub after: Option<f64>,
}

pub(super) fn compare(before: &[&Profile], after: &[&Profile]) -> Vec<CountChange> {
    let profiles = || before.iter().chain(after);
    if !profiles().any(|profile| profile.has_jit()) {
        return Vec::new();
    }
    let change = |name: &str,
                  is_recorded: fn(&JitCoverage) -> bool,
                  counts: &dyn Fn(&Profile, &JitKind) -> bool| {
        let count = |profile: &&Profile| {
            let is_known =
                profile.sources.iter().filter_map(|source| source.jit.as_ref()).any(is_recorded);
            is_known.then(|| {
                profile.jit.iter().filter(|event| counts(profile, &event.kind)).count() as f64
            })
        };
        let mean = |runs: &[&Profile]| {
            runs.iter().map(count).sum::<Option<f64>>().map(|sum| sum / runs.len() as f64)
        };
        CountChange { name: name.to_owned(), before: mean(before), after: mean(after) }
    };
    fn level<'a>(profile: &'a Profile, kind: &JitKind) -> Option<(u8, &'a str)> {
        let JitKind::Compiled(compilation) = kind else { return None };
        Some((profile.tiers[compilation.tier].rank, profile.tier_label(compilation.tier)))
    }

    let levels: BTreeSet<_> = profiles()
        .flat_map(|profile| profile.jit.iter().filter_map(|event| level(profile, &event.kind)))
        .collect();
    let mut changes =
        vec![change("compilations", |_| true, &|profile, kind| level(profile, kind).is_some())];
    changes.extend(
        levels
            .into_iter()
            .map(|one| change(one.1, |_| true, &|profile, kind| level(profile, kind) == Some(one))),
    );
    changes.push(change("failed", |coverage| coverage.failures, &|_, kind| {
        matches!(kind, JitKind::Failed { .. })
    }));
    changes.push(change("deopts", |coverage| coverage.deopts, &|_, kind| {
        matches!(kind, JitKind::Deopt { .. })
    }));
    changes
}
