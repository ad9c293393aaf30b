//! What the page is told beside the saved profile. `web/model/data.js` has the same types.

use foldhash::HashMap;
use jitlens_analysis::annotate::{self, annotate};
use jitlens_analysis::groups::{By, Groups};
use jitlens_analysis::measure::Measure;
use jitlens_analysis::split::{Classifier, Split, split};
use jitlens_analysis::top::GroupWeights;
use jitlens_model::{Activity, Amount, Column, FrameId, FunctionId, Nanos, Profile, Result, Topic};
use serde::Serialize;

use super::Report;
use super::rows::Rows;
use crate::picture::palette;

/// Each metric costs a split. `--metric` reaches the others.
const MOST_METRICS: usize = 24;

#[derive(Serialize)]
pub(super) struct Answers<'a> {
    pub(super) views: Vec<&'static str>,
    start: &'a str,
    rows: Rows,
    links: Links,
    palette: Palette,
    /// The first and the last time of a sample or an event.
    span: Option<(Nanos, Nanos)>,
    /// The metric that the user picked is first.
    measures: Vec<MetricAnswers>,
    compiles: Option<Coverage>,
    code: Option<Listings>,
    losses: Vec<String>,
    /// The limits that no other answer states.
    notes: Vec<String>,
    timeline_notes: Vec<String>,
}

/// What the rows of the saved tables mean to the page.
#[derive(Serialize)]
struct Links {
    frame_rows: Column<FrameId, u32>,
    function_rows: Column<FunctionId, u32>,
    stack_activities: Vec<usize>,
    /// For each table.
    sample_activities: Vec<Vec<usize>>,
}

#[derive(Serialize)]
struct Palette {
    activities: Vec<Labelled>,
    /// For each of the profile's tiers.
    tiers: Vec<String>,
    distinct: Vec<String>,
    plain: String,
    better: String,
    worse: String,
}

#[derive(Serialize)]
struct Labelled {
    label: String,
    colour: String,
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
struct Coverage {
    knows_deopts: bool,
    knows_failures: bool,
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

impl<'a> Answers<'a> {
    pub(super) fn of(Report { profile, rules, start }: Report<'a>) -> Result<Self> {
        let groups = Groups::new(profile, By::Function);
        let (rows, function_rows) = Rows::of(profile, &groups);
        let classifier = Classifier::new(profile, rules);
        let mut notes = profile.notes(&[Topic::Stacks, Topic::Series]);
        let measures = measures(profile, &groups, rules, &mut notes)?;
        let samples = profile.tables.values().flat_map(|table| &table.rows).filter_map(|sample| sample.time);
        let first = samples.chain(profile.jit.iter().filter_map(|event| event.time)).min();
        let coverage = || profile.sources.iter().filter_map(|source| source.jit);
        let mut answers = Self {
            views: Vec::new(),
            start,
            palette: Palette::of(profile, &classifier),
            // A run that `--since` has cut starts where it was cut.
            span: first.map(|first| if profile.selection.is_empty() { first.min(0) } else { first }).zip(profile.end()),
            measures,
            compiles: profile.has_jit().then(|| Coverage {
                knows_deopts: coverage().any(|known| known.deopts),
                knows_failures: coverage().any(|known| known.failures),
            }),
            code: listings(profile, &function_rows),
            links: Links::new(profile, &classifier, groups.of_frame, function_rows),
            rows,
            losses: profile.losses.iter().map(ToString::to_string).collect(),
            notes,
            timeline_notes: profile.notes(&[Topic::Jit]),
        };
        answers.views = answers.possible_views(profile);
        Ok(answers)
    }

