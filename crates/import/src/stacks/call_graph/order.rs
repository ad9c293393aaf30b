//! The cycles of a call graph, and an order that puts callers before their callees as far as cycles
//! allow.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Node;

/// For each function, its callees and the cost of calling each.
pub(super) type Calls = Vec<Vec<(Node, u64)>>;

/// Sets of functions that all reach each other. A function that is in no cycle is a set of one.
pub(super) struct Cycles {
    /// A caller's set never has a lower number than its callee's.
    pub(super) of: Vec<usize>,
    pub(super) count: usize,
}

impl Cycles {
    /// The path-based algorithm for strong components, with its own stack in place of recursion.
    pub(super) fn of(calls: &Calls) -> Self {
        const NONE: usize = usize::MAX;
        let mut cycles = Self { of: vec![NONE; calls.len()], count: 0 };
        // Functions that have no set yet, the position of each in that list, and where each
        // possible set starts.
        let (mut open, mut positions, mut starts) =
            (Vec::new(), vec![NONE; calls.len()], Vec::new());
        let mut path = Vec::new();
        for root in 0..calls.len() {
            path.extend((positions[root] == NONE).then_some((root, 0)));
            while let Some((function, next)) = path.pop() {
                if next == 0 {
                    positions[function] = open.len();
                    starts.push(open.len());
                    open.push(function);
                }
                if let Some(&(callee, _)) = calls[function].get(next) {
                    path.push((function, next + 1));
                    if positions[callee] == NONE {
                        path.push((callee, 0));
                    } else if cycles.of[callee] == NONE {
                        while starts.pop_if(|start| *start > positions[callee]).is_some() {}
                    }
                } else if let Some(start) = starts.pop_if(|start| *start == positions[function]) {
                    open.drain(start..).for_each(|member| cycles.of[member] = cycles.count);
                    cycles.count += 1;
                }
            }
        }
        cycles
    }
}

/// Within a cycle, next comes the function into which most cost flows from those before it, else
/// the costliest.
pub(super) fn callers_first(
    calls: &Calls,
    cycles: &Cycles,
    as_root: &[u64],
    totals: &[u64],
) -> Vec<Node> {
    let mut inflow: Vec<_> = as_root.iter().copied().map(Some).collect();
    let rank = |function: Node, inflow: u64| {
        (cycles.of[function], inflow, totals[function], Reverse(function))
    };
    let with_cost = (0..calls.len()).filter(|&function| totals[function] > 0);
    let mut waiting: BinaryHeap<_> =
        with_cost.map(|function| rank(function, as_root[function])).collect();
    let mut order = Vec::new();
    while let Some((.., Reverse(function))) = waiting.pop() {
        if inflow[function].take().is_none() {
            continue;
        }
        order.push(function);
        for &(callee, cost) in &calls[function] {
            if let Some(inflow) = &mut inflow[callee] {
                *inflow = inflow.saturating_add(cost);
                waiting.push(rank(callee, *inflow));
            }
        }
    }
    order
}
