//! `jitlens convert`.

use std::process::ExitCode;

use clap::ValueEnum;
use jitlens_analysis::measure::Measure;
use jitlens_model::Result;
use jitlens_render::export;

use crate::cli::Context;
use crate::cli::flags::Files;

/// Write the same stacks for another tool
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// The format to write
    #[arg(long, value_enum)]
    to: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Folded,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let measure = Measure::of(context.open(&self.files.paths)?)?;
        context.write(|out| match self.to {
            Format::Folded => export::folded::write(&measure, out),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
