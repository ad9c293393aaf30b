//! CPU time by what it was used for.

use indexmap::IndexMap;
use jitlens_model::Activity;

use crate::words::percent;

/// A smaller share is not worth a note.
const NOTABLE: f64 = 0.05;

/// The reason of the parts that samples show.
pub(super) const SAMPLED: &str = "the samples, scaled to their threads' CPU time";

/// Where a stretch of CPU time went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Use {
    /// An index into the classifier's activities.
    Activity(usize),
    /// Starting, running and stopping the recorder.
    Recorder,
    /// No sample shows it.
    Missed,
}

impl From<Activity> for Use {
    fn from(activity: Activity) -> Self {
        Self::Activity(activity as usize)
    }
}

#[derive(Default)]
pub(crate) struct CpuSplit {
    /// By use, and by what shows that use, in words.
    pub(crate) parts: IndexMap<(Use, String), u64>,
    /// The part of what was missed that is on helper threads, which the sampler never looks at.
    pub(crate) missed_on_helpers: u64,
}

impl CpuSplit {
    pub(crate) fn total(&self) -> u64 {
        self.parts.values().fold(0, |sum, &time| sum.saturating_add(time))
    }

    pub(crate) fn get(&self, wanted: impl Into<Use>) -> u64 {
        let wanted = wanted.into();
        let parts = self.parts.iter().filter(|((used_for, _), _)| *used_for == wanted);
        parts.fold(0, |sum, (_, &time)| sum.saturating_add(time))
    }

    /// What the program would have used without a recorder.
    pub(crate) fn without_recorder(&self) -> u64 {
        self.total() - self.get(Use::Recorder)
    }

    /// The time that the samples stand for.
    pub(crate) fn sampled(&self) -> u64 {
        let parts = self.parts.iter().filter(|((_, reason), _)| reason == SAMPLED);
        parts.fold(0, |sum, (_, &time)| sum.saturating_add(time))
    }

    /// The parts that have no stack. A use may have several.
    pub(crate) fn unsampled(&self) -> impl Iterator<Item = (Use, u64)> {
        let parts = self.parts.iter().filter(|((_, reason), _)| reason != SAMPLED);
        parts.map(|(&(used_for, _), &time)| (used_for, time))
    }

    /// Says how much of the CPU time is in no sample, if that is much.
    pub(crate) fn note_on_missed(&self) -> Option<String> {
        let share = self.get(Use::Missed) as f64 / self.without_recorder().max(1) as f64;
        if share < NOTABLE {
            return None;
        }
        let missed = self.parts.iter().filter(|((used_for, _), _)| *used_for == Use::Missed);
        let ((_, reason), _) = missed.max_by_key(|&(_, time)| time)?;
        Some(format!(
            "the samples miss {} of the CPU time, less the recorder's: {reason}; `perf record` sees all",
            percent(share)
        ))
    }

    pub(super) fn add(&mut self, used_for: impl Into<Use>, reason: &str, time: u64) {
        if time > 0 {
            let sum = self.parts.entry((used_for.into(), reason.to_owned())).or_default();
            *sum = sum.saturating_add(time);
        }
    }
}
