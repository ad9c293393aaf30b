//! `jitlens diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueHint;
use jitlens::Profile;
use jitlens_analysis::diff;
use jitlens_model::Result;
use jitlens_render::flame::{Layout, differential};
use jitlens_render::picture::Format;
use jitlens_render::report::{Report, Runs};

use crate::cli::context::{Context, Opening};
use crate::cli::flags::Comparison;
use crate::cli::pages::{self, asks_for_page, name_of};

/// What changed, beyond noise?
///
/// For recordings of a command it says how much slower or faster that became, in which of your own
/// functions, and which findings are new or gone. Other files are compared function by function,
/// across formats too. Each file or folder is one run, and a folder of `record --runs` is several.
/// With -o x.svg, x.png or x.html it draws the differential flame graph.
#[derive(clap::Args)]
#[command(
    override_usage = "jitlens diff [OPTIONS] <BEFORE> <AFTER>\n       jitlens diff [OPTIONS] \
                      --before <RUN>... --after <RUN>...",
    after_help = "Examples:
  jitlens diff before/ after/
  jitlens diff old.cpuprofile new.cpuprofile
  jitlens diff --before main/*.jfr --after branch/*.jfr --markdown
  jitlens diff old.perf new.perf -o change.svg"
)]
pub(crate) struct Args {
    /// The run before and the run after
    #[arg(value_names = ["BEFORE", "AFTER"], num_args = 2, value_hint = ValueHint::AnyPath, action = clap::ArgAction::Set)]
    #[arg(required_unless_present = "before", conflicts_with_all = ["before", "after"])]
    pair: Vec<PathBuf>,

    /// Several runs before the change
    #[arg(long, value_name = "RUN", num_args = 1.., requires = "after", value_hint = ValueHint::AnyPath)]
    before: Vec<PathBuf>,

    /// Several runs after it
    #[arg(long, value_name = "RUN", num_args = 1.., requires = "before", value_hint = ValueHint::AnyPath)]
    after: Vec<PathBuf>,

    /// Show the page of `-o x.html` in the default browser
    #[arg(long)]
    open: bool,

    #[command(flatten)]
    comparison: Comparison,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        context.load_rules(&self.comparison.rules)?;
        let options = self.comparison.options();
        let is_page = asks_for_page(context, self.open)?;
        let extension = context.output_extension();
        let is_picture = matches!(extension.as_deref(), Some("svg" | "png"));
        let format = if is_picture { context.picture_format()? } else { None };
        let (before, after) = if self.pair.is_empty() {
            (&*self.before, &*self.after)
        } else {
            self.pair.split_at(1)
        };
        let before = context.open_runs(before, Opening::Usual)?;
        let after = context.open_runs(after, Opening::Usual)?;
        if is_page {
            let (before, after) = (Profile::studies(&before), Profile::studies(&after));
            let runs = Runs { before: &before, after: &after, options: &options };
            let report = Report::new(pages::merged(&after)?).comparing(runs);
            return pages::write(context, report, self.open);
        }
        let Some(format) = format else {
            return context.show(jitlens::diff_with(&before, &after, &options)?);
        };
        let (before, after) = (Profile::studies(&before), Profile::studies(&after));
        let comparison = diff::Comparison::new(&before, &after, &options)?;
        let diff = comparison.diff()?;
        let layout = Layout {
            title: format!("{} → {}", name_of(&before), name_of(&after)),
            width: Layout::DEFAULT_WIDTH,
            inverted: false,
            is_interactive: format == Format::Svg,
        };
        let svg = differential(&comparison.tree()?, &layout);
        context.write(|out| format.write(&svg, out))?;
        context.show_beside_output(diff)
    }
}
