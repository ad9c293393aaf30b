//! The first screen.

use jitlens_analysis::split::Split;
use jitlens_analysis::summary::{Input, NextStep, ProcessRow, Summary};
use jitlens_analysis::words::{bytes, duration, percent, plural};

use super::{annotate, compiles, doctor, split, top, warmup};
use crate::page::{Cell, Column, Page, Tone};
use crate::{Records, View};

const INPUTS_SHOWN: usize = 3;
const PROCESSES_SHOWN: usize = 5;
const LEAVES_SHOWN: usize = 3;
const FINDINGS_SHOWN: usize = 8;
const LOSSES_SHOWN: usize = 5;
const NOTES_SHOWN: usize = 2;
const LONGEST_FACT: usize = 60;

impl View for Summary {
    fn shows_losses(&self) -> bool {
        true
    }

    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        if self.processes.is_empty() {
            inputs(self, &mut page);
        } else {
            processes(&self.processes, PROCESSES_SHOWN, &mut page);
        }
        length_and_metrics(self, &mut page);
        for loss in self.losses.iter().take(LOSSES_SHOWN) {
            page.labelled("lost", Tone::Bad, loss.to_string());
        }
        if self.losses.len() > LOSSES_SHOWN {
            page.labelled(
                "lost",
                Tone::Bad,
                format!("{} more; `--json` lists them all", self.losses.len() - LOSSES_SHOWN),
            );
        }
        if !self.findings.is_empty() {
            let first = if self.findings.len() > FINDINGS_SHOWN {
                format!("The first {FINDINGS_SHOWN} of ")
            } else {
                String::new()
            };
            page.heading(format!("{first}{}", plural(self.findings.len() as u64, "finding")));
            doctor::findings(&self.findings[..self.findings.len().min(FINDINGS_SHOWN)], &mut page);
        }
        if let Some(result) = &self.annotate {
            annotate::table(result, &mut page);
        } else {
            if let Some(result) = self.split.as_ref().filter(|split| says_something(split)) {
                split::overview(result, &mut page);
            }
            hottest(self, &mut page);
        }
        match &self.compiles {
            // Beside a profile, the table by level would not fit on the screen.
            Some(result) if self.top.is_some() => compiles::headline(result, &mut page),
            Some(result) => compiles::totals(result, &mut page),
            None => {}
        }
        if let Some(result) = &self.warmup {
            page.heading(warmup::headline(result));
        }
        let shown = if rows.is_none() && self.notes.len() > NOTES_SHOWN + 1 {
            NOTES_SHOWN
        } else {
            self.notes.len()
        };
        page.notes(&self.notes[..shown]);
        page.omitted(self.notes.len() - shown);
        page.heading("Try next");
        let row = |step: &NextStep| vec![command(step).into(), Tone::Faint.on(step.purpose)];
        page.table([Column::text(""), Column::detail("")], self.next.iter().map(row));
        page
    }

    fn records(&self) -> Option<Records> {
        let of_stacks = self.top.as_ref().and_then(View::records);
        of_stacks
            .or_else(|| self.compiles.as_ref()?.records())
            .or_else(|| self.warmup.as_ref()?.records())
    }
}

/// A split that is all application, of no tier, says nothing.
fn says_something(split: &Split) -> bool {
    !split.tiers.is_empty()
        || !split.unsampled.is_empty()
        || !split.processes.is_empty()
        || split.activities.iter().skip(1).any(|other| other.share > 0.0)
}

/// The user's own functions, where much runs outside them, and then what was really running.
fn hottest(summary: &Summary, page: &mut Page) {
    let Some(running) = summary.top.as_ref().filter(|top| !top.functions.is_empty()) else {
        return;
    };
    let table = summary.own.as_ref().unwrap_or(running);
    page.heading(top::heading(table));
    top::table(table, page);
    if summary.own.is_some() {
        let mut leaves = Vec::new();
        for row in running.functions.iter().take(LEAVES_SHOWN) {
            let share = percent(row.own.share_of(running.total));
            leaves.push(format!("{} {share}", clipped(row.name.readable())));
        }
        page.line(Tone::Faint.on(format!("Running most often: {}", leaves.join(", "))));
    }
}

pub(crate) fn processes(processes: &[ProcessRow], most: usize, page: &mut Page) {
    let columns = [
        Column::number("pid"),
        Column::name("process"),
        Column::number("CPU"),
        Column::number("wall"),
        Column::number("memory"),
        Column::detail(""),
    ];
    let shown: Vec<_> = processes.iter().filter(|it| it.is_notable).take(most).collect();
    page.table(columns, shown.iter().copied().map(process_cells));
    if processes.len() > shown.len() {
        let more = processes.len() - shown.len();
        page.line(Tone::Faint.on(format!("… and {more} more; `--json` lists them all")));
    }
}

fn process_cells(process: &ProcessRow) -> Vec<Cell> {
    let mut remarks = Vec::from_iter(process.runtime.clone());
    if process.is_launcher {
        remarks.push("launcher".to_owned());
    }
    if let Some(status @ 1..) = process.exit_status {
        remarks.push(format!("exit status {status}"));
    }
    if let Some(signal) = process.signal {
        remarks.push(format!("ended by signal {signal}"));
    }
    if !process.is_selected {
        remarks.push("left out below".to_owned());
    }
    let tone = if process.is_selected { Tone::Strong } else { Tone::Faint };
    vec![
        tone.on(process.pid.to_string()),
        tone.on(&process.title),
        process.cpu_ns.map(duration).unwrap_or_default().into(),
        process.wall_ns.map(duration).unwrap_or_default().into(),
        process.peak_memory_bytes.map(bytes).unwrap_or_default().into(),
        Tone::Faint.on(remarks.join(", ")),
    ]
}

fn inputs(summary: &Summary, page: &mut Page) {
    for Input { path, title, facts, .. } in summary.inputs.iter().take(INPUTS_SHOWN) {
        page.line(Tone::Strong.on(format!("{path}: {title}")));
        let facts: Vec<_> =
            facts.iter().map(|fact| format!("{}: {}", fact.label, clipped(&fact.value))).collect();
        if !facts.is_empty() {
            page.line(Tone::Faint.on(facts.join("; ")));
        }
    }
    if summary.inputs.len() > INPUTS_SHOWN {
        page.line(format!(
            "… and {}",
            plural((summary.inputs.len() - INPUTS_SHOWN) as u64, "more file")
        ));
    }
}

fn length_and_metrics(summary: &Summary, page: &mut Page) {
    let mut overall = Vec::new();
    if let Some(length) = summary.duration_ns {
        overall.push(format!("length: {}", duration(length)));
    }
    if summary.metrics.len() > 1 {
        let names: Vec<_> = summary.metrics.iter().map(|metric| metric.name.as_str()).collect();
        overall.push(format!("`--metric` picks from {}", names.join(", ")));
    }
    if !overall.is_empty() {
        page.line(Tone::Faint.on(overall.join("; ")));
    }
}

fn clipped(text: &str) -> String {
    text.char_indices()
        .nth(LONGEST_FACT)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// A line that a POSIX shell reads back as the same words.
fn command(step: &NextStep) -> String {
    let quoted = |word: &String| {
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_./:@+,".contains(c));
        if is_plain { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    format!("jitlens {}", step.arguments.iter().map(quoted).collect::<Vec<_>>().join(" "))
}
