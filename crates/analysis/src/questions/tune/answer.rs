//! The answer of `tune`.

use jitlens_model::Nanos;
use jitlens_vm::tuning::Aim;
use serde::Serialize;

use super::bench::Cost;
use crate::stats::paired::Ratio;

/// What was tried on a command, and what that proved.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Tune {
    /// What was to get smaller.
    pub aim: Aim,
    /// Such as `JDK 17`.
    pub runtimes: Vec<String>,
    /// The time from the start to this answer.
    pub spent_ns: Nanos,
    /// Why it ended early, if it did.
    pub stopped: Option<Stopped>,
    /// Every setting for these runtimes and this aim, tried or not.
    pub settings: Vec<SettingRow>,
    /// The plain command, which has no settings, and then all that was tried, in order.
    pub trials: Vec<TrialRow>,
    /// The fresh runs of the most promising trial.
    pub confirmation: Option<Confirmation>,
    /// `None` unless the confirmation proved a gain.
    pub best: Option<Best>,
    /// The most promising trial, if there was no time left to confirm it.
    pub unconfirmed: Option<Proposal>,
    /// The limits of the answer.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stopped {
    Interrupted,
    /// The command failed or hung with no setting, after it had worked.
    PlainRunFailed,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SettingRow {
    pub id: String,
    /// Its variables and flags. `{cache}` stands for a folder.
    pub options: String,
    pub price: String,
    pub tried: bool,
    /// Why it was tried, or why not.
    pub reason: String,
    /// Only a finding calls for it, and there is none.
    #[serde(skip)]
    pub needs_finding: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TrialRow {
    /// Their ids.
    pub settings: Vec<String>,
    /// How many runs were timed.
    pub runs: usize,
    /// The medians of those runs.
    #[serde(flatten)]
    pub cost: Cost,
    /// Why it is out of the race, if it is.
    pub dropped: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Confirmation {
    pub settings: Vec<String>,
    /// Each is one plain run and one tuned run.
    pub pairs: usize,
    /// Medians.
    pub plain: Cost,
    pub tuned: Cost,
    /// Plain over tuned, so that more than 1 is a gain.
    pub wall: Ratio,
    pub cpu: Option<Ratio>,
    pub memory: Option<Ratio>,
}

impl Confirmation {
    pub fn gain(&self, aim: Aim) -> Option<Ratio> {
        match aim {
            Aim::Wall => Some(self.wall),
            Aim::Cpu => self.cpu,
            Aim::Memory => self.memory,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Best {
    #[serde(flatten)]
    pub proposal: Proposal,
    /// The plain wall time over the tuned, whatever the aim.
    pub speedup: f64,
    /// The 95% interval of `speedup`.
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Proposal {
    /// The settings' ids.
    pub settings: Vec<String>,
    /// A line for `sh`.
    pub command: String,
    /// Where the files are kept that it names.
    pub folder: Option<String>,
    /// A line for `sh` that makes its archive again.
    pub training: Option<String>,
}
