//! The command line: its definition, and the way from an error to an exit status.

mod commands;
mod context;
mod flags;
mod inputs;
mod interrupt;
mod output;
mod pages;
mod runs;
mod sources;
mod values;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, ValueHint};
use jitlens_render::page::{Page, Tone};

use commands::Command;
use context::Context;
use flags::Flags;

const ERROR_STATUS: u8 = 2;
/// What shells report for a program that does not start.
const NOT_STARTED_STATUS: u8 = 127;

/// Where does the time go, how much of it is the VM's, what did the JIT do, and what should I fix?
///
/// Give jitlens a profile, a flame graph, a JIT log or a simulator trace. It tells the format from
/// the content, and reads gzip and zstd as they are. With no command it prints a summary.
#[derive(Parser)]
#[command(
    version,
    arg_required_else_help = true,
    max_term_width = 110,
    override_usage = "jitlens [OPTIONS] <FILE>...\n       jitlens <COMMAND> [OPTIONS] <FILE>...",
    after_help = "Examples:
  jitlens app.jfr                      what is this, and what should I look at first?
  jitlens record -- node app.js        run a program with the right flags, then summarise
  perf script | jitlens split -        how much is my program, and how much is the VM?
  jitlens report app.jfr -o app.html   all of it on one page

Exit status: 0 done, 1 a `check` limit was exceeded, 2 an error."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// Files or folders to summarise; `-` is standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    flags: Flags,
}

pub(crate) fn main() -> ExitCode {
    if let Some(error) = jitlens_record::run_as_shim(&Vec::from_iter(std::env::args_os())) {
        eprintln!("jitlens: {error}");
        return ExitCode::from(NOT_STARTED_STATUS);
    }
    let Cli { command, files, mut flags } = Cli::parse();
    if command.as_ref().is_none_or(Command::writes_answer_to_output) {
        flags.follow_extension();
    }
    let mut context = Context::new(flags);
    let outcome = match command {
        Some(command) => command.run(&mut context, Cli::command),
        None => commands::summary::run(&files, &mut context),
    };
    outcome.unwrap_or_else(|error| {
        let mut page = Page::default();
        page.labelled("error", Tone::Bad, error.to_string());
        if let Some(help) = error.help() {
            page.labelled(" help", Tone::Good, help);
        }
        output::to_stderr(&page);
        ExitCode::from(ERROR_STATUS)
    })
}
