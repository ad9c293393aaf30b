//! The JIT's totals: by level, the slowest compilations, failures and deoptimisations.

use jitlens_analysis::compiles::{
    Compiles, Deoptimised, Exclusion, Failures, LevelTotals, ReasonCount, SlowCompilation,
};
use jitlens_analysis::words::{bytes, count, duration, percent, plural};

use crate::page::{Cell, Column, Page, Tone, optional};
use crate::wording::jit::{
    AT_LEAST, CODE_CACHE_WAS_FULL, OSR, PERMANENT, THROWN_AWAY, TRANSIENT, UNKNOWN, label,
    level_with_osr,
};
use crate::{Field, Records, View};

/// Rows of each list, so that all of them fit on a screen.
const ROWS: usize = 5;

impl View for Compiles {
    fn page(&self, rows: Option<usize>) -> Page {
        let rows = rows.unwrap_or(ROWS);
        let mut page = Page::default();
        totals(self, &mut page);
        slowest(&self.slowest, rows, &mut page);
        failures(&self.failures, rows, &mut page);
        excluded(&self.excluded, rows, &mut page);
        deoptimised(self, rows, &mut page);
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let headings = ["level", "count", "time_ns", "code_bytes"];
        Some(Records::new(headings, self.by_level.iter().map(level_record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.slowest.truncate(rows);
        self.failures.truncate(rows);
        self.excluded.truncate(rows);
        self.deoptimised.truncate(rows);
        self.deopt_reasons.truncate(rows);
    }
}

fn excluded(exclusions: &[Exclusion], rows: usize, page: &mut Page) {
    if exclusions.is_empty() {
        return;
    }
    page.heading("Excluded from compilation");
    page.first_rows(["function", "reason"].map(Column::name), exclusions, rows, |exclusion| {
        vec![
            label(&exclusion.function).into(),
            exclusion.reason.as_deref().unwrap_or_default().into(),
        ]
    });
}

fn level_record(level: &LevelTotals) -> Vec<Field> {
    vec![
        Field::text(&level.level),
        Field::number(level.count),
        Field::optional(level.time_ns),
        Field::optional(level.code_bytes),
    ]
}

pub(crate) fn headline(compiles: &Compiles, page: &mut Page) {
    let mut compiled = plural(compiles.compiled, "compilation");
    if let Some(threshold) = compiles.threshold_ns {
        compiled += &format!(" of {} or more", duration(threshold));
    }
    let failed = if compiles.failed_known { plural } else { lower_bound };
    let deopts = if compiles.deopts_known { plural } else { lower_bound };
    page.heading(format!(
        "{compiled}, {}, {}",
        failed(compiles.failed, "failure"),
        deopts(compiles.deopts, "deoptimisation"),
    ));
}

/// A count of events that the input would not all record.
fn lower_bound(number: u64, noun: &str) -> String {
    if number == 0 {
        format!("{noun}s {UNKNOWN}")
    } else {
        format!("{AT_LEAST} {}", plural(number, noun))
    }
}

/// The headline and the table by level.
pub(crate) fn totals(compiles: &Compiles, page: &mut Page) {
    headline(compiles, page);
    levels(compiles, page);
    let mut details = Vec::new();
    if compiles.osr > 0 {
        details.push(format!("{} for running loops ({OSR})", count(compiles.osr)));
    }
    if compiles.native > 0 {
        details.push(format!("{} (JNI)", plural(compiles.native, "native wrapper")));
    }
    if let Some(queue) = compiles.longest_queue {
        details.push(format!("longest queue {}", count(queue.into())));
    }
    if !details.is_empty() {
        page.line(Tone::Faint.on(details.join("; ")));
    }
    if compiles.code_cache_full > 0 {
        page.line(Tone::Bad.on(CODE_CACHE_WAS_FULL));
    }
}

fn levels(compiles: &Compiles, page: &mut Page) {
    let share = |number: u64| Tone::Faint.on(percent(number as f64 / compiles.compiled as f64));
    let mut rows = Vec::new();
    for level in &compiles.by_level {
        rows.push(vec![
            level.level.as_str().into(),
            count(level.count).into(),
            share(level.count),
            optional(level.time_ns, duration),
            optional(level.code_bytes, bytes),
        ]);
    }
    if rows.len() > 1 {
        rows.push(vec![
            Tone::Strong.on("all"),
            count(compiles.compiled).into(),
            share(compiles.compiled),
            optional(compiles.time_ns, duration),
            optional(compiles.code_bytes, bytes),
        ]);
    }
    let numbers = ["count", "share", "time", "code"].map(Column::number);
    page.table([Column::name("level")].into_iter().chain(numbers), rows);
}

fn slowest(slowest: &[SlowCompilation], rows: usize, page: &mut Page) {
    if slowest.is_empty() {
        return;
    }
    page.heading("Slowest compilations");
    let columns = [
        Column::number("time"),
        Column::number("code"),
        Column::number("at"),
        Column::text("level"),
        Column::name("function"),
    ];
    page.table(columns, slowest.iter().take(rows).map(slow_row));
}

fn slow_row(slow: &SlowCompilation) -> Vec<Cell> {
    vec![
        Tone::Strong.on(duration(slow.time_ns)),
        optional(slow.code_bytes.map(u64::from), bytes),
        optional(slow.at_ns, duration),
        level_with_osr(&slow.level, slow.osr).into(),
        optional(slow.function.as_ref(), label),
    ]
}

fn failures(failures: &[Failures], rows: usize, page: &mut Page) {
    if failures.is_empty() {
        return;
    }
    page.heading("Failures");
    let columns = [
        Column::number("count"),
        Column::text("kind"),
        Column::name("reason"),
        Column::name("function"),
    ];
    page.first_rows(columns, failures, rows, failures_row);
}

fn failures_row(failures: &Failures) -> Vec<Cell> {
    let kind = if failures.lasting { PERMANENT } else { TRANSIENT };
    let functions = match failures.functions.as_slice() {
        [] => String::new(),
        [only] => label(only),
        [first, rest @ ..] => format!("{} and {} more", label(first), count(rest.len() as u64)),
    };
    vec![
        Tone::Strong.on(count(failures.count)),
        kind.into(),
        failures.reason.as_str().into(),
        functions.into(),
    ]
}

fn deoptimised(compiles: &Compiles, rows: usize, page: &mut Page) {
    if compiles.deoptimised.is_empty() && compiles.deopt_reasons.is_empty() {
        return;
    }
    page.heading("Deoptimisations");
    let columns = [
        Column::number("count"),
        Column::number(THROWN_AWAY.word),
        Column::name("function"),
        Column::name("reasons"),
    ];
    page.first_rows(columns, &compiles.deoptimised, rows, deoptimised_row);
    // The row of a single function has given the reasons.
    if compiles.deoptimised.len() != 1 && !compiles.deopt_reasons.is_empty() {
        page.line(format!("By reason: {}", reasons(&compiles.deopt_reasons, rows)));
    }
}

fn deoptimised_row(row: &Deoptimised) -> Vec<Cell> {
    vec![
        count(row.count).into(),
        Tone::Strong.on(count(row.thrown_away)),
        label(&row.function).into(),
        Tone::Faint.on(reasons(&row.reasons, 2)),
    ]
}

/// `unstable_if ×12, class_check ×3, …`.
fn reasons(reasons: &[ReasonCount], most: usize) -> String {
    let mut shown = Vec::new();
    for row in reasons.iter().take(most) {
        shown.push(format!("{} ×{}", row.reason, count(row.count)));
    }
    if reasons.len() > most {
        shown.push("…".to_owned());
    }
    shown.join(", ")
}
