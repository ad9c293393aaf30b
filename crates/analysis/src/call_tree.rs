//! Merges stacks into a tree, from the roots or from the leaves. `tree` and the flame graphs are
//! views of it.

use std::cmp::Reverse;
use std::ops::Range;

use jitlens_model::{Column, Error, FrameId, Result, StackId};

use crate::measure::Measure;
use crate::walk::Children;

/// A bottom-up tree can have as many nodes as all stacks have frames.
const MOST_NODES: usize = 8_000_000;
const MOST_STEPS: usize = 400_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// The roots are the functions that were running, and a node's children are its callers.
    pub bottom_up: bool,
    /// Siblings come in the order of their groups, and not heaviest first.
    pub in_group_order: bool,
    pub max_depth: Option<usize>,
    /// Lighter nodes are left out, with all under them.
    pub min_weight: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    /// 0 for a root.
    pub depth: u32,
    pub group: u32,
    pub total: u64,
    /// The part of `total` that goes to no child, whether or not the children are listed.
    pub own: u64,
    /// The heaviest of the stacks that end at this node's frame.
    pub stack: StackId,
}

#[derive(Debug, Default)]
pub struct CallTree {
    /// Depth first: a node's children follow it.
    pub nodes: Vec<Node>,
    /// Subtrees left out for their depth or weight.
    pub pruned: usize,
}

/// A stack, and how much weight passes through it.
#[derive(Clone, Copy)]
struct Member {
    group: u32,
    stack: StackId,
    weight: u64,
}

/// Frames in the same group merge when their parents do.
pub fn call_tree(
    measure: &Measure<'_>,
    group_of: &Column<FrameId, u32>,
    shape: Shape,
) -> Result<CallTree> {
    let profile = measure.profile;
    let member = |stack: StackId, weight| Member {
        group: group_of[profile.stacks[stack].frame],
        stack,
        weight,
    };
    if shape.bottom_up {
        let leaves = measure.self_by_stack();
        let roots = leaves
            .iter()
            .filter(|&(_, &weight)| weight > 0)
            .map(|(stack, &weight)| member(stack, weight));
        grow(roots.collect(), shape, |from, members| {
            members.extend(
                profile.stacks[from.stack].parent.map(|caller| member(caller, from.weight)),
            );
        })
    } else {
        let totals = measure.total_by_stack();
        let children = Children::new(profile, &totals);
        let callees = |parent| children.of(parent).map(|stack| member(stack, totals[stack]));
        grow(callees(None).collect(), shape, |from, members| {
            members.extend(callees(Some(from.stack)))
        })
    }
}

/// Expands only the nodes that are kept, so a pruned tree costs little however large the whole one
/// is.
fn grow(
    mut members: Vec<Member>,
    shape: Shape,
    step: impl Fn(Member, &mut Vec<Member>),
) -> Result<CallTree> {
    let mut tree = CallTree::default();
    // Nodes to visit, each with its members and the length that `members` must keep for it and its
    // siblings.
    let mut pending: Vec<(Node, Range<usize>, usize)> = Vec::new();
    let (mut start, mut depth, mut steps) = (0, 0, 0);
    loop {
        let end = members.len();
        let first_sibling = pending.len();
        members[start..]
            .sort_unstable_by_key(|member| (member.group, Reverse(member.weight), member.stack));
        for alike in members[start..].chunk_by(|a, b| a.group == b.group) {
            let total = alike.iter().map(|member| member.weight).sum();
            if total >= shape.min_weight
                && shape.max_depth.is_none_or(|most| (depth as usize) < most)
            {
                let node =
                    Node { depth, group: alike[0].group, total, own: total, stack: alike[0].stack };
                pending.push((node, start..start + alike.len(), end));
            } else {
                tree.pruned += 1;
            }
            start += alike.len();
        }
        let weight_order = |node: &Node| if shape.in_group_order { 0 } else { node.total };
        pending[first_sibling..]
            .sort_unstable_by_key(|(node, ..)| (weight_order(node), Reverse(node.group)));

        let Some((mut node, range, kept)) = pending.pop() else { return Ok(tree) };
        steps += range.len();
        if tree.nodes.len() == MOST_NODES || steps > MOST_STEPS {
            return Err(Error::limit(format!(
                "the tree is past the limit of {MOST_NODES} nodes, or as much work"
            ))
            .with_help("prune it with `--min-share` or `--depth`, or narrow it with `--focus`"));
        }
        // An only child takes its parent's place, so a long chain needs no more memory than its
        // first node.
        let is_alone =
            range.end == kept && pending.last().is_none_or(|(_, _, needed)| *needed <= range.start);
        members.truncate(kept);
        range.clone().for_each(|index| step(members[index], &mut members));
        node.own -= members[kept..].iter().map(|member| member.weight).sum::<u64>();
        tree.nodes.push(node);
        (start, depth) = (kept, node.depth + 1);
        if is_alone {
            members.drain(range.clone());
            start = range.start;
        }
    }
}
