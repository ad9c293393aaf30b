//! `jitlens record`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use clap::ValueHint;
use jitlens_model::manifest::{Manifest, Mode};
use jitlens_model::{Error, Nanos, Result};
use jitlens_record::{Exit, Folder, Request};
use jitlens_render::View;
use jitlens_render::page::{Page, Tone};
use serde::Serialize;

use super::summary;
use crate::cli::interrupt::on_interrupt;
use crate::cli::{Context, output, values};

const DEFAULT_DURATION: Nanos = 30_000_000_000;
/// JFR's start is worth avoiding where it is more than this share of the CPU time.
const COSTLY_RECORDER: f64 = 0.15;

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
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        self.check(context)?;
        let folder = Folder::claim(context.flags.output.take())?;
        let manifest = self.record(&folder)?;
        let outcome = Outcome::of(&manifest, &folder);
        warn(&manifest);
        if outcome.exit.is_failure() && manifest.processes.iter().all(|it| it.files.is_empty()) {
            let message = format!("the program {}, and nothing was recorded", outcome.exit);
            return Err(Error::missing(message)
                .with_help("check that the command runs by itself; its own messages are above"));
        }

        let summary = summary::of(&[folder.path().to_owned()], context).inspect_err(|_| {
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
        let selection = context.flags.selection();
        for (flag, patterns) in [
            ("--focus", &selection.focus),
            ("--ignore", &selection.ignore),
            ("--hide", &selection.hide),
            ("--thread", &selection.threads),
        ] {
            for pattern in patterns {
                jitlens_vm::user_regex(pattern, flag)?;
            }
        }
        if selection.until.is_some_and(|until| until <= selection.since.unwrap_or(0)) {
            return Err(Error::usage("`--until` leaves no time to look at")
                .with_help("give a time after `--since`"));
        }
        if context.flags.reading().format.is_some() {
            return Err(Error::usage("a recording has files of several formats")
                .with_help("leave out `--from`"));
        }
        Ok(())
    }

    fn record(&self, folder: &Folder) -> Result<Manifest> {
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

#[derive(Serialize)]
struct Outcome {
    folder: String,
    #[serde(flatten)]
    exit: Exit,
    /// What could not be recorded, and how to record better.
    recording_notes: Vec<String>,
    #[serde(skip)]
    sentence: String,
    /// The one note that the summary does not repeat.
    #[serde(skip)]
    advice: Option<String>,
}

impl Outcome {
    fn of(manifest: &Manifest, folder: &Folder) -> Self {
        let folder = folder.path().display().to_string();
        let exit = Exit { exit_status: manifest.exit_status, signal: manifest.signal };
        let sentence = match manifest.mode {
            Mode::Attach => format!("The recording is in {folder}."),
            _ => format!("The program {exit}. Its recording is in {folder}."),
        };
        let mut recording_notes = manifest.notes.clone();
        let advice = advice_for_short_run(manifest);
        recording_notes.extend(advice.clone());
        Self { folder, exit, recording_notes, sentence, advice }
    }
}

fn advice_for_short_run(manifest: &Manifest) -> Option<String> {
    let with_jfr = manifest.processes.iter().filter(|it| it.recorder_ready_ns.is_some());
    let threads = with_jfr.flat_map(|process| &process.threads);
    let recorder: Nanos = threads.map(|thread| thread.recorder_cpu_ns).sum();
    let share = recorder as f64 / manifest.cpu_ns?.max(1) as f64;
    if manifest.mode != Mode::Full || share <= COSTLY_RECORDER {
        return None;
    }
    Some(format!(
        "JFR took {:.0}% of this short run's CPU time. `record --light` does without it: it gives \
         the times and the JIT's work, but no samples.",
        share * 100.0
    ))
}

#[derive(Serialize)]
struct Recorded<S> {
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(flatten)]
    summary: S,
}

impl<S: View> View for Recorded<S> {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        let tone = if self.outcome.exit.is_failure() { Tone::Warning } else { Tone::Plain };
        page.line(tone.on(&self.outcome.sentence));
        if let Some(note) = &self.outcome.advice {
            page.labelled("note", Tone::Warning, note);
        }
        page.append(self.summary.page(rows));
        page
    }

    fn truncate(&mut self, rows: usize) {
        self.summary.truncate(rows);
    }
}
