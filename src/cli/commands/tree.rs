//! `jitlens tree`.

use std::process::ExitCode;

use jitlens::tree::Options;
use jitlens_model::Result;

use crate::cli::context::Context;
use crate::cli::flags::Files;
use crate::cli::values;

const TEXT_MIN_SHARE: f64 = 0.01;
const TEXT_BOTTOM_UP_DEPTH: usize = 6;

/// Who calls the hot functions?
///
/// It prints the call tree from the roots, or with --bottom-up each running function above its
/// callers.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens tree java.hprof.txt
  jitlens tree isolate-v8.log --bottom-up --depth 3
  jitlens tree perf.data --hide '^std::' --min-share 5%")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// Start at the functions that were running, and go to their callers
    #[arg(long)]
    bottom_up: bool,

    /// Show at most N levels, or all for 0 [default: all, but 6 in bottom-up text]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,

    /// Leave out nodes under this share of the total [default: 1% in text, 0% in JSON and CSV]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage)]
    min_share: Option<f64>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let is_screenful = !context.flags.wants_data() && context.flags.limit != Some(0);
        let mut options = Options::default();
        options.bottom_up = self.bottom_up;
        let usual_depth = (is_screenful && self.bottom_up).then_some(TEXT_BOTTOM_UP_DEPTH);
        options.depth = self.depth.or(usual_depth).filter(|&depth| depth > 0);
        options.min_share =
            self.min_share.unwrap_or(if is_screenful { TEXT_MIN_SHARE } else { 0.0 });
        let profile = context.open(&self.files.paths)?;
        context.show(profile.tree(options)?)
    }
}
