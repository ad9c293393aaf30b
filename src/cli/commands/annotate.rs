//! `jitlens annotate`.

mod source;

use std::process::ExitCode;

use jitlens_analysis::annotate::{Options, annotate};
use jitlens_model::{Error, Result};
use jitlens_render::views::annotate::{Layout, Listings};

use crate::cli::context::Context;
use crate::cli::flags::Files;
use crate::cli::inputs::Detail;

/// How many of the hottest code objects get a listing when the user names none.
const LISTED: usize = 3;
/// How many bytes of the hottest sampled code are listed, and how many are searched for a name.
const HOT_BYTES: usize = 2 << 20;
const SEARCHED_BYTES: usize = 32 << 20;

/// Which lines and instructions are hot?
///
/// From samples and their machine code, it ranks the lines of source and the code objects, then
/// lists the hottest regions. From a V8 simulator trace, it ranks the code objects, then lists the
/// hottest with an exact count on each instruction. `--limit N` ranks and lists N of them.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens record --machine-code -o run -- java -jar app.jar
  jitlens annotate run
  jitlens annotate perf.data --source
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

    /// Show the source files with a share on each line, in place of instructions
    #[arg(long)]
    source: bool,

    /// Unfold the cold instructions of each listing
    #[arg(long)]
    cold: bool,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let is_named = self.function.is_some();
        context.detail = Detail::Listings(if is_named { SEARCHED_BYTES } else { HOT_BYTES });
        let study = context.open(&self.files.paths)?;
        let options = Options { function: self.function, most: context.flags.rows(20) };
        let mut annotate = annotate(study, &options)?;
        if self.source && !annotate.is_sampled() {
            return Err(Error::missing("a simulator's trace has no lines of source")
                .with_help("leave out `--source`"));
        }
        let sources = source::read(&mut annotate, study.profile());
        let layout = if self.source {
            Layout::Source(sources)
        } else if is_named || self.cold {
            Layout::Whole
        } else {
            Layout::Regions
        };
        let listed = if is_named { usize::MAX } else { LISTED };
        context.show(Listings { annotate, listed, shows_cold: self.cold, layout })
    }
}
