//! The one model that every format fills and every question is asked of.
//!
//! A [`Builder`] interns what an importer reads and keeps the invariants; the [`Profile`] that it
//! yields is tables addressed by typed ids. Any table may be empty.

mod activity;
mod amount;
mod builder;
pub mod code;
mod column;
pub mod demangle;
mod error;
pub mod graph;
pub mod identity;
pub mod jit;
mod join;
pub mod labels;
pub mod limits;
mod lookup;
mod loss;
pub mod pprof;
mod profile;
mod renumber;
pub mod same_process;
mod samples;
pub mod saved;
pub mod series;
mod source;
mod strings;
mod symbols;

pub use activity::Activity;
pub use amount::Amount;
pub use builder::Builder;
pub use column::{
    Column, FrameId, FunctionId, Id, RowId, StackId, StrId, TableId, ThreadId, TierId,
};
pub use error::{Error, ErrorKind, Place, Result};
pub use loss::{Loss, LossKind};
pub use profile::Profile;
pub use renumber::{Renumber, Renumbering};
pub use samples::{Basis, Metric, Sample, Samples, Stack, Unit, Weights};
pub use source::{Note, Source, Topic, Unsampled};
pub use strings::Strings;
pub use symbols::{Frame, Function, FunctionKind, NO_STACK, Symbol, Thread, Tier, TierClass};

/// A moment or a duration, in nanoseconds.
pub type Nanos = i64;
