//! `jitlens check`.

use std::process::ExitCode;

use jitlens_analysis::check::{Inputs, Limit, check};
use jitlens_model::Result;

use crate::cli::context::{Context, Opening};
use crate::cli::flags::{Comparison, FilesAndBaseline};
use crate::cli::inputs::Detail;

/// Fail a CI job when a limit is exceeded
///
/// The exit status is 1 if the input is over any limit, and 2 if it cannot measure one. With
/// --baseline it fails on a significant regression; with several baseline runs, each FILE is a run
/// too.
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
    files: FilesAndBaseline,

    /// A limit, as listed below; repeat it for more
    #[arg(long, value_name = "NAME=LIMIT")]
    max: Vec<String>,

    #[command(flatten)]
    comparison: Comparison,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let limits = self.max.iter().map(|text| text.parse()).collect::<Result<Vec<Limit>>>()?;
        context.load_rules(&self.comparison.rules)?;
        let options = self.comparison.options();
        let (baseline, paths) = self.files.sides()?;
        context.detail = Detail::Lines;
        let baseline = context.open_runs(baseline, Opening::Usual)?;
        let study = context.open(paths)?;
        let runs = if baseline.len() > 1 && paths.len() > 1 {
            context.open_runs(paths, Opening::Again)?
        } else {
            vec![study]
        };
        let result = check(&Inputs { study, runs: &runs, baseline: &baseline }, &limits, &options)?;
        let status = if result.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        context.show(result).and(Ok(status))
    }
}
