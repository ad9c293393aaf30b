//! Stacks, and the samples that give them weight.

use serde::{Deserialize, Serialize};

use crate::graph::CallGraph;
use crate::{Activity, Amount, FrameId, Nanos, Pid, StackId, ThreadId};

/// A frame under its callers. A parent always has a lower id than its children, so totals are one
/// backward loop over the stacks and inherited state is one forward loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stack {
    pub parent: Option<StackId>,
    pub frame: FrameId,
}

/// What a metric's values are counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unit {
    /// Samples, instructions, calls or other events.
    Count,
    /// Time, whatever unit the file used.
    Nanoseconds,
    /// Memory.
    Bytes,
}

/// How a metric was measured, which decides what noise it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// From samples, so it has sampling error.
    Sampled,
    /// From a clock read around each call.
    Timed,
    /// Counted.
    Exact,
}

/// One of the measures that a file holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metric {
    /// What `--metric` takes, such as `samples` or `cpu-clock`.
    pub name: String,
    /// What its values are counted in.
    pub unit: Unit,
    /// How it was measured.
    pub basis: Basis,
}

impl Metric {
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, unit: Unit, basis: Basis) -> Self {
        Self { name: name.into(), unit, basis }
    }

    /// The number of samples. Statistics look for it beside any other sampled metric of a table.
    #[doc(hidden)]
    pub fn samples() -> Self {
        Self::new("samples", Unit::Count, Basis::Sampled)
    }

    #[doc(hidden)]
    pub fn adds_to(&self, other: &Self) -> bool {
        self.name == other.name && self.unit == other.unit
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    pub stack: StackId,
    pub thread: Option<ThreadId>,
    /// An importer sets it only where one file has several processes; else it is the source's.
    pub pid: Option<Pid>,
    /// Since the recording's zero.
    pub time: Option<Nanos>,
    /// What the VM itself says that it was doing. This overrides the built-in rules.
    pub activity: Option<Activity>,
}

impl Sample {
    pub fn of(stack: StackId) -> Self {
        Self { stack, thread: None, pid: None, time: None, activity: None }
    }
}

/// One metric's value for each row of a table. Values are integers, so that sums are exact in any
/// order.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    pub metric: Metric,
    /// The values are scaled by ten to this power. It is the same wherever the metric occurs in a
    /// profile.
    pub decimals: u8,
    pub values: Vec<u64>,
}

impl Weights {
    pub fn amount(&self, value: u64) -> Amount {
        Amount::new(value, self.decimals)
    }
}

/// The samples of one kind of event.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    pub rows: Vec<Sample>,
    pub weights: Vec<Weights>,
    /// Where the file has callers and callees but no stacks: that graph. The rows' stacks are then
    /// estimates.
    pub graph: Option<CallGraph>,
}

impl Samples {
    /// Keeps only the rows that meet a condition, with their weights.
    pub fn retain(&mut self, is_kept: impl Fn(&Sample) -> bool) {
        for column in &mut self.weights {
            let mut rows = self.rows.iter();
            column.values.retain(|_| rows.next().is_some_and(&is_kept));
        }
        self.rows.retain(is_kept);
    }
}
