//! The table of hot functions.

use jitlens_analysis::groups::By;
use jitlens_analysis::top::{Top, TopRow};
use jitlens_analysis::words::{amount, percent};
use jitlens_model::Unit;

use crate::page::{Column, Page, Tone, location, optional, total_in_words};
use crate::{Field, Records, View};

impl View for Top {
    fn page(&self, _rows: Option<usize>) -> Page {
        let mut page = Page::default();
        page.heading(heading(self));
        table(self, &mut page);
        page.omitted(self.omitted);
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let text = |text: &Option<String>| Field::text(text.as_deref().unwrap_or_default());
        let has_calls = self.functions.iter().any(|row| row.calls.is_some());
        let record = |row: &TopRow| {
            let mut fields = vec![
                Field::text(&row.name.name),
                Field::number(row.own),
                Field::number(row.total),
                Field::number(row.own.share_of(self.total)),
                Field::number(row.total.share_of(self.total)),
                text(&row.name.module),
                text(&row.name.file),
                Field::optional(row.name.line),
                Field::text(&tiers(row)),
            ];
            if has_calls {
                fields.push(Field::optional(row.calls));
            }
            fields
        };
        let headings = [
            "name",
            "self",
            "total",
            "self_share",
            "total_share",
            "module",
            "file",
            "line",
            "tiers",
        ];
        let headings = headings.into_iter().chain(has_calls.then_some("calls"));
        Some(Records::new(headings, self.functions.iter().map(record)))
    }
}

pub(crate) fn heading(top: &Top) -> String {
    let total = total_in_words(top.total, &top.metric);
    match top.by {
        By::Own => format!(
            "Your hottest functions, with the library and VM code that they call, of {total}"
        ),
        By::Class | By::MethodClass => format!("Hottest classes, of {total}"),
        by => format!("Hottest {}s, of {total}", subject(by)),
    }
}

fn subject(by: By) -> &'static str {
    match by {
        By::Line => "line",
        By::Class | By::MethodClass => "class",
        By::Package => "package",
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
        Column::number("calls"),
        Column::name(subject(top.by)),
        Column::name("where"),
        Column::detail("tiers"),
    ];
    let cells = |row: &TopRow| {
        vec![
            Tone::Strong.on(percent(row.own.share_of(top.total))),
            amount(row.own, top.metric.unit).into(),
            percent(row.total.share_of(top.total)).into(),
            amount(row.total, top.metric.unit).into(),
            optional(row.calls, |calls| amount(calls, Unit::Count)),
            row.name.readable().into(),
            Tone::Faint.on(location(&row.name)),
            Tone::Faint.on(tiers(row)),
        ]
    };
    page.table(columns, top.functions.iter().map(cells));
}

/// `turbofan 90%, interpreted 10%`, in shares of the function's own weight, the largest first.
fn tiers(row: &TopRow) -> String {
    let mut tiers: Vec<_> =
        row.tiers.iter().map(|tier| (&tier.tier, tier.own.share_of(row.own))).collect();
    tiers.sort_by(|a, b| b.1.total_cmp(&a.1));
    let is_mixed = tiers.iter().filter(|(_, share)| *share > 0.0).count() > 1;
    let shown = |(tier, share): &(&String, f64)| match share * 100.0 {
        percent if is_mixed && percent >= 0.5 => format!("{tier} {percent:.0}%"),
        _ => (*tier).clone(),
    };
    tiers.iter().map(shown).collect::<Vec<_>>().join(", ")
}
