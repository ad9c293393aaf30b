//! `jitlens record`.

mod child;
mod folder;
mod java;
mod node;
mod perf;

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use clap::ValueHint;
use jitlens_model::{Error, ErrorKind, Result};
use jitlens_render::View;
use jitlens_render::page::{Page, Tone};
use serde::Serialize;
use tempfile::TempPath;

use super::summary;
use crate::cli::{Context, output};
use child::Exit;
use folder::Folder;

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

#[derive(Clone, Copy)]
enum Recorder {
    Java,
    Node,
    Perf,
}

struct Launch {
    /// The program with its recorder, ready for the user's arguments.
    command: Command,
    /// A file that is needed only while it runs.
    scratch: Option<TempPath>,
}

impl Recorder {
    fn for_program(program: &OsStr) -> Self {
        let name =
            Path::new(program).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        match name.trim_end_matches(".exe") {
            "java" | "javaw" => Self::Java,
            "node" | "nodejs" => Self::Node,
            _ => Self::Perf,
        }
    }

    fn record(self, program: &OsStr, arguments: &[OsString], folder: &Path) -> Result<Exit> {
        let Launch { mut command, scratch } = match self {
            Self::Java => java::launch(program, folder),
            Self::Node => node::launch(program, arguments, folder),
            Self::Perf => perf::launch(program, folder),
        }?;
        let exit = child::run(command.args(arguments))?;
        drop(scratch);
        if matches!(self, Self::Node) {
            node::mark_logs(folder);
        }
        Ok(exit)
    }

    fn help_if_empty(self) -> &'static str {
        match self {
            Self::Java | Self::Node => {
                "check that the command runs by itself; its own messages are above"
            }
            Self::Perf => {
                "see perf's messages above; it needs `sysctl kernel.perf_event_paranoid` to be 2 \
                 or less"
            }
        }
    }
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
        let exit = recorder.record(program, arguments, folder.path())?;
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

/// What a runtime prints about itself. The user's options are left out, so that no agent of theirs
/// runs twice.
fn ask(program: &OsStr, flag: &str) -> Result<String> {
    let mut command = Command::new(program);
    for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "NODE_OPTIONS"] {
        command.env_remove(variable);
    }
    let output = command
        .arg(flag)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| cannot_start(program, &error))?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn cannot_start(program: &OsStr, error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("`{}` does not start: {error}", program.display())).with_help(
        "give a program and its arguments as separate words after `--`; no shell reads them",
    )
}
