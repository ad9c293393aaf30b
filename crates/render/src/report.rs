//! The HTML report: one file that holds a profile, the answers about it, and the page that shows them.
//!
//! The profile is there as `model::saved` writes it, so that jitlens reads a report back. The page reads those same
//! tables, and filters and sums them; verdicts and statistics are in the answers.

mod answers;
mod assets;
mod rows;

use std::io::Write;
use std::path::Path;

use jitlens_analysis::rules::Rules;
use jitlens_analysis::words;
use jitlens_model::{Profile, Result, saved};
use serde::Serialize;

use crate::View;
use crate::page::Page;
use answers::Answers;

/// What a report shows.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub profile: &'a Profile,
    pub rules: &'a Rules,
    /// The fragment of the URL that the page starts from when it is given none, such as `view=flame`.
    pub start: &'a str,
}

/// What `report` wrote.
#[derive(Debug, Serialize)]
pub struct Written {
    /// `None` for standard output.
    pub path: Option<String>,
    pub bytes: u64,
    /// The views that the data supports, by their names in the page's URL.
    pub views: Vec<&'static str>,
}

impl Report<'_> {
    /// `path` is where `out` leads.
    pub fn write(self, path: Option<&Path>, out: &mut dyn Write) -> Result<Written> {
        let (answers, profile) = std::thread::scope(|scope| {
            let profile = scope.spawn(|| saved::encode(self.profile));
            let answers = Answers::of(self).map(|answers| {
                let mut packed = String::new();
                saved::pack(&answers, &mut packed);
                (answers.views, packed)
            });
            (answers, profile.join().expect("encoding does not panic"))
        });
        let (views, answers) = answers?;
        // The importer takes the first saved profile in the file.
        let html = assets::page(&[("profile", &profile), ("answers", &answers)]);
        out.write_all(html.as_bytes())?;
        Ok(Written { path: path.map(|path| path.display().to_string()), bytes: html.len() as u64, views })
    }
}

impl View for Written {
    fn page(&self, _rows: Option<usize>) -> Page {
        let mut page = Page::default();
        let path = self.path.as_deref().unwrap_or("the report");
        page.line(format!("Wrote {path} ({}): {}", words::bytes(self.bytes), self.views.join(", ")));
        page
    }
}
