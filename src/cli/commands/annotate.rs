//! `jitlens annotate`.

use std::process::ExitCode;

use jitlens::annotate::{Annotate, Options};
use jitlens_model::{Error, Profile, Result};
use jitlens_render::views::annotate::{Layout, Listings, Sources, hot_files};

use crate::cli::context::Context;
use crate::cli::flags::Files;
use crate::cli::inputs::Detail;
use crate::cli::sources;

/// How many of the hottest code objects get a listing when the user names none.
const LISTED: usize = 3;
const MOST_FILES: usize = 200;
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
        let profile = context.open(&self.files.paths)?;
        let mut options = Options::default();
        options.function = self.function;
        options.most = context.flags.rows(20);
        let mut annotate = profile.annotate(&options)?;
        if self.source && !annotate.is_sampled() {
            return Err(Error::missing("a simulator's trace has no lines of source")
                .with_help("leave out `--source`"));
        }
        let sources = read_sources(&mut annotate, profile.study().profile());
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

/// Reads the hot files that are at hand, and gives the answer's lines their text.
fn read_sources(annotate: &mut Annotate, profile: &Profile) -> Sources {
    let (mut texts, mut newer) = (Sources::new(), Vec::new());
    for (name, _) in hot_files(annotate).into_iter().take(MOST_FILES) {
        let Some(file) = sources::read(name, profile) else { continue };
        newer.extend(file.is_newer.then_some(file.path));
        texts.insert(name.to_owned(), file.lines);
    }
    for line in &mut annotate.lines {
        let index = (line.line as usize).wrapping_sub(1);
        let text = texts.get(&line.file).and_then(|lines| lines.get(index));
        line.text = text.map(|text| text.trim().to_owned());
    }
    if !newer.is_empty() {
        let files = newer.join(", ");
        let note = format!("lines may have moved in what is newer than the recording: {files}");
        annotate.notes.push(note);
    }
    texts
}
