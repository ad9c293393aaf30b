//! The timeline as stacked charts over one axis of time.

use jitlens_analysis::Study;
use jitlens_analysis::timeline::{Bucket, Mark, Quantity, Timeline};
use jitlens_analysis::words::bytes;
use jitlens_model::Activity;

use crate::picture::chart::{Axis, Bars, Chart, Layer, Marker, Panel, Point, Scale, Series};
use crate::picture::colouring::{self, colour_of};
use crate::picture::palette::{self, Colour, Swatch};
use crate::wording::timeline::{DEOPTS, FAILURES, interval, subject};

/// Has a panel for each kind of data that the study's timeline holds.
pub fn chart(study: &Study, timeline: &Timeline) -> Chart {
    let buckets = &timeline.buckets;
    let mut panels = Vec::new();
    if timeline.has_jit {
        panels.push(compilations(timeline, &colouring::tiers(study.profile())));
    }
    if buckets.iter().any(|bucket| bucket.failed + bucket.deopts > 0) {
        panels.push(deopts_and_failures(timeline));
    }
    if let Some(metric) = &timeline.metric {
        panels.push(split(timeline, &metric.name, &colouring::activities(study)));
    }
    if buckets.iter().any(|bucket| bucket.gc_pause_ns.is_some()) {
        panels.push(pauses(timeline));
    }
    if buckets.iter().any(|bucket| bucket.code_cache_bytes.is_some()) {
        panels.push(code_cache(timeline));
    }
    Chart {
        title: study.profile().describe_sources(),
        x: Axis::new(format!("time, in intervals of {}", interval(timeline)), Scale::Nanoseconds),
        panels,
        notes: timeline.notes.clone(),
    }
}

fn series(
    timeline: &Timeline,
    name: &str,
    colour: Colour,
    value: impl Fn(&Bucket) -> f64,
) -> Series<f64> {
    Series::new(name, colour, timeline.buckets.iter().map(value))
}

fn bars(timeline: &Timeline, y: Axis, series: Vec<Series<f64>>) -> Panel {
    let bars = Bars { start: 0.0, step: timeline.interval_ns as f64, series };
    Panel { y, layers: vec![Layer::Bars(bars)] }
}

fn compilations(timeline: &Timeline, tiers: &[Swatch]) -> Panel {
    let mut stacked = Vec::new();
    if timeline.measure == Quantity::Queue {
        // The levels wait in one queue, so their lengths do not add up.
        stacked.push(series(timeline, "", palette::GAUGE, |it| it.queue.unwrap_or(0).into()));
    } else {
        for level in &timeline.levels {
            let value = |it: &Bucket| it.levels.get(level).map_or(0.0, |&value| value as f64);
            stacked.push(series(timeline, level, colour_of(level, tiers), value));
        }
    }
    let scale = match timeline.measure {
        Quantity::Time => Scale::Nanoseconds,
        Quantity::Size => Scale::Bytes,
        _ => Scale::Count,
    };
    let mut panel = bars(timeline, Axis::new(subject(timeline.measure), scale), stacked);
    panel.layers.extend(timeline.marks.iter().map(marker));
    panel
}

fn marker(mark: &Mark) -> Layer {
    let is_trouble = mark.name == Mark::CODE_CACHE_FULL;
    let colour = if is_trouble { palette::CODE_CACHE_FULL } else { palette::GREY };
    let marker = Marker { x: mark.at_ns as f64, text: mark.name.clone() };
    Layer::Markers(Series::new(&mark.name, colour, [marker]))
}

fn deopts_and_failures(timeline: &Timeline) -> Panel {
    let mut stacked = vec![
        series(timeline, DEOPTS, palette::DEOPTS, |bucket| bucket.deopts as f64),
        series(timeline, FAILURES, palette::FAILURES, |bucket| bucket.failed as f64),
    ];
    stacked.retain(|series| series.values.iter().any(|&value| value > 0.0));
    bars(timeline, Axis::new("Deoptimisations and failures", Scale::Count), stacked)
}

fn split(timeline: &Timeline, metric: &str, activities: &[Swatch]) -> Panel {
    let mut stacked = Vec::new();
    for name in &timeline.activities {
        let colour = colour_of(name, activities);
        stacked.push(series(timeline, name, colour, |bucket| bucket.share(name).unwrap_or(0.0)));
    }
    bars(timeline, Axis::new(format!("Shares of {metric} by activity"), Scale::Share), stacked)
}

fn pauses(timeline: &Timeline) -> Panel {
    let colour = palette::activity(Activity::Gc);
    let pauses = series(timeline, "", colour, |bucket| bucket.gc_pause_ns.unwrap_or(0) as f64);
    bars(timeline, Axis::new("GC pauses", Scale::Nanoseconds), vec![pauses])
}

fn code_cache(timeline: &Timeline) -> Panel {
    let mut used = Series::new("", palette::GAUGE, []);
    for (index, bucket) in timeline.buckets.iter().enumerate() {
        if let Some(size) = bucket.code_cache_bytes {
            let middle = (index as f64 + 0.5) * timeline.interval_ns as f64;
            used.values.push(Point { x: middle, y: size as f64 });
        }
    }
    let heading = match timeline.code_cache_capacity {
        Some(capacity) => format!("Code cache in use, of {}", bytes(capacity)),
        None => "Code cache in use".to_owned(),
    };
    let layer = if used.values.len() > 1 { Layer::Line(used) } else { Layer::Points(used) };
    Panel { y: Axis::new(heading, Scale::Bytes), layers: vec![layer] }
}
