//! What `report`, `flame` and `diff` do alike to write a page or a picture.

use std::process::ExitCode;

use jitlens_analysis::{Selection, Study};
use jitlens_link::Linker;
use jitlens_model::{Error, Result};
use jitlens_render::report::Report;
use jitlens_vm::labels::base_name;

use super::context::Context;
use super::output;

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

/// The runs as one study, for the views of a comparison other than its changes.
pub(crate) fn merged(runs: &[&'static Study]) -> Result<&'static Study> {
    if let [only] = runs {
        return Ok(only);
    }
    let mut merged = Linker::default();
    for run in runs {
        merged.add(run.profile().clone())?;
    }
    // Each run has been through the filters already.
    let first = runs[0];
    let selection =
        Selection { metric: first.picked_metric().map(str::to_owned), ..Selection::default() };
    let study = Study::new(merged.finish_as_runs()?.into(), selection, first.rules().clone())?;
    Ok(Box::leak(Box::new(study)))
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

/// Whether the output is the HTML report. Refuses flags that do not go with the answer.
pub(crate) fn asks_for_page(context: &Context, open: bool) -> Result<bool> {
    let is_page = matches!(context.output_extension().as_deref(), Some("html" | "htm"));
    if is_page {
        check_output(context, open)?;
    } else if open {
        return Err(
            Error::usage("`--open` shows an HTML page").with_help("write one with `-o flame.html`")
        );
    }
    Ok(is_page)
}

/// The inputs, for a heading. Pictures are passed around, so it has no folders.
pub(crate) fn name_of(studies: &[&Study]) -> String {
    let mut sources = studies.iter().flat_map(|study| &study.profile().sources);
    let first = sources.next().map_or("", |source| base_name(&source.path));
    match sources.count() {
        0 => first.to_owned(),
        more => format!("{first} with {more} more"),
    }
}
