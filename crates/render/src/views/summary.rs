//! The first screen.

use jitlens_analysis::split::Split;
use jitlens_analysis::summary::{Input, NextStep, Summary};
use jitlens_analysis::words::{duration, plural};

use super::{annotate, compiles, doctor, split, top, warmup};
use crate::page::{Column, Page, Tone, total_in_words};
use crate::{Records, View};

const INPUTS_SHOWN: usize = 3;
const FINDINGS_SHOWN: usize = 8;
const LOSSES_SHOWN: usize = 5;
const NOTES_SHOWN: usize = 2;
const LONGEST_FACT: usize = 60;

impl View for Summary {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        inputs(self, &mut page);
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
        // A split that is all application, of no tier, says nothing.
        let says_something = |split: &&Split| {
            !split.tiers.is_empty()
                || !split.unsampled.is_empty()
                || split.activities.iter().skip(1).any(|other| other.share > 0.0)
        };
        if let Some(result) =
            self.split.as_ref().filter(says_something).filter(|_| self.annotate.is_none())
        {
            split::overview(result, &mut page);
        }
        if let Some(result) = &self.annotate {
            annotate::table(result, &mut page);
        } else if let Some(result) = self.top.as_ref().filter(|top| !top.functions.is_empty()) {
            page.heading(format!(
                "Hottest functions, of {}",
                total_in_words(result.total, &result.metric)
            ));
            top::table(result, &mut page);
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
    let length = summary.duration_ns.map(|nanos| format!("length: {}", duration(nanos)));
    let metrics: Vec<_> = summary.metrics.iter().map(|metric| metric.name.as_str()).collect();
    let metrics =
        (metrics.len() > 1).then(|| format!("`--metric` picks from {}", metrics.join(", ")));
    let overall: Vec<_> = length.into_iter().chain(metrics).collect();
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
