//! `jitlens report`.

use std::process::ExitCode;

use jitlens_model::{Error, Profile, Result};
use jitlens_render::report::{Report, Runs};

use super::diff::Comparison;
use crate::cli::flags::FilesAndBaseline;
use crate::cli::{Context, output};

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
        let options = self.comparison.options(context)?;
        let (baseline, paths) = self.files.sides()?;
        let profile = context.open(paths)?;
        if baseline.is_empty() {
            return write(context, Report::new(profile, &options.rules), self.open);
        }
        let baseline = context.open(baseline)?;
        write_diff(
            context,
            Runs { before: &[baseline], after: &[profile], options: &options },
            self.open,
        )
    }
}

/// Refuses, before any input is read, what could not be done after it.
pub(crate) fn check_output(context: &Context, open: bool) -> Result<()> {
    if context.flags.csv || context.flags.markdown {
        return Err(Error::usage("a report is HTML")
            .with_help("`jitlens FILE --markdown` and `jitlens top --csv` give text"));
    }
    if context.output().is_none() && (open || context.flags.json) {
        let flag = if open { "--open" } else { "--json" };
        return Err(Error::usage(format!("`{flag}` needs the page to be in a file"))
            .with_help("add `-o report.html`"));
    }
    output::refuse_terminal(context.output(), "report.html")
}

/// Writes a page that opens on the comparison. Its other views show the runs after, merged.
pub(crate) fn write_diff(context: &Context, runs: Runs<'_>, open: bool) -> Result<ExitCode> {
    let write_with = |profile: &Profile| {
        write(context, Report::new(profile, &runs.options.rules).comparing(runs), open)
    };
    if let [only] = runs.after {
        return write_with(only);
    }
    let mut merged = jitlens_link::Linker::default();
    runs.after.iter().try_for_each(|&run| merged.add(run.clone()))?;
    write_with(&merged.finish_as_runs()?)
}

/// Writes the page to the output, says so, and shows it if asked to.
pub(crate) fn write(context: &Context, report: Report<'_>, open: bool) -> Result<ExitCode> {
    let mut written = None;
    context
        .write(|out| report.write(context.output(), out).map(|outcome| written = Some(outcome)))?;
    let Some((path, written)) = context.output().zip(written) else { return Ok(ExitCode::SUCCESS) };
    context.show_beside_output(written)?;
    if open {
        // An absolute path cannot be taken for a flag or a URL.
        open::that_detached(std::path::absolute(path)?).map_err(|error| {
            Error::from(std::io::Error::other(format!(
                "was written, but no browser could be started: {error}"
            )))
            .with_help("open it from a browser")
            .in_file(path.display())
        })?;
    }
    Ok(ExitCode::SUCCESS)
}
