//! What `flame` says that it drew.

use jitlens_analysis::words;
use jitlens_model::{Amount, Metric};
use serde::Serialize;

use crate::page::{Page, total_in_words};
use crate::{Field, Records, View};

/// What a flame graph shows.
#[derive(Debug, Serialize)]
pub struct FlameGraph {
    pub metric: Metric,
    pub total: Amount,
    /// Not counting the root.
    pub frames: usize,
    pub depth: usize,
    /// The weight of the stacks that are not drawn to their end, being too narrow or too deep.
    pub shortened: Amount,
    /// Divides `total` by the colours.
    pub legend: Vec<Key>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub svg: String,
}

#[derive(Debug, Serialize)]
pub struct Key {
    pub name: String,
    pub value: Amount,
    pub share: f64,
}

impl View for FlameGraph {
    fn page(&self, _rows: Option<usize>) -> Page {
        let total = total_in_words(self.total, &self.metric);
        let frames = words::plural(self.frames as u64, "frame");
        let mut page = Page::default();
        page.line(format!("Drew {total} as {frames}, {} deep.", words::count(self.depth as u64)));
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        Some(Records::new(["name", "value", "share"], self.legend.iter().map(record)))
    }
}

fn record(key: &Key) -> Vec<Field> {
    vec![Field::text(&key.name), Field::number(key.value), Field::number(key.share)]
}
