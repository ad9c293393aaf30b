//! Whether and when a run settled.

mod chart;

use jitlens_analysis::warmup::{Evidence, JitWarmup, SeriesWarmup, Verdict, Warmup};
use jitlens_analysis::words::{count, duration, percent, plural};

use crate::page::{Column, Page, Tone};
use crate::{Field, Records, View};
pub use chart::chart;

const ROWS: usize = 30;

impl View for Warmup {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        page.heading("Warm-up");
        page.line(tone(self.verdict).on(headline(self)));
        if !self.series.is_empty() {
            let rows = rows.unwrap_or(ROWS).min(self.series.len());
            page.gap();
            table(&self.series[..rows], &mut page);
            page.omitted(self.series.len() - rows);
        }
        if let Some(jit) = &self.jit {
            page.gap();
            if !self.series.is_empty() {
                page.line(about_jit(jit));
            }
            page.line(format!(
                "{}, from {} to {}:",
                measure(jit),
                duration(jit.start_ns),
                duration(jit.end_ns)
            ));
            page.line(sparkline(&jit.slices));
        }
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        if let Some(jit) = self.jit.as_ref().filter(|_| self.series.is_empty()) {
            let record = |(index, &value): (usize, &f64)| {
                let start = jit.start_ns.saturating_add((step(jit) * index as f64) as i64);
                let is_steady = jit.steady_from_ns.is_some_and(|from| start >= from);
                vec![Field::number(start), Field::number(value), Field::number(is_steady)]
            };
            let value =
                if jit.evidence == Evidence::Compilations { "compilations" } else { "cold_share" };
            return Some(Records::new(
                ["start_ns", value, "steady"],
                jit.slices.iter().enumerate().map(record),
            ));
        }
        let record = |series: &SeriesWarmup| {
            vec![
                Field::text(&series.name),
                Field::number(series.iterations),
                Field::text(series.verdict.name()),
                Field::optional(series.steady_from),
                Field::optional(series.steady_mean),
                Field::optional(series.time_before),
                Field::text(series.unit.as_deref().unwrap_or_default()),
                Field::optional(series.first_ratio),
                Field::optional(series.shift),
            ]
        };
        let headings =
            "name iterations verdict steady_from steady_mean time_before unit first_ratio shift";
        Some(Records::new(headings.split(' '), self.series.iter().map(record)))
    }

    fn truncate(&mut self, rows: usize) {
        self.series.truncate(rows);
    }
}

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Flat | Verdict::Warmup => Tone::Good,
        Verdict::Slowdown => Tone::Warning,
        Verdict::NoSteadyState => Tone::Bad,
    }
}

/// The answer in one sentence, which starts with the verdict.
pub fn headline(warmup: &Warmup) -> String {
    let with_verdict =
        warmup.series.iter().filter(|series| series.verdict == warmup.verdict).count();
    let sentence = match (warmup.series.as_slice(), warmup.steady_from.map(count)) {
        ([], _) => warmup.jit.as_ref().map(about_jit).unwrap_or_default(),
        ([only], _) => about_series(only),
        (all, None) => {
            format!("{with_verdict} of {} series still changed in the last quarter", all.len())
        }
        (all, Some(from)) if warmup.verdict == Verdict::Slowdown => {
            format!(
                "{with_verdict} of {} series ended slower than before; all are steady from \
                 iteration {from}",
                all.len()
            )
        }
        (all, Some(from)) => format!("all {} series are steady from iteration {from}", all.len()),
    };
    format!("{}: {sentence}", warmup.verdict.name())
}

fn about_series(series: &SeriesWarmup) -> String {
    let change = series.shift.map_or_else(|| "different".to_owned(), change);
    match (series.verdict, series.steady_from.map(|from| count(from as u64))) {
        (Verdict::Flat, _) => "steady from the first iteration".to_owned(),
        (Verdict::Slowdown, Some(from)) => {
            format!("steady from iteration {from}, but {change} than it had been")
        }
        (_, Some(from)) => format!("steady from iteration {from}, and {change} than at first"),
        (_, None) => {
            format!("still changing in the last quarter, which ends {change} than earlier")
        }
    }
}

/// A change of time in words.
fn change(shift: f64) -> String {
    match 1.0 + shift {
        ratio if ratio >= 2.0 => format!("{ratio:.1} times slower"),
        ratio if ratio > 0.0 && ratio <= 0.5 => format!("{:.1} times faster", 1.0 / ratio),
        _ => format!("{} {}", percent(shift.abs()), if shift > 0.0 { "slower" } else { "faster" }),
    }
}

fn about_jit(jit: &JitWarmup) -> String {
    let later = jit
        .later_compilations
        .map(|later| format!("; {} came later", plural(later, "compilation")));
    match (jit.verdict, jit.steady_from_ns) {
        (Verdict::Flat, _) => "the JIT had no busy period in this recording".to_owned(),
        (_, Some(from)) => {
            format!(
                "the JIT settled at {} of {}{}",
                duration(from),
                duration(jit.end_ns),
                later.unwrap_or_default()
            )
        }
        (_, None) => format!(
            "the JIT was still at work near the end of the recording, at {}",
            duration(jit.end_ns)
        ),
    }
}

fn measure(jit: &JitWarmup) -> String {
    match jit.evidence {
        Evidence::Compilations => format!("Compilations every {}", duration(step(jit) as i64)),
        _ => "Share of samples that compile, load or run unoptimised code".to_owned(),
    }
}

fn step(jit: &JitWarmup) -> f64 {
    (jit.end_ns as f64 - jit.start_ns as f64) / jit.slices.len() as f64
}

fn sparkline(values: &[f64]) -> String {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let peak = values.iter().copied().fold(0.0, f64::max);
    values.iter().map(|value| BARS[((value / peak * 8.0).ceil() as usize).min(8)]).collect()
}

fn table(all: &[SeriesWarmup], page: &mut Page) {
    let columns = [
        Column::text("verdict"),
        Column::number("iterations"),
        Column::number("steady from"),
        Column::number("after"),
        Column::number("steady mean"),
        Column::number("change"),
        Column::name("series"),
    ];
    let cells = |series: &SeriesWarmup| {
        let time = |time: Option<f64>| {
            time.map(|time| with_unit(time, series.unit.as_deref())).unwrap_or_default()
        };
        vec![
            tone(series.verdict).on(series.verdict.name()),
            count(series.iterations as u64).into(),
            series.steady_from.map(|from| count(from as u64)).unwrap_or_default().into(),
            time(series.time_before.filter(|&time| time > 0.0)).into(),
            time(series.steady_mean).into(),
            series.shift.map(change).unwrap_or_default().into(),
            series.name.as_str().into(),
        ]
    };
    page.table(columns, all.iter().map(cells));
}

/// At least three significant digits.
fn with_unit(value: f64, unit: Option<&str>) -> String {
    let number = match value {
        0.0 => "0".to_owned(),
        100.0..1e15 => count(value.round() as u64),
        1e-4..100.0 => format!("{value:.*}", (2.0 - value.log10().floor()) as usize),
        _ => format!("{value:.2e}"),
    };
    unit.map_or(number.clone(), |unit| format!("{number} {unit}"))
}
