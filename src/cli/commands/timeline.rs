//! `jitlens timeline`.

use std::process::ExitCode;

use jitlens_model::{Error, Result};

use crate::cli::Context;

/// What did the JIT compile, when, at which level?
#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, _context: &mut Context) -> Result<ExitCode> {
        Err(Error::usage("this command is not written yet"))
    }
}
