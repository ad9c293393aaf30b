//! One function's life in the JIT.

use jitlens_analysis::compiles::JitFunction;
use jitlens_analysis::history::{Call, Caller, Histories, History, Step, StepKind};
use jitlens_analysis::words::{bytes, count, duration, plural};

use super::compiles::{label, level_with_osr};
use crate::page::{Cell, Column, Page, Tone, optional};
use crate::{Field, Records, View};

/// More matches than this are only listed.
const HISTORIES_SHOWN: usize = 3;
const ROWS: usize = 40;
const CALLER_ROWS: usize = 10;

impl View for Histories {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        if self.functions.len() > 1 {
            page.line(format!(
                "`{}` matches {}.",
                self.query,
                plural(self.functions.len() as u64, "function")
            ));
        }
        if self.functions.len() > HISTORIES_SHOWN {
            let rows = rows.unwrap_or(ROWS);
            let row = |it: &History| {
                vec![count(it.events.len() as u64).into(), full_name(&it.function).into()]
            };
            page.line("Give more of a name to see its history.");
            page.table(
                [Column::number("events"), Column::name("function")],
                self.functions.iter().take(rows).map(row),
            );
            page.omitted(self.functions.len().saturating_sub(rows));
        }
        let is_one_name = self
            .functions
            .iter()
            .all(|history| history.function.name == self.functions[0].function.name);
        if self.functions.len() <= HISTORIES_SHOWN || is_one_name {
            let shown = if rows == Some(usize::MAX) { usize::MAX } else { HISTORIES_SHOWN };
            self.functions.iter().take(shown).for_each(|history| one(history, rows, &mut page));
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let text = |text: &Option<String>| Field::text(text.as_deref().unwrap_or_default());
        let record = |(function, step): (&JitFunction, &Step)| {
            vec![
                Field::text(&function.name),
                text(&function.signature),
                Field::optional(step.at_ns),
                Field::text(step.kind.name()),
                Field::optional(step.compile_id),
                text(&step.level),
                Field::number(step.osr),
                Field::optional(step.time_ns),
                Field::optional(step.code_bytes),
                text(&step.reason),
                text(&step.site),
            ]
        };
        let steps =
            self.functions.iter().flat_map(|it| it.events.iter().map(|step| (&it.function, step)));
        let headings = [
            "name",
            "signature",
            "at_ns",
            "kind",
            "compile_id",
            "level",
            "osr",
            "time_ns",
            "code_bytes",
            "reason",
            "site",
        ];
        Some(Records::new(headings, steps.map(record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.functions.truncate(rows);
    }
}

fn full_name(function: &JitFunction) -> String {
    match function.signature.as_deref().filter(|signature| signature.starts_with('(')) {
        Some(descriptor) => format!("{}{descriptor}", function.name),
        None => label(function),
    }
}

fn one(history: &History, limit: Option<usize>, page: &mut Page) {
    let rows = limit.unwrap_or(ROWS);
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
    page.table(columns, history.events.iter().take(rows).map(step_row));
    page.omitted(history.events.len().saturating_sub(rows));

    // The latest compilation is the code that stayed.
    let with_calls: Vec<_> = history.events.iter().filter(|step| !step.calls.is_empty()).collect();
    let skipped = if rows == usize::MAX { 0 } else { with_calls.len().saturating_sub(1) };
    for step in &with_calls[skipped..] {
        let id = step.compile_id.map(|id| format!(" {id}")).unwrap_or_default();
        page.heading(format!("Inlining in compilation{id} ({})", level(step)));
        let columns = [Column::text("call"), Column::name("callee"), Column::name("reason")];
        page.table(columns, step.calls.iter().take(rows).map(call_row));
        page.omitted(step.calls.len().saturating_sub(rows));
    }
    if skipped > 0 {
        page.line(Tone::Faint.on(format!(
            "`--limit 0` shows {} too",
            plural(skipped as u64, "earlier compilation")
        )));
    }
    if !history.callers.is_empty() {
        let rows = limit.unwrap_or(CALLER_ROWS);
        page.heading("Calls to it");
        let columns = [
            Column::number("count"),
            Column::text("call"),
            Column::text("level"),
            Column::name("from"),
            Column::name("reason"),
        ];
        page.table(columns, history.callers.iter().take(rows).map(caller_row));
        page.omitted(history.callers.len().saturating_sub(rows));
    }
}

fn level(step: &Step) -> String {
    level_with_osr(step.level.as_deref().unwrap_or_default(), step.osr)
}

fn step_row(step: &Step) -> Vec<Cell> {
    let event = match step.kind {
        StepKind::Queued => Tone::Faint.on("queued"),
        StepKind::Compiled => Tone::Good.on("compiled"),
        StepKind::Failed => Tone::Bad.on("failed"),
        StepKind::Deopt if step.thrown_away => Tone::Bad.on("thrown away"),
        StepKind::Deopt => Tone::Warning.on("deoptimised"),
        StepKind::Discarded => Tone::Faint.on("retired"),
        StepKind::Excluded => Tone::Warning.on("excluded"),
    };
    let inlined = step.calls.iter().filter(|call| call.inlined).count();
    let details = [
        step.waited_ns
            .filter(|&waited| waited > 0)
            .map(|waited| format!("waited {}", duration(waited))),
        step.time_ns.map(|took| {
            if took == 0 {
                "took under 1 ms".to_owned()
            } else {
                format!("took {}", duration(took))
            }
        }),
        step.code_bytes.map(|size| format!("{} of code", bytes(size.into()))),
        step.bytecode_bytes
            .filter(|_| step.code_bytes.is_none())
            .map(|size| format!("{} of bytecode", bytes(size.into()))),
        (!step.calls.is_empty())
            .then(|| format!("inlined {inlined} of {}", plural(step.calls.len() as u64, "call"))),
        step.reason.clone(),
        step.site.as_ref().map(|site| format!("at {site}")),
    ];
    let details = details.into_iter().flatten().collect::<Vec<_>>().join(", ");
    // Neighbouring events are often a millisecond apart.
    let at = optional(step.at_ns, |at| format!("{:.3} s", at as f64 / 1e9));
    vec![
        at,
        optional(step.compile_id, |id| id.to_string()),
        event,
        level(step).into(),
        details.into(),
    ]
}

fn verdict(inlined: bool) -> Cell {
    if inlined { Tone::Good.on("inlined") } else { Tone::Warning.on("refused") }
}

fn call_row(call: &Call) -> Vec<Cell> {
    const DEEPEST_INDENT: usize = 20;
    let caller = call.caller.as_ref().map(|caller| format!(" (from {caller})")).unwrap_or_default();
    let callee = format!("{}{}{caller}", "· ".repeat(call.depth.min(DEEPEST_INDENT)), call.callee);
    vec![verdict(call.inlined), callee.into(), Tone::Faint.on(call.reason.as_str())]
}

fn caller_row(caller: &Caller) -> Vec<Cell> {
    let (level, reason) =
        (caller.level.clone().unwrap_or_default(), Tone::Faint.on(caller.reason.as_str()));
    vec![
        count(caller.count).into(),
        verdict(caller.inlined),
        level.into(),
        label(&caller.function).into(),
        reason,
    ]
}
