//! The limits, the options and the answer of [`Profile::check`].

pub use jitlens_analysis::check::{Check, Limit, Outcome};
use jitlens_analysis::check::{Inputs, check};

use crate::{Profile, Result, diff};

/// What a profile is held against. The default is nothing but the limits.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The runs to compare with. With any, a regression exceeds a limit.
    pub baseline: Vec<&'a Profile>,
    /// The runs that the profile was read from, if it is several.
    pub runs: Vec<&'a Profile>,
    /// Accept a run whose program failed.
    pub ignore_failure: bool,
    /// How the runs are compared.
    pub diff: diff::Options,
}

impl Profile {
    /// Is it within the limits? A [`Limit`] is parsed from what `jitlens check --max` takes.
    ///
    /// ```
    /// let profile = jitlens::open(["examples/orders.folded"])?;
    /// let check = profile.check(&["gc=10%".parse()?], &Default::default())?;
    /// assert_eq!((check.passed, check.limits[0].value), (false, 0.2));
    /// # Ok::<(), jitlens::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a limit cannot be measured, or a run cannot stand for its program. That is no pass.
    pub fn check(&self, limits: &[Limit], options: &Options<'_>) -> Result<Check> {
        let runs = if options.runs.is_empty() { &[self] } else { options.runs.as_slice() };
        let inputs = Inputs {
            study: self.study(),
            runs: &Self::studies(runs),
            baseline: &Self::studies(&options.baseline),
            ignore_failure: options.ignore_failure,
        };
        check(&inputs, limits, &options.diff)
    }
}
