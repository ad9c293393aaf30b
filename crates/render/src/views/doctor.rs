//! Findings, each with its evidence and remedy.

use jitlens_analysis::doctor::{Doctor, Finding, Site};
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
            if let Some(source) = finding.site.as_ref().and_then(|site| site.source.as_ref()) {
                page.labelled("  code", Tone::Faint, source);
            }
            for evidence in &finding.evidence {
                page.labelled("  seen", Tone::Faint, evidence);
            }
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
        let headings = [
            "kind",
            "function",
            "share",
            "headline",
            "evidence",
            "remedy",
            "cost",
            "site_file",
            "site_line",
        ];
        Some(Records::new(headings, self.findings.iter().map(record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.findings.truncate(rows);
    }
}

fn record(finding: &Finding) -> Vec<Field> {
    let site = finding.site.as_ref();
    vec![
        Field::text(finding.kind),
        Field::text(finding.function.as_deref().unwrap_or_default()),
        Field::optional(finding.share),
        Field::text(&finding.headline),
        Field::text(&finding.evidence.join("; ")),
        Field::text(&finding.remedy),
        Field::optional(finding.cost),
        Field::text(site.and_then(|site| site.file.as_deref()).unwrap_or_default()),
        Field::optional(site.map(|site| site.line)),
    ]
}

fn headline(finding: &Finding, page: &mut Page) {
    let details: Vec<_> = [place(finding), size(finding)].into_iter().flatten().collect();
    let mut text = finding.headline.clone();
    if !details.is_empty() {
        text += &format!(" ({})", details.join(", "));
    }
    page.labelled(finding.kind, Tone::Bad, text);
}

/// The line to change, else the start of the guilty function.
fn place(finding: &Finding) -> Option<String> {
    match &finding.site {
        Some(Site { file: Some(file), line, .. }) => Some(format!("{}:{line}", base_name(file))),
        Some(Site { line, .. }) => Some(format!("line {line}")),
        None => Some(format!("{}:{}", base_name(finding.file.as_deref()?), finding.line?)),
    }
}

/// The cost, else the share, unless the headline has it.
fn size(finding: &Finding) -> Option<String> {
    let share = finding.cost.or(finding.share).filter(|&share| share > 0.0).map(percent)?;
    if finding.headline.contains(&share) {
        return None;
    }
    Some(match finding.cost {
        Some(_) => format!("costs {share} of the time"),
        None => format!("{share} of the samples"),
    })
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
