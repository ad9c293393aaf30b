//! The timeline as stacked charts over one axis of time.

use jitlens_analysis::timeline::{Bucket, Mark, Quantity, Timeline};
use jitlens_analysis::words::bytes;
use jitlens_model::Activity;

use super::{interval, subject};
use crate::chart::{Axis, Chart, Layer, Panel, Scale, Series};
use crate::picture::palette::{self, Colour};

/// Has a panel for each kind of data that the timeline holds.
pub fn chart(timeline: &Timeline, title: String) -> Chart {
    let any = |has: fn(&Bucket) -> bool| timeline.buckets.iter().any(has);
    let panels = [
        timeline.has_jit.then(|| compilations(timeline)),
        any(|bucket| bucket.failed + bucket.deopts > 0).then(|| trouble(timeline)),
        timeline.metric.as_ref().map(|metric| split(timeline, &metric.name)),
        any(|bucket| bucket.gc_pause_ns.is_some()).then(|| pauses(timeline)),
        any(|bucket| bucket.code_cache_bytes.is_some()).then(|| code_cache(timeline)),
    ];
    Chart {
        title,
        x: Axis::new(format!("time, in intervals of {}", interval(timeline)), Scale::Nanoseconds),
        panels: panels.into_iter().flatten().collect(),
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

fn bars(timeline: &Timeline, y: Axis, series: impl IntoIterator<Item = Series<f64>>) -> Panel {
    let step = timeline.interval_ns as f64;
    Panel {
        y,
        layers: vec![Layer::Bars { start: 0.0, step, series: series.into_iter().collect() }],
    }
}

fn compilations(timeline: &Timeline) -> Panel {
    let of_level = |(index, level): (usize, &String)| {
        let colour = palette::ramp(index, timeline.levels.len());
        series(timeline, level, colour, |bucket| {
            bucket.levels.get(level).map_or(0.0, |&value| value as f64)
        })
    };
    let by_level = timeline.levels.iter().enumerate().map(of_level);
    let axis = |scale| Axis::new(subject(timeline.measure), scale);
    let mut panel = match timeline.measure {
        Quantity::Count => bars(timeline, axis(Scale::Count), by_level),
        Quantity::Time => bars(timeline, axis(Scale::Nanoseconds), by_level),
        Quantity::Size => bars(timeline, axis(Scale::Bytes), by_level),
        Quantity::Queue => {
            let queue =
                series(timeline, "", palette::BLUE, |bucket| bucket.queue.unwrap_or(0).into());
            bars(timeline, axis(Scale::Count), [queue])
        }
    };
    let layer = |mark: &Mark| {
        let colour = if mark.name == Mark::CODE_CACHE_FULL { palette::RED } else { palette::GREY };
        Layer::Marks(Series::new(
            mark.name.as_str(),
            colour,
            [(mark.at_ns as f64, mark.name.clone())],
        ))
    };
    panel.layers.extend(timeline.marks.iter().map(layer));
    panel
}

fn trouble(timeline: &Timeline) -> Panel {
    let all = [
        series(timeline, "deoptimisations", palette::ORANGE, |bucket| bucket.deopts as f64),
        series(timeline, "failures", palette::RED, |bucket| bucket.failed as f64),
    ];
    let present = all.into_iter().filter(|series| series.values.iter().any(|&value| value > 0.0));
    bars(timeline, Axis::new("Setbacks", Scale::Count), present)
}

fn split(timeline: &Timeline, metric: &str) -> Panel {
    let of_activity = |(index, name): (usize, &String)| {
        let built_in = Activity::ALL.into_iter().find(|activity| activity.name() == name);
        let colour =
            built_in.map_or(palette::ramp(index, timeline.activities.len()), palette::activity);
        series(timeline, name, colour, |bucket| bucket.share(name).unwrap_or(0.0))
    };
    let axis = Axis::new(format!("Shares of {metric} by activity"), Scale::Share);
    bars(timeline, axis, timeline.activities.iter().enumerate().map(of_activity))
}

fn pauses(timeline: &Timeline) -> Panel {
    let pauses = series(timeline, "", palette::activity(Activity::Gc), |bucket| {
        bucket.gc_pause_ns.unwrap_or(0) as f64
    });
    bars(timeline, Axis::new("GC pauses", Scale::Nanoseconds), [pauses])
}

fn code_cache(timeline: &Timeline) -> Panel {
    let point = |(index, bucket): (usize, &Bucket)| {
        Some(((index as f64 + 0.5) * timeline.interval_ns as f64, bucket.code_cache_bytes? as f64))
    };
    let used =
        Series::new("", palette::BLUE, timeline.buckets.iter().enumerate().filter_map(point));
    let capacity = timeline
        .code_cache_capacity
        .map(|size| format!(", of {}", bytes(size)))
        .unwrap_or_default();
    let layer = if used.values.len() > 1 { Layer::Line(used) } else { Layer::Points(used) };
    Panel {
        y: Axis::new(format!("Code cache in use{capacity}"), Scale::Bytes),
        layers: vec![layer],
    }
}
