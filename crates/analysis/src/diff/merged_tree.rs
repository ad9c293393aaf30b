//! Both sides' call trees as one, for the differential flame graph.

use indexmap::IndexMap;
use jitlens_model::{Column, Metric, Profile, Result, StackId};

use super::Options;
use super::noise::Noise;
use super::runs::Runs;
use crate::groups::Name;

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

pub fn tree(before: &[&Profile], after: &[&Profile], options: &Options) -> Result<DiffTree> {
    let runs = Runs::new(before, after)?;
    let noise = Noise::new(&runs, options.allowance);
    let mut nodes =
        IndexMap::<(Option<usize>, u32), DiffNode, foldhash::fast::RandomState>::default();
    for run in &runs.runs {
        let (side, count) = if run.is_after { (1, after.len()) } else { (0, before.len()) };
        let mean = |weight: u64| run.measure.amount(weight).as_f64() / count as f64;
        let (own, totals) = (run.measure.self_by_stack(), run.measure.total_by_stack());
        let mut node_of = Column::<StackId, Option<usize>>::default();
        for (id, stack) in run.measure.profile.stacks.iter() {
            node_of.push((totals[id] > 0).then(|| {
                let (parent, function) =
                    (stack.parent.and_then(|parent| node_of[parent]), run.function_of[stack.frame]);
                let depth = parent.map_or(0, |parent| nodes[parent].depth + 1);
                let entry = nodes.entry((parent, function));
                let index = entry.index();
                let node = entry.or_insert(DiffNode { depth, function, ..DiffNode::default() });
                node.own[side] += mean(own[id]);
                node.total[side] += mean(totals[id]);
                index
            }));
        }
    }

    // Sorted like this, each node's children stand together.
    let mut by_parent: Vec<_> = nodes
        .keys()
        .zip(0..)
        .map(|(&(parent, function), index)| (parent, function, index))
        .collect();
    by_parent
        .sort_by_key(|&(parent, function, _)| (parent, &runs.functions[function as usize].0.name));
    let children = |parent| {
        let start = by_parent.partition_point(|&(other, ..)| other < parent);
        let end = by_parent.partition_point(|&(other, ..)| other <= parent);
        by_parent[start..end].iter().rev().map(|&(.., index)| index)
    };
    let mut pending: Vec<usize> = children(None).collect();
    let depth_first = std::iter::from_fn(|| {
        let index = pending.pop()?;
        pending.extend(children(Some(index)));
        Some(nodes[index])
    });

    let verdicts = super::test_functions(&runs, &noise);
    Ok(DiffTree {
        metric: runs.metric().clone(),
        scale: noise.scale(),
        nodes: depth_first.collect(),
        notes: super::notes(&runs, &noise),
        functions: runs
            .functions
            .iter()
            .zip(verdicts)
            .map(|((name, _), verdict)| (name.clone(), verdict.is_significant))
            .collect(),
    })
}
