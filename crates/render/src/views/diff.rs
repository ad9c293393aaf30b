//! Before and after, side by side.

use jitlens_analysis::diff::{ActivityChange, Change, CountChange, Diff, FunctionChange};
use jitlens_analysis::words::{amount, percent, plural};
use jitlens_model::Unit;

use crate::page::{Cell, Column, Page, Tone, location, total_in_words};
use crate::{Field, Records, View};

const ROWS_SHOWN: usize = 10;

impl View for Diff {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        if let (Some(metric), Some(total)) = (&self.metric, &self.total) {
            let significant = self.functions.iter().filter(|row| row.change.significant).count();
            page.heading(match significant {
                0 => "No function changed beyond noise".to_owned(),
                count => format!("{} changed beyond noise", plural(count as u64, "function")),
            });
            let means = if self.runs == [1, 1] {
                String::new()
            } else {
                format!(" (means of {} and {} runs)", self.runs[0], self.runs[1])
            };
            page.line(format!(
                "The total went from {} to {}{means}: {}, which is {} noise.",
                amount(total.before, metric.unit),
                total_in_words(total.after, metric),
                relative(total.before.as_f64(), total.after.as_f64()),
                if total.significant { "beyond" } else { "within" },
            ));
            if (self.scale - 1.0).abs() >= 0.005 {
                page.line(format!(
                    "Effects are net of the {} that the runs differ by throughout.",
                    relative(1.0, self.scale)
                ));
            }
            page.gap();
            let shown = &self.functions
                [..self.functions.len().min(rows.unwrap_or(ROWS_SHOWN.max(significant.min(30))))];
            functions(shown, metric.unit, &mut page);
            page.omitted(self.functions.len() - shown.len());
            if !self.activities.is_empty() {
                page.gap();
                let row = |row: &ActivityChange| {
                    [cells(&row.change, metric.unit), vec![row.name.as_str().into()]].concat()
                };
                page.table(
                    columns().chain([Column::text("activity")]),
                    self.activities.iter().map(row),
                );
            }
        }
        counts(&self.jit, &mut page);
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let record = |row: &FunctionChange| {
            let Change { before, after, before_share, after_share, effect, significant, .. } =
                row.change;
            let mut fields =
                vec![Field::text(&row.name.name), Field::number(before), Field::number(after)];
            fields.extend([before_share, after_share, effect].map(Field::number));
            fields.push(Field::number(significant));
            fields
        };
        let headings =
            ["name", "before", "after", "before_share", "after_share", "effect", "significant"];
        Some(Records::new(headings, self.functions.iter().map(record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.functions.truncate(rows);
    }
}

pub(crate) fn functions<'a>(
    rows: impl IntoIterator<Item = &'a FunctionChange>,
    unit: Unit,
    page: &mut Page,
) {
    let row = |row: &FunctionChange| {
        let place = if row.members > 1 {
            format!("a group of {}", row.members)
        } else {
            location(&row.name)
        };
        [cells(&row.change, unit), vec![row.name.readable().into(), Tone::Faint.on(place)]].concat()
    };
    page.table(columns().chain(["function", "where"].map(Column::name)), rows.into_iter().map(row));
}

fn columns() -> impl Iterator<Item = Column> {
    [Column::text("")]
        .into_iter()
        .chain(["effect", "before", "after", "before%", "after%"].map(Column::number))
}

fn cells(change: &Change, unit: Unit) -> Vec<Cell> {
    let (word, tone) = match (change.significant, change.effect > 0.0) {
        (true, true) => ("more", Tone::Bad),
        (true, false) => ("less", Tone::Good),
        (false, _) => ("", Tone::Faint),
    };
    vec![
        tone.on(word),
        tone.on(format!("{:+.1}%", change.effect * 100.0)),
        amount(change.before, unit).into(),
        amount(change.after, unit).into(),
        percent(change.before_share).into(),
        percent(change.after_share).into(),
    ]
}

fn counts(counts: &[CountChange], page: &mut Page) {
    let shown = |count: Option<f64>| {
        count.map_or("unknown".to_owned(), |count| format!("{}", (count * 10.0).round() / 10.0))
    };
    let row = |row: &CountChange| {
        let change = row
            .before
            .zip(row.after)
            .map(|(before, after)| relative(before, after))
            .unwrap_or_default();
        [row.name.clone(), shown(row.before), shown(row.after), change].map(Cell::from).into()
    };
    if !counts.is_empty() {
        page.gap();
        let numbers = ["before", "after", "change"].map(Column::number);
        page.table([Column::text("the JIT")].into_iter().chain(numbers), counts.iter().map(row));
    }
}

fn relative(before: f64, after: f64) -> String {
    match (before > 0.0, after > 0.0) {
        (true, _) => format!("{:+.1}%", (after / before - 1.0) * 100.0),
        (false, true) => "new".to_owned(),
        (false, false) => "+0.0%".to_owned(),
    }
}