    fn possible_views(&self, profile: &Profile) -> Vec<&'static str> {
        let has_stacks = !self.measures.is_empty();
        let views = [
            ("overview", true),
            ("flame", has_stacks),
            ("tree", has_stacks),
            ("functions", has_stacks || profile.jit.iter().any(|event| event.function.is_some())),
            ("timeline", self.span.is_some() || self.compiles.is_some()),
            ("code", self.code.is_some()),
        ];
        views.into_iter().filter_map(|(name, is_possible)| is_possible.then_some(name)).collect()
    }
}

impl Links {
    fn new(
        profile: &Profile,
        classifier: &Classifier<'_>,
        frame_rows: Column<FrameId, u32>,
        function_rows: Column<FunctionId, u32>,
    ) -> Self {
        let tables = profile.tables.values();
        Self {
            frame_rows,
            function_rows,
            stack_activities: profile.stacks.iter().map(|(stack, _)| classifier.of_stack(stack)).collect(),
            sample_activities: tables
                .map(|its| its.rows.iter().map(|row| classifier.of_sample(row)).collect())
                .collect(),
        }
    }
}

impl Palette {
    fn of(profile: &Profile, classifier: &Classifier<'_>) -> Self {
        let activity = |(index, label): (usize, &str)| {
            let of_user = || [palette::BLUE, palette::RED, palette::ramp(4, 6), palette::ramp(1, 6)][(index + 1) % 4];
            let colour = Activity::ALL.get(index).map_or_else(of_user, |&known| palette::activity(known));
            Labelled { label: label.to_owned(), colour: colour.to_string() }
        };
        let place = |(id, tier): (_, &jitlens_model::Tier)| (tier.rank, profile.tier_label(id));
        let mut order: Vec<_> = profile.tiers.iter().map(place).collect();
        order.sort_unstable();
        // The ramp's darkest colour would be lost on a dark page.
        let tier = |tier| palette::ramp(order.partition_point(|&other| other < place(tier)), order.len().max(3) + 1);
        Self {
            activities: classifier.activities().into_iter().enumerate().map(activity).collect(),
            tiers: profile.tiers.iter().map(|its| tier(its).to_string()).collect(),
            distinct: (0..palette::DISTINCT_COUNT).map(|index| palette::distinct(index).to_string()).collect(),
            plain: palette::GREY.to_string(),
            better: palette::BLUE.to_string(),
            worse: palette::RED.to_string(),
        }
    }
}

fn measures(
    profile: &Profile,
    groups: &Groups<'_>,
    rules: &jitlens_analysis::rules::Rules,
    notes: &mut Vec<String>,
) -> Result<Vec<MetricAnswers>> {
    if !profile.has_stacks() {
        return Ok(Vec::new());
    }
    let answer = |profile: &Profile| {
        let measure = Measure::of(profile)?;
        let exact_totals = measure.is_estimated().then(|| {
            GroupWeights::of_functions(&measure, groups).total.into_iter().map(|total| measure.amount(total)).collect()
        });
        Ok(MetricAnswers { split: split(profile, rules)?, is_estimated: measure.is_estimated(), exact_totals })
    };
    let first: Result<_> = answer(profile);
    let mut answers = vec![first?];
    let mut others = profile.metrics();
    others.retain(|metric| metric.name != answers[0].split.metric.name);
    if others.len() >= MOST_METRICS {
        notes.push(format!("the page offers the first {MOST_METRICS} metrics; `--metric` picks any other"));
    }
    let mut copy = None;
    for metric in others.into_iter().take(MOST_METRICS - 1) {
        let copy = copy.get_or_insert_with(|| profile.clone());
        copy.metric = Some(metric.name.clone());
        // A metric that only some of the files have cannot be shown.
        answers.extend(answer(copy).ok());
    }
    Ok(answers)
}

fn listings(profile: &Profile, function_rows: &Column<FunctionId, u32>) -> Option<Listings> {
    let annotated = annotate(profile, &annotate::Options::default()).ok()?;
    let place =
        |code: &jitlens_model::code::Code| ((profile.name(code.function), code.start), function_rows[code.function]);
    let rows: HashMap<_, _> = profile.code.iter().map(place).collect();
    let listing = |code: annotate::Code| Listing {
        row: rows.get(&(code.name.as_str(), code.address)).copied(),
        stretches: code.stretches().map(|stretch| (stretch.instructions.len(), stretch.is_cold)).collect(),
        code,
    };
    Some(Listings {
        total: annotated.total,
        listings: annotated.code.into_iter().map(listing).collect(),
        notes: annotated.notes,
    })
}
