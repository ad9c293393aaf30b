//! `jitlens report`.

use std::process::ExitCode;

use jitlens_model::Result;
use jitlens_render::report::{Report, Runs};

use crate::cli::context::Context;
use crate::cli::flags::{Comparison, FilesAndBaseline};
use crate::cli::inputs::Detail;
use crate::cli::pages::{check_output, write, write_diff};

/// Put all of it on one page that opens offline
///
/// The page has the split, the findings, a flame graph, call trees, the JIT's timeline and each
/// function's history, as far as the input supports them. It makes no request, and jitlens reads it
/// back as the input that it was made from.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens report app.jfr compile.xml -o app.html --open
  jitlens report after.cpuprofile --baseline before.cpuprofile -o change.html")]
pub(crate) struct Args {
    #[command(flatten)]
    files: FilesAndBaseline,

    /// Show the page in the default browser
    #[arg(long)]
    open: bool,

    #[command(flatten)]
    comparison: Comparison,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        check_output(context, self.open)?;
        context.load_rules(&self.comparison.rules)?;
        let options = self.comparison.options();
        let (baseline, paths) = self.files.sides()?;
        context.detail = Detail::HotCode;
        let study = context.open(paths)?;
        if baseline.is_empty() {
            return write(context, Report::new(study), self.open);
        }
        let baseline = context.open(baseline)?;
        write_diff(
            context,
            Runs { before: &[baseline], after: &[study], options: &options },
            self.open,
        )
    }
}
