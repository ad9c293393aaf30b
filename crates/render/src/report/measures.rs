//! The split of each metric that the page offers.

use jitlens_analysis::measure::Measure;
use jitlens_analysis::split::{Split, split_of, split_samples};
use jitlens_analysis::{GroupWeights, Study};
use jitlens_model::runtime::metrics;
use jitlens_model::{Amount, Metric, Result, Unit};
use serde::Serialize;

use crate::page::Page;
use crate::picture::palette::{self, Colour};
use crate::views;

/// Each metric costs a split. `--metric` reaches the others.
const MOST_METRICS: usize = 24;

#[derive(Serialize)]
pub(super) struct MetricAnswers {
    #[serde(flatten)]
    split: Split,
    /// What `split` says under its table.
    remarks: Vec<String>,
    is_estimated: bool,
    /// Set if each sample is a stretch in which its thread stood still.
    wait_colour: Option<Colour>,
    /// By row, where a call graph knows them better than the stacks do.
    exact_totals: Option<Vec<Amount>>,
}

/// The metric that the user picked is first. There are none without stacks.
pub(super) fn all(study: &Study, notes: &mut Vec<String>) -> Result<Vec<MetricAnswers>> {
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
        let mut text = Page::default();
        views::split::overview(&split, &mut text);
        let mut exact_totals = None;
        if measure.is_estimated() {
            let totals = GroupWeights::of_functions(measure, study.functions()).total;
            exact_totals = Some(totals.into_iter().map(|total| measure.amount(total)).collect());
        }
        Self {
            split,
            remarks: text.sentences(),
            is_estimated: measure.is_estimated(),
            wait_colour: wait_colour(&measure.metric),
            exact_totals,
        }
    }
}

fn wait_colour(metric: &Metric) -> Option<Colour> {
    let colour = match metric.name.as_str() {
        metrics::LOCK_WAIT => palette::RED,
        metrics::FILE_IO => palette::BLUE,
        metrics::SOCKET_IO => palette::PINK,
        metrics::SLEEP => palette::SAND,
        metrics::WAIT => palette::GREY,
        _ => return None,
    };
    (metric.unit == Unit::Nanoseconds).then_some(colour)
}
