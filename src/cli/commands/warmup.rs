//! `jitlens warmup`.

use std::process::ExitCode;

use jitlens::warmup::Options;
use jitlens_model::Result;
use jitlens_render::views::warmup::chart;

use crate::cli::context::Context;
use crate::cli::flags::Files;
use crate::cli::values;

/// When did the VM settle, if ever?
///
/// Iteration times (one a line, CSV, or JMH's JSON) get a verdict for each process: flat, warmup,
/// slowdown or no-steady-state. A JIT log, or a profile with timestamps, shows when the JIT's work
/// died down. `-o` with a name that ends in .svg or .png draws the chart.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens warmup times.txt
  jitlens warmup jmh-result.json -o warmup.svg
  jitlens warmup jit.log
  jitlens top app.jfr --after-warmup")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// Iteration times this close to the last ones count as the same [default: 5%]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage)]
    tolerance: Option<f64>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let is_text = context.flags.wants_data() || context.flags.markdown;
        let extension = context.output_extension();
        let is_picture = matches!(extension.as_deref(), Some("svg" | "png"))
            || !is_text && extension.as_deref() != Some("txt");
        let format = if is_picture { context.picture_format()? } else { None };

        let mut options = Options::default();
        options.tolerance = self.tolerance.unwrap_or(options.tolerance);
        let warmup = context.open(&self.files.paths)?.warmup(&options)?;
        let Some(format) = format else { return context.show(warmup) };
        context.write(|out| format.write(&chart(&warmup, context.flags.limit).svg(), out))?;
        context.show_beside_output(warmup)
    }
}
