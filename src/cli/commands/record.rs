//! `jitlens record`.

mod outcome;

use std::ffi::OsString;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use clap::ValueHint;
use jitlens_model::manifest::{Manifest, Mode};
use jitlens_model::{Error, Nanos, Result};
use jitlens_record::{Folder, Request};
use jitlens_render::page::{Page, Tone};

use super::summary;
use crate::cli::interrupt::on_interrupt;
use crate::cli::{Context, output, values};
use outcome::{Outcome, Recorded};

const DEFAULT_DURATION: Nanos = 30_000_000_000;

/// Run a program with the right flags, or attach to one, then summarise
///
/// Every JVM that the command starts, however indirectly, is run with Flight Recorder and a
/// compilation log, and every Node with V8's tick log. Other programs run under `perf record`. The
/// files stay in a folder, which every command takes as input: the one named with `-o`, which must
/// be new or empty, else `jitlens-1`, `jitlens-2` and so on.
///
/// The program keeps its input and output, and Ctrl-C ends it with a readable recording. Its exit
/// status is reported; that of jitlens is 0 if there was something to summarise.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens record -- java -jar app.jar
  jitlens record -o before -- npm test
  jitlens record -o after --runs 3 -- node bench.js
  jitlens record --light -- mvn compile
  jitlens record --machine-code -- node app.js
  jitlens record --pid 4711 --duration 30s")]
pub(crate) struct Args {
    /// The program and its arguments. No shell reads them
    #[arg(value_name = "COMMAND", required_unless_present = "pid", trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,

    /// Attach to this running process, and leave it running
    #[arg(long, value_name = "PID", conflicts_with_all = ["command", "light"])]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i32::MAX as i64))]
    pid: Option<u32>,

    /// Stay attached for this long, or until Ctrl-C [default: 30s]
    #[arg(long, value_name = "TIME", conflicts_with = "command", value_parser = values::duration)]
    duration: Option<Nanos>,

    /// Use neither JFR nor perf, which are slow to start. A JVM then has no samples
    #[arg(long)]
    light: bool,

    /// Sample every process with perf, and keep its machine code for `annotate`
    #[arg(long, conflicts_with_all = ["pid", "light"])]
    machine_code: bool,

    /// Have Node log the shapes that each access of a property meets. The log can be very large
    #[arg(long, conflicts_with_all = ["pid", "light"])]
    inline_caches: bool,

    /// Record the command this many times, each in a folder of its own within the folder, as one
    /// side for `diff` and `check`
    #[arg(long, value_name = "N", conflicts_with = "pid")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: Option<u32>,

    /// A shell command to run before each run, such as one that removes a build's output
    #[arg(long, value_name = "COMMAND", conflicts_with = "pid")]
    prepare: Option<String>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        self.check(context)?;
        let folder = Folder::claim(context.flags.output.take())?;
        let runs = self.record_runs(&folder)?;
        let (last_folder, manifest) = runs.last().expect("there is a run at least");
        let manifests: Vec<&Manifest> = runs.iter().map(|(_, manifest)| manifest).collect();
        let outcome = Outcome::of(&manifests, self.runs, &folder);
        warn(manifest);
        if outcome.exit.is_failure() && manifest.processes.iter().all(|it| it.files.is_empty()) {
            let message = format!("the program {}, and nothing was recorded", outcome.exit);
            return Err(Error::missing(message)
                .with_help("check that the command runs by itself; its own messages are above"));
        }

        let last_path = last_folder.as_ref().unwrap_or(&folder).path().to_owned();
        let summary = summary::of(&[last_path], context).inspect_err(|_| {
            let mut page = Page::default();
            page.line(outcome.sentence.as_str());
            output::to_stderr(&page);
        })?;
        if self.pid.is_none() {
            // The program's last line may have no end.
            context.write(|out| Ok(writeln!(out)?))?;
        }
        context.show(Recorded { outcome, summary })
    }

    /// A run may be long, or not repeatable, so what can be refused is refused before it.
    fn check(&self, context: &Context) -> Result<()> {
        if context.flags.csv {
            return Err(
                Error::usage("a summary is not a table").with_help("use `--json` for its data")
            );
        }
        if self.duration == Some(0) {
            return Err(Error::usage("`--duration` is 0").with_help("give a time such as 30s"));
        }
        let selection = context.flags.selection().filters().clone();
        if selection.until.is_some_and(|until| until <= selection.since.unwrap_or(0)) {
            return Err(Error::usage("`--until` leaves no time to look at")
                .with_help("give a time after `--since`"));
        }
        selection.check()?;
        if context.flags.reading().format.is_some() {
            return Err(Error::usage("a recording has files of several formats")
                .with_help("leave out `--from`"));
        }
        Ok(())
    }

    /// Each run's manifest, and its folder if it has one of its own. Ctrl-C ends the series.
    fn record_runs(&self, folder: &Folder) -> Result<Vec<(Option<Folder>, Manifest)>> {
        let Some(count) = self.runs else { return Ok(vec![(None, self.record(folder)?)]) };
        let mut runs = Vec::new();
        for number in 1..=count {
            let name = format!("run-{number:0width$}", width = count.to_string().len());
            let own = Folder::claim(Some(folder.path().join(name)))?;
            let manifest = self.record(&own)?;
            let is_last = manifest.interrupted;
            runs.push((Some(own), manifest));
            if is_last {
                break;
            }
        }
        Ok(runs)
    }

    fn record(&self, folder: &Folder) -> Result<Manifest> {
        if let Some(line) = &self.prepare {
            prepare(line)?;
        }
        let (sender, interrupts) = mpsc::channel();
        let _guard = on_interrupt(move || {
            let _ = sender.send(());
        });
        let helper = &std::env::current_exe()?;
        if let Some(pid) = self.pid {
            let duration = Duration::from_nanos(self.duration.unwrap_or(DEFAULT_DURATION) as u64);
            return jitlens_record::attach(pid, duration, helper, folder, &interrupts);
        }
        let mode = if self.light { Mode::Light } else { Mode::Full };
        let request = Request {
            command: &self.command,
            mode,
            machine_code: self.machine_code,
            inline_caches: self.inline_caches,
            helper,
        };
        jitlens_record::record(&request, folder, &interrupts)
    }
}

fn prepare(line: &str) -> Result<()> {
    let mut shell = Command::new("sh");
    let status =
        shell.args(["-c", line]).stdin(Stdio::null()).stdout(std::io::stderr()).status()?;
    if status.success() {
        return Ok(());
    }
    Err(Error::usage(format!("`--prepare` failed: {status}"))
        .with_help("check that it runs by itself"))
}

/// Standard error is the program's, so it is used only where no summary will say these.
fn warn(manifest: &Manifest) {
    if manifest.processes.iter().all(|process| process.files.is_empty()) {
        let mut page = Page::default();
        for note in &manifest.notes {
            page.labelled("warning", Tone::Warning, note);
        }
        output::to_stderr(&page);
    }
}
