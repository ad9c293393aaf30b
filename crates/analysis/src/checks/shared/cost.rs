//! What one of the VM's own activities costs.

use jitlens_model::{Activity, Basis, Nanos};

use super::case::{Case, Lack, SECOND, total};
use super::finding::Finding;
use crate::words::{duration, percent};

/// Less than this is start-up, whatever its share.
const LEAST_SAMPLES: f64 = 200.0;
const LEAST_TIME: Nanos = SECOND / 5;

pub(crate) struct Cost {
    activity: Activity,
    pub(crate) share: f64,
    /// Whether there is enough of it to judge by.
    is_solid: bool,
    /// Whether the samples show it, and not the file's other records.
    pub(crate) is_sampled: bool,
    pub(crate) evidence: String,
}

impl Cost {
    pub(crate) fn of(case: &Case<'_>, activity: Activity) -> Result<Self, Lack> {
        let cost = match (sampled(case, activity), used(case, activity)) {
            // A sampler of one thread misses the VM's helper threads, which `split` counts.
            (Some(_), Some(used)) => Some(Self { is_sampled: true, ..used }),
            (sampled, used) => sampled.or(used),
        };
        if let Some(cost) = cost.or_else(|| recorded(case, activity)) {
            return Ok(cost);
        }
        if activity == Activity::Gc
            && let Some(cost) = paused(case)
        {
            return Ok(cost);
        }
        case.time()?;
        Err(Lack("the samples do not show that work"))
    }

    pub(crate) fn is_at_least(&self, share: f64) -> bool {
        self.is_solid && self.share >= share
    }

    /// `work` opens the headline: "Compiling".
    pub(crate) fn finding(self, kind: &'static str, work: &str, remedy: &str) -> Finding {
        let headline = format!("{work} takes {} of the time", percent(self.share));
        let mut finding = Finding::new(kind, headline, remedy);
        finding.share = Some(self.share);
        finding.cost = Some(self.share);
        finding.heavy = Some(self.activity);
        finding.saw(self.evidence);
        finding
    }
}

fn sampled(case: &Case<'_>, activity: Activity) -> Option<Cost> {
    let measure = case.time().ok()?;
    let weights = case.study.activities().ok()?;
    // A timed trace holds only the kinds of work that were traced, so its total is not the run.
    if measure.metric.basis == Basis::Timed || !weights.is_measured[activity as usize] {
        return None;
    }
    let of_all = measure.share(weights.get(activity));
    let idle = measure.share(weights.get(Activity::Idle));
    let share = (of_all / (1.0 - idle).max(f64::MIN_POSITIVE)).min(1.0);
    let which = if idle > 0.0 { " that are not idle" } else { "" };
    Some(Cost {
        activity,
        share,
        is_solid: case.samples().is_none_or(|samples| samples * of_all >= LEAST_SAMPLES),
        is_sampled: true,
        evidence: format!("it is {} of the samples{which}", percent(share)),
    })
}

/// From the CPU time in a recording's manifest, less the recorder's.
fn used(case: &Case<'_>, activity: Activity) -> Option<Cost> {
    let cpu = case.study.cpu()?;
    let (time, whole) = (cpu.get(activity) as Nanos, cpu.without_recorder().max(1) as Nanos);
    Some(Cost {
        activity,
        evidence: format!("{} of {} of CPU time", duration(time), duration(whole)),
        share: time as f64 / whole as f64,
        is_solid: time >= LEAST_TIME,
        is_sampled: false,
    })
}

/// From the files' other records, for a profiler that never samples this work.
fn recorded(case: &Case<'_>, activity: Activity) -> Option<Cost> {
    let (mut time, mut whole): (Nanos, Nanos) = (0, 0);
    let mut origin = None;
    for cost in case.profile.sources.iter().flat_map(|source| &source.unsampled) {
        if let Some(out_of @ 1..) = cost.out_of
            && cost.activity == activity
        {
            time = time.saturating_add(cost.time);
            whole = whole.saturating_add(out_of);
            origin.get_or_insert(&cost.origin);
        }
    }
    Some(Cost {
        activity,
        evidence: format!("{} of {}: {}", duration(time), duration(whole), origin?),
        share: (time as f64 / whole as f64).clamp(0.0, 1.0),
        is_solid: time >= LEAST_TIME,
        is_sampled: false,
    })
}

/// From the collections themselves, as a GC log or a part of a recording has them.
pub(crate) fn paused(case: &Case<'_>) -> Option<Cost> {
    case.collections().next()?;
    let time = total(case.collections().map(|collection| collection.paused));
    Some(Cost {
        activity: Activity::Gc,
        evidence: format!("pauses take {} of {}", duration(time), duration(case.length()?)),
        share: case.share_of_length(time),
        is_solid: case.if_idle(time) >= LEAST_TIME,
        is_sampled: false,
    })
}
