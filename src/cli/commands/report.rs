//! `jitlens report`.

use std::path::PathBuf;
use std::process::ExitCode;

use jitlens_analysis::Study;
use jitlens_model::Result;
use jitlens_render::report::{Report, Runs};

use crate::cli::context::{Context, Opening};
use crate::cli::flags::{Comparison, FilesAndBaseline};
use crate::cli::inputs::Detail;
use crate::cli::pages::{check_output, write, write_diff};
use crate::cli::runs;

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
        if baseline.is_empty() {
            let study = context.open(paths)?;
            return write(context, Report::new(study), self.open);
        }
        let after = open_side(context, paths)?;
        let before = open_side(context, baseline)?;
        write_diff(context, Runs { before: &before, after: &after, options: &options }, self.open)
    }
}

/// Recordings are a run each, and other files are one run together.
fn open_side(context: &mut Context, paths: &[PathBuf]) -> Result<Vec<&'static Study>> {
    if runs::expand(paths).iter().all(|path| runs::is_recording(path)) {
        return context.open_runs(paths, Opening::Usual);
    }
    Ok(vec![context.open(paths)?])
}
