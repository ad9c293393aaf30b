//! `jitlens check`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueHint;
use jitlens_analysis::check::{Inputs, Limit, check};
use jitlens_model::Result;

use super::diff::{Comparison, open_runs};
use crate::cli::Context;
use crate::cli::flags::Files;

/// Fail a CI job when a limit is passed
///
/// The exit status is 1 if the input is over any limit, and 2 if it cannot measure one.
#[derive(clap::Args)]
#[command(after_help = "Limits:
  gc=20%             an activity's share, as `split` names it
  self:REGEX=5%      the share in which a matching function is running
  total:REGEX=30%    the share in which one is on the stack
  deopts=10          deoptimisations; failed=0 limits failed compilations
  findings=0         findings of `doctor`; deopt-loop=0 and the like limit one kind
  regressions=0      functions that are significantly worse; --baseline implies it
  growth=10%         the total, against the baseline

Examples:
  jitlens check perf.data --max gc=20% --max compile=10%
  jitlens check recording/ --max findings=0 --markdown
  jitlens check new.cpuprofile --baseline old.cpuprofile")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// A limit, as listed below; repeat it for more
    #[arg(long, value_name = "NAME=LIMIT")]
    max: Vec<String>,

    /// Fail on a significant regression against these runs. With several, each FILE is a run too
    #[arg(long, value_name = "RUN", num_args = 1.., value_hint = ValueHint::AnyPath)]
    baseline: Vec<PathBuf>,

    #[command(flatten)]
    comparison: Comparison,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let limits = self.max.iter().map(|text| text.parse()).collect::<Result<Vec<Limit>>>()?;
        let options = self.comparison.options()?;
        let paths = &self.files.paths;
        let baseline = open_runs(&self.baseline, context)?;
        let profile = context.open(paths)?;
        let runs = if baseline.len() > 1 && paths.len() > 1 {
            paths.iter().map(|path| context.reopen(path)).collect::<Result<_>>()?
        } else {
            vec![profile]
        };
        let result = check(&Inputs { profile, runs: &runs, baseline: &baseline }, &limits, &options)?;
        let status = if result.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        context.show(result).and(Ok(status))
    }
}
