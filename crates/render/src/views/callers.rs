//! One function between its callers and its callees.

use jitlens_analysis::callers::{Callers, Neighbour};
use jitlens_analysis::words::{amount, percent};

use crate::page::{Column, Page, Tone, location, total_in_words};
use crate::{Field, Records, View};

const ROWS_SHOWN: usize = 8;

impl View for Callers {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        let (function, unit) = (&self.function, self.metric.unit);
        page.heading(
            format!("`{}` {}", function.name.readable(), location(&function.name)).trim_end(),
        );
        page.line(format!(
            "Of {}, it is on the stack in {} and running in {}.",
            total_in_words(self.total, &self.metric),
            percent(function.total.share_of(self.total)),
            percent(function.own.share_of(self.total)),
        ));
        let sides = [
            ("called by", "Nothing calls it.", &self.callers),
            ("calls", "It calls nothing.", &self.callees),
        ];
        for (title, when_empty, neighbours) in sides {
            page.gap();
            if neighbours.is_empty() {
                page.line(when_empty);
            }
            let shown = &neighbours[..neighbours.len().min(rows.unwrap_or(ROWS_SHOWN))];
            let cells = |neighbour: &Neighbour| {
                vec![
                    Tone::Strong.on(percent(neighbour.value.share_of(function.total).min(1.0))),
                    percent(neighbour.value.share_of(self.total)).into(),
                    amount(neighbour.value, unit).into(),
                    neighbour.name.readable().into(),
                    Tone::Faint.on(location(&neighbour.name)),
                ]
            };
            let numbers = ["of it", "of all", "weight"].map(Column::number);
            page.table(
                numbers.into_iter().chain([title, "where"].map(Column::name)),
                shown.iter().map(cells),
            );
            page.omitted(neighbours.len() - shown.len());
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let sides = [("caller", &self.callers), ("callee", &self.callees)];
        let records = sides.into_iter().flat_map(|(role, neighbours)| {
            neighbours.iter().map(move |other| {
                vec![Field::text(role), Field::text(&other.name.name), Field::number(other.value)]
            })
        });
        Some(Records::new(["role", "name", "value"], records))
    }

    fn truncate(&mut self, rows: usize) {
        self.callers.truncate(rows);
        self.callees.truncate(rows);
    }
}
