//! `jitlens compiles`.

use std::process::ExitCode;

use jitlens_model::Result;

use crate::cli::context::Context;
use crate::cli::flags::Files;

/// Which methods were compiled, failed or were thrown away, and why?
///
/// Gives the totals by level, the slowest compilations, failures by reason and deoptimisations by
/// function.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens compiles jit.xml
  jitlens compiles jit.xml --function Cart::total
  jitlens compiles jit.vlog --since 30s -n 20")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// Show this function's life in order; a part of its name is enough, with `.`, `::` or `/`
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let profile = context.open(&self.files.paths)?;
        match self.function {
            Some(name) => context.show(profile.history(&name)?),
            None => context.show(profile.compiles()?),
        }
    }
}
