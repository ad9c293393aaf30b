//! `jitlens convert`.

use std::process::ExitCode;

use clap::ValueEnum;
use jitlens_model::{Amount, Error, Metric, Result};
use jitlens_render::page::Page;
use jitlens_render::{View, export};
use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::flags::Files;
use crate::cli::output;

/// Write the same stacks for another tool
///
/// pprof gets every metric, with threads, modules, files and lines. speedscope gets one metric,
/// with threads, files and lines. Folded stacks get one metric and the names.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens convert app.jfr -o app.pb.gz
  jitlens convert perf.data --to folded --threads > stacks.folded
  jitlens convert app.cpuprofile --metric time -o app.speedscope.json")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// The format to write [default: by the name given with -o]
    #[arg(long, value_enum, value_name = "FORMAT", ignore_case = true)]
    to: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum Format {
    /// For flamegraph.pl and inferno: .folded, .collapsed, .txt
    Folded,
    /// For pprof, Pyroscope and Parca: .pb.gz, .pprof, .pb, .prof
    Pprof,
    /// For speedscope: .json, .speedscope
    Speedscope,
}

impl Format {
    fn of_output(context: &Context) -> Result<Self> {
        const ENDINGS: [(Format, &[&str]); 3] = [
            (Format::Folded, &[".folded", ".collapsed", ".txt"]),
            (Format::Pprof, &[".pb.gz", ".pprof", ".pprof.gz", ".pb", ".prof"]),
            (Format::Speedscope, &[".json", ".speedscope"]),
        ];
        let name =
            context.output().map(|path| path.to_string_lossy().to_lowercase()).unwrap_or_default();
        let known =
            ENDINGS.iter().find(|(_, endings)| endings.iter().any(|ending| name.ends_with(ending)));
        known.map(|&(format, _)| format).ok_or_else(|| {
            Error::usage("`convert` needs to know which format to write").with_help(
                "add `--to folded`, `--to pprof` or `--to speedscope`, or a name such as `-o \
                 out.pb.gz`",
            )
        })
    }
}

/// What `--json` prints.
#[derive(Serialize)]
struct Written<'a> {
    path: String,
    format: Format,
    /// The only one in the file, or its default.
    metric: &'a Metric,
    total: Amount,
    notes: Vec<String>,
}

impl View for Written<'_> {
    fn page(&self, _rows: Option<usize>) -> Page {
        let mut page = Page::default();
        page.notes(&self.notes);
        page
    }
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let format = self.to.map_or_else(|| Format::of_output(context), Ok)?;
        check_output(format, context)?;
        let measure = context.open(&self.files.paths)?.study().measure()?;
        context.write(|out| match format {
            Format::Folded => export::folded::write(measure, out),
            Format::Pprof => export::pprof::write(measure, out),
            Format::Speedscope => export::speedscope::write(measure, out),
        })?;

        let mut notes = measure.notes();
        if format == Format::Pprof {
            notes.extend(export::pprof::notes(measure));
        } else {
            notes.extend(export::note_on_states(measure));
        }
        if format == Format::Folded {
            notes.extend(export::folded::note_on_split(measure));
        }
        let path = context.output().map(|path| path.display().to_string()).unwrap_or_default();
        let written = Written {
            path,
            format,
            metric: &measure.metric,
            total: measure.amount(measure.total),
            notes,
        };
        if context.flags.json && context.output().is_some() {
            return context.show_beside_output(written);
        }
        output::to_stderr(&written.page(None));
        Ok(ExitCode::SUCCESS)
    }
}

fn check_output(format: Format, context: &Context) -> Result<()> {
    let flags = &context.flags;
    if flags.csv || flags.markdown {
        return Err(Error::usage("`convert` writes only the format that `--to` names")
            .with_help("`jitlens top` and `jitlens tree` give a table as CSV or Markdown"));
    }
    // speedscope's format is JSON already.
    if flags.json && context.output().is_none() && format != Format::Speedscope {
        return Err(Error::usage(
            "`--json` says what was written, so the stacks need a file of their own",
        )
        .with_help("add `-o FILE`, or use `jitlens tree --json` for the stacks as JSON"));
    }
    if format == Format::Pprof {
        output::refuse_terminal(context.output(), "profile.pb.gz")
    } else {
        Ok(())
    }
}
