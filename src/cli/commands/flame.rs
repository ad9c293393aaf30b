//! `jitlens flame`.

use std::process::ExitCode;

use clap::ValueEnum;
use jitlens_model::{Error, Result};
use jitlens_render::flame::{ColourBy, Layout, Options, flame};
use jitlens_render::page::Page;
use jitlens_render::picture::Format;
use jitlens_render::report::Report;

use crate::cli::context::Context;
use crate::cli::flags::{Files, RuleFlags};
use crate::cli::output;
use crate::cli::pages::{self, asks_for_page, name_of};

/// Draw the flame graph
///
/// The name given with `-o` picks the kind: `.svg` has hover, zoom and search, and jitlens reads it
/// back; `.png` is a plain picture; `.html` is the report, opened on its flame graph. Without `-o`,
/// SVG goes to a pipe.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens flame perf.data -o flame.svg
  jitlens flame app.jfr --colour tier --inverted -o flame.png
  jitlens flame app.cpuprofile --reverse --focus '^parse' > callers.svg")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// What a frame's colour shows
    #[arg(long, alias = "color", value_enum, default_value = "activity", value_name = "BY")]
    colour: Colouring,

    /// Put the root at the top
    #[arg(long)]
    inverted: bool,

    /// Merge stacks from the leaf, so that each function carries its callers
    #[arg(long)]
    reverse: bool,

    /// The picture's heading [default: the input's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,

    /// The picture's width
    #[arg(long, value_name = "PIXELS", default_value_t = Layout::DEFAULT_WIDTH)]
    #[arg(value_parser = clap::value_parser!(u32).range(400..=16_000))]
    width: u32,

    /// Show the page of `-o x.html` in the default browser
    #[arg(long)]
    open: bool,

    #[command(flatten)]
    rules: RuleFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Colouring {
    Activity,
    Tier,
    Module,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        context.load_rules(&self.rules)?;
        if asks_for_page(context, self.open)? {
            let start = self.start_of_page()?;
            let study = context.open(&self.files.paths)?.study();
            // The report would make do with a JIT log, but a flame graph cannot.
            study.measure()?;
            return pages::write(context, Report::new(study).starting_at(&start), self.open);
        }
        // A name with no extension, such as /dev/stdout, takes what a pipe would.
        let named = context.output().filter(|path| path.extension().is_some());
        let format = named.map_or(Ok(Format::Svg), Format::of)?;
        let is_described = context.flags.wants_data() || context.flags.markdown;
        if !is_described {
            output::refuse_terminal(context.output(), "flame.svg")?;
        }
        let study = context.open(&self.files.paths)?.study();
        let colour_by = match self.colour {
            Colouring::Activity => ColourBy::Activity,
            Colouring::Tier => ColourBy::Tier,
            Colouring::Module => ColourBy::Module,
        };
        let layout = Layout {
            title: self.title.unwrap_or_else(|| name_of(&[study])),
            width: self.width,
            inverted: self.inverted,
            is_interactive: format == Format::Svg,
        };
        let graph = flame(study, &Options { layout, reverse: self.reverse, colour_by })?;
        // Standard output takes the picture or its description, never both.
        if context.output().is_some() || !is_described {
            context.write(|out| format.write(&graph.svg, out))?;
        }
        if is_described {
            return context.show_beside_output(graph);
        }
        let mut notes = Page::default();
        notes.notes(&graph.notes);
        output::to_stderr(&notes);
        Ok(ExitCode::SUCCESS)
    }

    /// The flags, as the report's URL has them.
    fn start_of_page(&self) -> Result<String> {
        if self.title.is_some() || self.width != Layout::DEFAULT_WIDTH {
            return Err(Error::usage(
                "`--title` and `--width` are for pictures, and a page sets its own",
            )
            .with_help("leave them out, or write an `.svg`"));
        }
        let root = if self.inverted { "" } else { "&root=bottom" };
        let calls = if self.reverse { "&calls=up" } else { "" };
        let colour = match self.colour {
            Colouring::Activity => "",
            Colouring::Tier => "&colour=tier",
            Colouring::Module => "&colour=module",
        };
        Ok(format!("view=flame{root}{calls}{colour}"))
    }
}
