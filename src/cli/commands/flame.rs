//! `jitlens flame`.

use std::process::ExitCode;

use clap::ValueEnum;
use jitlens_analysis::measure::Measure;
use jitlens_model::{Error, Profile, Result};
use jitlens_render::flame::{ColourBy, Layout, Options, flame};
use jitlens_render::page::Page;
use jitlens_render::picture::Format;
use jitlens_render::report::Report;
use jitlens_vm::labels::base_name;

use super::report;
use crate::cli::flags::{Files, RuleFlags};
use crate::cli::{Context, output};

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
        let rules = self.rules.load(context)?;
        if asks_for_page(context, self.open)? {
            let start = self.start_of_page()?;
            let profile = context.open(&self.files.paths)?;
            // The report would make do with a JIT log, but a flame graph cannot.
            Measure::of(profile)?;
            return report::write(
                context,
                Report::new(profile, &rules).starting_at(&start),
                self.open,
            );
        }
        // A name with no extension, such as /dev/stdout, takes what a pipe would.
        let named = context.output().filter(|path| path.extension().is_some());
        let format = named.map_or(Ok(Format::Svg), Format::of)?;
        let is_described = context.flags.wants_data() || context.flags.markdown;
        if !is_described {
            output::refuse_terminal(context.output(), "flame.svg")?;
        }
        let profile = context.open(&self.files.paths)?;
        let colour_by = match self.colour {
            Colouring::Activity => ColourBy::Activity,
            Colouring::Tier => ColourBy::Tier,
            Colouring::Module => ColourBy::Module,
        };
        let layout = Layout {
            title: self.title.unwrap_or_else(|| name_of(&[profile])),
            width: self.width,
            inverted: self.inverted,
            is_interactive: format == Format::Svg,
        };
        let graph = flame(profile, &rules, &Options { layout, reverse: self.reverse, colour_by })?;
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

/// Whether the output is the HTML report. Refuses flags that do not go with the answer.
pub(super) fn asks_for_page(context: &Context, open: bool) -> Result<bool> {
    let is_page = matches!(context.output_extension().as_deref(), Some("html" | "htm"));
    if is_page {
        report::check_output(context, open)?;
    } else if open {
        return Err(
            Error::usage("`--open` shows an HTML page").with_help("write one with `-o flame.html`")
        );
    }
    Ok(is_page)
}

/// The inputs, for a heading. Pictures are passed around, so it has no folders.
pub(super) fn name_of(profiles: &[&Profile]) -> String {
    let mut sources = profiles.iter().flat_map(|profile| &profile.sources);
    let first = sources.next().map_or("", |source| base_name(&source.path));
    match sources.count() {
        0 => first.to_owned(),
        more => format!("{first} with {more} more"),
    }
}
