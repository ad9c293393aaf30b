//! The split of the CPU time that was really used, where a recording's manifest gives that.
//!
//! It has no stacks and no times, so the page shows it whole, beside the split of the samples.

use jitlens_analysis::Study;
use jitlens_analysis::split::{Split, split};
use serde::Serialize;

use crate::page::Page;
use crate::views;

#[derive(Serialize)]
pub(super) struct CpuSplit {
    #[serde(flatten)]
    split: Split,
    /// What `split` says over its table, and under it.
    headline: String,
    remarks: Vec<String>,
}

impl CpuSplit {
    pub(super) fn of(study: &Study) -> Option<Self> {
        if study.profile().manifests.is_empty() {
            return None;
        }
        let split = split(study).ok()?;
        // Where the manifest does not fit the selection, `split` falls back on the samples.
        if study.measure().is_ok_and(|samples| samples.metric == split.metric) {
            return None;
        }
        let mut text = Page::default();
        views::split::overview(&split, &mut text);
        Some(Self { headline: text.title().to_owned(), remarks: text.sentences(), split })
    }
}
