//! `jitlens compiles`.

use std::process::ExitCode;

use jitlens_analysis::compiles::compiles;
use jitlens_model::Result;

use crate::cli::Context;
use crate::cli::flags::Files;

/// Which methods were compiled, failed or were thrown away, and why?
///
/// Gives the totals by level, the slowest compilations, failures by reason and deoptimisations by function.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens compiles jit.xml
  jitlens compiles jit.vlog --since 30s -n 20")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let profile = context.open(&self.files.paths)?;
        context.show(compiles(profile)?)
    }
}
