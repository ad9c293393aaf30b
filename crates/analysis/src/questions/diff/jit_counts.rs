//! What the JIT did on each side.

use std::collections::BTreeSet;

use jitlens_model::jit::JitKind;
use jitlens_model::{Profile, Signal};
use serde::Serialize;

use crate::Study;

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

/// A tier's rank and label, which are the same in every run.
type Level<'a> = (u8, &'a str);

#[derive(Clone, Copy)]
enum Count<'a> {
    Compilations,
    AtLevel(Level<'a>),
    Failures,
    Deopts,
}

pub(super) fn compare(before: &[&Study], after: &[&Study]) -> Vec<CountChange> {
    let profiles: Vec<&Profile> = before.iter().chain(after).map(|it| it.profile()).collect();
    if !profiles.iter().any(|profile| profile.has_jit()) {
        return Vec::new();
    }
    let mut levels = BTreeSet::new();
    for profile in profiles {
        levels.extend(profile.jit.iter().filter_map(|event| level(profile, &event.kind)));
    }
    let mut counts = vec![Count::Compilations];
    counts.extend(levels.into_iter().map(Count::AtLevel));
    counts.extend([Count::Failures, Count::Deopts]);

    let mut changes = Vec::new();
    for count in counts {
        let name = count.name().to_owned();
        changes.push(CountChange { name, before: count.mean(before), after: count.mean(after) });
    }
    changes
}

/// `None` unless the event is a compilation.
fn level<'a>(profile: &'a Profile, kind: &JitKind) -> Option<Level<'a>> {
    let tier = kind.compilation()?.tier;
    Some((profile.tiers[tier].rank, profile.tier_label(tier)))
}

impl<'a> Count<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Compilations => "compilations",
            Self::AtLevel((_, label)) => label,
            Self::Failures => "failed",
            Self::Deopts => "deopts",
        }
    }

    /// `None` if any run cannot record it.
    fn mean(self, runs: &[&Study]) -> Option<f64> {
        let signal = match self {
            Self::Compilations | Self::AtLevel(_) => Signal::JitLog,
            Self::Failures => Signal::Failures,
            Self::Deopts => Signal::Deopts,
        };
        let mut sum = 0;
        for profile in runs.iter().map(|run| run.profile()) {
            if !profile.records(signal) {
                return None;
            }
            sum += profile.jit.iter().filter(|event| self.includes(profile, &event.kind)).count();
        }
        Some(sum as f64 / runs.len() as f64)
    }

    fn includes(self, profile: &Profile, kind: &JitKind) -> bool {
        match self {
            Self::Compilations => kind.compilation().is_some(),
            Self::AtLevel(wanted) => level(profile, kind) == Some(wanted),
            Self::Failures => matches!(kind, JitKind::Failed { .. }),
            Self::Deopts => matches!(kind, JitKind::Deopt { .. }),
        }
    }
}
