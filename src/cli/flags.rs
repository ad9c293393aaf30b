//! The flags that every command takes.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, ValueHint};
use jitlens::{Selection, diff};
use jitlens_import::IMPORTERS;
use jitlens_model::{Error, Nanos, Result};
use jitlens_vm::Rules;

use super::{inputs, values};

const OUTPUT: &str = "Output";
const SELECTION: &str = "Selection";
const READING: &str = "Reading";

#[derive(Args)]
pub(crate) struct Flags {
    /// Print one JSON object
    #[arg(long, global = true, help_heading = OUTPUT, conflicts_with_all = ["csv", "markdown"])]
    pub(crate) json: bool,

    /// Print the main table as CSV
    #[arg(long, global = true, help_heading = OUTPUT, conflicts_with = "markdown")]
    pub(crate) csv: bool,

    /// Print Markdown, for a pull request
    #[arg(long, global = true, help_heading = OUTPUT)]
    pub(crate) markdown: bool,

    /// Write to this file, which is replaced only once the new one is whole
    #[arg(short, long, global = true, help_heading = OUTPUT, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub(crate) output: Option<PathBuf>,

    /// Show at most N rows, or all for 0 [default: a screenful of text, and all of JSON and CSV]
    #[arg(short = 'n', long, global = true, help_heading = OUTPUT, value_name = "N")]
    pub(crate) limit: Option<usize>,

    /// Weigh stacks by this metric of the file, such as `samples` or `alloc`
    #[arg(long, global = true, help_heading = SELECTION, value_name = "NAME")]
    metric: Option<String>,

    /// Keep only this process of a recording: its id, or a pattern for its title or command
    /// [default: all but launchers]
    #[arg(long, global = true, help_heading = SELECTION, value_name = "PID|REGEX")]
    process: Vec<String>,

    /// Keep only stacks with a frame that matches
    #[arg(long, global = true, help_heading = SELECTION, value_name = "REGEX")]
    focus: Vec<String>,

    /// Drop stacks with a frame that matches
    #[arg(long, global = true, help_heading = SELECTION, value_name = "REGEX")]
    ignore: Vec<String>,

    /// Remove frames that match, giving their weight to their callers
    #[arg(long, global = true, help_heading = SELECTION, value_name = "REGEX")]
    hide: Vec<String>,

    /// Keep only threads whose name matches, or that have this id
    #[arg(long, global = true, help_heading = SELECTION, value_name = "REGEX")]
    thread: Vec<String>,

    /// Your own code is what matches, in its name, file or module [default: all but builtins, the
    /// standard library and the VM]
    #[arg(long, global = true, help_heading = SELECTION, value_name = "REGEX")]
    own: Vec<String>,

    /// Show each thread as a frame at the root
    #[arg(long, global = true, help_heading = SELECTION)]
    threads: bool,

    /// Start this long after the recording's start, such as `1.5s`
    #[arg(long, global = true, help_heading = SELECTION, value_name = "TIME", value_parser = values::duration)]
    since: Option<Nanos>,

    /// Stop this long after the recording's start
    #[arg(long, global = true, help_heading = SELECTION, value_name = "TIME", value_parser = values::duration)]
    until: Option<Nanos>,

    /// Start where the JIT's work settled, as `warmup` finds it
    #[arg(long, global = true, help_heading = SELECTION, conflicts_with = "since")]
    pub(crate) after_warmup: bool,

    /// Read the input as this format; `jitlens formats` lists them
    #[arg(long, global = true, help_heading = READING, value_name = "FORMAT", value_parser = formats())]
    #[arg(ignore_case = true, hide_possible_values = true)]
    from: Option<String>,

    /// Keep the names and places of generated JavaScript, in place of those of its sources
    #[arg(long, global = true, help_heading = READING)]
    no_source_maps: bool,

    /// Read with this many threads [default: one for each core]
    #[arg(short, long, global = true, help_heading = READING, value_name = "N", env = "JITLENS_JOBS")]
    #[arg(hide_env_values = true, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
}

fn formats() -> PossibleValuesParser {
    IMPORTERS.iter().map(|importer| PossibleValue::new(importer.name())).collect::<Vec<_>>().into()
}

impl Flags {
    pub(crate) fn reading(&self) -> jitlens_import::Options {
        let threads = self.jobs.map_or(0, usize::from);
        jitlens_import::Options {
            format: self.from.clone(),
            threads,
            source_maps: !self.no_source_maps,
            ..Default::default()
        }
    }

