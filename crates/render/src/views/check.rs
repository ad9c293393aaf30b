//! Each limit, with its verdict.

use jitlens_analysis::check::{Check, Outcome};
use jitlens_analysis::words::{count, percent, plural};

use crate::page::{Column, Page, Tone, interval};
use crate::{Field, Records, View};

const DETAILS_SHOWN: usize = 10;

impl View for Check {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        let broken: Vec<_> = self.limits.iter().filter(|limit| !limit.passed).collect();
        let outcome = if self.passed { "Passed" } else { "Failed" };
        page.heading(format!(
            "{outcome}: {} checked, {} exceeded",
            plural(self.limits.len() as u64, "limit"),
            broken.len()
        ));
        let cells = |limit: &Outcome| {
            let shown =
                |value: f64| if limit.is_share { percent(value) } else { count(value as u64) };
            vec![
                if limit.passed { Tone::Good.on("ok") } else { Tone::Bad.on("FAIL") },
                limit.name.as_str().into(),
                shown(limit.value).into(),
                shown(limit.max).into(),
                interval(limit.interval),
            ]
        };
        let numbers = ["measured", "at most", "95% interval"].map(Column::number);
        page.table(
            [Column::text(""), Column::name("limit")].into_iter().chain(numbers),
            self.limits.iter().map(cells),
        );
        for limit in broken.iter().filter(|limit| !limit.details.is_empty()) {
            page.heading(format!("`{}`", limit.name));
            let shown = limit.details.len().min(rows.unwrap_or(DETAILS_SHOWN));
            limit.details[..shown].iter().for_each(|detail| page.line(detail));
            page.omitted(limit.details.len() - shown);
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let record = |limit: &Outcome| {
            vec![
                Field::text(&limit.name),
                Field::number(limit.value),
                Field::number(limit.max),
                Field::number(limit.passed),
            ]
        };
        Some(Records::new(["name", "value", "max", "passed"], self.limits.iter().map(record)))
    }
}
