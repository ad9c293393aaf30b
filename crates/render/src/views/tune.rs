//! What `tune` tried, what that proved, and the line to paste.

use jitlens_analysis::tune::{
    Confirmation, Cost, LEAST_GAIN, Proposal, Ratio, SettingRow, Stopped, TrialRow, Tune,
};
use jitlens_analysis::words::{bytes, duration, plural};
use jitlens_vm::tuning::Aim;

use crate::page::{Cell, Column, Page, Tone, optional};
use crate::{Field, Records, View};

impl View for Tune {
    fn page(&self, _rows: Option<usize>) -> Page {
        let mut page = Page::default();
        settings(self, &mut page);
        trials(self, &mut page);
        if let Some(confirmation) = &self.confirmation {
            confirmed(confirmation, &mut page);
        }
        page.heading(headline(self));
        if let Some(best) = &self.best {
            proposal(self, &best.proposal, &mut page);
        } else if let Some(unconfirmed) = &self.unconfirmed {
            page.line("This led so far, but that may be luck:");
            proposal(self, unconfirmed, &mut page);
        } else if let Some(text) = why_nothing(self) {
            page.line(text);
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let headings = ["settings", "runs", "wall_ns", "cpu_ns", "peak_memory_bytes", "dropped"];
        Some(Records::new(headings, self.trials.iter().map(record)))
    }
}

fn record(trial: &TrialRow) -> Vec<Field> {
    vec![
        Field::text(&name(&trial.settings)),
        Field::number(trial.runs),
        Field::optional(trial.cost.wall_ns),
        Field::optional(trial.cost.cpu_ns),
        Field::optional(trial.cost.peak_memory_bytes),
        Field::optional_text(trial.dropped.as_deref()),
    ]
}

fn name(settings: &[String]) -> String {
    if settings.is_empty() { "plain".to_owned() } else { settings.join(" + ") }
}

fn settings(tune: &Tune, page: &mut Page) {
    if tune.settings.is_empty() {
        return;
    }
    page.heading(format!("Settings for {}", tune.runtimes.join(" and ")));
    let columns =
        [Column::text("setting"), Column::detail("tried, as"), Column::detail("with the options")];
    page.table(columns, tune.settings.iter().filter(|it| it.tried).map(setting_cells));
    // Those that only a finding calls for are many, and of no interest without it.
    for setting in tune.settings.iter().filter(|it| !it.tried && !it.needs_finding) {
        page.labelled("not tried", Tone::Faint, format!("{}, as {}", setting.id, setting.reason));
    }
}

fn setting_cells(setting: &SettingRow) -> Vec<Cell> {
    vec![
        setting.id.as_str().into(),
        setting.reason.as_str().into(),
        Tone::Faint.on(&setting.options),
    ]
}

fn trials(tune: &Tune, page: &mut Page) {
    if tune.trials.is_empty() {
        return;
    }
    page.heading("Trials, by their medians");
    let mut rows = Vec::new();
    for trial in tune.trials.iter().filter(|trial| trial.dropped.is_none()) {
        let mut row = vec![name(&trial.settings).into(), trial.runs.to_string().into()];
        row.extend(cost_cells(&trial.cost));
        rows.push(row);
    }
    page.table([Column::name("trial"), Column::number("runs")].into_iter().chain(costs()), rows);
    for trial in &tune.trials {
        if let Some(reason) = &trial.dropped {
            page.labelled("dropped", Tone::Bad, format!("{}, as {reason}", name(&trial.settings)));
        }
    }
}

fn costs() -> [Column; 3] {
    [Aim::Wall, Aim::Cpu, Aim::Memory].map(|aim| Column::number(measure(aim)))
}

fn measure(aim: Aim) -> &'static str {
    match aim {
        Aim::Wall => "wall time",
        Aim::Cpu => "CPU time",
        Aim::Memory => "peak memory",
    }
}

fn cost_cells(cost: &Cost) -> [Cell; 3] {
    [
        optional(cost.wall_ns, duration),
        optional(cost.cpu_ns, duration),
        optional(cost.peak_memory_bytes, |value| bytes(value as u64)),
    ]
}

fn confirmed(confirmation: &Confirmation, page: &mut Page) {
    let pairs = plural(confirmation.pairs as u64, "pair");
    page.heading(format!("{pairs} of fresh runs, for {}", name(&confirmation.settings)));
    let ratios = [Some(confirmation.wall), confirmation.cpu, confirmation.memory];
    let rows = [
        ("plain", cost_cells(&confirmation.plain)),
        ("tuned", cost_cells(&confirmation.tuned)),
        ("plain / tuned", ratios.map(|ratio| optional(ratio, |it| format!("{:.2}", it.ratio)))),
        ("95% interval", ratios.map(|ratio| optional(ratio, interval))),
    ];
    let rows = rows.map(|(name, cells)| [name.into()].into_iter().chain(cells).collect());
    page.table([Column::text("")].into_iter().chain(costs()), rows);
}

/// Rounded outwards, so that it never claims more than was measured.
fn interval(ratio: Ratio) -> String {
    let (low, high) = ((ratio.low * 100.0).floor(), (ratio.high * 100.0).ceil());
    format!("{:.2} to {:.2}", low / 100.0, high / 100.0)
}

fn gain(tune: &Tune) -> Option<Ratio> {
    tune.confirmation.as_ref()?.gain(tune.aim)
}

fn headline(tune: &Tune) -> String {
    let verdict = match gain(tune) {
        Some(gain) if tune.best.is_some() => {
            let what = match tune.aim {
                Aim::Wall => "faster".to_owned(),
                aim => format!("less {}", measure(aim)),
            };
            format!("{:.2} times {what} ({})", gain.ratio, interval(gain))
        }
        _ if tune.stopped.is_some() || tune.unconfirmed.is_some() => "Nothing is proven".to_owned(),
        _ if tune.settings.iter().all(|setting| !setting.tried) => "Nothing was tried".to_owned(),
        _ => "No setting helps beyond noise".to_owned(),
    };
    match tune.stopped {
        Some(Stopped::Interrupted) => format!("{verdict}; tuning was interrupted"),
        Some(_) => format!("{verdict}; tuning ended early"),
        None => verdict,
    }
}

fn why_nothing(tune: &Tune) -> Option<String> {
    match gain(tune) {
        Some(gain) if gain.ratio >= LEAST_GAIN => Some(format!(
            "The best may gain {:.2} times, but the runs vary too much to tell. A larger \
             `--budget` or an idle machine narrows the interval.",
            gain.ratio
        )),
        _ if tune.stopped.is_some() => None,
        _ => Some(
            "Keep the command as it is. `jitlens record` shows where the program itself spends \
             its time."
                .to_owned(),
        ),
    }
}

fn proposal(tune: &Tune, proposal: &Proposal, page: &mut Page) {
    page.gap();
    page.code(&proposal.command);
    page.gap();
    for setting in tune.settings.iter().filter(|it| proposal.settings.contains(&it.id)) {
        page.labelled("price", Tone::Warning, format!("{}. {}", setting.id, setting.price));
    }
    if let Some(folder) = &proposal.folder {
        page.labelled("files", Tone::Faint, format!("The line needs {folder}, which is kept."));
    }
    if let Some(training) = &proposal.training {
        page.line(
            "After the program changes, or on another machine, this makes the archive again:",
        );
        page.gap();
        page.code(training);
    }
}