    pub(crate) fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        selection = self.metric.iter().fold(selection, |so_far, name| so_far.metric(name));
        selection = self.process.iter().fold(selection, |so_far, it| so_far.process(it));
        selection = self.thread.iter().fold(selection, |so_far, it| so_far.thread(it));
        selection = self.focus.iter().fold(selection, |so_far, it| so_far.focus(it));
        selection = self.ignore.iter().fold(selection, |so_far, it| so_far.ignore(it));
        selection = self.hide.iter().fold(selection, |so_far, it| so_far.hide(it));
        selection = self.own.iter().fold(selection, |so_far, it| so_far.own(it));
        selection = self.since.into_iter().fold(selection, Selection::since_ns);
        selection = self.until.into_iter().fold(selection, Selection::until_ns);
        if self.threads {
            selection = selection.thread_frames();
        }
        if self.after_warmup {
            selection = selection.after_warmup();
        }
        selection
    }

    /// Lets `-o x.json`, `x.csv` or `x.md` pick the form of the answer, unless a flag has.
    pub(crate) fn follow_extension(&mut self) {
        if self.wants_data() || self.markdown {
            return;
        }
        let Some(extension) = self.output.as_ref().and_then(|path| path.extension()) else {
            return;
        };
        self.json = extension.eq_ignore_ascii_case("json");
        self.csv = extension.eq_ignore_ascii_case("csv");
        self.markdown = extension.eq_ignore_ascii_case("md");
    }

    pub(crate) fn wants_data(&self) -> bool {
        self.json || self.csv
    }

    /// How many rows to work out: the user's limit, else `screenful` for text and all for data.
    pub(crate) fn rows(&self, screenful: usize) -> Option<usize> {
        self.limit.or((!self.wants_data()).then_some(screenful)).filter(|&rows| rows > 0)
    }
}

/// The inputs of a command that reads one profile.
#[derive(Args)]
pub(crate) struct Files {
    /// Files or folders, merged into one profile; `-` is standard input
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::AnyPath)]
    pub(crate) paths: Vec<PathBuf>,
}

/// The inputs of a command that can compare them with a baseline.
#[derive(Args)]
pub(crate) struct FilesAndBaseline {
    /// Files or folders, merged into one profile; `-` is standard input
    #[arg(value_name = "FILE", required_unless_present = "baseline", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,

    /// Compare with these earlier files or folders
    #[arg(long, value_name = "FILE", num_args = 1.., value_hint = ValueHint::AnyPath)]
    baseline: Vec<PathBuf>,
}

impl FilesAndBaseline {
    /// The baseline, then the files. In `--baseline old new`, the flag has taken both.
    pub(crate) fn sides(&self) -> Result<(&[PathBuf], &[PathBuf])> {
        match (self.baseline.as_slice(), self.paths.as_slice()) {
            (both @ [_, _], []) => Ok(both.split_at(1)),
            (_, []) => Err(Error::usage("there is no file to compare with the baseline")
                .with_help("name the files first, then `--baseline`")),
            sides => Ok(sides),
        }
    }
}

/// How a command that divides stacks into activities is told to.
#[derive(Args)]
pub(crate) struct RuleFlags {
    /// Count stacks with a frame that matches for this activity, in place of the built-in rules
    #[arg(long, value_name = "ACTIVITY=REGEX", conflicts_with = "rules")]
    rule: Vec<String>,

    /// Add the rules in this TOML file before the built-in ones; `jitlens rules` shows the format
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    rules: Vec<PathBuf>,
}

impl RuleFlags {
    /// `output` is the file that the command will write.
    pub(crate) fn load(&self, output: Option<&Path>) -> Result<Rules> {
        if let Some(output) = output {
            inputs::refuse_as_output(&self.rules, output)?;
        }
        let mut rules = Rules::default();
        for rule in &self.rule {
            let (activity, pattern) = rule.split_once('=').ok_or_else(|| {
                Error::usage(format!("`--rule {rule}` names no activity"))
                    .with_help("write it as `--rule compile='^llvm::'`")
            })?;
            rules.replace_with(activity, pattern)?;
        }
        for path in &self.rules {
            rules.add_toml(&path.to_string_lossy(), &jitlens_import::read_text(path)?)?;
        }
        Ok(rules)
    }
}

/// The flags of any command that compares runs.
#[derive(Args)]
pub(crate) struct Comparison {
    /// How much a function's weight varies between two runs [default: measured from several runs a
    /// side, else 10%]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage)]
    noise: Option<f64>,

    /// Whether both sides did the same work, or are windows of any length [default: told from the
    /// files]
    #[arg(long, value_name = "KIND", ignore_case = true)]
    work: Option<Work>,

    #[command(flatten)]
    pub(crate) rules: RuleFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Work {
    /// Compare time itself
    Same,
    /// Compare shares
    Windows,
}

impl Comparison {
    pub(crate) fn options(&self) -> diff::Options {
        let mut options = diff::Options::default();
        options.allowance = self.noise;
        options.work = self.work.map(|work| match work {
            Work::Same => diff::Work::Same,
            Work::Windows => diff::Work::Windows,
        });
        options
    }
}
