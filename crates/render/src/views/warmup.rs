//! Whether and when a run settled.

pub(crate) mod chart;

use jitlens_analysis::warmup::{Evidence, JitWarmup, SeriesWarmup, Warmup};
use jitlens_analysis::words::{count, duration};

use crate::page::{Cell, Column, Page, optional};
pub use crate::wording::warmup::headline;
use crate::wording::warmup::{about_jit, about_slices, change, slice_ns, time, verdict};
use crate::{Field, Records, View};
pub use chart::chart;

const ROWS: usize = 30;

impl View for Warmup {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        page.heading("Warm-up");
        page.line(verdict(self.verdict).tone.on(headline(self)));
        if !self.series.is_empty() {
            page.gap();
            let columns = [
                Column::text("verdict"),
                Column::number("iterations"),
                Column::number("steady from"),
                Column::number("after"),
                Column::number("steady mean"),
                Column::number("change"),
                Column::name("series"),
            ];
            page.first_rows(columns, &self.series, rows.unwrap_or(ROWS), series_row);
        }
        if let Some(jit) = &self.jit {
            page.gap();
            // With no series, the headline has said this.
            if !self.series.is_empty() {
                page.line(about_jit(jit));
            }
            let (start, end) = (duration(jit.start_ns), duration(jit.end_ns));
            page.line(format!("{}, from {start} to {end}:", about_slices(jit)));
            page.line(sparkline(&jit.slices));
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        if self.series.is_empty()
            && let Some(jit) = &self.jit
        {
            return Some(slice_records(jit));
        }
        let headings =
            "name iterations verdict steady_from steady_mean time_before unit first_ratio shift";
        Some(Records::new(headings.split(' '), self.series.iter().map(series_record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.series.truncate(rows);
    }
}

fn series_row(series: &SeriesWarmup) -> Vec<Cell> {
    vec![
        verdict(series.verdict).into(),
        count(series.iterations as u64).into(),
        optional(series.steady_from, |from| count(from as u64)),
        optional(series.time_before.filter(|&it| it > 0.0), |it| time(it, series)),
        optional(series.steady_mean, |it| time(it, series)),
        optional(series.shift, change),
        series.name.as_str().into(),
    ]
}

fn sparkline(values: &[f64]) -> String {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let peak = values.iter().copied().fold(0.0, f64::max);
    values.iter().map(|value| BARS[((value / peak * 8.0).ceil() as usize).min(8)]).collect()
}

fn series_record(series: &SeriesWarmup) -> Vec<Field> {
    vec![
        Field::text(&series.name),
        Field::number(series.iterations),
        Field::text(series.verdict.name()),
        Field::optional(series.steady_from),
        Field::optional(series.steady_mean),
        Field::optional(series.time_before),
        Field::optional_text(series.unit.as_deref()),
        Field::optional(series.first_ratio),
        Field::optional(series.shift),
    ]
}

fn slice_records(jit: &JitWarmup) -> Records {
    let mut records = Vec::new();
    for (index, value) in jit.slices.iter().enumerate() {
        let start = jit.start_ns.saturating_add((slice_ns(jit) * index as f64) as i64);
        let is_steady = jit.steady_from_ns.is_some_and(|from| start >= from);
        records.push(vec![Field::number(start), Field::number(value), Field::number(is_steady)]);
    }
    let value = if jit.evidence == Evidence::Compilations { "compilations" } else { "cold_share" };
    Records::new(["start_ns", value, "steady"], records)
}
