//! The timeline as a table.

mod chart;

use jitlens_analysis::timeline::{Bucket, Quantity, Timeline};
use jitlens_analysis::words::{bytes, count, duration, percent, plural};
use jitlens_model::{Amount, Nanos};

use crate::page::{Cell, Column, Page, Tone, optional};
use crate::wording::timeline::{exactly, interval, subject};
use crate::{Field, Records, View};
pub use chart::chart;

/// This many empty intervals in a row are shown as one.
const LONG_RUN: usize = 4;

impl View for Timeline {
    fn page(&self, rows: Option<usize>) -> Page {
        let rows = rows.unwrap_or(usize::MAX);
        let every = interval(self);
        let mut page = Page::default();
        if self.has_jit {
            page.heading(format!("{}, every {every}", subject(self.measure)));
            Table::Jit.write(self, rows, &mut page);
            for mark in &self.marks {
                page.line(Tone::Faint.on(format!("at {}: {}", duration(mark.at_ns), mark.name)));
            }
        }
        if let Some(metric) = &self.metric {
            page.heading(format!("Shares of {} by activity, every {every}", metric.name));
            Table::Activities.write(self, rows, &mut page);
        }
        if self.buckets.is_empty() {
            page.line("Nothing happened.");
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let columns = csv_columns(self);
        let record = |bucket| columns.iter().map(|column| column.field(self, bucket)).collect();
        let headings = columns.iter().map(CsvColumn::heading);
        Some(Records::new(headings, self.buckets.iter().map(record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.buckets.truncate(rows);
    }
}

/// The text has two tables over the same intervals.
#[derive(Clone, Copy)]
enum Table {
    Jit,
    Activities,
}

impl Table {
    /// One row an interval, but only one for a long run of empty ones.
    fn write(self, timeline: &Timeline, limit: usize, page: &mut Page) {
        let mut rows = Vec::new();
        let mut index = 0;
        for run in timeline.buckets.chunk_by(|a, b| self.is_empty(a) && self.is_empty(b)) {
            if run.len() >= LONG_RUN {
                rows.push(self.row(timeline, index, plural(run.len() as u64, "empty interval")));
            } else {
                rows.extend((0..run.len()).map(|it| self.row(timeline, index + it, String::new())));
            }
            index += run.len();
        }
        page.first_rows(self.columns(timeline), &rows, limit, Vec::clone);
    }

    fn is_empty(self, bucket: &Bucket) -> bool {
        match self {
            Self::Activities => bucket.activities.is_empty(),
            Self::Jit => {
                bucket.levels.is_empty()
                    && bucket.failed + bucket.deopts == 0
                    && bucket.gc_pause_ns.is_none()
                    && bucket.code_cache_bytes.is_none()
            }
        }
    }

    fn columns(self, timeline: &Timeline) -> Vec<Column> {
        let mut columns = vec![Column::number("from")];
        match self {
            Self::Activities => columns.extend(timeline.activities.iter().map(Column::number)),
            Self::Jit => {
                let others = ["failed", "deopts", "queue", "gc pause", "code cache"];
                columns.extend(shown_levels(timeline).iter().map(Column::number));
                columns.extend(others.map(Column::number));
            }
        }
        columns.push(Column::text(""));
        columns
    }

    fn row(self, timeline: &Timeline, index: usize, remark: String) -> Vec<Cell> {
        let bucket = &timeline.buckets[index];
        let mut cells = vec![exactly(index as Nanos * timeline.interval_ns, timeline).into()];
        match self {
            Self::Jit => cells.extend(jit_cells(timeline, bucket)),
            Self::Activities => {
                let shares = timeline.activities.iter().map(|name| bucket.share(name));
                cells.extend(shares.map(|share| optional(share, percent)));
            }
        }
        cells.push(Tone::Faint.on(remark));
        cells
    }
}

/// The queue has a column of its own, so it is not also shown by level.
fn shown_levels(timeline: &Timeline) -> &[String] {
    if timeline.measure == Quantity::Queue { &[] } else { &timeline.levels }
}

fn jit_cells(timeline: &Timeline, bucket: &Bucket) -> Vec<Cell> {
    let mut cells = Vec::new();
    for level in shown_levels(timeline) {
        cells.push(match bucket.levels.get(level) {
            Some(&value) => in_words(value, timeline.measure).into(),
            None => Tone::Faint.on("·"),
        });
    }
    cells.extend([
        trouble(bucket.failed),
        trouble(bucket.deopts),
        optional(bucket.queue.map(u64::from), count),
        optional(bucket.gc_pause_ns, duration),
        optional(bucket.code_cache_bytes, bytes),
    ]);
    cells
}

fn in_words(value: u64, measure: Quantity) -> String {
    match measure {
        Quantity::Time if value == 0 => "<1 ms".to_owned(),
        Quantity::Time => duration(value.try_into().unwrap_or(Nanos::MAX)),
        Quantity::Size => bytes(value),
        _ => count(value),
    }
}

fn trouble(number: u64) -> Cell {
    if number == 0 { Cell::default() } else { Tone::Warning.on(count(number)) }
}

enum CsvColumn<'a> {
    Start,
    Level(&'a str),
    Failed,
    Deopts,
    Queue,
    GcPause,
    CodeCache,
    Activity(&'a str),
}

/// Only those that the timeline has data for.
fn csv_columns(timeline: &Timeline) -> Vec<CsvColumn<'_>> {
    let buckets = &timeline.buckets;
    let mut columns = vec![CsvColumn::Start];
    columns.extend(timeline.levels.iter().map(|level| CsvColumn::Level(level)));
    if timeline.has_jit {
        columns.extend([CsvColumn::Failed, CsvColumn::Deopts]);
    }
    if buckets.iter().any(|bucket| bucket.queue.is_some()) {
        columns.push(CsvColumn::Queue);
    }
    if buckets.iter().any(|bucket| bucket.gc_pause_ns.is_some()) {
        columns.push(CsvColumn::GcPause);
    }
    if buckets.iter().any(|bucket| bucket.code_cache_bytes.is_some()) {
        columns.push(CsvColumn::CodeCache);
    }
    columns.extend(timeline.activities.iter().map(|name| CsvColumn::Activity(name)));
    columns
}

impl CsvColumn<'_> {
    fn heading(&self) -> &str {
        match self {
            Self::Start => "start_ms",
            Self::Level(name) | Self::Activity(name) => name,
            Self::Failed => "failed",
            Self::Deopts => "deopts",
            Self::Queue => "queue",
            Self::GcPause => "gc_pause_ns",
            Self::CodeCache => "code_cache_bytes",
        }
    }

    fn field(&self, timeline: &Timeline, bucket: &Bucket) -> Field {
        match *self {
            Self::Start => Field::number(bucket.start_ms),
            Self::Level(level) => Field::number(bucket.levels.get(level).unwrap_or(&0)),
            // An unknown count is an empty field, and not a 0.
            Self::Failed if bucket.failed == 0 && !timeline.failed_known => Field::text(""),
            Self::Deopts if bucket.deopts == 0 && !timeline.deopts_known => Field::text(""),
            Self::Failed => Field::number(bucket.failed),
            Self::Deopts => Field::number(bucket.deopts),
            Self::Queue => Field::optional(bucket.queue),
            Self::GcPause => Field::number(bucket.gc_pause_ns.unwrap_or(0)),
            Self::CodeCache => Field::optional(bucket.code_cache_bytes),
            Self::Activity(name) => {
                Field::number(bucket.activities.get(name).copied().unwrap_or(Amount::new(0, 0)))
            }
        }
    }
}
