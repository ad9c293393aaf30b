//! What `timeline` is asked, and its answer.

use std::collections::BTreeMap;

use jitlens_model::jit::Compilation;
use jitlens_model::{Amount, Metric, Nanos};
use serde::Serialize;

/// What is measured of the compilations in an interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Quantity {
    #[default]
    Count,
    /// Elapsed nanoseconds.
    Time,
    /// Bytes of machine code.
    Size,
    /// The longest queue that a compilation at the level saw.
    Queue,
}

impl Quantity {
    pub(super) fn of(self, compilation: &Compilation) -> Option<u64> {
        match self {
            Self::Count => Some(1),
            Self::Time => compilation.took.map(|took| took.max(0).unsigned_abs()),
            Self::Size => compilation.code_bytes.map(u64::from),
            Self::Queue => compilation.queue.map(u64::from),
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    pub interval: Option<Nanos>,
    /// Without an interval, a round one is picked that gives at most about this many.
    pub buckets: usize,
    pub measure: Quantity,
}

impl Default for Options {
    fn default() -> Self {
        Self { interval: None, buckets: 30, measure: Quantity::Count }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Timeline {
    pub interval_ns: Nanos,
    /// What the numbers in each bucket's `levels` are.
    pub measure: Quantity,
    /// The levels that occur, lowest first.
    pub levels: Vec<String>,
    /// Whether any input records a JIT's work with times.
    #[serde(skip)]
    pub has_jit: bool,
    pub failed_known: bool,
    pub deopts_known: bool,
    /// What `activities` are weighed in, if there are timed samples.
    pub metric: Option<Metric>,
    /// The activities that occur, in the order of `split`.
    pub activities: Vec<String>,
    pub code_cache_capacity: Option<u64>,
    /// From 0, evenly spaced, empty ones included.
    pub buckets: Vec<Bucket>,
    pub marks: Vec<Mark>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Bucket {
    pub start_ms: Amount,
    /// Only the levels at which something was compiled.
    pub levels: BTreeMap<String, u64>,
    pub failed: u64,
    pub deopts: u64,
    /// The most requests that waited at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<u32>,
    /// The whole length of the pauses that began in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gc_pause_ns: Option<Nanos>,
    /// The most that was seen in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_cache_bytes: Option<u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub activities: BTreeMap<String, Amount>,
}

impl Bucket {
    /// An activity's part of this interval's samples, if it has any.
    pub fn share(&self, activity: &str) -> Option<f64> {
        let total: f64 = self.activities.values().map(|weight| weight.as_f64()).sum();
        (total > 0.0)
            .then(|| self.activities.get(activity).map_or(0.0, |weight| weight.as_f64() / total))
    }
}

/// A moment worth a line on the chart.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mark {
    pub at_ns: Nanos,
    pub name: String,
}

impl Mark {
    pub const CODE_CACHE_FULL: &str = "code cache full";
}
