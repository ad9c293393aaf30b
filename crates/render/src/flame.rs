//! Flame graphs, as SVG that can be zoomed and searched, and that jitlens reads back.

mod canvas;
mod differential;
mod embedded;
mod paint;

use jitlens_analysis::Study;
use jitlens_analysis::call_tree::{Node, Shape, call_tree};
use jitlens_analysis::groups::Name;
use jitlens_analysis::measure::Measure;
use jitlens_analysis::words;
use jitlens_model::{Amount, Metric, Result, Unit};
use jitlens_vm::labels::{ANONYMOUS, UNKNOWN};
use serde::Serialize;

use crate::page::{Page, location, total_in_words};
use crate::picture::palette;
use crate::{Field, Records, View};
pub use canvas::Layout;
use canvas::{Canvas, Frame, MOST_ROWS};
pub use differential::differential;
pub use paint::ColourBy;
use paint::Painter;

#[derive(Clone, Debug)]
pub struct Options {
    pub layout: Layout,
    /// Merge stacks from the leaf, so that the first row is the functions that were running.
    pub reverse: bool,
    pub colour_by: ColourBy,
}

/// What a flame graph shows.
#[derive(Debug, Serialize)]
pub struct FlameGraph {
    pub metric: Metric,
    pub total: Amount,
    /// Not counting the root.
    pub frames: usize,
    pub depth: usize,
    /// The weight of the stacks that are not drawn to their end, being too narrow or too deep.
    pub shortened: Amount,
    /// Divides `total` by the colours.
    pub legend: Vec<Key>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub svg: String,
}

#[derive(Debug, Serialize)]
pub struct Key {
    pub name: String,
    pub value: Amount,
    pub share: f64,
}

pub fn flame(study: &Study, options: &Options) -> Result<FlameGraph> {
    let measure = study.measure()?;
    std::thread::scope(|scope| {
        // Packing the profile takes about as long as drawing it.
        let saved =
            options.layout.is_interactive.then(|| scope.spawn(|| embedded::encode(measure)));
        let mut graph = draw(study, measure, options)?;
        if let Some(saved) = saved {
            canvas::embed(&mut graph.svg, &saved.join().expect("packing does not panic")?);
        }
        Ok(graph)
    })
}

fn draw(study: &Study, measure: &Measure, options: &Options) -> Result<FlameGraph> {
    let groups = study.functions();
    let painter = Painter::new(study, measure, options.colour_by);
    let min_weight = options.layout.least_weight(measure.total);
    let shape = Shape {
        bottom_up: options.reverse,
        in_group_order: true,
        max_depth: Some(MOST_ROWS),
        min_weight,
    };
    let mut nodes = call_tree(measure, &painter.group_of, shape)?.nodes;
    canvas::keep_widest(&mut nodes, |node| node.total);
    let paint = painter.paint(&nodes, options.reverse);

    let shortened = measure.total - nodes.iter().map(|node| node.own).sum::<u64>();
    let in_last_row = nodes.iter().filter(|node| node.depth as usize + 1 == MOST_ROWS);
    let too_deep: u64 = in_last_row.map(|node| node.total - node.own).sum();
    let mut notes = measure.notes();
    notes.extend(paint.note);
    notes.extend(canvas::notes(measure.share(shortened - too_deep), measure.share(too_deep)));

    let used = || paint.keys.iter().filter(|key| key.is_used);
    let key = |key: &paint::Key| Key {
        name: key.name.clone(),
        value: measure.amount(key.weight),
        share: measure.share(key.weight),
    };
    let mut labels = foldhash::HashMap::default();
    for node in &nodes {
        labels
            .entry(node.group)
            .or_insert_with(|| label(&groups.name(painter.function_group(node.group))));
    }
    let frame = |(node, &key): (&Node, &usize)| Frame {
        depth: node.depth as usize + 1,
        weight: node.total,
        name: &labels[&node.group],
        figures: figures(measure, node.total, &format!("{:.2}", measure.share(node.total) * 100.0)),
        remark: remark(measure, node.total, &paint.keys[key].name),
        colour: paint::shade(paint.keys[key].colour, &labels[&node.group]),
    };
    let root = Frame {
        depth: 0,
        weight: measure.total,
        name: "all",
        figures: figures(measure, measure.total, "100"),
        remark: remark(measure, measure.total, ""),
        colour: palette::GRID,
    };
    let total = measure.amount(measure.total);
    let order = if options.reverse { ", running functions first, then their callers" } else { "" };
    let in_legend = |key: &paint::Key| match key.weight {
        0 => (key.name.clone(), paint::tint(key.colour)),
        weight => (
            format!("{} {}", key.name, words::percent(measure.share(weight))),
            paint::tint(key.colour),
        ),
    };
    let canvas = Canvas {
        layout: &options.layout,
        kind: "flame",
        subtitle: format!(
            "{}{order}; {}",
            total_in_words(total, &measure.metric),
            options.colour_by.in_words()
        ),
        legend: used().map(in_legend).collect(),
        notes: &notes,
        is_partial: shortened > 0,
        frames: [root].into_iter().chain(nodes.iter().zip(&paint.of_node).map(frame)).collect(),
    };
    Ok(FlameGraph {
        svg: canvas.svg(),
        metric: measure.metric.clone(),
        total,
        frames: nodes.len(),
        depth: nodes.iter().map(|node| node.depth as usize + 1).max().unwrap_or(0),
        shortened: measure.amount(shortened),
        legend: used().filter(|key| key.weight > 0).map(key).collect(),
        notes,
    })
}

/// A name that says nothing is helped by its place.
fn label(name: &Name) -> String {
    match (name.readable(), location(name)) {
        (vague @ (ANONYMOUS | UNKNOWN), place) if !place.is_empty() => format!("{vague} {place}"),
        (readable, _) => readable.to_owned(),
    }
}

/// `1,234 samples, 5.67%`, as flamegraph.pl has it and other tools expect it.
fn figures(measure: &Measure, weight: u64, percent: &str) -> String {
    let unit = match measure.metric.unit {
        Unit::Nanoseconds => "ns",
        Unit::Bytes => "bytes",
        _ => &measure.metric.name,
    };
    format!("{} {unit}, {percent}%", words::amount(measure.amount(weight), Unit::Count))
}

/// What the figures leave out: a time or a size that can be taken in at a glance, and what the
/// colour means.
fn remark(measure: &Measure, weight: u64, key: &str) -> String {
    match measure.metric.unit {
        Unit::Count => key.to_owned(),
        unit if key.is_empty() => words::amount(measure.amount(weight), unit),
        unit => format!("{}, {key}", words::amount(measure.amount(weight), unit)),
    }
}

impl View for FlameGraph {
    fn page(&self, _rows: Option<usize>) -> Page {
        let mut page = Page::default();
        let (frames, total) =
            (words::plural(self.frames as u64, "frame"), total_in_words(self.total, &self.metric));
        page.line(format!("Drew {total} as {frames}, {} deep.", words::count(self.depth as u64)));
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let record = |key: &Key| {
            vec![Field::text(&key.name), Field::number(key.value), Field::number(key.share)]
        };
        Some(Records::new(["name", "value", "share"], self.legend.iter().map(record)))
    }
}
