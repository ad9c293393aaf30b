//! `jitlens formats`.

use std::process::ExitCode;

use jitlens_import::IMPORTERS;
use jitlens_model::Result;
use jitlens_render::page::{Column, Page};
use jitlens_render::{Field, Records, View};
use serde::Serialize;

use crate::cli::context::Context;

/// List the formats that jitlens reads
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens formats
  jitlens top --from folded stacks.txt")]
pub(crate) struct Args {}

#[derive(Serialize)]
struct Formats {
    formats: Vec<Format>,
}

#[derive(Serialize)]
struct Format {
    name: &'static str,
    title: &'static str,
}

impl View for Formats {
    fn page(&self, _rows: Option<usize>) -> Page {
        let mut page = Page::default();
        let rows = self.formats.iter().map(|format| vec![format.name.into(), format.title.into()]);
        page.table([Column::text("--from"), Column::text("reads")], rows);
        page
    }

    fn records(&self) -> Option<Records> {
        let rows = self
            .formats
            .iter()
            .map(|format| vec![Field::text(format.name), Field::text(format.title)]);
        Some(Records::new(["name", "title"], rows))
    }
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let formats = IMPORTERS
            .iter()
            .map(|importer| Format { name: importer.name(), title: importer.title() });
        context.show(Formats { formats: formats.collect() })
    }
}
