//! `jitlens annotate`.

use std::process::ExitCode;

use jitlens_analysis::annotate::{Options, annotate};
use jitlens_model::Result;
use jitlens_render::views::annotate::Listings;

use crate::cli::context::Context;
use crate::cli::flags::Files;

/// How many of the hottest code objects get a listing when the user names none.
const LISTED: usize = 3;

/// Which instructions ran, and how often?
///
/// Reads a V8 simulator trace. It ranks the code objects, then lists the hottest with a count on
/// each instruction and its share of that code. `--limit N` ranks and lists N of them.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  d8 --trace-sim --print-all-code --code-comments app.js > sim.trace 2>&1
  jitlens annotate sim.trace
  jitlens annotate sim.trace --function total --cold
  jitlens annotate sim.trace --csv -o instructions.csv")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// List the code of this name, or else all code whose name holds it
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// Unfold instructions that ran less than a hundredth as often as the hottest of their listing
    #[arg(long)]
    cold: bool,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let study = context.open(&self.files.paths)?;
        let listed = if self.function.is_some() { usize::MAX } else { LISTED };
        let options = Options { function: self.function, most: context.flags.rows(20) };
        context.show(Listings {
            annotate: annotate(study, &options)?,
            listed,
            shows_cold: self.cold,
        })
    }
}
