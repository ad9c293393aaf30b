//! The HTML report: one file that holds a profile, the answers about it, and the page that shows
//! them.
//!
//! The profile is there as `model::saved` writes it, so that jitlens reads a report back. The page
//! reads those same tables, and filters and sums them; verdicts and statistics are in the answers.

mod answers;
mod assets;
mod colours;
mod comparison;
mod rows;

use std::io::Write;
use std::path::Path;

use jitlens_analysis::Study;
use jitlens_analysis::words;
use jitlens_model::{Result, saved};
use serde::Serialize;

use crate::View;
use crate::page::Page;
use answers::Answers;
use comparison::Comparison;
pub use comparison::Runs;
use rows::Rows;

/// What a report shows.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    study: &'a Study,
    start: &'a str,
    runs: Option<Runs<'a>>,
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

/// The blocks of data beside the profile, packed, and the views that they support.
struct Packed {
    blocks: Vec<(&'static str, String)>,
    views: Vec<&'static str>,
}

impl<'a> Report<'a> {
    pub fn new(study: &'a Study) -> Self {
        Self { study, start: "", runs: None }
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

    /// `path` is where `out` leads.
    pub fn write(self, path: Option<&Path>, out: &mut dyn Write) -> Result<Written> {
        let (packed, profile) = std::thread::scope(|scope| {
            let profile =
                scope.spawn(|| saved::encode(self.study.profile(), self.study.picked_metric()));
            (self.pack(), profile.join().expect("encoding does not panic"))
        });
        let Packed { mut blocks, views } = packed?;
        blocks.insert(0, ("profile", profile));
        let html = assets::page(&blocks);
        out.write_all(html.as_bytes())?;
        let path = path.unwrap_or(Path::new("-")).display().to_string();
        Ok(Written { path, bytes: html.len() as u64, views })
    }

    fn pack(self) -> Result<Packed> {
        fn block(id: &'static str, data: &impl Serialize) -> (&'static str, String) {
            let mut text = String::new();
            saved::pack(data, &mut text);
            (id, text)
        }
        let groups = self.study.functions();
        let mut rows = Rows::of(self.study.profile(), groups);
        let comparison =
            self.runs.map(|runs| Comparison::of(runs, groups, &mut rows)).transpose()?;
        let answers = Answers::of(self, groups, rows)?;
        let mut blocks = vec![block("answers", &answers)];
        blocks.extend(comparison.map(|comparison| block("baseline", &comparison)));
        Ok(Packed { blocks, views: answers.views })
    }
}

impl View for Written {
    fn page(&self, _rows: Option<usize>) -> Page {
        let mut page = Page::default();
        page.line(format!(
            "Wrote {} ({}): {}",
            self.path,
            words::bytes(self.bytes),
            self.views.join(", ")
        ));
        page
    }
}
