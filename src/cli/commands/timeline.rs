//! `jitlens timeline`.

use std::process::ExitCode;

use clap::ValueEnum;
use jitlens::timeline::{Options, Quantity};
use jitlens_model::{Nanos, Result};
use jitlens_render::views::timeline::chart;

use crate::cli::context::{Context, Opening};
use crate::cli::flags::{Files, RuleFlags};
use crate::cli::values;

/// A picture has room for more intervals than a screen of text.
const BARS: usize = 150;

/// What did the JIT compile, when, at which level?
///
/// Also shows failures, deoptimisations, GC pauses and the code cache where the input has them, and
/// the split of timed samples. With `-o` and a name that ends in .svg or .png, it draws a chart.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens timeline jit.vlog --interval 10s
  jitlens timeline jit.xml --measure time -o compile-time.svg
  jitlens timeline app.jfr --interval 500ms --csv")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// The length of each interval, such as `10s` [default: a round one that suits the recording]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    interval: Option<Nanos>,

    /// What to show of the compilations in each interval
    #[arg(long, value_enum, default_value = "count")]
    measure: Measure,

    #[command(flatten)]
    rules: RuleFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Measure {
    /// How many there were
    Count,
    /// How long they took
    Time,
    /// How much machine code they made
    Size,
    /// The most requests that waited at once
    Queue,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let measure = match self.measure {
            Measure::Count => Quantity::Count,
            Measure::Time => Quantity::Time,
            Measure::Size => Quantity::Size,
            Measure::Queue => Quantity::Queue,
        };
        let extension = context.output_extension().unwrap_or_default();
        let is_picture =
            ["svg", "png", "jpg", "jpeg", "gif", "pdf", "html"].contains(&extension.as_str());
        let format = if is_picture { context.picture_format()? } else { None };
        context.load_rules(&self.rules)?;
        let profile = context.open_as(&self.files.paths, Opening::ForCounts)?;
        let mut options = Options::default();
        options.interval = self.interval;
        options.measure = measure;
        let Some(format) = format else {
            return context.show(profile.timeline(&options)?);
        };

        options.buckets = BARS;
        let timeline = profile.timeline(&options)?;
        context.write(|out| format.write(&chart(profile.study(), &timeline).svg(), out))?;
        if context.flags.wants_data() {
            context.show_beside_output(timeline)
        } else {
            Ok(ExitCode::SUCCESS)
        }
    }
}
