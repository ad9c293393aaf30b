//! Who calls the hot functions?

use jitlens_model::{Amount, Metric, Profile, Result};
use serde::Serialize;

use crate::call_tree::{Node, Shape, call_tree};
use crate::groups::{By, Groups, Name};
use crate::measure::Measure;
use crate::words;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub bottom_up: bool,
    pub depth: Option<usize>,
    /// From 0 to 1.
    pub min_share: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Tree {
    pub metric: Metric,
    pub total: Amount,
    pub bottom_up: bool,
    /// Depth first, heaviest first: a node's children follow it.
    pub nodes: Vec<TreeNode>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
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

pub fn tree(profile: &Profile, options: Options) -> Result<Tree> {
    let measure = Measure::of(profile)?;
    let groups = Groups::new(profile, By::Function);
    let Options { bottom_up, depth: max_depth, min_share } = options;
    // A node at exactly the share stays, whatever rounding does to the product.
    let min_weight = (measure.total as f64 * min_share * (1.0 - 1e-12)).ceil() as u64;
    let tree = call_tree(
        &measure,
        &groups.of_frame,
        Shape { bottom_up, max_depth, min_weight, ..Shape::default() },
    )?;

    let mut notes = measure.notes();
    if tree.pruned > 0 {
        let light = (min_share > 0.0)
            .then(|| format!("under {} (`--min-share`)", words::percent(min_share)));
        let deep = max_depth.map(|depth| format!("deeper than {depth} (`--depth`)"));
        let reasons = light.into_iter().chain(deep).collect::<Vec<_>>().join(" or ");
        notes.push(format!(
            "{} left out for being {reasons}",
            words::plural(tree.pruned as u64, "subtree")
        ));
    }
    let node = |node: &Node| {
        let own = match (bottom_up, node.depth) {
            (false, _) => node.own,
            (true, 0) => node.total,
            (true, _) => 0,
        };
        let (own, total) = (measure.amount(own), measure.amount(node.total));
        TreeNode { depth: node.depth, name: groups.name(node.group), own, total }
    };
    let nodes = tree.nodes.iter().map(node).collect();
    Ok(Tree {
        metric: measure.metric.clone(),
        total: measure.amount(measure.total),
        bottom_up,
        nodes,
        notes,
    })
}
