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

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jitlens_analysis::{Selection, Study};
use jitlens_import::Options;

pub use jitlens_analysis::groups::{By, Name};
pub use jitlens_model::{
    Amount, Basis, Error, ErrorKind, Loss, LossKind, Metric, Place, Result, Unit,
};
pub use jitlens_vm::Rules;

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

/// The answer of [`diff()`].
pub mod diff {
    pub use jitlens_analysis::diff::{
        ActivityChange, Change, CountChange, Diff, Fault, FaultKind, FindingChanges,
        FunctionChange, TimeChange, Times, Work,
    };
}

/// Everything that was read from one or more files.
#[derive(Clone)]
pub struct Profile(Arc<Study>);

/// Reads files and folders into one profile, on all cores. Each format is told from its content.
///
/// # Errors
///
/// If a file cannot be read, is in no known format, or holds nothing usable. A file that is only
/// partly damaged is read, and adds to [`Profile::losses`].
pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Profile> {
    let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    jitlens_import::read_files(&paths, &Options::default(), &jitlens_import::open_file)
        .map(Profile::new)
}

/// As [`open()`], for one stream. `name` stands for it in errors and losses.
///
/// ```
/// let profile = jitlens::read("example", "main;work 9\nnot a stack\nmain 1\n".as_bytes())?;
/// assert_eq!(profile.top()?.total.as_u64(), Some(10));
/// assert_eq!(profile.losses()[0].places, [jitlens::Place::Line(2)]);
/// # Ok::<(), jitlens::Error>(())
/// ```
pub fn read(name: &str, reader: impl Read + Send) -> Result<Profile> {
    jitlens_import::read(name, reader, &Options::default()).map(Profile::new)
}

/// What changed between the runs before and the runs after, beyond noise. Each profile is one run.
///
/// ```
/// let before = jitlens::read("before", "parse 900\nprice 800\nstore 700\nlog 600\n".as_bytes())?;
/// let after = jitlens::read("after", "parse 900\nprice 2400\nstore 700\nlog 600\n".as_bytes())?;
/// let diff = jitlens::diff(&[&before], &[&after])?;
/// let worse: Vec<_> = diff.functions.iter().filter(|row| row.regression).map(|row| row.name.readable()).collect();
/// assert_eq!(worse, ["price"]);
/// # Ok::<(), jitlens::Error>(())
/// ```
///
/// # Errors
///
/// If a side is empty, or the runs have no metric in common.
pub fn diff(before: &[&Profile], after: &[&Profile]) -> Result<diff::Diff> {
    let [before, after] =
        [before, after].map(|runs| runs.iter().map(|run| &*run.0).collect::<Vec<_>>());
    jitlens_analysis::diff::diff(&before, &after, &Default::default())
}

impl Profile {
    fn new(profile: jitlens_model::Profile) -> Self {
        Self(Arc::new(Study::of(profile)))
    }

    /// What the files should hold and this profile lacks. It is empty if they were whole and
    /// readable.
    pub fn losses(&self) -> &[Loss] {
        &self.0.profile().losses
    }

    /// The measures that the files hold, the default first.
    pub fn metrics(&self) -> Vec<&Metric> {
        self.0.profile().metrics()
    }

    /// The same profile, with its stacks weighed by another of its [`metrics`](Self::metrics).
    ///
    /// # Errors
    ///
    /// If a file with stacks does not have that metric.
    pub fn with_metric(self, name: &str) -> Result<Self> {
        let selection = Selection { metric: Some(name.to_owned()), ..Selection::default() };
        Ok(Self(Arc::new(self.0.with_selection(selection)?)))
    }

    /// Which functions are hot?
    ///
    /// # Errors
    ///
    /// If there are no stacks, or the files' metrics cannot be added.
    pub fn top(&self) -> Result<top::Top> {
        self.top_by(By::Function)
    }

    /// As [`top`](Self::top), for lines, files, modules or threads.
    pub fn top_by(&self, by: By) -> Result<top::Top> {
        jitlens_analysis::top::top(&self.0, by, None)
    }

    /// How much is the program, and how much is the VM? It fails as [`top`](Self::top) does.
    pub fn split(&self) -> Result<split::Split> {
        jitlens_analysis::split::split(&self.0)
    }

    /// As [`split`](Self::split), with rules of your own.
    ///
    /// ```
    /// let mut rules = jitlens::Rules::default();
    /// rules.add_toml("mine", "[[rule]]\nactivity = 'database'\nframe = '^sqlite3_'")?;
    /// let split = jitlens::read("example", "main;sqlite3_step;read 3\nmain 1\n".as_bytes())?.split_with(&rules)?;
    /// assert_eq!(split.activity("database").map(|database| database.share), Some(0.75));
    /// # Ok::<(), jitlens::Error>(())
    /// ```
    pub fn split_with(&self, rules: &Rules) -> Result<split::Split> {
        jitlens_analysis::split::split(&self.0.with_rules(rules.clone()))
    }

    /// What did the JIT compile, fail to compile and throw away?
    ///
    /// ```
    /// let log = "    454  201       3       Shop::checksum (30 bytes)\n    460  202       4       Shop::checksum (30 bytes)\n";
    /// let compiles = jitlens::read("jit.log", log.as_bytes())?.compiles()?;
    /// assert_eq!((compiles.compiled, compiles.levels["tier 4"]), (2, 1));
    /// # Ok::<(), jitlens::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no file is a record of a JIT's work.
    pub fn compiles(&self) -> Result<compiles::Compiles> {
        jitlens_analysis::compiles::compiles(&self.0)
    }
}

impl std::fmt::Debug for Profile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Profile").field(&self.0.profile().describe_sources()).finish()
    }
}
