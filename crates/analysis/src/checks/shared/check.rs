//! What a check is.

use jitlens_model::Signal;

use super::case::{Case, Lack};
use super::finding::Finding;

pub(crate) struct Check {
    /// The `kind` of its findings, the name of its limit in `check --max`, and the key of its
    /// remedies in the VMs' files. Users rely on it, so it never changes.
    pub(crate) id: &'static str,
    /// It is not run on an input that lacks any of these, and `doctor` says so.
    pub(crate) needs: &'static [Signal],
    /// Fails if the input turns out not to show whether the trouble is there.
    pub(crate) run: fn(&Case<'_>, &mut Found) -> Result<(), Lack>,
}

/// What the checks have found so far.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) findings: Vec<Finding>,
    /// What was seen and is no trouble.
    pub(crate) notes: Vec<String>,
    /// Whether a finding rests on the frames of the samples, so that their limits must be stated.
    pub(crate) rests_on_stacks: bool,
}

impl Check {
    pub(crate) fn apply(&self, case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
        for &signal in self.needs {
            case.require(signal)?;
        }
        (self.run)(case, found)
    }
}
