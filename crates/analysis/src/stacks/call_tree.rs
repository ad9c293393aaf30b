//! Merges stacks into a tree, from the roots or from the leaves. `tree` and the flame graphs are
//! views of it.

use std::cmp::Reverse;
use std::ops::Range;

use jitlens_model::{Column, Error, FrameId, Result, StackId};

use super::measure::Measure;
use super::walk::Children;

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
    measure: &Measure,
    group_of: &Column<FrameId, u32>,
    shape: Shape,
) -> Result<CallTree> {
    let profile = measure.profile();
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
        let children = Children::new(profile, totals);
        let callees = |parent| children.of(parent).map(|stack| member(stack, totals[stack]));
        grow(callees(None).collect(), shape, |from, members| {
            members.extend(callees(Some(from.stack)))
        })
    }
}

/// A node that has been found, and not yet expanded.
struct Pending {
    node: Node,
    /// Where its members are in the list of members.
    members: Range<usize>,
    /// The length that the list must keep, for it and its siblings.
    siblings_end: usize,
}

/// Builds the tree depth first, from the members of the roots. `step` adds the members that one
/// member leads to. Only nodes that are kept are expanded, so a pruned tree costs little however
/// large the whole one is.
///
/// `members` is used as a stack: the members of a node's children lie after those of the node and
/// its siblings, and are cut off again when the next sibling's turn comes.
fn grow(
    mut members: Vec<Member>,
    shape: Shape,
    step: impl Fn(Member, &mut Vec<Member>),
) -> Result<CallTree> {
    let mut tree = CallTree::default();
    let mut pending = Vec::new();
    tree.pruned += add_siblings(&mut members, 0, 0, shape, &mut pending);
    let mut steps = 0;
    while let Some(Pending { mut node, members: own, siblings_end }) = pending.pop() {
        steps += own.len();
        if tree.nodes.len() == MOST_NODES || steps > MOST_STEPS {
            let message =
                format!("the tree is past the limit of {MOST_NODES} nodes, or as much work");
            return Err(Error::limit(message).with_help(
                "prune it with `--min-share` or `--depth`, or narrow it with `--focus`",
            ));
        }
        members.truncate(siblings_end);
        for index in own.clone() {
            step(members[index], &mut members);
        }
        node.own -= members[siblings_end..].iter().map(|member| member.weight).sum::<u64>();
        tree.nodes.push(node);

        // Where nothing after a node's members is still needed, its children take their place. A
        // long chain so needs no more memory than its first node.
        let mut children_start = siblings_end;
        let is_needed = pending.last().is_some_and(|next: &Pending| next.siblings_end > own.start);
        if own.end == siblings_end && !is_needed {
            children_start = own.start;
            members.drain(own);
        }
        let depth = node.depth + 1;
        tree.pruned += add_siblings(&mut members, children_start, depth, shape, &mut pending);
    }
    Ok(tree)
}

/// Makes a node of each group among the members from `start` on, the one to visit first last.
/// Returns how many groups were pruned.
fn add_siblings(
    members: &mut [Member],
    mut start: usize,
    depth: u32,
    shape: Shape,
    pending: &mut Vec<Pending>,
) -> usize {
    let siblings_end = members.len();
    let first_sibling = pending.len();
    let is_too_deep = shape.max_depth.is_some_and(|most| depth as usize >= most);
    let mut pruned = 0;
    let siblings = &mut members[start..];
    siblings.sort_unstable_by_key(|member| (member.group, Reverse(member.weight), member.stack));
    for alike in siblings.chunk_by(|a, b| a.group == b.group) {
        let total = alike.iter().map(|member| member.weight).sum();
        if total < shape.min_weight || is_too_deep {
            pruned += 1;
        } else {
            let Member { group, stack, .. } = alike[0];
            let node = Node { depth, group, total, own: total, stack };
            pending.push(Pending { node, members: start..start + alike.len(), siblings_end });
        }
        start += alike.len();
    }
    let added = &mut pending[first_sibling..];
    if shape.in_group_order {
        added.reverse();
    } else {
        added.sort_unstable_by_key(|sibling| (sibling.node.total, Reverse(sibling.node.group)));
    }
    pruned
}
