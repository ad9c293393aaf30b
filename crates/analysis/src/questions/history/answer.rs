//! The answer of `compiles --function`.

use jitlens_model::Nanos;
use serde::Serialize;

use crate::questions::compiles::JitFunction;

/// The functions that a name matched.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Histories {
    /// The name as it was asked for.
    pub query: String,
    /// The most eventful first.
    pub functions: Vec<History>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct History {
    pub function: JitFunction,
    pub events: Vec<Step>,
    /// What became of calls to it when other functions were compiled, the most frequent first.
    pub callers: Vec<Caller>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepKind {
    Queued,
    Compiled,
    Failed,
    Deopt,
    /// Its code was retired, mostly because better code took over.
    Discarded,
    /// The VM will not compile it.
    Excluded,
}

impl StepKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Compiled => "compiled",
            Self::Failed => "failed",
            Self::Deopt => "deopt",
            Self::Discarded => "discarded",
            Self::Excluded => "excluded",
        }
    }
}

/// What the input does not say is left out of the JSON.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    pub kind: StepKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile_id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub osr: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waited_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_bytes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytecode_bytes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Where a deoptimisation happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// The deoptimisation threw the code away, because a guess in it was wrong.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub thrown_away: bool,
    /// A compilation's inlining decisions. Those inside an inlined call follow it, one deeper.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Call {
    pub depth: usize,
    pub callee: String,
    /// Only where the depth does not tell: the compiler put this decision off until later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    pub inlined: bool,
    pub reason: String,
}

/// Equal decisions about calls from one function.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Caller {
    pub function: JitFunction,
    pub level: Option<String>,
    pub inlined: bool,
    pub reason: String,
    pub count: u64,
}
