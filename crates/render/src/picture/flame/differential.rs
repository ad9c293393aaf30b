//! The flame graph of a diff.
//!
//! A frame is as wide as its two weights together, so code that vanished has its place beside code
//! that is new.

use jitlens_analysis::diff::{DiffNode, DiffTree};
use jitlens_analysis::words;
use jitlens_model::{Nanos, Unit};

use super::canvas::{Canvas, Frame};
use super::change::{self, Evidence, growth};
use super::labels::{Label, labels};
use super::layout::{Layout, MOST_ROWS, Shortened, keep_widest, parents};
use crate::wording::diff::{GONE, NEW, is_scaled};

/// Widths are whole numbers, so that they add up exactly. This is about the root's.
const FULL_WIDTH: f64 = 1e12;

/// A node, with what it needs to be drawn.
#[derive(Clone, Copy)]
struct Measured<'a> {
    node: &'a DiffNode,
    evidence: Evidence,
    own_width: u64,
    /// With all that is under it.
    width: u64,
}

pub fn differential(tree: &DiffTree, layout: &Layout) -> String {
    let all = root_node(tree);
    let judged = change::judge(tree);
    let mut nodes = measure(tree, &all, &judged.nodes);
    let width = nodes.iter().map(|it| it.own_width).sum();
    let root = Measured { node: &all, evidence: judged.root, own_width: 0, width };

    let least = layout.least_weight(root.width);
    nodes.retain(|it| it.width >= least && (it.node.depth as usize) < MOST_ROWS);
    keep_widest(&mut nodes, |it| it.width);

    let mut shortened = Shortened::all_of(root.width);
    for Measured { node, own_width, width, .. } in &nodes {
        shortened.draw(node.depth, *own_width, *width);
    }
    let mut notes = tree.notes.clone();
    if is_scaled(tree.scale) {
        notes.push(format!(
            "weights before are scaled by {:.2} for the runs' relative length and speed",
            tree.scale
        ));
    }
    notes.extend(shortened.notes());

    let names: Vec<_> = tree.functions.iter().map(|(name, _)| name.clone()).collect();
    let (root_label, labels) = (Label::root(), labels(&names));
    let root = Frame { depth: 0, ..frame(tree, &root, &root_label) };
    let subtitle = format!("{}; a frame is as wide as its two weights together", root.figures);
    let mut frames = vec![root];
    frames.extend(nodes.iter().map(|it| frame(tree, it, &labels[it.node.function as usize])));
    let canvas = Canvas {
        layout,
        kind: "diff",
        subtitle,
        legend: change::legend(),
        notes: &notes,
        is_partial: shortened.weight > 0,
        frames,
    };
    canvas.svg()
}

/// Stands for all stacks.
fn root_node(tree: &DiffTree) -> DiffNode {
    let (mut before, mut after) = (0.0, 0.0);
    for node in tree.nodes.iter().filter(|node| node.depth == 0) {
        let [node_before, node_after] = node.total;
        before += node_before;
        after += node_after;
    }
    DiffNode { total: [before, after], ..DiffNode::default() }
}

/// A node's width is the sum of the rounded own widths under it, so children never overflow it.
fn measure<'a>(tree: &'a DiffTree, all: &DiffNode, evidence: &[Evidence]) -> Vec<Measured<'a>> {
    let mut nodes = Vec::with_capacity(tree.nodes.len());
    for (node, &evidence) in tree.nodes.iter().zip(evidence) {
        let width = (together(tree, node.own) / together(tree, all.total) * FULL_WIDTH) as u64;
        nodes.push(Measured { node, evidence, own_width: width, width });
    }
    let parents = parents(tree.nodes.iter().map(|node| node.depth));
    for (index, parent) in parents.into_iter().enumerate().rev() {
        if let Some(parent) = parent {
            nodes[parent as usize].width += nodes[index].width;
        }
    }
    nodes
}

fn together(tree: &DiffTree, [before, after]: [f64; 2]) -> f64 {
    before * tree.scale + after
}

fn frame<'a>(tree: &DiffTree, measured: &Measured<'_>, label: &'a Label) -> Frame<'a> {
    let Measured { node, evidence, width, .. } = *measured;
    let [before, after] = node.total;
    let expected = before * tree.scale;
    let growth = growth(tree, node.total);
    let what = match (before > 0.0, after > 0.0) {
        (true, true) => format!("{:+.1}%", growth / expected * 100.0),
        (true, false) => GONE.to_owned(),
        (false, true) => NEW.to_owned(),
        (false, false) => "unchanged".to_owned(),
    };
    let change = if growth == 0.0 { 0.0 } else { growth / after.max(expected) };
    let [before, after] = node.total.map(|weight| in_words(weight, tree.metric.unit));
    Frame {
        depth: node.depth as usize + 1,
        weight: width,
        label,
        figures: format!("{}: {before} before, {after} after", tree.metric.name),
        remark: format!("{what}, {}", evidence.in_words()),
        colour: evidence.colour(change),
    }
}

/// A weight is a mean over runs, so it need not be whole.
fn in_words(weight: f64, unit: Unit) -> String {
    match unit {
        Unit::Nanoseconds => words::duration(weight as Nanos),
        Unit::Bytes => words::bytes(weight as u64),
        _ if weight.fract() == 0.0 || weight >= 100.0 => words::count(weight.round() as u64),
        _ => format!("{weight:.2}"),
    }
}
