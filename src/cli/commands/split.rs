//! `jitlens split`.

use std::process::ExitCode;

use jitlens_model::Result;

use crate::cli::context::Context;
use crate::cli::flags::{Files, RuleFlags};

/// How much is my program, and how much is the VM?
///
/// It recognises the VM and divides the samples into application, compile, gc, load, runtime, idle
/// and unattributed. Each stack counts once, for the matching frame nearest its leaf.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens split perf.data
  jitlens split graph.svg --rule compile='^llvm::'
  jitlens split app.jfr --rules team.toml --csv")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    #[command(flatten)]
    rules: RuleFlags,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        context.load_rules(&self.rules)?;
        let profile = context.open(&self.files.paths)?;
        context.show(profile.split()?)
    }
}
