//! One function's life in the JIT.

use jitlens_analysis::compiles::JitFunction;
use jitlens_analysis::history::{Call, Caller, Histories, History, Step};
use jitlens_analysis::words::{bytes, count, duration, plural};

use crate::page::{Cell, Column, Page, Tone, optional};
use crate::wording::jit::{self, INLINED, REFUSED, THROWN_AWAY, label, level_with_osr};
use crate::{Field, Records, View};

/// More matches than this are only listed.
const HISTORIES_SHOWN: usize = 3;
const ROWS: usize = 40;
const CALLER_ROWS: usize = 10;
/// What `--limit 0` comes as.
const ALL: Option<usize> = Some(usize::MAX);

impl View for Histories {
    fn page(&self, rows: Option<usize>) -> Page {
        let functions = &self.functions;
        let mut page = Page::default();
        if functions.len() > 1 {
            let matches = plural(functions.len() as u64, "function");
            page.line(format!("`{}` matches {matches}.", self.query));
        }
        if functions.len() > HISTORIES_SHOWN {
            page.line("Give more of a name to see its history.");
            let columns = [Column::number("events"), Column::name("function")];
            page.first_rows(columns, functions, rows.unwrap_or(ROWS), match_row);
        }
        // More of the name would not narrow down functions that all have the same.
        let is_one_name = functions.iter().all(|it| it.function.name == functions[0].function.name);
        if functions.len() <= HISTORIES_SHOWN || is_one_name {
            let shown = if rows == ALL { functions.len() } else { HISTORIES_SHOWN };
            for history in functions.iter().take(shown) {
                events(history, rows, &mut page);
                inlining(history, rows, &mut page);
                callers(history, rows, &mut page);
            }
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let mut records = Vec::new();
        for history in &self.functions {
            records.extend(history.events.iter().map(|step| record(&history.function, step)));
        }
        let headings =
            "name signature at_ns kind compile_id level osr time_ns code_bytes reason site";
        Some(Records::new(headings.split(' '), records))
    }

    fn truncate(&mut self, rows: usize) {
        self.functions.truncate(rows);
    }
}

fn record(function: &JitFunction, step: &Step) -> Vec<Field> {
    vec![
        Field::text(&function.name),
        Field::optional_text(function.signature.as_deref()),
        Field::optional(step.at_ns),
        Field::text(step.kind.name()),
        Field::optional(step.compile_id),
        Field::optional_text(step.level.as_deref()),
        Field::number(step.osr),
        Field::optional(step.time_ns),
        Field::optional(step.code_bytes),
        Field::optional_text(step.reason.as_deref()),
        Field::optional_text(step.site.as_deref()),
    ]
}

fn match_row(history: &History) -> Vec<Cell> {
    vec![count(history.events.len() as u64).into(), full_name(&history.function).into()]
}

fn full_name(function: &JitFunction) -> String {
    match &function.signature {
        Some(descriptor) if descriptor.starts_with('(') => format!("{}{descriptor}", function.name),
        _ => label(function),
    }
}

fn events(history: &History, rows: Option<usize>, page: &mut Page) {
    page.heading(full_name(&history.function));
    if history.events.is_empty() {
        page.line("It was not compiled by itself.");
    }
    let columns = [
        Column::number("at"),
        Column::number("id"),
        Column::text("event"),
        Column::text("level"),
        Column::name("details"),
    ];
    page.first_rows(columns, &history.events, rows.unwrap_or(ROWS), step_row);
}

fn step_row(step: &Step) -> Vec<Cell> {
    let event = if step.thrown_away { THROWN_AWAY } else { jit::step(step.kind) };
    vec![
        // Neighbouring events are often a millisecond apart.
        optional(step.at_ns, |at| format!("{:.3} s", at as f64 / 1e9)),
        optional(step.compile_id, |id| id.to_string()),
        event.into(),
        level(step).into(),
        details(step).join(", ").into(),
    ]
}

fn level(step: &Step) -> String {
    level_with_osr(step.level.as_deref().unwrap_or_default(), step.osr)
}

fn details(step: &Step) -> Vec<String> {
    let mut details = Vec::new();
    if let Some(waited @ 1..) = step.waited_ns {
        details.push(format!("waited {}", duration(waited)));
    }
    match step.time_ns {
        Some(0) => details.push("took under 1 ms".to_owned()),
        Some(took) => details.push(format!("took {}", duration(took))),
        None => {}
    }
    if let Some(size) = step.code_bytes {
        details.push(format!("{} of code", bytes(size.into())));
    } else if let Some(size) = step.bytecode_bytes {
        details.push(format!("{} of bytecode", bytes(size.into())));
    }
    if !step.calls.is_empty() {
        let inlined = step.calls.iter().filter(|call| call.inlined).count();
        details.push(format!("inlined {inlined} of {}", plural(step.calls.len() as u64, "call")));
    }
    details.extend(step.reason.clone());
    if let Some(site) = &step.site {
        details.push(format!("at {site}"));
    }
    details
}

/// By default only that of the latest compilation, which is the code that stayed.
fn inlining(history: &History, rows: Option<usize>, page: &mut Page) {
    let with_calls: Vec<_> = history.events.iter().filter(|step| !step.calls.is_empty()).collect();
    let skipped = if rows == ALL { 0 } else { with_calls.len().saturating_sub(1) };
    for step in &with_calls[skipped..] {
        let id = step.compile_id.map(|id| format!(" {id}")).unwrap_or_default();
        page.heading(format!("Inlining in compilation{id} ({})", level(step)));
        let columns = [Column::text("call"), Column::name("callee"), Column::name("reason")];
        page.first_rows(columns, &step.calls, rows.unwrap_or(ROWS), call_row);
    }
    if skipped > 0 {
        let earlier = plural(skipped as u64, "earlier compilation");
        page.line(Tone::Faint.on(format!("`--limit 0` shows {earlier} too")));
    }
}

fn call_row(call: &Call) -> Vec<Cell> {
    const DEEPEST_INDENT: usize = 20;
    let verdict = if call.inlined { INLINED } else { REFUSED };
    let mut callee = "· ".repeat(call.depth.min(DEEPEST_INDENT)) + &call.callee;
    if let Some(caller) = &call.caller {
        callee += &format!(" (from {caller})");
    }
    vec![verdict.into(), callee.into(), Tone::Faint.on(&call.reason)]
}

fn callers(history: &History, rows: Option<usize>, page: &mut Page) {
    if history.callers.is_empty() {
        return;
    }
    page.heading("Calls to it");
    let columns = [
        Column::number("count"),
        Column::text("call"),
        Column::text("level"),
        Column::name("from"),
        Column::name("reason"),
    ];
    page.first_rows(columns, &history.callers, rows.unwrap_or(CALLER_ROWS), caller_row);
}

fn caller_row(caller: &Caller) -> Vec<Cell> {
    let verdict = if caller.inlined { INLINED } else { REFUSED };
    vec![
        count(caller.count).into(),
        verdict.into(),
        caller.level.clone().unwrap_or_default().into(),
        label(&caller.function).into(),
        Tone::Faint.on(&caller.reason),
    ]
}
