//! What `doctor` found, in the words of its text.

use jitlens_analysis::Study;
use jitlens_analysis::doctor::{self, doctor};
use serde::Serialize;

use super::rows::Rows;
use crate::View;
use crate::page::Page;
use crate::views;

#[derive(Serialize)]
pub(super) struct Diagnosis {
    /// How many findings there are.
    headline: String,
    pub(super) findings: Vec<Finding>,
    /// Each check that could not run, with the reason.
    unchecked: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Finding {
    kind: &'static str,
    /// That of its function.
    pub(super) row: Option<u32>,
    /// The line to change.
    pub(super) line: Option<u32>,
    /// With the place and the size of the trouble.
    headline: String,
    evidence: Vec<String>,
    remedy: String,
}

impl Diagnosis {
    /// `None` if no check could run, where an empty list of findings would look like a clean bill
    /// of health.
    pub(super) fn of(study: &Study, rows: &Rows, notes: &mut Vec<String>) -> Option<Self> {
        let doctor = doctor(study).ok()?;
        if doctor.findings.is_empty() && !doctor.could_check_any() {
            let note = "no check for trouble can run on this input; `jitlens doctor` says what \
                        each one needs";
            notes.push(note.to_owned());
            return None;
        }
        let unchecked = doctor.unchecked.iter().map(|it| format!("`{}`: {}", it.kind, it.reason));
        Some(Self {
            headline: doctor.page(None).title().to_owned(),
            unchecked: unchecked.collect(),
            findings: doctor.findings.into_iter().map(|it| Finding::of(it, rows)).collect(),
            notes: doctor.notes,
        })
    }
}

impl Finding {
    fn of(finding: doctor::Finding, rows: &Rows) -> Self {
        // The short form of a finding starts with its headline.
        let mut text = Page::default();
        views::doctor::findings(std::slice::from_ref(&finding), &mut text);
        Self {
            kind: finding.kind,
            row: finding.function_id.map(|function| rows.of_function[function]),
            line: finding.site.map(|site| site.line),
            headline: text.sentences().into_iter().next().unwrap_or(finding.headline),
            evidence: finding.evidence,
            remedy: finding.remedy,
        }
    }
}
