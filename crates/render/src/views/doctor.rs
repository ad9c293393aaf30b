//! Findings, each with its evidence and remedy.

use jitlens_analysis::doctor::{Doctor, Finding};
use jitlens_analysis::words::{percent, plural};
use jitlens_vm::labels::base_name;

use crate::page::{Page, Tone};
use crate::{Field, Records, View};

const FINDINGS_SHOWN: usize = 10;
const REMEDIES_IN_SHORT: usize = 3;

impl View for Doctor {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        page.heading(match (self.findings.len(), self.unchecked.len()) {
            (0, 0) => "No findings".to_owned(),
            (0, _) => "No findings, in what this input can show".to_owned(),
            (count, _) => plural(count as u64, "finding"),
        });
        let shown = rows.unwrap_or(FINDINGS_SHOWN).min(self.findings.len());
        for finding in &self.findings[..shown] {
            page.gap();
            headline(finding, &mut page);
            finding
                .evidence
                .iter()
                .for_each(|evidence| page.labelled("  seen", Tone::Faint, evidence));
            page.labelled("   fix", Tone::Good, &finding.remedy);
        }
        page.gap();
        page.omitted(self.findings.len() - shown);
        for (index, first) in self.unchecked.iter().enumerate() {
            if self.unchecked[..index].iter().all(|earlier| earlier.reason != first.reason) {
                let kinds =
                    self.unchecked.iter().filter(|it| it.reason == first.reason).map(|it| it.kind);
                let text = format!("{}, as {}", Vec::from_iter(kinds).join(", "), first.reason);
                page.labelled("not checked", Tone::Faint, text);
            }
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let record = |finding: &Finding| {
            vec![
                Field::text(finding.kind),
                Field::text(finding.function.as_deref().unwrap_or_default()),
                Field::optional(finding.share),
                Field::text(&finding.headline),
                Field::text(&finding.evidence.join("; ")),
                Field::text(&finding.remedy),
            ]
        };
        let headings = ["kind", "function", "share", "headline", "evidence", "remedy"];
        Some(Records::new(headings, self.findings.iter().map(record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.findings.truncate(rows);
    }
}

fn headline(finding: &Finding, page: &mut Page) {
    let place = finding
        .file
        .as_deref()
        .zip(finding.line)
        .map(|(file, line)| format!("{}:{line}", base_name(file)));
    let is_in_headline = |share: &String| finding.headline.contains(share);
    let share = finding
        .share
        .filter(|&share| share > 0.0)
        .map(percent)
        .filter(|share| !is_in_headline(share));
    let details = Vec::from_iter(
        place.into_iter().chain(share.map(|share| format!("{share} of the samples"))),
    );
    let details =
        if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
    page.labelled(finding.kind, Tone::Bad, format!("{}{details}", finding.headline));
}

/// The short form, for the summary: no evidence, and only the first remedies.
pub(crate) fn findings(findings: &[Finding], page: &mut Page) {
    for (rank, finding) in findings.iter().enumerate() {
        headline(finding, page);
        if rank < REMEDIES_IN_SHORT {
            page.labelled("   fix", Tone::Good, &finding.remedy);
        }
    }
}
