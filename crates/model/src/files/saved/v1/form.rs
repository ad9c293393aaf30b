//! The JSON of version 1. **Frozen:** users keep files of this shape.
//!
//! An id is a row's number, counted from 1. Nothing but the ids is shared with the model.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{self as model, FrameId, FunctionId, StackId, StrId, ThreadId, TierId};

#[derive(Serialize, Deserialize)]
pub(in super::super) struct Saved<'a> {
    pub(super) strings: Vec<Cow<'a, str>>,
    pub(super) functions: Vec<Function>,
    pub(super) tiers: Vec<Tier>,
    pub(super) frames: Vec<Frame>,
    /// How many rows before a stack its parent is, or 0 for a root. Mostly 1, which packs well.
    pub(super) parent_distances: Vec<u32>,
    pub(super) stack_frames: Vec<FrameId>,
    pub(super) threads: Vec<Thread>,
    pub(super) tables: Vec<Table<'a>>,
    pub(super) jit: Vec<Event>,
    pub(super) code: Vec<Code>,
    pub(super) series: Vec<Series>,
    pub(super) sources: Vec<Source>,
    pub(super) losses: Vec<Loss>,
    /// The metric that the user picked.
    pub(super) metric: Option<String>,
    /// The notes that belong to no one source.
    pub(super) selection: Vec<String>,
}

/// Declares a frozen copy of one of the model's plain enums, and the conversions both ways. A
/// variant that is added to the model stops the build here, until it is given a saved form.
macro_rules! frozen_enum {
    ($name:ident { $($variant:ident),* }) => {
        #[derive(Clone, Copy, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(super) enum $name { $($variant),* }

        impl From<model::$name> for $name {
            fn from(live: model::$name) -> Self {
                match live { $(model::$name::$variant => Self::$variant),* }
            }
        }

        impl From<$name> for model::$name {
            fn from(saved: $name) -> Self {
                match saved { $($name::$variant => Self::$variant),* }
            }
        }
    };
}

frozen_enum!(FunctionKind { Native, Managed, Stub, Kernel, Unknown, Label });
frozen_enum!(TierClass { Interpreted, Baseline, Compiled, Optimised, Native });
frozen_enum!(Activity { Application, Compile, Gc, Load, Runtime, Idle, Unattributed });
frozen_enum!(Unit { Count, Nanoseconds, Bytes });
frozen_enum!(Basis { Sampled, Timed, Exact });
frozen_enum!(LossKind { Cut, Malformed, Dropped });

#[derive(Serialize, Deserialize)]
pub(super) struct Function {
    pub(super) name: StrId,
    pub(super) signature: Option<StrId>,
    pub(super) module: Option<StrId>,
    pub(super) file: Option<StrId>,
    pub(super) line: Option<u32>,
    pub(super) kind: FunctionKind,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Tier {
    pub(super) label: StrId,
    pub(super) rank: u8,
    pub(super) class: TierClass,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Frame {
    pub(super) function: FunctionId,
    pub(super) line: Option<u32>,
    pub(super) tier: Option<TierId>,
    pub(super) inlined: bool,
    pub(super) spelling: Option<StrId>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Thread {
    pub(super) name: StrId,
    pub(super) id: Option<i64>,
}

/// A column that no row uses is empty.
#[derive(Serialize, Deserialize)]
pub(super) struct Table<'a> {
    pub(super) stacks: Vec<StackId>,
    pub(super) threads: Vec<Option<ThreadId>>,
    pub(super) times: Vec<Option<i64>>,
    pub(super) activities: Vec<Option<Activity>>,
    pub(super) weights: Vec<Weights<'a>>,
    pub(super) graph: Option<Graph>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Weights<'a> {
    pub(super) metric: Metric,
    pub(super) decimals: u8,
    pub(super) values: Cow<'a, [u64]>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Metric {
    pub(super) name: String,
    pub(super) unit: Unit,
    pub(super) basis: Basis,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Graph {
    pub(super) totals: Vec<(FunctionId, u64)>,
    pub(super) calls: Vec<Call>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) caller: FunctionId,
    pub(super) callee: FunctionId,
    pub(super) cost: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Event {
    pub(super) time: Option<i64>,
    pub(super) function: Option<FunctionId>,
    pub(super) compile_id: Option<u32>,
    /// Counted from 0.
    pub(super) source: u32,
    pub(super) kind: EventKind,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum EventKind {
    Queued {
        tier: Option<TierId>,
    },
    Compiled(Compilation),
    Failed {
        tier: Option<TierId>,
        reason: StrId,
        lasting: bool,
    },
    Deopt {
        tier: Option<TierId>,
        reason: Option<StrId>,
        site: Option<StrId>,
        own_fault: bool,
    },
    Discarded {
        tier: Option<TierId>,
        reason: Option<StrId>,
    },
    Excluded {
        tier: Option<TierId>,
        reason: Option<StrId>,
    },
    Inlining {
        tier: Option<TierId>,
        caller: FunctionId,
        callee: FunctionId,
        inlined: bool,
        reason: StrId,
    },
    CodeCacheFull,
    CodeCacheUse {
        used: u64,
        capacity: Option<u64>,
    },
    GcPause {
        took: i64,
        name: Option<StrId>,
    },
    Phase {
        name: StrId,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Compilation {
    pub(super) tier: TierId,
    pub(super) osr: bool,
    pub(super) native: bool,
    pub(super) took: Option<i64>,
    pub(super) waited: Option<i64>,
    pub(super) code_bytes: Option<u32>,
    pub(super) bytecode_bytes: Option<u32>,
    pub(super) queue: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Code {
    pub(super) function: FunctionId,
    pub(super) tier: Option<TierId>,
    pub(super) kind: Option<StrId>,
    pub(super) start: Option<u64>,
    pub(super) inferred: u64,
    pub(super) instructions: Vec<Instruction>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Instruction {
    pub(super) offset: u32,
    pub(super) text: StrId,
    pub(super) comments: Option<StrId>,
    pub(super) count: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Series {
    pub(super) name: String,
    pub(super) unit: Option<String>,
    pub(super) values: Vec<f64>,
    pub(super) are_durations: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Source {
    pub(super) path: String,
    pub(super) format: String,
    pub(super) title: String,
    pub(super) vm: Option<String>,
    pub(super) pid: Option<u64>,
    pub(super) uptime_at_zero: Option<i64>,
    pub(super) epoch_at_zero: Option<i64>,
    pub(super) metrics: Vec<Metric>,
    pub(super) facts: Vec<(String, String)>,
    pub(super) notes: Vec<Note>,
    pub(super) jit: Option<Coverage>,
    pub(super) unseen: Vec<Activity>,
    pub(super) unsampled: Vec<Unsampled>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    pub(super) topic: Topic,
    pub(super) text: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Topic {
    Stacks,
    Split,
    Jit,
    Code,
    Series,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Coverage {
    pub(super) every_compilation: bool,
    pub(super) failures: bool,
    pub(super) deopts: bool,
    pub(super) inlining: bool,
    pub(super) threshold: Option<i64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Unsampled {
    pub(super) activity: Activity,
    pub(super) time: i64,
    pub(super) out_of: Option<i64>,
    pub(super) origin: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Loss {
    pub(super) file: String,
    pub(super) kind: LossKind,
    pub(super) message: String,
    pub(super) count: u64,
    pub(super) places: Vec<Place>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Place {
    Line(u64),
    Byte(u64),
}
