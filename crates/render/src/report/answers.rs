//! What the page is told beside the saved profile. `web/model/data.js` has the same types.

use foldhash::HashMap;
use jitlens_analysis::Study;
use jitlens_analysis::annotate::{self, annotate};
use jitlens_analysis::compiles::compiles;
use jitlens_analysis::doctor::{Doctor, doctor};
use jitlens_analysis::groups::Groups;
use jitlens_analysis::measure::Measure;
use jitlens_analysis::split::{Split, split_of, split_samples};
use jitlens_analysis::warmup::{self, Warmup, warmup};
use jitlens_analysis::{Classifier, GroupWeights};
use jitlens_model::code::Code;
use jitlens_model::{Amount, Column, FrameId, Nanos, Profile, Result, Sample, Topic};
use serde::Serialize;

use super::Report;
use super::colours::Palette;
use super::rows::Rows;

/// Each metric costs a split. `--metric` reaches the others.
const MOST_METRICS: usize = 24;

#[derive(Serialize)]
pub(super) struct Answers<'a> {
    pub(super) views: Vec<&'static str>,
    start: &'a str,
    rows: Rows,
    links: Links<'a>,
    palette: Palette,
    /// The first and the last time of a sample or an event.
    span: Option<(Nanos, Nanos)>,
    /// The metric that the user picked is first.
    measures: Vec<MetricAnswers>,
    doctor: Option<Diagnosis>,
    compiles: Option<Coverage>,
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

#[derive(Serialize)]
struct MetricAnswers {
    #[serde(flatten)]
    split: Split,
    is_estimated: bool,
    /// By row, where a call graph knows them better than the stacks do.
    exact_totals: Option<Vec<Amount>>,
}

#[derive(Serialize)]
struct Diagnosis {
    #[serde(flatten)]
    doctor: Doctor,
    /// For each finding, its function's.
    rows: Vec<Option<u32>>,
}

#[derive(Serialize)]
struct Coverage {
    failed_known: bool,
    deopts_known: bool,
    threshold_ns: Option<Nanos>,
}

#[derive(Serialize)]
struct Listings {
    total: u64,
    listings: Vec<Listing>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    code: annotate::Code,
    row: Option<u32>,
    /// The length of each, and whether it is cold.
    stretches: Vec<(usize, bool)>,
}

#[derive(Serialize)]
struct Settling {
    #[serde(flatten)]
    warmup: Warmup,
    /// For each series that was judged.
    values: Vec<Vec<f64>>,
    /// Where the steady part starts, if that is known on the clock of the samples.
    steady_since: Option<Nanos>,
}

impl<'a> Answers<'a> {
    pub(super) fn of(report: Report<'a>, groups: &'a Groups, rows: Rows) -> Result<Self> {
        let Report { study, start, .. } = report;
        let profile = study.profile();
        let classifier = study.classifier();
        let mut notes = profile.notes_on(&[Topic::Stacks, Topic::Series]);
        let compiles = compiles(study).ok();
        let mut timeline_notes =
            compiles.as_ref().map(|compiles| compiles.notes.clone()).unwrap_or_default();
        timeline_notes.extend(note_on_clocks(study));
        let mut answers = Self {
            views: Vec::new(),
            start,
            links: Links::new(profile, groups, classifier),
            palette: Palette::of(profile, &classifier.activities()),
            span: span(study),
            measures: measures(study, &mut notes)?,
            doctor: diagnosis(study, &rows, &mut notes),
            compiles: compiles.map(|its| Coverage {
                failed_known: its.failed_known,
                deopts_known: its.deopts_known,
                threshold_ns: its.threshold_ns,
            }),
            code: listings(study, &rows),
            warmup: settling(study, &mut notes),
            rows,
            losses: profile.losses.iter().map(ToString::to_string).collect(),
            notes,
            timeline_notes,
        };
        answers.views = answers.possible_views(report);
        Ok(answers)
    }

