//! The table of activities, and the rules behind it.

use jitlens_analysis::split::{ActivityShare, Part, ProcessTime, RuleShare, Split, UnsampledCost};
use jitlens_analysis::words::{amount, duration, percent};
use jitlens_model::{Activity, Unit};

use crate::page::{Cell, Column, Page, Tone, bar, interval, total_in_words};
use crate::{Field, Records, View};

const RULES_SHOWN: usize = 8;
const PROCESSES_SHOWN: usize = 3;

impl View for Split {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        overview(self, &mut page);
        page.heading("Which rule claimed how much");
        let mut shown = Vec::new();
        for (rank, rule) in self.rules.iter().enumerate() {
            // A user's rule that claimed nothing is probably wrong, so it is always shown.
            if rank < rows.unwrap_or(RULES_SHOWN) || rule.share == 0.0 {
                shown.push(rule);
            }
        }
        let columns = [
            Column::number("share"),
            Column::text("activity"),
            Column::name("rule"),
            Column::text("of"),
        ];
        page.table(columns, shown.iter().copied().map(rule_cells));
        page.omitted(self.rules.len() - shown.len());
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let headings = ["name", "value", "share", "low", "high", "measured"];
        Some(Records::new(headings, self.activities.iter().map(record)))
    }
}

fn record(activity: &ActivityShare) -> Vec<Field> {
    vec![
        Field::text(&activity.name),
        Field::number(activity.value),
        Field::number(activity.share),
        Field::optional(activity.interval.map(|[low, _]| low)),
        Field::optional(activity.interval.map(|[_, high]| high)),
        Field::number(activity.measured),
    ]
}

/// The activities, the application's tiers, and what the samples leave out.
pub(crate) fn overview(split: &Split, page: &mut Page) {
    let mut heading = format!("Where {} went", total_in_words(split.total, &split.metric));
    if !split.vms.is_empty() {
        heading += &format!(" on {}", split.vms.join(" and "));
    }
    page.heading(heading);
    let unit = split.metric.unit;
    let mut rows = Vec::new();
    for activity in split.activities.iter().filter(|activity| activity.share > 0.0) {
        rows.push(activity_cells(activity, unit));
        if activity.name == Activity::Application.name() {
            rows.extend(split.tiers.iter().map(|tier| tier_cells(tier, unit)));
        }
    }
    let columns = [
        Column::text("activity"),
        Column::number("share"),
        Column::number("95% interval"),
        Column::number("weight"),
        Column::text(""),
    ];
    page.table(columns, rows);

    if let Some(kernel) = &split.kernel {
        page.line(format!("Over all activities, {} is in the kernel.", percent(kernel.share)));
    }
    for process in split.processes.iter().take(PROCESSES_SHOWN) {
        page.line(wall_time(process));
    }
    let unseen = split.activities.iter().filter(|activity| !activity.measured);
    let unseen: Vec<_> = unseen.map(|activity| activity.name.as_str()).collect();
    if !unseen.is_empty() && !split.vms.is_empty() {
        let instead = if split.unsampled.is_empty() { "" } else { " Other records say:" };
        page.line(format!("These samples cannot show {}.{instead}", unseen.join(" or ")));
    }
    let columns = [Column::text(""), Column::number(""), Column::number(""), Column::detail("")];
    page.table(columns, split.unsampled.iter().map(unsampled_cells));
}

fn wall_time(process: &ProcessTime) -> String {
    format!(
        "In {} of wall time, the busiest thread of {} ran for {}, queued for a core for {} and \
         waited for {}.",
        duration(process.wall_ns),
        process.title,
        duration(process.running_ns),
        duration(process.queued_ns),
        duration(process.waiting_ns),
    )
}

fn activity_cells(activity: &ActivityShare, unit: Unit) -> Vec<Cell> {
    vec![
        activity.name.as_str().into(),
        Tone::Strong.on(percent(activity.share)),
        interval(activity.interval),
        amount(activity.value, unit).into(),
        bar(activity.share, 24),
    ]
}

fn tier_cells(tier: &Part, unit: Unit) -> Vec<Cell> {
    vec![
        Tone::Faint.on(format!("  {}", tier.name)),
        Tone::Faint.on(percent(tier.share)),
        Cell::default(),
        Tone::Faint.on(amount(tier.value, unit)),
        Cell::default(),
    ]
}

fn unsampled_cells(cost: &UnsampledCost) -> Vec<Cell> {
    vec![
        cost.activity.as_str().into(),
        Tone::Strong.on(cost.share.map(percent).unwrap_or_default()),
        duration(cost.time_ns).into(),
        Tone::Faint.on(&cost.origin),
    ]
}

fn rule_cells(rule: &RuleShare) -> Vec<Cell> {
    vec![
        percent(rule.share).into(),
        rule.activity.as_str().into(),
        rule.rule.as_str().into(),
        Tone::Faint.on(rule.vm.clone().unwrap_or_default()),
    ]
}
