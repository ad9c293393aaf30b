//! The answer of `diff`.

use jitlens_model::{Activity, Amount, Metric};
use serde::Serialize;

use super::faults::Fault;
use super::findings::FindingChanges;
use super::jit_counts::CountChange;
use super::time::Times;
use super::work::Work;
use crate::stacks::groups::Name;

/// How two sets of runs differ. Weights are means over a side's runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The number of runs before and after.
    pub runs: [usize; 2],
    /// Whether weights themselves were compared, or shares. `None` if only the JIT's counts were.
    pub work: Option<Work>,
    /// How long the command took. `None` unless every run is a whole recording of one.
    pub time: Option<Times>,
    /// What the weights measure: for recordings the CPU time that was really used. `None` if the
    /// inputs have no stacks.
    pub metric: Option<Metric>,
    /// The totals.
    pub total: Option<Change>,
    /// The weight after, for unchanged work that weighed 1 before: the relative length of windows,
    /// or the machine's relative speed.
    pub scale: f64,
    /// The standard deviation between two runs that was allowed for, as a fraction of a weight.
    pub allowance: f64,
    /// Each function's own weight: significant changes first, then by the size of the effect.
    pub functions: Vec<FunctionChange>,
    /// Whether those are the user's own functions, each with the library code that it calls.
    pub by_own: bool,
    /// The user's functions whose weight with all that they call changed significantly, where no
    /// row of theirs in `functions` says so.
    pub totals: Vec<FunctionChange>,
    /// The split on each side. Empty if no VM is recognised.
    pub activities: Vec<ActivityChange>,
    /// The JIT's counts. Empty if the inputs have no JIT events.
    pub jit: Vec<CountChange>,
    /// The findings that are new, and those that are gone.
    pub findings: FindingChanges,
    /// The runs that failed, were cut or are far too short. With any, do not rely on the rest.
    pub faults: Vec<Fault>,
    /// The limits of this answer.
    pub notes: Vec<String>,
}

impl Diff {
    /// The effect of compiling, if that is within its noise, and else 0.
    pub(crate) fn luck_in_compiling(&self) -> f64 {
        let row = self.activities.iter().find(|it| it.name == Activity::Compile.name());
        row.filter(|it| !it.change.significant).map_or(0.0, |it| it.change.effect)
    }
}

/// One weight on both sides.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The weight before.
    pub before: Amount,
    /// The weight after.
    pub after: Amount,
    /// The weight before over its total, from 0 to 1.
    pub before_share: f64,
    /// The weight after over its total, from 0 to 1.
    pub after_share: f64,
    /// The change that the scale does not explain, as a fraction of the total before. It is
    /// negative for a fall.
    pub effect: f64,
    /// Whether the change is beyond noise.
    pub significant: bool,
}

/// A function's weight on both sides.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FunctionChange {
    /// As the runs after spell it, if they have it.
    #[serde(flatten)]
    pub name: Name,
    /// Its weights.
    #[serde(flatten)]
    pub change: Change,
    /// Whether it became significantly more costly.
    pub regression: bool,
    /// More than 1 if the row lumps together functions that could not be told apart across the
    /// runs.
    pub members: usize,
    /// Whether it is significant only because the bytes that it allocates changed too.
    #[serde(skip)]
    pub(super) rests_on_bytes: bool,
}

/// An activity's weight on both sides.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ActivityChange {
    /// As `split` names it.
    pub name: String,
    /// Its weights.
    #[serde(flatten)]
    pub change: Change,
}
