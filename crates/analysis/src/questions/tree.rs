//! Who calls the hot functions?

use jitlens_model::{Amount, Metric, Result};
use serde::Serialize;

use crate::stacks::call_tree::{Shape, call_tree};
use crate::stacks::groups::Name;
use crate::{Study, words};

/// Which tree, and how much of it. The default is all of it, from the roots.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Start at the running functions, so that a node's children are its callers.
    pub bottom_up: bool,
    /// The most levels.
    pub depth: Option<usize>,
    /// Leave out nodes with a smaller share of the total, from 0 to 1.
    pub min_share: f64,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tree {
    pub metric: Metric,
    pub total: Amount,
    pub bottom_up: bool,
    /// Depth first, heaviest first: a node's children follow it.
    pub nodes: Vec<TreeNode>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TreeNode {
    /// 0 for a root.
    pub depth: u32,
    #[serde(flatten)]
    pub name: Name,
    /// Bottom-up, the roots are the functions that were running, so only they have weight of their
    /// own.
    #[serde(rename = "self")]
    pub own: Amount,
    pub total: Amount,
}

pub fn tree(study: &Study, options: Options) -> Result<Tree> {
    let (measure, groups) = (study.measure()?, study.functions());
    let bottom_up = options.bottom_up;
    // A node at exactly the share stays, whatever rounding does to the product.
    let min_weight = (measure.total as f64 * options.min_share * (1.0 - 1e-12)).ceil() as u64;
    let shape = Shape { bottom_up, max_depth: options.depth, min_weight, ..Shape::default() };
    let tree = call_tree(measure, &groups.of_frame, shape)?;

    let mut notes = measure.notes();
    if tree.pruned > 0 {
        notes.push(note_on_pruning(tree.pruned, options));
    }
    let mut nodes = Vec::with_capacity(tree.nodes.len());
    for node in &tree.nodes {
        let own = match (bottom_up, node.depth) {
            (false, _) => node.own,
            (true, 0) => node.total,
            (true, _) => 0,
        };
        nodes.push(TreeNode {
            depth: node.depth,
            name: groups.name(node.group),
            own: measure.amount(own),
            total: measure.amount(node.total),
        });
    }
    let total = measure.amount(measure.total);
    Ok(Tree { metric: measure.metric.clone(), total, bottom_up, nodes, notes })
}

fn note_on_pruning(subtrees: usize, options: Options) -> String {
    let mut reasons = Vec::new();
    if options.min_share > 0.0 {
        reasons.push(format!("under {} (`--min-share`)", words::percent(options.min_share)));
    }
    if let Some(depth) = options.depth {
        reasons.push(format!("deeper than {depth} (`--depth`)"));
    }
    let subtrees = words::plural(subtrees as u64, "subtree");
    format!("{subtrees} left out for being {}", reasons.join(" or "))
}
