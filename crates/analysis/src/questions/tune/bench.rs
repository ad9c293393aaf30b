//! What the search needs of whoever runs the command.

use jitlens_model::{Nanos, Result};
use jitlens_vm::tuning::{Aim, Candidate};
use serde::Serialize;

use super::answer::Proposal;
use super::output::Output;

pub trait Bench {
    /// The time since tuning began, on which the budget counts.
    fn now(&self) -> Nanos;

    fn run(&mut self, job: &Job<'_>) -> Result<Outcome>;

    /// The line for these settings. The files that it names must last.
    fn propose(&mut self, candidates: &[Candidate<'_>]) -> Result<Proposal>;
}

/// One run of the command.
pub struct Job<'a> {
    pub stage: Stage,
    /// None for the plain command.
    pub candidates: &'a [Candidate<'a>],
    /// The run is to fill the caches of these candidates.
    pub is_training: bool,
    /// A run that takes longer is given up.
    pub limit: Nanos,
    /// So is one that has not ended at this moment.
    pub deadline: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    WarmUp,
    Recording,
    Screening,
    Combining,
    Confirming,
}

pub enum Outcome {
    Ended(Ended),
    OverLimit,
    PastDeadline,
    Interrupted,
    /// The run says nothing of the settings. The text is the reason.
    Unusable(String),
}

pub struct Ended {
    pub cost: Cost,
    pub is_failure: bool,
    /// How it ended, such as `exited with status 1`.
    pub exit: String,
    /// The last that it printed, for messages.
    pub last_words: String,
    pub output: Output,
}

/// What a run used, with all that it started. What could not be measured is `None`.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    pub wall_ns: Option<Nanos>,
    pub cpu_ns: Option<Nanos>,
    pub peak_memory_bytes: Option<i64>,
}

impl Cost {
    pub fn of(&self, aim: Aim) -> Option<i64> {
        let value = match aim {
            Aim::Wall => self.wall_ns,
            Aim::Cpu => self.cpu_ns,
            Aim::Memory => self.peak_memory_bytes,
        };
        value.filter(|&value| value > 0)
    }

    /// How many times smaller `other` is.
    pub fn over(&self, other: &Self, aim: Aim) -> Option<f64> {
        Some(self.of(aim)? as f64 / other.of(aim)? as f64)
    }

    pub(super) fn median(costs: &[Self]) -> Self {
        Self {
            wall_ns: median(costs, Aim::Wall),
            cpu_ns: median(costs, Aim::Cpu),
            peak_memory_bytes: median(costs, Aim::Memory),
        }
    }
}

fn median(costs: &[Cost], aim: Aim) -> Option<i64> {
    let mut values: Vec<i64> = costs.iter().filter_map(|cost| cost.of(aim)).collect();
    values.sort_unstable();
    let last = values.len().checked_sub(1)?;
    Some((values[last / 2] + values[values.len() / 2]) / 2)
}
