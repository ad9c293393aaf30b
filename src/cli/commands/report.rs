//! `jitlens report`.

use std::process::ExitCode;

use jitlens_model::{Error, Result};

use crate::cli::Context;

/// Put all of it on one page that opens offline
#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, _context: &mut Context) -> Result<ExitCode> {
        Err(Error::usage("this command is not written yet"))
    }
}
