//! What the page is told beside the saved profile. `web/model/data.js` has the same types.

use jitlens_analysis::Study;
use jitlens_analysis::compiles::compiles;
use jitlens_analysis::summary::charges_callers;
use jitlens_model::{Column, FrameId, Nanos, Result, Topic};
use serde::Serialize;

use super::Report;
use super::cpu::CpuSplit;
use super::excerpts::{Excerpt, excerpts};
use super::findings::Diagnosis;
use super::jit::Jit;
use super::lines::Lines;
use super::listings::Listings;
use super::measures::{self, MetricAnswers};
use super::palette::Palette;
use super::processes::Processes;
use super::rows::{RowColumns, Rows};
use super::warmup::Settling;
use crate::page::Page;

#[derive(Serialize)]
pub(super) struct Answers<'a> {
    pub(super) views: Vec<&'static str>,
    start: &'a str,
    rows: RowColumns,
    links: Links<'a>,
    palette: Palette,
    /// The first and the last time of a sample or an event.
    span: Option<[Nanos; 2]>,
    /// The metric that the user picked is first.
    measures: Vec<MetricAnswers>,
    /// The metric that counts calls, if that is not the picked one.
    calls: Option<String>,
    /// Whether the summary leads with `top --by own`.
    leads_with_own: bool,
    processes: Processes,
    lines: Option<Lines>,
    /// `None` unless the user asked for them.
    excerpts: Option<Vec<Excerpt>>,
    tuning: Option<&'a Page>,
    cpu: Option<CpuSplit>,
    doctor: Option<Diagnosis>,
    jit: Option<Jit>,
    code: Option<Listings>,
    warmup: Option<Settling>,
    losses: Vec<String>,
    /// The limits that no other answer states.
    notes: Vec<String>,
    timeline_notes: Vec<String>,
}

/// What the rows of the saved tables mean to the page.
#[derive(Serialize)]
struct Links<'a> {
    frame_rows: &'a Column<FrameId, u32>,
    stack_activities: Vec<usize>,
    /// For each table.
    sample_activities: Vec<Vec<usize>>,
}

impl<'a> Answers<'a> {
    pub(super) fn of(report: Report<'a>, rows: Rows) -> Result<Self> {
        let Report { study, start, tuning, .. } = report;
        let profile = study.profile();
        let mut notes = profile.notes_on(&[Topic::Stacks, Topic::Series]);
        let compiles = compiles(study).ok();
        let mut timeline_notes = compiles.as_ref().map(|it| it.notes.clone()).unwrap_or_default();
        timeline_notes.extend(note_on_clocks(study));
        let mut answers = Self {
            views: Vec::new(),
            start,
            links: Links::of(study),
            palette: Palette::of(study),
            span: span(study),
            measures: measures::all(study, &mut notes)?,
            calls: study.measure().ok().and_then(|it| it.calls()).map(|it| it.metric.name),
            leads_with_own: charges_callers(study).unwrap_or(false),
            processes: Processes::of(study),
            lines: Lines::of(profile, &rows).filter(|_| profile.has_stacks()),
            excerpts: None,
            tuning,
            cpu: CpuSplit::of(study),
            doctor: Diagnosis::of(study, &rows, &mut notes),
            jit: compiles.map(|compiles| Jit::of(profile, &compiles)),
            code: Listings::of(study, &rows),
            warmup: Settling::of(study, &mut notes),
            rows: RowColumns::default(),
            losses: profile.losses.iter().map(ToString::to_string).collect(),
            notes,
            timeline_notes,
        };
        if let (Some(read), Some(lines)) = (report.read_source, &answers.lines) {
            answers.excerpts = Some(excerpts(study, &rows, lines, answers.doctor.as_ref(), read)?);
        } else if report.read_source.is_some() {
            answers.notes.push("the input has no lines, so no source is embedded".to_owned());
        }
        answers.rows = rows.into_columns(study);
        answers.views = answers.possible_views(study);
        Ok(answers)
    }

    fn possible_views(&self, study: &Study) -> Vec<&'static str> {
        let mut views = Vec::from_iter(self.tuning.map(|_| "tuning"));
        views.push("overview");
        if !self.measures.is_empty() {
            views.push("flame");
            views.extend(study.profile().sample_times().next().map(|_| "order"));
            views.extend(["tree", "functions"]);
            views.extend(self.lines.as_ref().map(|_| "source"));
        } else if study.profile().jit.iter().any(|event| event.function.is_some()) {
            views.push("functions");
        }
        if self.span.is_some() || self.jit.is_some() {
            views.push("timeline");
        }
        if self.code.is_some() {
            views.push("code");
        }
        views
    }
}

impl<'a> Links<'a> {
    fn of(study: &'a Study) -> Self {
        let (profile, classifier) = (study.profile(), study.classifier());
        let mut sample_activities = Vec::new();
        for table in profile.tables.values() {
            sample_activities.push(table.rows.iter().map(|it| classifier.of_sample(it)).collect());
        }
        let stacks = profile.stacks.iter();
        Self {
            frame_rows: &study.functions().of_frame,
            stack_activities: stacks.map(|(stack, _)| classifier.of_stack(stack)).collect(),
            sample_activities,
        }
    }
}

fn span(study: &Study) -> Option<[Nanos; 2]> {
    let span = study.span()?;
    // A run that `--since` has cut starts where it was cut.
    let start = if study.profile().is_filtered() { span.start } else { span.start.min(0) };
    Some([start, span.end])
}

fn note_on_clocks(study: &Study) -> Option<String> {
    if study.span().is_none() || study.profile().has_one_clock() {
        return None;
    }
    let note = "the files may not share a clock: one that does not say when it began is drawn \
                from its own start";
    Some(note.to_owned())
}
