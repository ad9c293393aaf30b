//! The timeline as a table.

mod chart;

use jitlens_analysis::timeline::{Bucket, Quantity, Timeline};
use jitlens_analysis::words::{bytes, count, duration, percent, plural};
use jitlens_model::{Amount, Nanos};

use crate::page::{Cell, Column, Page, Tone, optional};
use crate::{Field, Records, View};
pub use chart::chart;

impl View for Timeline {
    fn page(&self, rows: Option<usize>) -> Page {
        let rows = rows.unwrap_or(usize::MAX);
        let mut page = Page::default();
        if self.has_jit {
            page.heading(format!("{}, every {}", subject(self.measure), interval(self)));
            jit_table(self, rows, &mut page);
            for mark in &self.marks {
                page.line(Tone::Faint.on(format!("at {}: {}", duration(mark.at_ns), mark.name)));
            }
        }
        if let Some(metric) = &self.metric {
            page.heading(format!(
                "Shares of {} by activity, every {}",
                metric.name,
                interval(self)
            ));
            let shares = |bucket: &Bucket| {
                self.activities.iter().map(|name| optional(bucket.share(name), percent)).collect()
            };
            table(
                self,
                self.activities.iter().map(Column::number),
                rows,
                |it| it.activities.is_empty(),
                shares,
                &mut page,
            );
        }
        if self.buckets.is_empty() {
            page.line("Nothing happened.");
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let any = |has: fn(&Bucket) -> bool| self.buckets.iter().any(has);
        let (has_queue, has_pauses) =
            (any(|it| it.queue.is_some()), any(|it| it.gc_pause_ns.is_some()));
        let has_cache = any(|bucket| bucket.code_cache_bytes.is_some());
        let present = [self.has_jit, self.has_jit, has_queue, has_pauses, has_cache];
        // An unknown count is an empty field, and not a 0.
        let known = |number: u64, is_known: bool| {
            Field::optional((is_known || number > 0).then_some(number))
        };
        let record = |bucket: &Bucket| {
            let others = [
                known(bucket.failed, self.failed_known),
                known(bucket.deopts, self.deopts_known),
                Field::optional(bucket.queue),
                Field::number(bucket.gc_pause_ns.unwrap_or(0)),
                Field::optional(bucket.code_cache_bytes),
            ];
            let weight = |name| {
                Field::number(bucket.activities.get(name).copied().unwrap_or(Amount::new(0, 0)))
            };
            let mut fields = vec![Field::number(bucket.start_ms)];
            fields.extend(
                self.levels
                    .iter()
                    .map(|level| Field::number(bucket.levels.get(level).unwrap_or(&0))),
            );
            fields.extend(
                others
                    .into_iter()
                    .zip(present)
                    .filter_map(|(field, is_there)| is_there.then_some(field)),
            );
            fields.extend(self.activities.iter().map(weight));
            fields
        };
        let others = ["failed", "deopts", "queue", "gc_pause_ns", "code_cache_bytes"];
        let mut headings = vec!["start_ms"];
        headings.extend(self.levels.iter().map(String::as_str));
        headings.extend(
            others.into_iter().zip(present).filter_map(|(name, is_there)| is_there.then_some(name)),
        );
        headings.extend(self.activities.iter().map(String::as_str));
        Some(Records::new(headings, self.buckets.iter().map(record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.buckets.truncate(rows);
    }
}

fn subject(measure: Quantity) -> &'static str {
    match measure {
        Quantity::Count => "Compilations by level",
        Quantity::Time => "Compile time by level",
        Quantity::Size => "Machine code by level",
        Quantity::Queue => "Longest compile queue",
    }
}

/// A time exactly, in the unit that suits the interval.
fn exactly(time: Nanos, timeline: &Timeline) -> String {
    let (decimals, unit) =
        if timeline.interval_ns % 1_000_000_000 == 0 { (9, "s") } else { (6, "ms") };
    format!("{} {unit}", Amount::new(time.unsigned_abs(), decimals))
}

fn interval(timeline: &Timeline) -> String {
    exactly(timeline.interval_ns, timeline)
}

fn jit_table(timeline: &Timeline, rows: usize, page: &mut Page) {
    let levels = if timeline.measure == Quantity::Queue { &[][..] } else { &timeline.levels };
    let value = |value: u64| match timeline.measure {
        Quantity::Time if value == 0 => "<1 ms".to_owned(),
        Quantity::Time => duration(value.try_into().unwrap_or(Nanos::MAX)),
        Quantity::Size => bytes(value),
        Quantity::Count | Quantity::Queue => count(value),
    };
    let trouble =
        |number: u64| if number == 0 { Cell::default() } else { Tone::Warning.on(count(number)) };
    let cells = |bucket: &Bucket| {
        let of_level =
            |level| bucket.levels.get(level).map_or(Tone::Faint.on("·"), |&it| value(it).into());
        let others = [
            trouble(bucket.failed),
            trouble(bucket.deopts),
            optional(bucket.queue.map(u64::from), count),
            optional(bucket.gc_pause_ns, duration),
            optional(bucket.code_cache_bytes, bytes),
        ];
        levels.iter().map(of_level).chain(others).collect()
    };
    let is_empty = |it: &Bucket| {
        it.levels.is_empty()
            && it.failed + it.deopts == 0
            && it.gc_pause_ns.is_none()
            && it.code_cache_bytes.is_none()
    };
    let others = ["failed", "deopts", "queue", "gc pause", "code cache"].map(Column::number);
    table(timeline, levels.iter().map(Column::number).chain(others), rows, is_empty, cells, page);
}

/// One row an interval, but only one for a long run of empty ones.
fn table(
    timeline: &Timeline,
    columns: impl Iterator<Item = Column>,
    limit: usize,
    is_empty: impl Fn(&Bucket) -> bool,
    cells: impl Fn(&Bucket) -> Vec<Cell>,
    page: &mut Page,
) {
    const LONG_RUN: usize = 4;
    let (mut rows, mut index) = (Vec::new(), 0);
    for run in timeline.buckets.chunk_by(|a, b| is_empty(a) && is_empty(b)) {
        let is_folded = run.len() >= LONG_RUN;
        for (offset, bucket) in run.iter().enumerate().take(if is_folded { 1 } else { run.len() }) {
            let start = exactly((index + offset) as Nanos * timeline.interval_ns, timeline);
            let remark =
                if is_folded { plural(run.len() as u64, "empty interval") } else { String::new() };
            rows.push(
                [start.into()]
                    .into_iter()
                    .chain(cells(bucket))
                    .chain([Tone::Faint.on(remark)])
                    .collect(),
            );
        }
        index += run.len();
    }
    let omitted = rows.len().saturating_sub(limit);
    page.table(
        [Column::number("from")].into_iter().chain(columns).chain([Column::text("")]),
        rows.into_iter().take(limit),
    );
    page.omitted(omitted);
}
