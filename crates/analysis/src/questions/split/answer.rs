//! The answer of `split`.

use jitlens_model::{Amount, Metric};
use serde::Serialize;

/// A profile's weight, divided into activities.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Split {
    /// What the weights measure.
    pub metric: Metric,
    /// The weight of all samples. The activities add up to it.
    pub total: Amount,
    /// The VMs that were recognised.
    pub vms: Vec<String>,
    /// The seven built-in activities, in a fixed order, then those of the user's rules. A
    /// split of CPU time ends with `recorder` and `missed`.
    pub activities: Vec<ActivityShare>,
    /// The application's weight by the kind of code that was running. Empty if the input does not
    /// tell.
    pub tiers: Vec<Part>,
    /// The weight spent in the kernel, over all activities. `None` if the input has no kernel
    /// frame.
    pub kernel: Option<Part>,
    /// The rules that claimed weight, heaviest first, and the user's that claimed none.
    pub rules: Vec<RuleShare>,
    /// What the VM's work outside the samples cost, from the file's other records.
    pub unsampled: Vec<UnsampledCost>,
    /// The wall time of each process, where the split is of the CPU time in a recording's manifest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<ProcessTime>,
    /// What this split cannot see, with remedies.
    pub notes: Vec<String>,
}

/// One activity's part of the total.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ActivityShare {
    /// `application`, `compile`, `gc`, `load`, `runtime`, `idle`, `unattributed`, or a name from
    /// the user's rules.
    pub name: String,
    /// Its weight.
    pub value: Amount,
    /// Its weight over the total, from 0 to 1.
    pub share: f64,
    /// The 95% interval of the share, for sampling error in this one run. `None` unless the metric
    /// is sampled.
    pub interval: Option<[f64; 2]>,
    /// False if the input cannot show this activity, so that its share says nothing.
    pub measured: bool,
}

/// A named part of the total.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// For a tier: `interpreted`, `baseline`, `compiled` (by an unnamed JIT), `optimised`,
    /// `native` or `unknown`.
    pub name: String,
    /// Its weight.
    pub value: Amount,
    /// Its weight over the profile's total, from 0 to 1.
    pub share: f64,
}

/// What one pattern claimed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleShare {
    /// The activity that it gives samples to.
    pub activity: String,
    /// Such as `frame ^llvm::`, or a reason in words.
    pub rule: String,
    /// The VM whose rule it is.
    pub vm: Option<String>,
    /// The weight that it claimed.
    pub value: Amount,
    /// That weight over the total, from 0 to 1.
    pub share: f64,
}

/// VM work that a profiler never samples, such as JFR's compiler threads.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UnsampledCost {
    /// The activity.
    pub activity: String,
    /// How long it took.
    pub time_ns: i64,
    /// Its share of what `origin` names, if the file tells.
    pub share: Option<f64>,
    /// Which records gave the figure, and what they measure.
    pub origin: String,
}

/// A process's wall time, and what its busiest thread did in that time.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProcessTime {
    /// Its id.
    pub pid: u64,
    /// Its main class, jar or script.
    pub title: String,
    /// From its start to its end.
    pub wall_ns: i64,
    /// How long the thread ran.
    pub running_ns: i64,
    /// How long it could have run, and no core was free.
    pub queued_ns: i64,
    /// The rest of the wall time, in which it slept, waited, or did not exist.
    pub waiting_ns: i64,
}

impl Split {
    /// The activity of this name, if there is one.
    pub fn activity(&self, name: &str) -> Option<&ActivityShare> {
        self.activities.iter().find(|activity| activity.name == name)
    }
}
