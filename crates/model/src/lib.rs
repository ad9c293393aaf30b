//! The one model that every format fills and every question is asked of.
//!
//! A [`Builder`] interns what an importer reads and keeps the invariants; the [`Profile`] that it
//! yields is tables addressed by typed ids. Any table may be empty. This crate knows no VM and no
//! input format.
//!
//! | folder | holds |
//! | --- | --- |
//! | `store/` | typed ids, columns and interning |
//! | `code/` | what ran: functions, frames, tiers, call graphs and listings |
//! | `run/` | what was measured: sources, processes, threads, samples, notes and losses |
//! | `events/` | what the VM did, a table a kind |
//! | `files/` | the forms that jitlens both writes and reads |

mod builder;
pub mod code;
mod error;
mod events;
mod files;
pub mod limits;
mod profile;
mod run;
mod store;

pub use builder::Builder;
pub use code::graph;
pub use code::symbols::{Frame, Function, FunctionKind, NO_STACK, Symbol, Tier, TierClass};
pub use error::{Error, ErrorKind, Place, Result};
pub use events::{caches, jit, runtime};
pub use files::{manifest, pprof, saved};
pub use profile::Profile;
pub use run::activity::Activity;
pub use run::amount::Amount;
pub use run::loss::{Loss, LossKind};
pub use run::note::{Note, Signal, Topic, list_some};
pub use run::process::{Pid, Process, Thread, VmId};
pub use run::samples::{Basis, Metric, Sample, Samples, Stack, Unit, Weights};
pub use run::series;
pub use run::source::{Link, Source, Unsampled};
pub use run::span::{Nanos, Span};
pub use run::units::TimeUnit;
pub use store::column::{
    AddressId, CodeId, Column, FrameId, FunctionId, Id, MethodId, PositionId, RowId, StackId,
    StrId, TableId, ThreadId, TierId,
};
pub use store::renumber::{Renumber, Renumbering};
pub use store::strings::Strings;
