//! `jitlens record`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::mpsc;

use clap::ValueHint;
use jitlens_model::{Error, Result};
use jitlens_record::{Exit, Folder, Recorder};
use jitlens_render::View;
use jitlens_render::page::{Page, Tone};
use serde::Serialize;

use super::summary;
use crate::cli::interrupt::on_interrupt;
use crate::cli::{Context, output};

/// Run a program with the right flags, then summarise
///
/// `java` is run with Flight Recorder and a compilation log, `node` with V8's tick log, and any
/// other program under `perf record`. The files stay in a folder, which every command takes as
/// input: the one named with `-o`, which must be new or empty, else `jitlens-1`, `jitlens-2` and so
/// on.
///
/// The program keeps its input and output, and Ctrl-C ends it with a readable recording. Its exit
/// status is reported; that of jitlens is 0 if there was something to summarise.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens record -- java -jar app.jar
  jitlens record -o before -- node server.js
  jitlens record -- julia model.jl")]
pub(crate) struct Args {
    /// The program and its arguments. No shell reads them
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let (program, arguments) = self.command.split_first().expect("the command is required");
        if context.flags.csv {
            return Err(
                Error::usage("a summary is not a table").with_help("use `--json` for its data")
            );
        }
        let recorder = Recorder::for_program(program);
        let folder = Folder::claim(context.flags.output.take())?;
        let (sender, interrupts) = mpsc::channel();
        let guard = on_interrupt(move || {
            let _ = sender.send(());
        });
        let exit = recorder.record(program, arguments, folder.path(), &interrupts)?;
        drop(guard);
        if folder.has_no_data() {
            let message = format!("the program {exit}, and nothing was recorded");
            return Err(Error::missing(message).with_help(recorder.help_if_empty()));
        }

        let path = folder.path().display().to_string();
        let summary = summary::of(&[folder.path().to_owned()], context).inspect_err(|_| {
            let mut page = Page::default();
            page.line(outcome(exit, &path));
            output::to_stderr(&page);
        })?;
        // The program's last line may have no end.
        context.write(|out| Ok(writeln!(out)?))?;
        context.show(Recorded { folder: path, exit, summary })
    }
}

#[derive(Serialize)]
struct Recorded<S> {
    folder: String,
    #[serde(flatten)]
    exit: Exit,
    #[serde(flatten)]
    summary: S,
}

impl<S: View> View for Recorded<S> {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        let tone = if self.exit.is_success() { Tone::Plain } else { Tone::Warning };
        page.line(tone.on(outcome(self.exit, &self.folder)));
        page.append(self.summary.page(rows));
        page
    }

    fn truncate(&mut self, rows: usize) {
        self.summary.truncate(rows);
    }
}

fn outcome(exit: Exit, folder: &str) -> String {
    format!("The program {exit}. Its recording is in {folder}.")
}
