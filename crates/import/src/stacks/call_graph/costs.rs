//! The costs that a file records, and the inclusive costs that follow from them.

use foldhash::HashMap;
use indexmap::IndexMap;
use jitlens_model::{Error, FrameId, Metric, Result};

use super::order::{Calls, Cycles, Edge, Node};

/// In order of first mention, so that results do not depend on the hash.
type Sums<K> = IndexMap<K, u64, foldhash::fast::RandomState>;

/// The costs of one metric.
pub(crate) struct Costs {
    pub(crate) metric: Metric,
    /// Self costs, by function and leaf frame.
    pub(super) own: Sums<(Node, FrameId)>,
    /// By caller and callee.
    calls: Sums<(Node, Node)>,
    bounds: HashMap<Node, u64>,
    total: u64,
}

/// A graph in which no call costs more than either of its ends.
pub(super) struct Solved {
    pub(super) calls: Calls,
    pub(super) cycles: Cycles,
    /// Each function's inclusive cost.
    pub(super) totals: Vec<u64>,
}

impl Costs {
    pub(crate) fn new(metric: Metric) -> Self {
        Self {
            metric,
            own: Sums::default(),
            calls: Sums::default(),
            bounds: HashMap::default(),
            total: 0,
        }
    }

    /// The sum of all self costs.
    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    /// Adds self cost. `leaf` is the function's frame, or one that also says where in it the cost
    /// arose.
    pub(crate) fn add_own(&mut self, function: Node, leaf: FrameId, cost: u64) -> Result<()> {
        self.total = self.total.checked_add(cost).ok_or_else(|| self.overflow())?;
        if cost > 0 {
            *self.own.entry((function, leaf)).or_default() += cost;
        }
        Ok(())
    }

    fn overflow(&self) -> Error {
        let name = &self.metric.name;
        Error::limit(format!("the costs of `{name}` overflow: they add up to more than 2^64"))
            .with_help("check the file for a damaged number")
    }

    /// Adds the inclusive cost of calls.
    pub(crate) fn add_call(&mut self, caller: Node, callee: Node, cost: u64) {
        if cost > 0 && caller != callee {
            accumulate(self.calls.entry((caller, callee)).or_default(), cost);
        }
    }

    /// Adds to a figure that the function's inclusive cost does not exceed. In a cycle, calls alone
    /// overstate it.
    pub(crate) fn add_bound(&mut self, function: Node, cost: u64) {
        accumulate(self.bounds.entry(function).or_default(), cost);
    }

    pub(super) fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    /// The costs if each function `node` were a part of `into[node]`.
    pub(super) fn merged(&self, into: &[Node]) -> Self {
        let mut merged = Self { total: self.total, ..Self::new(self.metric.clone()) };
        for (&(node, leaf), cost) in &self.own {
            *merged.own.entry((into[node], leaf)).or_default() += cost;
        }
        for (&(caller, callee), &cost) in &self.calls {
            merged.add_call(into[caller], into[callee], cost);
        }
        for (&node, &cost) in &self.bounds {
            merged.add_bound(into[node], cost);
        }
        merged
    }

    pub(super) fn solve(&self, function_count: usize) -> Solved {
        let mut calls: Calls = vec![Vec::new(); function_count];
        for (&(caller, callee), &cost) in &self.calls {
            calls[caller].push(Edge { callee, cost });
        }
        let cycles = Cycles::of(&calls);
        let totals = self.inclusive(&calls, &cycles);
        for (caller, edges) in calls.iter_mut().enumerate() {
            for edge in edges.iter_mut() {
                edge.cost = edge.cost.min(totals[caller]).min(totals[edge.callee]);
            }
            edges.retain(|edge| edge.cost > 0);
        }
        Solved { calls, cycles, totals }
    }

    /// Each function's self cost plus the cost of its calls.
    ///
    /// In a cycle, that sum counts the same cost again on every round. So it is held within the
    /// function's own bound, the total, and the cost of the whole cycle: its members' self costs
    /// and their calls out of it.
    fn inclusive(&self, calls: &Calls, cycles: &Cycles) -> Vec<u64> {
        let mut own = vec![0; calls.len()];
        for (&(function, _), cost) in &self.own {
            own[function] += cost;
        }
        let mut totals = own.clone();
        let mut cycle_totals = vec![0; cycles.count];
        for (function, edges) in calls.iter().enumerate() {
            let cycle = cycles.of[function];
            accumulate(&mut cycle_totals[cycle], own[function]);
            for edge in edges {
                accumulate(&mut totals[function], edge.cost);
                if cycles.of[edge.callee] != cycle {
                    accumulate(&mut cycle_totals[cycle], edge.cost);
                }
            }
        }
        for (function, total) in totals.iter_mut().enumerate() {
            let bound = self.bounds.get(&function).copied().unwrap_or(u64::MAX);
            let most = bound.min(cycle_totals[cycles.of[function]]).min(self.total);
            *total = most.min(*total).max(own[function]);
        }
        totals
    }
}

fn accumulate(sum: &mut u64, cost: u64) {
    *sum = sum.saturating_add(cost);
}
