//! `jitlens callers`.

use std::process::ExitCode;

use jitlens_model::Result;

use crate::cli::context::Context;
use crate::cli::flags::Files;

/// Who calls this one function, and what does it call?
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens callers app.jfr --function HashMap.put
  jitlens callers callgrind.out.123 -f malloc --csv")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// The function's name, or a part of it
    #[arg(short, long, value_name = "NAME")]
    function: String,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let profile = context.open(&self.files.paths)?;
        context.show(profile.callers(&self.function)?)
    }
}
