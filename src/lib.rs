//! Reads profiles, flame graphs, JIT logs and simulator traces, and answers where the time goes,
//! how much of it is the VM's, and what the JIT did.
//!
//! ```
//! let profile = jitlens::open(["examples/orders.folded"])?;
//!
//! let top = profile.top()?;
//! let hottest = &top.functions[0];
//! println!("{} runs in {} of {} samples", hottest.name.readable(), hottest.own, top.total);
//!
//! let split = profile.split()?;
//! assert_eq!(split.vms, ["HotSpot"]);
//! assert_eq!(split.activity("gc").map(|gc| gc.share), Some(0.2));
//! # Ok::<(), jitlens::Error>(())
//! ```
//!
//! A [`Profile`] has a method for each question of the command line, and [`Profile::select`] asks
//! them of a part of it. The `jitlens` binary gets its answers through these methods.
//!
//! Every answer is plain data that serialises, with serde, as the command's JSON. Its `notes` say
//! what it cannot see, and [`Profile::losses`] what the files should hold and do not. The library
//! never prints, exits or runs a program.
//!
//! To leave out the command line's dependencies, turn the default features off:
//!
//! ```toml
//! jitlens = { version = "0.1", default-features = false }
//! ```
//!
//! What this page documents keeps working in later releases. The `jitlens-*` crates behind it are
//! internal.

#![warn(missing_docs)]

pub mod check;
mod profile;
mod questions;
mod selection;

pub use jitlens_analysis::groups::{By, Name};
pub use jitlens_model::{
    Amount, Basis, Error, ErrorKind, Loss, LossKind, Metric, Place, Result, Unit,
};
pub use jitlens_vm::Rules;
pub use profile::{Profile, open, read};
pub use questions::{diff, diff_with};
pub use selection::Selection;

/// The answer of [`Profile::top`].
pub mod top {
    pub use jitlens_analysis::top::{TierWeight, Top, TopRow};
}

/// The answer of [`Profile::split`].
pub mod split {
    pub use jitlens_analysis::split::{
        ActivityShare, Part, ProcessTime, RuleShare, Split, UnsampledCost,
    };
}

/// The answer of [`Profile::compiles`].
pub mod compiles {
    pub use jitlens_analysis::compiles::{
        Compiles, Deoptimised, Exclusion, Failures, JitFunction, LevelTotals, ReasonCount,
        SlowCompilation,
    };
}

/// The options and the answer of [`diff_with`].
pub mod diff {
    pub use jitlens_analysis::diff::{
        ActivityChange, Change, CountChange, Diff, Fault, FaultKind, FindingChanges,
        FunctionChange, Options, TimeChange, Times, Work,
    };
}

/// The answer of [`Profile::summary`].
pub mod summary {
    pub use jitlens_analysis::summary::{Fact, Input, NextStep, ProcessRow, Summary};
}

/// The options and the answer of [`Profile::tree`].
pub mod tree {
    pub use jitlens_analysis::tree::{Options, Tree, TreeNode};
}

/// The answer of [`Profile::callers`].
pub mod callers {
    pub use jitlens_analysis::callers::{Callers, Neighbour, Subject};
}

/// The options and the answer of [`Profile::timeline`].
pub mod timeline {
    pub use jitlens_analysis::timeline::{Bucket, Mark, Options, Quantity, Timeline};
}

/// The answer of [`Profile::history`].
pub mod history {
    pub use jitlens_analysis::history::{Call, Caller, Histories, History, Step, StepKind};
}

/// The options and the answer of [`Profile::annotate`].
pub mod annotate {
    pub use jitlens_analysis::annotate::{
        Annotate, Code, Instruction, Line, Options, Region, SourcePlace, Stretch,
    };
}

/// The options and the answer of [`Profile::warmup`].
pub mod warmup {
    pub use jitlens_analysis::warmup::{
        Clock, Evidence, JitWarmup, Options, Segment, SeriesWarmup, Verdict, Warmup,
    };
}

/// The answer of [`Profile::doctor`].
pub mod doctor {
    pub use jitlens_analysis::doctor::{Doctor, Finding, Site, Unchecked};
}