    fn possible_views(&self, report: Report<'_>) -> Vec<&'static str> {
        let has_stacks = !self.measures.is_empty();
        let views = [
            ("changes", report.runs.is_some()),
            ("overview", true),
            ("flame", has_stacks),
            ("tree", has_stacks),
            (
                "functions",
                has_stacks
                    || report.study.profile().jit.iter().any(|event| event.function.is_some()),
            ),
            ("timeline", self.span.is_some() || self.compiles.is_some()),
            ("code", self.code.is_some()),
        ];
        views.into_iter().filter_map(|(name, is_possible)| is_possible.then_some(name)).collect()
    }
}

impl<'a> Links<'a> {
    fn new(profile: &Profile, groups: &'a Groups, classifier: &Classifier) -> Self {
        let activities =
            |rows: &[Sample]| rows.iter().map(|sample| classifier.of_sample(sample)).collect();
        Self {
            frame_rows: &groups.of_frame,
            stack_activities: profile
                .stacks
                .iter()
                .map(|(stack, _)| classifier.of_stack(stack))
                .collect(),
            sample_activities: profile
                .tables
                .values()
                .map(|table| activities(&table.rows))
                .collect(),
        }
    }
}

/// `None` if no check could run, where an empty list of findings would look like a clean bill of
/// health.
fn diagnosis(study: &Study, rows: &Rows, notes: &mut Vec<String>) -> Option<Diagnosis> {
    let doctor = doctor(study).ok()?;
    if doctor.findings.is_empty() && !doctor.could_check_any() {
        let note = "no check for trouble can run on this input; `jitlens doctor` says what each one \
                    needs";
        notes.push(note.to_owned());
        return None;
    }
    let functions = doctor.findings.iter().map(|finding| finding.function_id);
    let rows = functions.map(|function| Some(rows.of_function[function?])).collect();
    Some(Diagnosis { doctor, rows })
}

fn span(study: &Study) -> Option<(Nanos, Nanos)> {
    let span = study.span()?;
    // A run that `--since` has cut starts where it was cut.
    let start = if study.profile().is_filtered() { span.start } else { span.start.min(0) };
    Some((start, span.end))
}

fn note_on_clocks(study: &Study) -> Option<String> {
    if study.span().is_none() || study.profile().has_one_clock() {
        return None;
    }
    let note = "the files may not share a clock: one that does not say when it began is drawn from \
                its own start";
    Some(note.to_owned())
}

fn measures(study: &Study, notes: &mut Vec<String>) -> Result<Vec<MetricAnswers>> {
    if !study.profile().has_stacks() {
        return Ok(Vec::new());
    }
    let picked = study.measure()?;
    let mut answers = vec![MetricAnswers::new(study, picked, split_samples(study)?)];
    let mut others = study.profile().metrics();
    others.retain(|metric| metric.name != picked.metric.name);
    if others.len() >= MOST_METRICS {
        notes.push(format!(
            "the page offers the first {MOST_METRICS} metrics; `--metric` picks any other"
        ));
    }
    for metric in others.into_iter().take(MOST_METRICS - 1) {
        // A metric that only some of the files have cannot be shown.
        if let Ok(measure) = picked.sibling(&metric.name) {
            answers.push(MetricAnswers::new(study, &measure, split_of(study, &measure)));
        }
    }
    Ok(answers)
}

impl MetricAnswers {
    fn new(study: &Study, measure: &Measure, split: Split) -> Self {
        let mut answers = Self { split, is_estimated: measure.is_estimated(), exact_totals: None };
        if answers.is_estimated {
            let totals = GroupWeights::of_functions(measure, study.functions()).total;
            answers.exact_totals = Some(totals.into_iter().map(|it| measure.amount(it)).collect());
        }
        answers
    }
}

fn listings(study: &Study, rows: &Rows) -> Option<Listings> {
    let profile = study.profile();
    let annotated = annotate(study, &annotate::Options::default()).ok()?;
    let place =
        |code: &Code| ((profile.name(code.function), code.start), rows.of_function[code.function]);
    let rows: HashMap<_, _> = profile.code.iter().map(place).collect();
    let listing = |code: annotate::Code| Listing {
        row: rows.get(&(code.name.as_str(), code.address)).copied(),
        stretches: code
            .stretches()
            .map(|stretch| (stretch.instructions.len(), stretch.is_cold))
            .collect(),
        code,
    };
    let listings = annotated.code.into_iter().map(listing).collect();
    Some(Listings { total: annotated.total, listings, notes: annotated.notes })
}

fn settling(study: &Study, notes: &mut Vec<String>) -> Option<Settling> {
    let profile = study.profile();
    let mut warmup = warmup(study, &warmup::Options::default())
        .inspect_err(|error| notes.extend((!profile.series.is_empty()).then(|| error.to_string())))
        .ok()?;
    let values =
        warmup.series.iter_mut().map(|series| std::mem::take(&mut series.values)).collect();
    Some(Settling { warmup, values, steady_since: warmup::steady_since(study).ok() })
}
