//! The HTML report: one file that holds a profile, the answers about it, and the page that shows
//! them.
//!
//! The profile is there as `model::saved` writes it, so that jitlens reads a report back. The page
//! reads those same tables, and filters, sums and sorts them. All else is in the answers: every
//! word for a kind or a verdict, every rank and every colour. Only the page of the same file reads
//! the answers, so their shape may change freely, together with `web/model/data.js`.

mod answers;
mod assets;
mod comparison;
mod cpu;
mod excerpts;
mod findings;
mod jit;
mod lines;
mod listings;
mod measures;
mod palette;
mod processes;
mod rows;
mod warmup;

use std::io::Write;
use std::path::Path;

use jitlens_analysis::Study;
use jitlens_analysis::words;
use jitlens_model::{Result, saved};
use serde::Serialize;

use crate::View;
use crate::page::Page;
use answers::Answers;
use assets::Block;
use comparison::Comparison;
pub use comparison::Runs;
pub use excerpts::{ReadSource, SourceFile};
use rows::Rows;

/// What a report shows.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    study: &'a Study,
    start: &'a str,
    runs: Option<Runs<'a>>,
    read_source: Option<ReadSource<'a>>,
    tuning: Option<&'a Page>,
}

/// What `report` wrote.
#[derive(Debug, Serialize)]
pub struct Written {
    /// `-` for standard output.
    pub path: String,
    pub bytes: u64,
    /// The views that the data supports, by their names in the page's URL.
    pub views: Vec<&'static str>,
}

/// The blocks of data beside the profile, and the views that they support.
struct Packed {
    blocks: Vec<Block>,
    views: Vec<&'static str>,
}

impl<'a> Report<'a> {
    pub fn new(study: &'a Study) -> Self {
        Self { study, start: "", runs: None, read_source: None, tuning: None }
    }

    /// Sets the fragment that stands for a URL with none, such as `view=flame`. `web/state.js` has
    /// the keys.
    pub fn starting_at(self, start: &'a str) -> Self {
        Self { start, ..self }
    }

    /// Opens on a view of changes. The other views still show the report's own profile.
    pub fn comparing(self, runs: Runs<'a>) -> Self {
        Self { runs: Some(runs), ..self }
    }

    /// Embeds the source text of the hot functions, if there is a way to read it.
    pub fn with_sources(self, read_source: Option<ReadSource<'a>>) -> Self {
        Self { read_source, ..self }
    }

    /// Opens on what `tune` prints.
    pub fn with_tuning(self, page: &'a Page) -> Self {
        Self { tuning: Some(page), ..self }
    }

    /// `path` is where `out` leads.
    pub fn write(self, path: Option<&Path>, out: &mut dyn Write) -> Result<Written> {
        let study = self.study;
        let (packed, profile) = std::thread::scope(|scope| {
            let profile = scope.spawn(|| saved::encode(study.profile(), study.picked_metric()));
            (self.pack(), profile.join().expect("encoding does not panic"))
        });
        let Packed { mut blocks, views } = packed?;
        blocks.insert(0, Block { id: "profile", text: profile });
        let html = assets::page(&blocks);
        out.write_all(html.as_bytes())?;
        let path = path.unwrap_or(Path::new("-")).display().to_string();
        Ok(Written { path, bytes: html.len() as u64, views })
    }

    fn pack(self) -> Result<Packed> {
        let mut rows = Rows::of(self.study);
        // A comparison adds rows, so it comes before the answers, which hold them.
        let comparison = match self.runs {
            Some(runs) => Some(Comparison::of(runs, &mut rows)?),
            None => None,
        };
        let mut answers = Answers::of(self, rows)?;
        let mut blocks = Vec::new();
        if let Some(comparison) = comparison {
            answers.views.insert(0, "changes");
            blocks.push(Block::of("baseline", &comparison));
        }
        blocks.push(Block::of("answers", &answers));
        Ok(Packed { blocks, views: answers.views })
    }
}

impl View for Written {
    fn page(&self, _rows: Option<usize>) -> Page {
        let size = words::bytes(self.bytes);
        let mut page = Page::default();
        page.line(format!("Wrote {} ({size}): {}", self.path, self.views.join(", ")));
        page
    }
}
