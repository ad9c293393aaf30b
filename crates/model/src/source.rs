//! What is known about an input file, beside its data.

use serde::{Deserialize, Serialize};

use crate::jit::JitCoverage;
use crate::{Activity, Metric, Nanos};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    pub path: String,
    /// The importer's name.
    pub format: String,
    /// The format in words.
    pub title: String,
    /// The VM, where the format implies one: `HotSpot`, `V8`, `OpenJ9`. It selects the rules file
    /// of that name.
    pub vm: Option<String>,
    pub pid: Option<u64>,
    /// How long the VM had been running at this source's time 0.
    pub uptime_at_zero: Option<Nanos>,
    /// This source's time 0, since 1970.
    pub epoch_at_zero: Option<Nanos>,
    /// The metrics that the file holds, its default first. The builder fills it.
    pub metrics: Vec<Metric>,
    /// Labelled facts for the summary, such as the VM's version. Never secrets or source text.
    pub facts: Vec<(String, String)>,
    pub notes: Vec<Note>,
    /// Present when the file is a record of a JIT's work, even if nothing was compiled.
    pub jit: Option<JitCoverage>,
    /// Activities that this format's samples never show, so that a share of 0 means unknown.
    pub unseen: Vec<Activity>,
    pub unsampled: Vec<Unsampled>,
}

/// A limit of a whole file, with its remedy. Unlike a loss, it is not damage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub topic: Topic,
    pub text: String,
}

/// The answers that a note bears on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// Every answer over stacks.
    Stacks,
    /// What `split` cannot see.
    Split,
    Jit,
    Code,
    Series,
}

/// The cost of VM work that the file's samples never include, taken from its other records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unsampled {
    pub activity: Activity,
    pub time: Nanos,
    /// What `time` is a part of, if the file tells: the process's CPU time, or the run's length
    /// for pauses.
    pub out_of: Option<Nanos>,
    /// Which records gave these figures, and what they measure.
    pub origin: String,
}
