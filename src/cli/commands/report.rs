//! `jitlens report`.

use std::path::PathBuf;
use std::process::ExitCode;

use jitlens::Profile;
use jitlens_analysis::Study;
use jitlens_model::Result;
use jitlens_render::report::{ReadSource, Report, Runs};

use crate::cli::context::{Context, Opening};
use crate::cli::flags::{Comparison, FilesAndBaseline};
use crate::cli::inputs::Detail;
use crate::cli::pages::{check_output, merged, write};
use crate::cli::{runs, sources};

/// Put all of it on one page that opens offline
///
/// The page has the split, the findings, a flame graph, call trees, the JIT's timeline and each
/// function's history, as far as the input supports them. It makes no request, and jitlens reads it
/// back as the input that it was made from.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens report app.jfr compile.xml -o app.html --open
  jitlens report jitlens-1 --sources -o app.html
  jitlens report after.cpuprofile --baseline before.cpuprofile -o change.html")]
pub(crate) struct Args {
    #[command(flatten)]
    files: FilesAndBaseline,

    /// Embed the source text of the hot functions, from the files below this folder or at their
    /// recorded paths
    #[arg(long)]
    sources: bool,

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
        let after = if baseline.is_empty() {
            vec![context.open(paths)?.study()]
        } else {
            open_side(context, paths)?
        };
        let before = open_side(context, baseline)?;
        let study = merged(&after)?;
        let read: ReadSource<'_> = &|file| sources::read(file, study.profile());
        let mut report = Report::new(study).with_sources(self.sources.then_some(read));
        if !before.is_empty() {
            report = report.comparing(Runs { before: &before, after: &after, options: &options });
        }
        write(context, report, self.open)
    }
}

/// Recordings are a run each, and other files are one run together.
fn open_side(context: &mut Context, paths: &[PathBuf]) -> Result<Vec<&'static Study>> {
    if runs::are_recordings(paths) {
        return Ok(Profile::studies(&context.open_runs(paths, Opening::Usual)?));
    }
    Ok(vec![context.open(paths)?.study()])
}
