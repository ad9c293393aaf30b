//! One function between its callers and its callees.

use jitlens_analysis::callers::{Callers, Neighbour};
use jitlens_analysis::words::{amount, percent};

use crate::page::{Cell, Column, Page, Tone, location, total_in_words};
use crate::{Field, Records, View};

const ROWS_SHOWN: usize = 8;

impl View for Callers {
    fn page(&self, rows: Option<usize>) -> Page {
        let name = &self.function.name;
        let mut page = Page::default();
        page.heading(format!("`{}` {}", name.readable(), location(name)).trim_end());
        page.line(format!(
            "Of {}, it is on the stack in {} and running in {}.",
            total_in_words(self.total, &self.metric),
            percent(self.function.total.share_of(self.total)),
            percent(self.function.own.share_of(self.total)),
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
            let numbers = ["of it", "of all", "weight"].map(Column::number);
            let columns = numbers.into_iter().chain([title, "where"].map(Column::name));
            page.first_rows(columns, neighbours, rows.unwrap_or(ROWS_SHOWN), |it| row(self, it));
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let callers = self.callers.iter().map(|neighbour| record("caller", neighbour));
        let callees = self.callees.iter().map(|neighbour| record("callee", neighbour));
        Some(Records::new(["role", "name", "value"], callers.chain(callees)))
    }

    fn truncate(&mut self, rows: usize) {
        self.callers.truncate(rows);
        self.callees.truncate(rows);
    }
}

fn row(answer: &Callers, neighbour: &Neighbour) -> Vec<Cell> {
    vec![
        Tone::Strong.on(percent(neighbour.value.share_of(answer.function.total).min(1.0))),
        percent(neighbour.value.share_of(answer.total)).into(),
        amount(neighbour.value, answer.metric.unit).into(),
        neighbour.name.readable().into(),
        Tone::Faint.on(location(&neighbour.name)),
    ]
}

fn record(role: &str, neighbour: &Neighbour) -> Vec<Field> {
    vec![Field::text(role), Field::text(&neighbour.name.name), Field::number(neighbour.value)]
}
