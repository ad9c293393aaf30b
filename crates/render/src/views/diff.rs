//! Before and after, side by side.

use jitlens_analysis::diff::{Change, CountChange, Diff, FindingChanges, FunctionChange};
use jitlens_analysis::words::{amount, percent};
use jitlens_model::{Metric, Unit};

use crate::page::{Cell, Column, Page, Tone, location, total_in_words};
use crate::wording::diff::{
    about_runs, about_scale, count_row, headline, of_runs, relative, significance,
    significant_functions, verdict,
};
use crate::{Field, Records, View};

const ROWS_SHOWN: usize = 10;
/// The table grows to this many rows, to show every significant change.
const MOST_SIGNIFICANT_SHOWN: usize = 30;

impl View for Diff {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        if self.total.is_some() || self.time.is_some() || !self.faults.is_empty() {
            page.heading(headline(self));
        }
        for sentence in about_runs(self) {
            page.line(sentence);
        }
        if let (Some(metric), Some(total)) = (&self.metric, &self.total) {
            if self.time.is_none() || !self.by_own {
                page.line(about_total(self, total, metric));
            }
            if let Some(sentence) = about_scale(self.scale).filter(|_| self.time.is_none()) {
                page.line(sentence);
            }
            totals(self, metric.unit, &mut page);
            functions(self, rows, metric.unit, &mut page);
            activities(self, metric.unit, &mut page);
        }
        findings(&self.findings, &mut page);
        counts(&self.jit, &mut page);
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let headings =
            ["name", "before", "after", "before_share", "after_share", "effect", "significant"];
        Some(Records::new(headings, self.functions.iter().map(record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.functions.truncate(rows);
    }
}

fn record(FunctionChange { name, change, .. }: &FunctionChange) -> Vec<Field> {
    vec![
        Field::text(&name.name),
        Field::number(change.before),
        Field::number(change.after),
        Field::number(change.before_share),
        Field::number(change.after_share),
        Field::number(change.effect),
        Field::number(change.significant),
    ]
}

fn about_total(diff: &Diff, total: &Change, metric: &Metric) -> String {
    let means = of_runs(diff);
    format!(
        "The total went from {} to {}{means}: {}, which is {}.",
        amount(total.before, metric.unit),
        total_in_words(total.after, metric),
        relative(total.before.as_f64(), total.after.as_f64()),
        significance(total),
    )
}

fn functions(diff: &Diff, rows: Option<usize>, unit: Unit, page: &mut Page) {
    let usual = significant_functions(diff).clamp(ROWS_SHOWN, MOST_SIGNIFICANT_SHOWN);
    let heading = if diff.by_own { "your function" } else { "function" };
    let columns = change_columns().chain([heading, "where"].map(Column::name));
    page.gap();
    page.first_rows(columns, &diff.functions, rows.unwrap_or(usual), |it| function_row(it, unit));
}

fn totals(diff: &Diff, unit: Unit, page: &mut Page) {
    if diff.totals.is_empty() {
        return;
    }
    let columns = change_columns().chain(["with all that it calls", "where"].map(Column::name));
    page.gap();
    page.first_rows(columns, &diff.totals, ROWS_SHOWN, |it| function_row(it, unit));
}

fn findings(findings: &FindingChanges, page: &mut Page) {
    page.gap();
    for finding in &findings.new {
        page.labelled("new", Tone::Bad, format!("{}: {}", finding.kind, finding.headline));
        page.labelled("   fix", Tone::Good, &finding.remedy);
    }
    for finding in &findings.gone {
        page.labelled("gone", Tone::Good, format!("{}: {}", finding.kind, finding.headline));
    }
}

fn function_row(function: &FunctionChange, unit: Unit) -> Vec<Cell> {
    let place = if function.members > 1 {
        format!("a group of {}", function.members)
    } else {
        location(&function.name)
    };
    let mut cells = change_cells(&function.change, unit);
    cells.extend([function.name.readable().into(), Tone::Faint.on(place)]);
    cells
}

fn activities(diff: &Diff, unit: Unit, page: &mut Page) {
    if diff.activities.is_empty() {
        return;
    }
    let mut rows = Vec::new();
    for activity in &diff.activities {
        let mut cells = change_cells(&activity.change, unit);
        cells.push(activity.name.as_str().into());
        rows.push(cells);
    }
    page.gap();
    page.table(change_columns().chain([Column::text("activity")]), rows);
}

fn change_columns() -> impl Iterator<Item = Column> {
    let numbers = ["effect", "before", "after", "before%", "after%"].map(Column::number);
    [Column::text("")].into_iter().chain(numbers)
}

fn change_cells(change: &Change, unit: Unit) -> Vec<Cell> {
    let verdict = verdict(change);
    vec![
        verdict.into(),
        verdict.tone.on(format!("{:+.1}%", change.effect * 100.0)),
        amount(change.before, unit).into(),
        amount(change.after, unit).into(),
        percent(change.before_share).into(),
        percent(change.after_share).into(),
    ]
}

fn counts(counts: &[CountChange], page: &mut Page) {
    if counts.is_empty() {
        return;
    }
    let numbers = ["before", "after", "change"].map(Column::number);
    let rows = counts.iter().map(|count| count_row(count).map(Cell::from).into());
    page.gap();
    page.table([Column::text("the JIT")].into_iter().chain(numbers), rows);
}
