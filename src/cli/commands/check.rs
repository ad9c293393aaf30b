//! `jitlens check`.

use std::process::ExitCode;

use jitlens::check::{Limit, Options};
use jitlens_model::Result;

use crate::cli::context::{Context, Opening};
use crate::cli::flags::{Comparison, FilesAndBaseline};
use crate::cli::inputs::Detail;
use crate::cli::runs;

/// Fail a CI job when a limit is exceeded
///
/// The exit status is 1 if the input is over any limit. It is 2 if a limit cannot be measured, or if
/// a run failed, was cut or is far shorter than its fellows. With --baseline it fails on a
/// significant regression. Each recording is one run, and so is each FILE if there are several
/// baseline runs.
#[derive(clap::Args)]
#[command(after_help = "Limits:
  gc=20%             an activity's share, as `split` names it
  self:REGEX=5%      the share in which a matching function is running
  total:REGEX=30%    the share in which one is on the stack
  deopts=10          deoptimisations; failed=0 limits failed compilations
  findings=0         findings of `doctor`; deopt-loop=0 and the like limit one kind
  regressions=0      functions, or the whole run, significantly slower; --baseline implies it
  growth=10%         the total, against the baseline

Examples:
  jitlens check perf.data --max gc=20% --max compile=10%
  jitlens check recording/ --max findings=0 --markdown
  jitlens check after/ --baseline before/
  jitlens check new.cpuprofile --baseline old.cpuprofile")]
pub(crate) struct Args {
    #[command(flatten)]
    files: FilesAndBaseline,

    /// A limit, as listed below; repeat it for more
    #[arg(long, value_name = "NAME=LIMIT")]
    max: Vec<String>,

    /// Accept runs whose program ended with an error, or was interrupted
    #[arg(long)]
    ignore_failure: bool,

    #[command(flatten)]
    comparison: Comparison,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let limits = self.max.iter().map(|text| text.parse()).collect::<Result<Vec<Limit>>>()?;
        context.load_rules(&self.comparison.rules)?;
        let mut options = Options::default();
        options.diff = self.comparison.options();
        options.ignore_failure = self.ignore_failure;
        let (baseline, paths) = self.files.sides()?;
        context.detail = Detail::Lines;
        options.baseline = context.open_runs(baseline, Opening::Usual)?;
        let paths = runs::expand(paths);
        let are_runs = options.baseline.len() > 1 || runs::are_recordings(&paths);
        // Limits on shares and counts are about all the files together, and only they need that.
        let together = if !are_runs || paths.len() == 1 {
            context.open(&paths)?
        } else if limits.iter().all(Limit::is_on_change) {
            options.runs = context.open_runs(&paths, Opening::Usual)?;
            options.runs[0]
        } else {
            let together = context.open(&paths)?;
            options.runs = context.open_runs(&paths, Opening::Again)?;
            together
        };
        let result = together.check(&limits, &options)?;
        let status = if result.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        context.show(result).and(Ok(status))
    }
}
