//! The picture of a warm-up: each series with its segments, or the JIT's work over time.

use std::cmp::Reverse;

use jitlens_analysis::warmup::{Evidence, JitWarmup, SeriesWarmup, Verdict, Warmup};
use jitlens_analysis::words::{duration, plural};

use super::{headline, measure, step};
use crate::chart::{Axis, Chart, Layer, Panel, Scale, Series};
use crate::picture::palette;

const PANELS: usize = 12;
/// Times above this many of the highest segment's mean would flatten the rest.
const HEADROOM: f64 = 3.0;

/// `panels` is the user's limit on the number of series.
pub fn chart(warmup: &Warmup, panels: Option<usize>) -> Chart {
    let mut notes = warmup.notes.clone();
    let title = headline(warmup);
    if let Some(jit) = warmup.jit.as_ref().filter(|_| warmup.series.is_empty()) {
        return Chart {
            title,
            x: Axis::new("time", Scale::Nanoseconds),
            panels: vec![jit_panel(jit)],
            notes,
        };
    }
    let mut shown: Vec<_> = warmup.series.iter().collect();
    let most = panels.map_or(PANELS, |most| if most == 0 { usize::MAX } else { most });
    if shown.len() > most {
        notes.push(format!(
            "these are the worst {most} of {} series; `--limit 0` draws all",
            shown.len()
        ));
        shown.sort_by_key(|series| Reverse((series.verdict, series.steady_from)));
        shown.truncate(most);
    }
    let above = |series: &&SeriesWarmup| {
        let top = top(series);
        series.values.iter().filter(|&&value| value > top).count() as u64
    };
    if let above @ 1.. = shown.iter().map(above).sum() {
        notes.push(format!(
            "{} too slow to fit: drawn at the top of the panel",
            plural(above, "iteration")
        ));
    }
    Chart {
        title,
        x: Axis::new("iteration", Scale::Count),
        panels: shown.into_iter().map(series_panel).collect(),
        notes,
    }
}

fn top(series: &SeriesWarmup) -> f64 {
    HEADROOM * series.segments.iter().map(|segment| segment.mean).fold(0.0, f64::max)
}

fn series_panel(series: &SeriesWarmup) -> Panel {
    let top = top(series);
    let points = |are_outliers: bool| {
        let indices = (0..series.values.len())
            .filter(move |index| series.outliers.binary_search(index).is_ok() == are_outliers);
        indices.map(|index| (index as f64, series.values[index].min(top)))
    };
    let means = |like_last: bool| {
        let segments = series.segments.iter().filter(move |segment| segment.like_last == like_last);
        segments.flat_map(|segment| {
            let (first, last) = (segment.start as f64, segment.end as f64 - 1.0);
            [(first, segment.mean), (last, segment.mean), (last, f64::NAN)]
        })
    };
    let steady = series
        .steady_from
        .filter(|&from| from > 0)
        .map(|from| (from as f64, format!("iteration {from}")));
    let mut layers = vec![Layer::Points(Series::new("iteration", palette::SKY, points(false)))];
    layers.extend(unless_empty("outlier", palette::GREY, points(true)).map(Layer::Points));
    layers
        .extend(unless_empty("mean, unlike the last", palette::RED, means(false)).map(Layer::Line));
    layers.extend(unless_empty("mean, like the last", palette::INK, means(true)).map(Layer::Line));
    layers.extend(unless_empty("steady from here", palette::GREEN, steady).map(Layer::Marks));
    let unit = series.unit.as_ref().map(|unit| format!(" ({unit})")).unwrap_or_default();
    let label = format!("{}: {}{unit}", series.verdict.name(), series.name);
    Panel { y: Axis::new(label, Scale::Number), layers }
}

fn jit_panel(jit: &JitWarmup) -> Panel {
    let (start, end) = (jit.start_ns as f64, jit.end_ns as f64);
    let bars = vec![Series::new("", palette::SKY, jit.slices.iter().copied())];
    let mut layers = vec![
        Layer::Bars { start, step: step(jit).max(1.0), series: bars },
        Layer::Line(Series::new(
            "busy above this",
            palette::RED,
            [(start, jit.busy_above), (end, jit.busy_above)],
        )),
    ];
    let steady = jit
        .steady_from_ns
        .filter(|_| jit.verdict != Verdict::Flat)
        .map(|from| (from as f64, duration(from)));
    layers.extend(unless_empty("steady from here", palette::GREEN, steady).map(Layer::Marks));
    let scale = if jit.evidence == Evidence::Compilations { Scale::Count } else { Scale::Share };
    Panel { y: Axis::new(measure(jit), scale), layers }
}

/// So that the legend names only what is drawn.
fn unless_empty<T>(
    name: &str,
    colour: palette::Colour,
    values: impl IntoIterator<Item = T>,
) -> Option<Series<T>> {
    Some(Series::new(name, colour, values)).filter(|series| !series.values.is_empty())
}
