//! `jitlens FILE`.

use std::path::PathBuf;
use std::process::ExitCode;

use jitlens_model::Result;
use jitlens_render::View;
use jitlens_render::page::Page;

use crate::cli::Context;

#[derive(serde::Serialize)]
struct Sources<'a> {
    sources: &'a [jitlens_model::Source],
}

impl View for Sources<'_> {
    fn page(&self, _rows: Option<usize>) -> Page {
        let mut page = Page::default();
        self.sources.iter().for_each(|source| page.line(format!("{source:?}")));
        page
    }
}

pub(crate) fn run(paths: &[PathBuf], context: &mut Context) -> Result<ExitCode> {
    let profile = context.open(paths)?;
    context.show(Sources { sources: &profile.sources })
}
