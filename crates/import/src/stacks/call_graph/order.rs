//! The cycles of a call graph, and an order that puts callers before their callees as far as cycles
//! allow.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A function of the graph. Importers number them from 0.
pub(crate) type Node = usize;

/// All calls from one function to another.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) callee: Node,
    pub(super) cost: u64,
}

/// The edges out of each function.
pub(super) type Calls = Vec<Vec<Edge>>;

/// Sets of functions that all reach each other. A function that is in no cycle is a set of one.
pub(super) struct Cycles {
    /// Each function's set. A caller's never has a lower number than its callee's.
    pub(super) of: Vec<usize>,
    pub(super) count: usize,
}

impl Cycles {
    /// Gabow's path-based algorithm for strong components, with its own stack in place of
    /// recursion.
    pub(super) fn of(calls: &Calls) -> Self {
        const NONE: usize = usize::MAX;
        let mut cycles = Self { of: vec![NONE; calls.len()], count: 0 };
        // The functions that have been reached and have no set yet, in that order.
        let mut open = Vec::new();
        // Where each function was put in `open`.
        let mut positions = vec![NONE; calls.len()];
        // Where each run of `open` starts that is known to be within one set.
        let mut starts = Vec::new();
        // The depth-first search: a function, and which of its edges is next.
        let mut path = Vec::new();
        for root in 0..calls.len() {
            if positions[root] == NONE {
                path.push((root, 0));
            }
            while let Some((function, next)) = path.pop() {
                if next == 0 {
                    positions[function] = open.len();
                    starts.push(open.len());
                    open.push(function);
                }
                if let Some(&Edge { callee, .. }) = calls[function].get(next) {
                    path.push((function, next + 1));
                    if positions[callee] == NONE {
                        path.push((callee, 0));
                    } else if cycles.of[callee] == NONE {
                        // The edge closes a cycle, which joins all runs from the callee's on.
                        while starts.pop_if(|start| *start > positions[callee]).is_some() {}
                    }
                } else if let Some(start) = starts.pop_if(|start| *start == positions[function]) {
                    // Nothing after this function leads back to one before it.
                    for member in open.drain(start..) {
                        cycles.of[member] = cycles.count;
                    }
                    cycles.count += 1;
                }
            }
        }
        cycles
    }
}

/// A function's claim to come next. The fields are compared in order, and the greatest wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    cycle: usize,
    /// The cost that flows into it from outside and from functions that are already in order.
    inflow: u64,
    total: u64,
    function: Reverse<Node>,
}

impl Rank {
    fn of(function: Node, inflow: u64, cycles: &Cycles, totals: &[u64]) -> Self {
        let cycle = cycles.of[function];
        Self { cycle, inflow, total: totals[function], function: Reverse(function) }
    }
}

/// The functions that have a cost, callers first. Within a cycle there is no such order, so it is
/// entered where most of its cost enters, and followed along its heaviest calls.
pub(super) fn callers_first(
    calls: &Calls,
    cycles: &Cycles,
    as_root: &[u64],
    totals: &[u64],
) -> Vec<Node> {
    // `None` once a function is in the order.
    let mut inflows: Vec<_> = as_root.iter().copied().map(Some).collect();
    let mut waiting: BinaryHeap<_> = (0..calls.len())
        .filter(|&function| totals[function] > 0)
        .map(|function| Rank::of(function, as_root[function], cycles, totals))
        .collect();
    let mut order = Vec::new();
    while let Some(Rank { function: Reverse(function), .. }) = waiting.pop() {
        // A function is pushed again whenever its inflow grows, and the older ranks stay behind.
        if inflows[function].take().is_none() {
            continue;
        }
        order.push(function);
        for edge in &calls[function] {
            if let Some(inflow) = &mut inflows[edge.callee] {
                *inflow = inflow.saturating_add(edge.cost);
                waiting.push(Rank::of(edge.callee, *inflow, cycles, totals));
            }
        }
    }
    order
}
