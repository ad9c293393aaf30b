//! The table of activities, and the rules behind it.

use jitlens_analysis::split::{ActivityShare, Part, RuleShare, Split, UnsampledCost};
use jitlens_analysis::words::{amount, duration, percent};

use crate::page::{Cell, Column, Page, Tone, bar, interval, total_in_words};
use crate::{Field, Records, View};

const RULES_SHOWN: usize = 8;

impl View for Split {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        overview(self, &mut page);
        page.heading("Which rule claimed how much");
        // A user's rule that claimed nothing is probably wrong, so it is always shown.
        let is_shown = |&(rank, rule): &(usize, &RuleShare)| {
            rank < rows.unwrap_or(RULES_SHOWN) || rule.share == 0.0
        };
        let shown: Vec<_> = self.rules.iter().enumerate().filter(is_shown).collect();
        let cells = |&(_, rule): &(usize, &RuleShare)| {
            let vm = Tone::Faint.on(rule.vm.clone().unwrap_or_default());
            vec![
                percent(rule.share).into(),
                rule.activity.as_str().into(),
                rule.rule.as_str().into(),
                vm,
            ]
        };
        let columns = [
            Column::number("share"),
            Column::text("activity"),
            Column::name("rule"),
            Column::text("of"),
        ];
        page.table(columns, shown.iter().map(cells));
        page.omitted(self.rules.len() - shown.len());
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let record = |activity: &ActivityShare| {
            vec![
                Field::text(&activity.name),
                Field::number(activity.value),
                Field::number(activity.share),
                Field::optional(activity.interval.map(|[low, _]| low)),
                Field::optional(activity.interval.map(|[_, high]| high)),
                Field::number(activity.measured),
            ]
        };
        Some(Records::new(
            ["name", "value", "share", "low", "high", "measured"],
            self.activities.iter().map(record),
        ))
    }
}

/// The activities, the application's tiers, and what the samples leave out.
pub(crate) fn overview(split: &Split, page: &mut Page) {
    let vms = if split.vms.is_empty() {
        String::new()
    } else {
        format!(" on {}", split.vms.join(" and "))
    };
    page.heading(format!("Where {} went{vms}", total_in_words(split.total, &split.metric)));
    let mut rows = Vec::new();
    for activity in split.activities.iter().filter(|activity| activity.share > 0.0) {
        rows.push(vec![
            activity.name.as_str().into(),
            Tone::Strong.on(percent(activity.share)),
            interval(activity.interval),
            amount(activity.value, split.metric.unit).into(),
            bar(activity.share, 24),
        ]);
        let tier = |tier: &Part| {
            let cells = [
                format!("  {}", tier.name),
                percent(tier.share),
                String::new(),
                amount(tier.value, split.metric.unit),
            ];
            cells.into_iter().map(|text| Tone::Faint.on(text)).chain([Cell::default()]).collect()
        };
        rows.extend(split.tiers.iter().filter(|_| activity.name == "application").map(tier));
    }
    let numbers = ["share", "95% interval", "weight"].map(Column::number);
    page.table(
        [Column::text("activity")].into_iter().chain(numbers).chain([Column::text("")]),
        rows,
    );

    if let Some(kernel) = &split.kernel {
        page.line(format!("Over all activities, {} is in the kernel.", percent(kernel.share)));
    }
    let is_unseen = |activity: &&ActivityShare| !activity.measured && !split.vms.is_empty();
    let unseen: Vec<_> =
        split.activities.iter().filter(is_unseen).map(|activity| activity.name.as_str()).collect();
    if !unseen.is_empty() {
        let instead = if split.unsampled.is_empty() { "" } else { " Other records say:" };
        page.line(format!("These samples cannot show {}.{instead}", unseen.join(" or ")));
    }
    let cells = |cost: &UnsampledCost| {
        let share = Tone::Strong.on(cost.share.map(percent).unwrap_or_default());
        vec![
            cost.activity.as_str().into(),
            share,
            duration(cost.time_ns).into(),
            Tone::Faint.on(&cost.origin),
        ]
    };
    let columns = [Column::text(""), Column::number(""), Column::number(""), Column::detail("")];
    page.table(columns, split.unsampled.iter().map(cells));
}
