//! Both sides' call trees as one, for the differential flame graph.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use jitlens_model::{Column, Metric, StackId};

use super::runs::{Run, Runs};
use crate::stacks::groups::Name;

pub struct DiffTree {
    pub metric: Metric,
    /// The weight after, for unchanged work that weighed 1 before. Compare `after` with `scale ×
    /// before`.
    pub scale: f64,
    /// Each function's name, and whether its own weight changed significantly.
    pub functions: Vec<(Name, bool)>,
    /// Depth first, with siblings in order of name.
    pub nodes: Vec<DiffNode>,
    pub notes: Vec<String>,
}

/// Weights are `[before, after]`, in the metric's unit, and are means where a side has several
/// runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DiffNode {
    pub depth: u32,
    pub function: u32,
    pub own: [f64; 2],
    pub total: [f64; 2],
}

/// Nodes by the index of their parent, and their function.
type Nodes = IndexMap<(Option<usize>, u32), DiffNode, RandomState>;

/// Depth first, with siblings in order of name.
pub(super) fn nodes(runs: &Runs<'_>) -> Vec<DiffNode> {
    let mut nodes = Nodes::default();
    for run in &runs.all {
        add_run(&mut nodes, run, runs.side(run.side).len());
    }

    // Sorted like this, each node's children stand together.
    let parent_of = |index: usize| nodes.keys()[index].0;
    let name_of = |index: usize| &runs.functions[nodes[index].function as usize].name.name;
    let mut by_parent: Vec<usize> = (0..nodes.len()).collect();
    by_parent.sort_by_key(|&index| (parent_of(index), name_of(index)));

    let mut depth_first = Vec::with_capacity(nodes.len());
    let mut pending = Vec::new();
    let mut parent = None;
    loop {
        let start = by_parent.partition_point(|&index| parent_of(index) < parent);
        let end = by_parent.partition_point(|&index| parent_of(index) <= parent);
        pending.extend(by_parent[start..end].iter().rev());
        let Some(next) = pending.pop() else { return depth_first };
        depth_first.push(nodes[next]);
        parent = Some(next);
    }
}

fn add_run(nodes: &mut Nodes, run: &Run<'_>, runs_on_side: usize) {
    let mean = |weight: f64| weight / runs_on_side as f64;
    let (own, totals) = (&run.weights.by_stack, run.total_by_stack());
    let mut node_of = Column::<StackId, Option<usize>>::default();
    for (id, stack) in run.measure.profile().stacks.iter() {
        if totals[id] == 0.0 {
            node_of.push(None);
            continue;
        }
        let parent = stack.parent.and_then(|parent| node_of[parent]);
        let function = run.function_of[stack.frame];
        let depth = parent.map_or(0, |parent| nodes[parent].depth + 1);
        let entry = nodes.entry((parent, function));
        node_of.push(Some(entry.index()));
        let node = entry.or_insert(DiffNode { depth, function, ..DiffNode::default() });
        node.own[run.side as usize] += mean(own[id]);
        node.total[run.side as usize] += mean(totals[id]);
    }
}
