//! The flame graph of a diff.
//!
//! A frame is as wide as its two weights together, so code that vanished has its place beside code
//! that is new.

use jitlens_analysis::diff::{DiffNode, DiffTree};
use jitlens_analysis::words;
use jitlens_model::{Nanos, Unit};

use super::canvas::{self, Canvas, Frame, Layout, MOST_ROWS};
use super::label;
use crate::picture::palette::{self, Colour};

/// Widths are whole numbers, so that they add up exactly. This is about the root's.
const FULL_WIDTH: f64 = 1e12;

const NEUTRAL: Colour = Colour(0xe6e6e6);

/// How far a frame's change can be believed.
#[derive(Clone, Copy)]
enum Evidence {
    Noise,
    /// Most of it is the significant change of functions that it calls.
    Callees,
    Own,
}

/// What a node has with all that is under it.
#[derive(Clone, Copy, Default)]
struct Sums {
    width: u64,
    /// The part of its change that is in functions whose change is significant.
    significant: f64,
}

pub fn differential(tree: &DiffTree, layout: &Layout) -> String {
    let mut all = DiffNode::default();
    for root in tree.nodes.iter().filter(|node| node.depth == 0) {
        all.total = [all.total[0] + root.total[0], all.total[1] + root.total[1]];
    }
    let (sums, sums_of_all) = sums(tree, &all);
    let least = layout.least_weight(sums_of_all.width);
    let is_drawn =
        |(node, sums): &(&DiffNode, Sums)| sums.width >= least && (node.depth as usize) < MOST_ROWS;
    let mut drawn: Vec<_> = tree.nodes.iter().zip(sums).filter(is_drawn).collect();
    canvas::keep_widest(&mut drawn, |(_, sums)| sums.width);

    let own_width = |node: &DiffNode| width(tree, &all, node.own);
    let shortened = sums_of_all.width - drawn.iter().map(|(node, _)| own_width(node)).sum::<u64>();
    let in_last_row = drawn.iter().filter(|(node, _)| node.depth as usize + 1 == MOST_ROWS);
    let too_deep: u64 = in_last_row.map(|(node, sums)| sums.width - own_width(node)).sum();
    let share = |width: u64| width as f64 / sums_of_all.width.max(1) as f64;
    let mut notes = tree.notes.clone();
    if (tree.scale - 1.0).abs() >= 0.005 {
        notes.push(format!(
            "weights before are scaled by {:.2} for the runs' relative length and speed",
            tree.scale
        ));
    }
    notes.extend(canvas::notes(share(shortened - too_deep), share(too_deep)));

    let mut labels = foldhash::HashMap::default();
    for (node, _) in &drawn {
        labels
            .entry(node.function)
            .or_insert_with(|| label(&tree.functions[node.function as usize].0));
    }
    let frames = drawn.iter().map(|&(node, sums)| frame(tree, node, sums, &labels[&node.function]));
    let root = Frame { depth: 0, ..frame(tree, &all, sums_of_all, "all") };
    let keys = [("new", 1.0), ("grew", 0.3), ("shrank", -0.3), ("gone", -1.0)]
        .map(|(name, by)| (name, colour(by, Evidence::Own)));
    let keys = keys.into_iter().chain([("within noise", NEUTRAL)]);
    let canvas = Canvas {
        layout,
        kind: "diff",
        subtitle: format!("{}; a frame is as wide as its two weights together", root.figures),
        legend: keys.map(|(name, colour)| (name.to_owned(), colour)).collect(),
        notes: &notes,
        is_partial: shortened > 0,
        frames: [root].into_iter().chain(frames).collect(),
    };
    canvas.svg()
}

fn width(tree: &DiffTree, all: &DiffNode, weights: [f64; 2]) -> u64 {
    let together = |[before, after]: [f64; 2]| before * tree.scale + after;
    (together(weights) / together(all.total) * FULL_WIDTH) as u64
}

fn own_significant(tree: &DiffTree, node: &DiffNode) -> f64 {
    let is_significant =
        tree.functions.get(node.function as usize).is_some_and(|function| function.1);
    if is_significant { node.own[1] - node.own[0] * tree.scale } else { 0.0 }
}

/// For each node, and for all of them.
fn sums(tree: &DiffTree, all: &DiffNode) -> (Vec<Sums>, Sums) {
    let own = |node: &DiffNode| Sums {
        width: width(tree, all, node.own),
        significant: own_significant(tree, node),
    };
    let (mut sums, mut of_all) = (tree.nodes.iter().map(own).collect::<Vec<_>>(), Sums::default());
    for (node, parent) in
        canvas::parents(tree.nodes.iter().map(|node| node.depth)).into_iter().enumerate().rev()
    {
        let child = sums[node];
        let parent = parent.map_or(&mut of_all, |parent| &mut sums[parent as usize]);
        parent.width += child.width;
        parent.significant += child.significant;
    }
    (sums, of_all)
}

fn frame<'a>(tree: &DiffTree, node: &DiffNode, sums: Sums, name: &'a str) -> Frame<'a> {
    let [before, after] = node.total;
    let expected = before * tree.scale;
    let change = after - expected;
    // Significant functions must explain most of the change, or a caller would be blamed for noise.
    let explains = |part: f64| change != 0.0 && part / change >= 0.5;
    let (evidence, verdict) = match () {
        () if explains(own_significant(tree, node)) => (Evidence::Own, "significant"),
        () if explains(sums.significant) => {
            (Evidence::Callees, "through a significant change in what it calls")
        }
        () => (Evidence::Noise, "within noise"),
    };
    let what = match (before > 0.0, after > 0.0) {
        (true, true) => format!("{:+.1}%", change / expected * 100.0),
        (true, false) => "gone".to_owned(),
        (false, true) => "new".to_owned(),
        (false, false) => "unchanged".to_owned(),
    };
    let in_words = |weight: f64| match tree.metric.unit {
        Unit::Nanoseconds => words::duration(weight as Nanos),
        Unit::Bytes => words::bytes(weight as u64),
        _ if weight.fract() == 0.0 || weight >= 100.0 => words::count(weight.round() as u64),
        _ => format!("{weight:.2}"),
    };
    Frame {
        depth: node.depth as usize + 1,
        weight: sums.width,
        name,
        figures: format!(
            "{}: {} before, {} after",
            tree.metric.name,
            in_words(before),
            in_words(after)
        ),
        remark: format!("{what}, {verdict}"),
        colour: colour(if change == 0.0 { 0.0 } else { change / after.max(expected) }, evidence),
    }
}

/// `change` runs from -1 for code that is gone to 1 for code that is new.
fn colour(change: f64, evidence: Evidence) -> Colour {
    let strength = match evidence {
        Evidence::Noise => 0.15 * change.abs(),
        Evidence::Callees => 0.18 + 0.82 * change.abs(),
        Evidence::Own => 0.45 + 0.55 * change.abs(),
    };
    NEUTRAL.towards(if change > 0.0 { palette::RED } else { palette::BLUE }, strength)
}
