//! Shows how far tuning has got: a bar on a terminal, and elsewhere a line for each stage.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jitlens_analysis::tune::Stage;
use jitlens_analysis::words::duration;
use jitlens_model::Nanos;
use jitlens_render::page::Page;
use jitlens_vm::tuning::Candidate;

use crate::cli::output;

const SECOND: Nanos = 1_000_000_000;

pub(super) struct Progress {
    bar: ProgressBar,
    stage: Option<Stage>,
}

impl Progress {
    pub(super) fn new(budget: Nanos) -> Self {
        let style = ProgressStyle::with_template("{bar:20} {pos} of {len} s  {wide_msg}");
        let bar = ProgressBar::new((budget / SECOND) as u64)
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Self { bar, stage: None }
    }

    /// It is drawn only between runs, so that it takes nothing from them.
    pub(super) fn show(&mut self, now: Nanos, stage: Stage, candidates: &[Candidate<'_>]) {
        let doing = match stage {
            Stage::WarmUp => "running it once",
            Stage::Recording => "recording it",
            Stage::Screening => "timing each setting",
            Stage::Combining => "combining the winners",
            Stage::Confirming => "confirming the best",
        };
        if !self.bar.is_hidden() {
            let ids: Vec<&str> = candidates.iter().map(|it| it.setting.id.as_str()).collect();
            let subject = if ids.is_empty() { "plain".to_owned() } else { ids.join(" + ") };
            self.bar.set_position((now / SECOND) as u64);
            self.bar.set_message(format!("{doing}: {subject}"));
        } else if self.stage != Some(stage) {
            let mut page = Page::default();
            page.line(match self.stage {
                Some(_) => format!("{doing}, after {}", duration(now)),
                None => doing.to_owned(),
            });
            output::to_stderr(&page);
        }
        self.stage = Some(stage);
    }
}
