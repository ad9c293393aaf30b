//! The verdicts, and what counts as a change.

use serde::Serialize;

/// What counts as a change.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Iteration times within this fraction of the last ones are the same.
    pub tolerance: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self { tolerance: 0.05 }
    }
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// Steady from the start.
    Flat,
    /// Steady after a slower start.
    Warmup,
    /// Steady in the end, but slower than it had been.
    Slowdown,
    /// Still changing in the last quarter.
    NoSteadyState,
}

impl Verdict {
    /// As the JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Flat => "flat",
            Self::Warmup => "warmup",
            Self::Slowdown => "slowdown",
            Self::NoSteadyState => "no-steady-state",
        }
    }
}
