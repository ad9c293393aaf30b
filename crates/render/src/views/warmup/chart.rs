//! The picture of a warm-up: each series with its segments, or the JIT's work over time.

use std::cmp::Reverse;

use jitlens_analysis::warmup::{Evidence, JitWarmup, SeriesWarmup, Verdict, Warmup};
use jitlens_analysis::words::{duration, plural};

use crate::picture::chart::{Axis, Bars, Chart, Layer, Marker, Panel, Point, Scale, Series};
use crate::picture::palette::{self, Colour};
use crate::wording::warmup::{about_slices, headline, slice_ns};

pub(crate) const ITERATION: Colour = palette::SKY;
/// For the mean of a segment that differs from the last one.
pub(crate) const UNLIKE_THE_LAST: Colour = palette::RED;

const PANELS: usize = 12;
/// Times above this many of the highest segment's mean would flatten the rest.
const HEADROOM: f64 = 3.0;

/// `panels` is the user's limit on the number of series, where 0 is none.
pub fn chart(warmup: &Warmup, panels: Option<usize>) -> Chart {
    let title = headline(warmup);
    let mut notes = warmup.notes.clone();
    if warmup.series.is_empty()
        && let Some(jit) = &warmup.jit
    {
        let x = Axis::new("time", Scale::Nanoseconds);
        return Chart { title, x, panels: vec![jit_panel(jit)], notes };
    }
    let mut shown: Vec<_> = warmup.series.iter().collect();
    let most = panels.unwrap_or(PANELS);
    if most > 0 && shown.len() > most {
        let all = shown.len();
        notes.push(format!("these are the worst {most} of {all} series; `--limit 0` draws all"));
        shown.sort_by_key(|series| Reverse((series.verdict, series.steady_from)));
        shown.truncate(most);
    }
    let too_slow: usize = shown.iter().copied().map(count_above_ceiling).sum();
    if too_slow > 0 {
        let iterations = plural(too_slow as u64, "iteration");
        notes.push(format!("{iterations} too slow to fit: drawn at the top of the panel"));
    }
    let panels = shown.into_iter().map(series_panel).collect();
    Chart { title, x: Axis::new("iteration", Scale::Count), panels, notes }
}

/// A slower iteration is drawn at this height.
pub(crate) fn ceiling(series: &SeriesWarmup) -> f64 {
    HEADROOM * series.segments.iter().map(|segment| segment.mean).fold(0.0, f64::max)
}

fn count_above_ceiling(series: &SeriesWarmup) -> usize {
    let ceiling = ceiling(series);
    series.values.iter().filter(|&&value| value > ceiling).count()
}

fn series_panel(series: &SeriesWarmup) -> Panel {
    let ceiling = ceiling(series);
    let mut usual = Series::new("iteration", ITERATION, []);
    let mut outliers = Series::new("outlier", palette::GREY, []);
    for (index, value) in series.values.iter().enumerate() {
        let is_outlier = series.outliers.binary_search(&index).is_ok();
        let points = if is_outlier { &mut outliers } else { &mut usual };
        points.values.push(Point { x: index as f64, y: value.min(ceiling) });
    }

    let mut unlike = Series::new("mean, unlike the last", UNLIKE_THE_LAST, []);
    let mut like = Series::new("mean, like the last", palette::INK, []);
    for segment in &series.segments {
        let (first, last) = (segment.start as f64, segment.end as f64 - 1.0);
        let line = if segment.like_last { &mut like } else { &mut unlike };
        line.values.extend([first, last].map(|x| Point { x, y: segment.mean }));
        line.values.push(Point { x: last, y: f64::NAN });
    }

    let mut layers =
        vec![Layer::Points(usual), Layer::Points(outliers), Layer::Line(unlike), Layer::Line(like)];
    layers.retain(|layer| !layer.is_empty());
    if let Some(from @ 1..) = series.steady_from {
        layers.push(steady_from(from as f64, format!("iteration {from}")));
    }
    let unit = series.unit.as_ref().map(|unit| format!(" ({unit})")).unwrap_or_default();
    let label = format!("{}: {}{unit}", series.verdict.name(), series.name);
    Panel { y: Axis::new(label, Scale::Number), layers }
}

fn jit_panel(jit: &JitWarmup) -> Panel {
    let (start, end) = (jit.start_ns as f64, jit.end_ns as f64);
    let series = vec![Series::new("", palette::SKY, jit.slices.iter().copied())];
    let threshold = [start, end].map(|x| Point { x, y: jit.busy_above });
    let mut layers = vec![
        Layer::Bars(Bars { start, step: slice_ns(jit).max(1.0), series }),
        Layer::Line(Series::new("busy above this", palette::RED, threshold)),
    ];
    if jit.verdict != Verdict::Flat
        && let Some(from) = jit.steady_from_ns
    {
        layers.push(steady_from(from as f64, duration(from)));
    }
    let scale = if jit.evidence == Evidence::Compilations { Scale::Count } else { Scale::Share };
    Panel { y: Axis::new(about_slices(jit), scale), layers }
}

fn steady_from(x: f64, text: String) -> Layer {
    Layer::Markers(Series::new("steady from here", palette::GREEN, [Marker { x, text }]))
}
