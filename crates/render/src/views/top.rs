//! The table of hot functions.

use jitlens_analysis::groups::By;
use jitlens_analysis::top::{Top, TopRow};
use jitlens_analysis::words::{amount, percent};

use crate::page::{Column, Page, Tone, location, total_in_words};
use crate::{Field, Records, View};

impl View for Top {
    fn page(&self, _rows: Option<usize>) -> Page {
        let mut page = Page::default();
        page.heading(format!("Hottest {}s, of {}", subject(self.by), total_in_words(self.total, &self.metric)));
        table(self, &mut page);
        page.omitted(self.omitted);
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let text = |text: &Option<String>| Field::text(text.as_deref().unwrap_or_default());
        let record = |row: &TopRow| {
            vec![
                Field::text(&row.name.name),
                Field::number(row.own),
                Field::number(row.total),
                Field::number(row.own.share_of(self.total)),
                Field::number(row.total.share_of(self.total)),
                text(&row.name.module),
                text(&row.name.file),
                Field::optional(row.name.line),
                Field::text(&tiers(row)),
            ]
        };
        let headings = ["name", "self", "total", "self_share", "total_share", "module", "file", "line", "tiers"];
        Some(Records::new(headings, self.functions.iter().map(record)))
    }
}

fn subject(by: By) -> &'static str {
    match by {
        By::Line => "line",
        By::File => "file",
        By::Module => "module",
        By::Thread => "thread",
        _ => "function",
    }
}

pub(crate) fn table(top: &Top, page: &mut Page) {
    let columns = [
        Column::number("self%"),
        Column::number("self"),
        Column::number("total%"),
        Column::number("total"),
        Column::name(subject(top.by)),
        Column::name("where"),
        Column::name("tiers"),
    ];
    let cells = |row: &TopRow| {
        vec![
            Tone::Strong.on(percent(row.own.share_of(top.total))),
            amount(row.own, top.metric.unit).into(),
            percent(row.total.share_of(top.total)).into(),
            amount(row.total, top.metric.unit).into(),
            row.name.readable().into(),
            Tone::Faint.on(location(&row.name)),
            Tone::Faint.on(tiers(row)),
        ]
    };
    page.table(columns, top.functions.iter().map(cells));
}

/// `interpreted 10%, turbofan 90%`, in shares of the function's own weight.
fn tiers(row: &TopRow) -> String {
    let has_shares = row.tiers.len() > 1 && row.own.as_f64() > 0.0;
    let tiers = row.tiers.iter().map(|tier| match tier.own.share_of(row.own) {
        share if has_shares => format!("{} {:.0}%", tier.tier, share * 100.0),
        _ => tier.tier.clone(),
    });
    tiers.collect::<Vec<_>>().join(", ")
}
