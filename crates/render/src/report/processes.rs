//! The processes of a recording, as the summary lists them.

use jitlens_analysis::Study;
use jitlens_analysis::summary::processes;
use jitlens_model::Pid;
use serde::Serialize;

use crate::page::Page;
use crate::views;

#[derive(Serialize)]
pub(super) struct Processes {
    /// Empty without a manifest.
    table: Page,
    titles: Vec<(u64, String)>,
    /// For each table of samples, its rows' process ids as `[id, number of rows]`. 0 is unknown.
    of_samples: Vec<Vec<(u64, usize)>>,
}

impl Processes {
    pub(super) fn of(study: &Study) -> Self {
        let rows = processes(study);
        let mut table = Page::default();
        views::summary::processes(&rows, usize::MAX, &mut table);
        let mut of_samples = Vec::new();
        for samples in study.profile().tables.values() {
            let runs = samples.rows.chunk_by(|a, b| a.pid == b.pid);
            of_samples.push(runs.map(|run| (run[0].pid.map_or(0, Pid::get), run.len())).collect());
        }
        Self { table, titles: rows.into_iter().map(|it| (it.pid, it.title)).collect(), of_samples }
    }
}
