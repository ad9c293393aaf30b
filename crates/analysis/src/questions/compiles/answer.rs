//! The answer of `compiles`.

use std::collections::BTreeMap;

use jitlens_model::Nanos;
use serde::Serialize;

use super::function::JitFunction;

/// The JIT's work in one or more runs.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Compiles {
    /// Successful compilations, at all levels.
    pub compiled: u64,
    /// Successful compilations by the VM's name for their level, such as `tier 4`, `warm` or
    /// `turbofan`.
    pub levels: BTreeMap<String, u64>,
    /// The failures that the input records.
    pub failed: u64,
    /// False if the input would not record every failure, so that `failed` is only a lower bound.
    pub failed_known: bool,
    /// The deoptimisations that the input records.
    pub deopts: u64,
    /// False if the input would not record every deoptimisation, so that `deopts` is only a lower
    /// bound.
    pub deopts_known: bool,
    /// Compilations quicker than this were not recorded.
    pub threshold_ns: Option<Nanos>,
    /// Successful compilations that a running loop moved to: on-stack replacement, which OpenJ9
    /// calls DLT.
    pub osr: u64,
    /// Successful compilations that are wrappers around native methods, as JNI needs.
    pub native: u64,
    /// The elapsed time of all successful compilations that have one.
    pub time_ns: Option<Nanos>,
    /// The machine code of all successful compilations that give its size.
    pub code_bytes: Option<u64>,
    /// The most requests that waited for a compiler at once.
    pub longest_queue: Option<u32>,
    /// How often the code cache was reported full.
    pub code_cache_full: u64,
    /// Each level's totals, lowest level first.
    pub by_level: Vec<LevelTotals>,
    /// The 100 slowest successful compilations, slowest first.
    pub slowest: Vec<SlowCompilation>,
    /// Failures by reason, commonest first.
    pub failures: Vec<Failures>,
    /// The functions that the VM said it will not compile, in the order in which it did.
    pub excluded: Vec<Exclusion>,
    /// Deoptimisations by function, the function whose code was thrown away most often first.
    pub deoptimised: Vec<Deoptimised>,
    /// Deoptimisations by reason, commonest first.
    pub deopt_reasons: Vec<ReasonCount>,
    /// The limits of this answer, each with its remedy.
    pub notes: Vec<String>,
}

/// The successful compilations at one level.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct LevelTotals {
    /// The VM's name for the level.
    pub level: String,
    /// How many there were.
    pub count: u64,
    /// Their elapsed time, where the input gives it.
    pub time_ns: Option<Nanos>,
    /// The size of their machine code, where the input gives it.
    pub code_bytes: Option<u64>,
}

/// One successful compilation that has a duration.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SlowCompilation {
    /// What was compiled, if the input says.
    pub function: Option<JitFunction>,
    /// The VM's name for the level.
    pub level: String,
    /// Whether it was for a running loop.
    pub osr: bool,
    /// When it happened, since the start of the recording.
    pub at_ns: Option<Nanos>,
    /// How long it took.
    pub time_ns: Nanos,
    /// The size of the machine code.
    pub code_bytes: Option<u32>,
}

/// The failures that have one reason.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Failures {
    /// In the VM's words.
    pub reason: String,
    /// How many there were.
    pub count: u64,
    /// Whether the same compilation would fail again. If not, the cause lay outside the function.
    pub lasting: bool,
    /// Each function that failed so, once, the most frequent first.
    pub functions: Vec<JitFunction>,
}

/// A function that the VM will not compile, at one level or at all. It is no failure.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exclusion {
    /// What is left out.
    pub function: JitFunction,
    /// The first reason that the VM gave, if any.
    pub reason: Option<String>,
}

/// The deoptimisations of one function's code.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Deoptimised {
    /// The function that was compiled. The wrong guess can be in code that was inlined into it.
    pub function: JitFunction,
    /// How many there were. One piece of code can be left many times.
    pub count: u64,
    /// How many of its compilations were thrown away because a guess in them was wrong.
    pub thrown_away: u64,
    /// The reasons, where the input gives them, commonest first.
    pub reasons: Vec<ReasonCount>,
}

/// How often one reason was given.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReasonCount {
    /// In the VM's words.
    pub reason: String,
    /// How often.
    pub count: u64,
}
