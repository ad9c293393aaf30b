//! Each limit, with its verdict.

use jitlens_analysis::check::{Check, Outcome};
use jitlens_analysis::words::{count, percent, plural};

use crate::page::{Cell, Column, Page, Tone, interval};
use crate::{Field, Records, View};

const DETAILS_SHOWN: usize = 10;

impl View for Check {
    fn page(&self, rows: Option<usize>) -> Page {
        let exceeded: Vec<_> = self.limits.iter().filter(|limit| !limit.passed).collect();
        let outcome = if self.passed { "Passed" } else { "Failed" };
        let limits = plural(self.limits.len() as u64, "limit");
        let mut page = Page::default();
        page.heading(format!("{outcome}: {limits} checked, {} exceeded", exceeded.len()));
        let columns = [
            Column::text(""),
            Column::name("limit"),
            Column::number("measured"),
            Column::number("at most"),
            Column::number("95% interval"),
        ];
        page.table(columns, self.limits.iter().map(row));
        for limit in exceeded.iter().filter(|limit| !limit.details.is_empty()) {
            page.heading(format!("`{}`", limit.name));
            let shown = limit.details.len().min(rows.unwrap_or(DETAILS_SHOWN));
            for detail in &limit.details[..shown] {
                page.line(detail);
            }
            page.omitted(limit.details.len() - shown);
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        Some(Records::new(["name", "value", "max", "passed"], self.limits.iter().map(record)))
    }
}

fn row(limit: &Outcome) -> Vec<Cell> {
    let in_words = |value: f64| if limit.is_share { percent(value) } else { count(value as u64) };
    vec![
        if limit.passed { Tone::Good.on("ok") } else { Tone::Bad.on("FAIL") },
        limit.name.as_str().into(),
        in_words(limit.value).into(),
        in_words(limit.max).into(),
        interval(limit.interval),
    ]
}

fn record(limit: &Outcome) -> Vec<Field> {
    vec![
        Field::text(&limit.name),
        Field::number(limit.value),
        Field::number(limit.max),
        Field::number(limit.passed),
    ]
}
