//! The JIT's totals: by level, the slowest compilations, failures and deoptimisations.

use jitlens_analysis::compiles::{
    Compiles, Deoptimised, Failures, JitFunction, LevelTotals, ReasonCount, SlowCompilation,
};
use jitlens_analysis::words::{bytes, count, duration, percent, plural};
use jitlens_vm::labels::base_name;

use crate::page::{Cell, Column, Page, Tone, optional};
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
        deoptimised(self, rows, &mut page);
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let record = |level: &LevelTotals| {
            let (time, size) = (Field::optional(level.time_ns), Field::optional(level.code_bytes));
            vec![Field::text(&level.level), Field::number(level.count), time, size]
        };
        Some(Records::new(
            ["level", "count", "time_ns", "code_bytes"],
            self.by_level.iter().map(record),
        ))
    }

    fn truncate(&mut self, rows: usize) {
        self.slowest.truncate(rows);
        self.failures.truncate(rows);
        self.deoptimised.truncate(rows);
        self.deopt_reasons.truncate(rows);
    }
}

pub(crate) fn headline(compiles: &Compiles, page: &mut Page) {
    let known = |number: u64, is_known: bool, noun: &str| match (is_known, number) {
        (true, _) => plural(number, noun),
        (false, 0) => format!("{noun}s unknown"),
        (false, _) => format!("at least {}", plural(number, noun)),
    };
    let slower =
        compiles.threshold_ns.map(|threshold| format!(" of {} or more", duration(threshold)));
    page.heading(format!(
        "{}{}, {}, {}",
        plural(compiles.compiled, "compilation"),
        slower.unwrap_or_default(),
        known(compiles.failed, compiles.failed_known, "failure"),
        known(compiles.deopts, compiles.deopts_known, "deoptimisation"),
    ));
}

/// The headline and the table by level.
pub(crate) fn totals(compiles: &Compiles, page: &mut Page) {
    headline(compiles, page);
    let row = |level: Cell, number: u64, time: Option<i64>, size: Option<u64>| {
        let share = percent(number as f64 / compiles.compiled.max(1) as f64);
        vec![
            level,
            count(number).into(),
            Tone::Faint.on(share),
            optional(time, duration),
            optional(size, bytes),
        ]
    };
    let levels = compiles
        .by_level
        .iter()
        .map(|l| row(l.level.as_str().into(), l.count, l.time_ns, l.code_bytes));
    let all = row(Tone::Strong.on("all"), compiles.compiled, compiles.time_ns, compiles.code_bytes);
    let numbers = ["count", "share", "time", "code"].map(Column::number);
    let columns = [Column::name("level")].into_iter().chain(numbers);
    page.table(columns, levels.chain((compiles.by_level.len() > 1).then_some(all)));

    let details = [
        (compiles.osr > 0).then(|| format!("{} for running loops (OSR)", count(compiles.osr))),
        (compiles.native > 0)
            .then(|| format!("{} (JNI)", plural(compiles.native, "native wrapper"))),
        compiles.longest_queue.map(|queue| format!("longest queue {}", count(queue.into()))),
    ];
    let details: Vec<_> = details.into_iter().flatten().collect();
    if !details.is_empty() {
        page.line(Tone::Faint.on(details.join("; ")));
    }
    if compiles.code_cache_full > 0 {
        page.line(Tone::Bad.on("The code cache was full, which stops the compilers."));
    }
}

fn slowest(slowest: &[SlowCompilation], rows: usize, page: &mut Page) {
    if slowest.is_empty() {
        return;
    }
    page.heading("Slowest compilations");
    let row = |slow: &SlowCompilation| {
        vec![
            Tone::Strong.on(duration(slow.time_ns)),
            optional(slow.code_bytes.map(u64::from), bytes),
            optional(slow.at_ns, duration),
            level_with_osr(&slow.level, slow.osr).into(),
            optional(slow.function.as_ref(), label),
        ]
    };
    let columns = ["time", "code", "at"].map(Column::number).into_iter();
    page.table(
        columns.chain([Column::text("level"), Column::name("function")]),
        slowest.iter().take(rows).map(row),
    );
}

fn failures(failures: &[Failures], rows: usize, page: &mut Page) {
    if failures.is_empty() {
        return;
    }
    page.heading("Failures");
    let row = |failures: &Failures| {
        let functions = match failures.functions.as_slice() {
            [] => String::new(),
            [only] => label(only),
            [first, rest @ ..] => format!("{} and {} more", label(first), count(rest.len() as u64)),
        };
        let kind =
            if failures.lasting { Tone::Warning.on("lasting") } else { Tone::Faint.on("passing") };
        vec![
            Tone::Strong.on(count(failures.count)),
            kind,
            failures.reason.as_str().into(),
            functions.into(),
        ]
    };
    let columns = [
        Column::number("count"),
        Column::text("kind"),
        Column::name("reason"),
        Column::name("function"),
    ];
    page.table(columns, failures.iter().take(rows).map(row));
    page.omitted(failures.len().saturating_sub(rows));
}

fn deoptimised(compiles: &Compiles, rows: usize, page: &mut Page) {
    if compiles.deoptimised.is_empty() && compiles.deopt_reasons.is_empty() {
        return;
    }
    page.heading("Deoptimisations");
    let row = |row: &Deoptimised| {
        let (all, thrown_away) = (count(row.count).into(), Tone::Strong.on(count(row.thrown_away)));
        vec![
            all,
            thrown_away,
            label(&row.function).into(),
            Tone::Faint.on(reasons(&row.reasons, 2)),
        ]
    };
    let columns = [
        Column::number("count"),
        Column::number("thrown away"),
        Column::name("function"),
        Column::name("reasons"),
    ];
    page.table(columns, compiles.deoptimised.iter().take(rows).map(row));
    page.omitted(compiles.deoptimised.len().saturating_sub(rows));
    if compiles.deoptimised.len() != 1 && !compiles.deopt_reasons.is_empty() {
        page.line(format!("By reason: {}", reasons(&compiles.deopt_reasons, rows)));
    }
}

/// `unstable_if ×12, class_check ×3, …`.
fn reasons(reasons: &[ReasonCount], most: usize) -> String {
    let shown =
        reasons.iter().take(most).map(|row| format!("{} ×{}", row.reason, count(row.count)));
    shown.chain((reasons.len() > most).then(|| "…".to_owned())).collect::<Vec<_>>().join(", ")
}

pub(super) fn level_with_osr(level: &str, is_osr: bool) -> String {
    format!("{level}{}", if is_osr { " OSR" } else { "" })
}

/// The name, with what tells a JavaScript function from its namesakes. A JVM descriptor is too long
/// for a table.
pub(crate) fn label(function: &JitFunction) -> String {
    match (&function.signature, &function.file, function.line) {
        (Some(number), ..) if number.starts_with('#') => format!("{} {number}", function.name),
        (_, Some(file), Some(line)) => format!("{} {}:{line}", function.name, base_name(file)),
        _ => function.name.clone(),
    }
}
