//! `jitlens warmup`.

use std::process::ExitCode;

use jitlens_model::{Error, Result};

use crate::cli::Context;

/// When did the VM settle, if ever?
#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, _context: &mut Context) -> Result<ExitCode> {
        Err(Error::usage("this command is not written yet"))
    }
}

/// The time from which `--after-warmup` keeps samples.
pub(crate) fn steady_since(_profile: &jitlens_model::Profile) -> Result<jitlens_model::Nanos> {
    Err(Error::usage("`--after-warmup` is not written yet"))
}
