//! What the page is told beside the saved profile. `web/model/data.js` has the same types.

use foldhash::HashMap;
use jitlens_analysis::annotate::{self, annotate};
use jitlens_analysis::compiles::compiles;
use jitlens_analysis::doctor::{Doctor, Finding, Kind, doctor};
use jitlens_analysis::groups::Groups;
use jitlens_analysis::measure::Measure;
use jitlens_analysis::split::{Classifier, Split, split};
use jitlens_analysis::top::GroupWeights;
use jitlens_analysis::warmup::{self, Warmup, warmup};
use jitlens_model::code::Code;
use jitlens_model::{Amount, Column, FrameId, Nanos, Profile, Result, Sample, Source, Topic};
use jitlens_vm::Rules;
use jitlens_vm::demangle::demangle;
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
    pub(super) fn of(report: Report<'a>, groups: &'a Groups<'_>, rows: Rows) -> Result<Self> {
        let Report { profile, rules, start, .. } = report;
        let classifier = Classifier::new(profile, rules);
        let mut notes = profile.notes_on(&[Topic::Stacks, Topic::Series]);
        let compiles = compiles(profile).ok();
        let mut timeline_notes =
            compiles.as_ref().map(|compiles| compiles.notes.clone()).unwrap_or_default();
        timeline_notes.extend(note_on_clocks(profile));
        let mut answers = Self {
            views: Vec::new(),
            start,
            links: Links::new(profile, groups, &classifier),
            palette: Palette::of(profile, &classifier.activities()),
            span: span(profile),
            measures: measures(profile, groups, rules, &mut notes)?,
            doctor: diagnosis(profile, rules, &rows, &mut notes),
            compiles: compiles.map(|its| Coverage {
                failed_known: its.failed_known,
                deopts_known: its.deopts_known,
                threshold_ns: its.threshold_ns,
            }),
            code: listings(profile, &rows),
            warmup: settling(profile, &mut notes),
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
                has_stacks || report.profile.jit.iter().any(|event| event.function.is_some()),
            ),
            ("timeline", self.span.is_some() || self.compiles.is_some()),
            ("code", self.code.is_some()),
        ];
        views.into_iter().filter_map(|(name, is_possible)| is_possible.then_some(name)).collect()
    }
}

impl<'a> Links<'a> {
    fn new(profile: &Profile, groups: &'a Groups<'_>, classifier: &Classifier<'_>) -> Self {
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

impl Diagnosis {
    fn new(doctor: Doctor, profile: &Profile, rows: &Rows) -> Self {
        let mut named = HashMap::<_, Vec<_>>::default();
        named.extend(
            doctor
                .findings
                .iter()
                .filter_map(|finding| Some((finding.function.as_deref()?, Vec::new()))),
        );
        for (id, function) in profile.functions.iter().filter(|_| !doctor.findings.is_empty()) {
            let name = profile.name(id);
            let known = named.get_key_value(name).or_else(|| named.get_key_value(&*demangle(name)));
            if let Some((&name, _)) = known {
                named.entry(name).or_default().push((function.line, rows.of_function[id]));
            }
        }
        let row = |finding: &Finding| {
            let candidates = named.get(finding.function.as_deref()?)?;
            candidates
                .iter()
                .find(|&&(line, _)| finding.line.is_none() || line == finding.line)
                .map(|&(_, row)| row)
        };
        Self { rows: doctor.findings.iter().map(row).collect(), doctor }
    }
}

/// `None` if no check could run, where an empty list of findings would look like a clean bill of
/// health.
fn diagnosis(
    profile: &Profile,
    rules: &Rules,
    rows: &Rows,
    notes: &mut Vec<String>,
) -> Option<Diagnosis> {
    let doctor = doctor(profile, rules).ok()?;
    if doctor.findings.is_empty() && !Kind::ALL.iter().any(|&kind| doctor.could_check(kind)) {
        notes.push(
            "no check for trouble can run on this input; `jitlens doctor` says what each one needs"
                .to_owned(),
        );
        return None;
    }
    Some(Diagnosis::new(doctor, profile, rows))
}

fn span(profile: &Profile) -> Option<(Nanos, Nanos)> {
    let samples =
        profile.tables.values().flat_map(|table| &table.rows).filter_map(|sample| sample.time);
    let first = samples.chain(profile.jit.iter().filter_map(|event| event.time)).min()?;
    // A run that `--since` has cut starts where it was cut.
    Some((
        if profile.notes.is_empty() { first.min(0) } else { first },
        profile.span().map(|span| span.end)?,
    ))
}

fn note_on_clocks(profile: &Profile) -> Option<String> {
    let all_have = |zero: fn(&Source) -> Option<Nanos>| {
        profile
            .sources
            .iter()
            .all(|source| zero(source).is_some() && zero(source) == zero(&profile.sources[0]))
    };
    let is_shared =
        all_have(|source| source.uptime_at_zero) || all_have(|source| source.epoch_at_zero);
    let note = "the files may not share a clock: one that does not say when it began is drawn \
                from its own start";
    (profile.sources.len() > 1 && profile.span().map(|span| span.end).is_some() && !is_shared)
        .then(|| note.to_owned())
}

fn measures(
    profile: &Profile,
    groups: &Groups<'_>,
    rules: &Rules,
    notes: &mut Vec<String>,
) -> Result<Vec<MetricAnswers>> {
    if !profile.has_stacks() {
        return Ok(Vec::new());
    }
    let answer = |profile: &Profile| -> Result<_> {
        let measure = Measure::of(profile)?;
        let exact_totals = measure.is_estimated().then(|| {
            GroupWeights::of_functions(&measure, groups)
                .total
                .into_iter()
                .map(|total| measure.amount(total))
                .collect()
        });
        Ok(MetricAnswers {
            split: split(profile, rules)?,
            is_estimated: measure.is_estimated(),
            exact_totals,
        })
    };
    let mut answers = vec![answer(profile)?];
    let mut others = profile.metrics();
    others.retain(|metric| metric.name != answers[0].split.metric.name);
    if others.len() >= MOST_METRICS {
        notes.push(format!(
            "the page offers the first {MOST_METRICS} metrics; `--metric` picks any other"
        ));
    }
    let mut copy = None;
    for metric in others.into_iter().take(MOST_METRICS - 1) {
        let copy = copy.get_or_insert_with(|| profile.clone());
        copy.saved_metric = Some(metric.name.clone());
        // A metric that only some of the files have cannot be shown.
        answers.extend(answer(copy).ok());
    }
    Ok(answers)
}

fn listings(profile: &Profile, rows: &Rows) -> Option<Listings> {
    let annotated = annotate(profile, &annotate::Options::default()).ok()?;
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

fn settling(profile: &Profile, notes: &mut Vec<String>) -> Option<Settling> {
    let mut warmup = warmup(profile, &warmup::Options::default())
        .inspect_err(|error| notes.extend((!profile.series.is_empty()).then(|| error.to_string())))
        .ok()?;
    let values =
        warmup.series.iter_mut().map(|series| std::mem::take(&mut series.values)).collect();
    Some(Settling { warmup, values, steady_since: warmup::steady_since(profile).ok() })
}
