//! The flame graph of one profile.

use jitlens_analysis::Study;
use jitlens_analysis::call_tree::{Node, Shape, call_tree};
use jitlens_analysis::groups::Name;
use jitlens_analysis::measure::Measure;
use jitlens_analysis::words;
use jitlens_model::{Result, Unit};

use super::answer::{FlameGraph, Key};
use super::canvas::{self, Canvas, Frame};
use super::embedded;
use super::labels::{Label, labels};
use super::layout::{Layout, MOST_ROWS, Shortened, keep_widest};
use super::paint::{self, ColourBy, Direction, Paint, Painter};
use crate::page::total_in_words;
use crate::picture::palette::{self, Swatch};

#[derive(Clone, Debug)]
pub struct Options {
    pub layout: Layout,
    /// Merge stacks from the leaf, so that the first row is the functions that were running.
    pub reverse: bool,
    pub colour_by: ColourBy,
}

pub fn flame(study: &Study, options: &Options) -> Result<FlameGraph> {
    let measure = study.measure()?;
    let names = study.functions().names();
    if !options.layout.is_interactive {
        return draw(study, measure, &names, options);
    }
    std::thread::scope(|scope| {
        // Packing the profile takes about as long as drawing it.
        let saved = scope.spawn(|| embedded::encode(measure));
        let mut graph = draw(study, measure, &names, options)?;
        canvas::embed(&mut graph.svg, "desc", &embedded::spellings(&names));
        canvas::embed(&mut graph.svg, "metadata", &saved.join().expect("packing does not panic")?);
        Ok(graph)
    })
}

fn draw(study: &Study, measure: &Measure, names: &[Name], options: &Options) -> Result<FlameGraph> {
    let painter = Painter::new(study, measure, options.colour_by);
    let shape = Shape {
        bottom_up: options.reverse,
        in_group_order: true,
        max_depth: Some(MOST_ROWS),
        min_weight: options.layout.least_weight(measure.total),
    };
    let mut nodes = call_tree(measure, &painter.group_of, shape)?.nodes;
    keep_widest(&mut nodes, |node| node.total);
    let direction = if options.reverse { Direction::BottomUp } else { Direction::TopDown };
    let paint = painter.paint(&nodes, direction);

    let mut shortened = Shortened::all_of(measure.total);
    for node in &nodes {
        shortened.draw(node.depth, node.own, node.total);
    }
    let mut notes = measure.notes();
    notes.extend(painter.note().map(str::to_owned));
    notes.extend(shortened.notes());

    let (all, labels) = (Label::root(), labels(names));
    let mut frames = vec![root(measure, &all)];
    for (node, &swatch) in nodes.iter().zip(&paint.of_node) {
        frames.push(frame(
            measure,
            node,
            &labels[paint::function_of(node.group) as usize],
            &paint.entries[swatch].swatch,
        ));
    }
    let canvas = Canvas {
        layout: &options.layout,
        kind: "flame",
        subtitle: subtitle(measure, options),
        legend: legend(measure, &paint),
        notes: &notes,
        is_partial: shortened.weight > 0,
        frames,
    };
    Ok(FlameGraph {
        svg: canvas.svg(),
        metric: measure.metric.clone(),
        total: measure.amount(measure.total),
        frames: nodes.len(),
        depth: nodes.iter().map(|node| node.depth as usize + 1).max().unwrap_or(0),
        shortened: measure.amount(shortened.weight),
        legend: keys(measure, &paint),
        notes,
    })
}

fn subtitle(measure: &Measure, options: &Options) -> String {
    let total = total_in_words(measure.amount(measure.total), &measure.metric);
    let order = if options.reverse { ", running functions first, then their callers" } else { "" };
    format!("{total}{order}; {}", options.colour_by.in_words())
}

/// The picture's legend also has the colours that only callers have, with no share.
fn legend(measure: &Measure, paint: &Paint) -> Vec<Swatch> {
    let mut legend = Vec::new();
    for entry in paint.entries.iter().filter(|entry| entry.is_used) {
        let mut label = entry.swatch.label.clone();
        if entry.weight > 0 {
            label = format!("{label} {}", words::percent(measure.share(entry.weight)));
        }
        legend.push(Swatch::new(label, entry.swatch.colour.tint()));
    }
    legend
}

/// The answer's legend.
fn keys(measure: &Measure, paint: &Paint) -> Vec<Key> {
    let mut keys = Vec::new();
    for entry in paint.entries.iter().filter(|entry| entry.weight > 0) {
        keys.push(Key {
            name: entry.swatch.label.clone(),
            value: measure.amount(entry.weight),
            share: measure.share(entry.weight),
        });
    }
    keys
}

fn root<'a>(measure: &Measure, label: &'a Label) -> Frame<'a> {
    Frame {
        depth: 0,
        weight: measure.total,
        label,
        figures: figures(measure, measure.total, "100"),
        remark: remark(measure, measure.total, ""),
        colour: palette::GRID,
    }
}

fn frame<'a>(measure: &Measure, node: &Node, label: &'a Label, swatch: &Swatch) -> Frame<'a> {
    let percent = format!("{:.2}", measure.share(node.total) * 100.0);
    Frame {
        depth: node.depth as usize + 1,
        weight: node.total,
        label,
        figures: figures(measure, node.total, &percent),
        remark: remark(measure, node.total, &swatch.label),
        colour: swatch.colour.shade(hash(&label.text)),
    }
}

/// Gives a name the same shade everywhere, and in every picture.
fn hash(name: &str) -> u32 {
    name.bytes().take(64).fold(0, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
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
fn remark(measure: &Measure, weight: u64, meaning: &str) -> String {
    if measure.metric.unit == Unit::Count {
        return meaning.to_owned();
    }
    let amount = words::amount(measure.amount(weight), measure.metric.unit);
    if meaning.is_empty() { amount } else { format!("{amount}, {meaning}") }
}
