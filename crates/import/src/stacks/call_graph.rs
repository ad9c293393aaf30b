//! Estimates stacks for formats that record only self costs and the costs of calls.
//!
//! Functions are visited callers first. Each has the paths that reach it, with the cost that flows
//! down each. Its self cost, and the cost of each of its calls, is dealt among those paths in
//! proportion. Calls that close a cycle are not followed, so no function is on a path twice. Self
//! costs and the total stay exact; the paths do not.

mod order;

use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::IndexMap;
use jitlens_model::graph::{Call, CallGraph};
use jitlens_model::{
    Builder, Error, FrameId, FunctionKind, Metric, Profile, Result, Sample, StackId, ThreadId,
    Topic,
};

use order::{Calls, Cycles};

/// Paths multiply without bound, so one metric gets about this many beyond one for each call.
const PATHS: u128 = 100_000;

const ESTIMATED: &str = "the file records callers and callees, not stacks: self costs are exact, \
                         but stacks are estimated, and a total within a cycle of calls can be too \
                         high";

/// A function of the graph: an index into the frames given to [`Functions::new`].
pub(crate) type Node = usize;

type Sums<K> = IndexMap<K, u64, foldhash::fast::RandomState>;

/// The functions of a graph, which all its metrics share.
pub(crate) struct Functions {
    frames: Vec<FrameId>,
    /// For each, the first function that results show in the same row.
    first_namesakes: Vec<Node>,
}

impl Functions {
    pub(crate) fn new(frames: Vec<FrameId>, profile: &Profile) -> Self {
        let mut firsts = HashMap::default();
        let first_namesake = |(node, &frame): (Node, &FrameId)| {
            let function = &profile.functions[profile.frames[frame].function];
            let module = function.module.filter(|_| function.kind == FunctionKind::Unknown);
            *firsts.entry((function.name, module)).or_insert(node)
        };
        Self { first_namesakes: frames.iter().enumerate().map(first_namesake).collect(), frames }
    }
}

/// A graph with each function's inclusive cost, and with no call that costs more than either of its
/// ends.
struct Solved {
    calls: Calls,
    cycles: Cycles,
    totals: Vec<u64>,
}

/// The costs of one metric.
pub(crate) struct Costs {
    pub(crate) metric: Metric,
    own: Sums<(Node, FrameId)>,
    calls: Sums<(Node, Node)>,
    bounds: HashMap<Node, u64>,
    total: u64,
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
        self.total = self.total.checked_add(cost).ok_or_else(|| {
            Error::limit(format!(
                "the costs of `{}` overflow: they add up to more than 2^64",
                self.metric.name
            ))
            .with_help("check the file for a damaged number")
        })?;
        if cost > 0 {
            *self.own.entry((function, leaf)).or_default() += cost;
        }
        Ok(())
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

    /// Adds a table of estimated stacks, with the graph behind it.
    pub(crate) fn write(self, functions: &Functions, thread: Option<ThreadId>, out: &mut Builder) {
        let frames = &functions.frames;
        let solved = self.solve(frames.len());
        let table = out.table([self.metric.clone()]);
        self.estimate(frames, &solved, out, |stack, cost, out| {
            out.sample(table, Sample { thread, ..Sample::of(stack) }, &[cost]);
        });
        if !self.calls.is_empty() {
            out.note(Topic::Stacks, ESTIMATED);
        }

        // Namesakes share a row in results. One may call another, so their totals cannot just be
        // added.
        let has_namesakes =
            functions.first_namesakes.iter().enumerate().any(|(node, &first)| node != first);
        let Solved { calls, totals, .. } = if has_namesakes {
            self.merged(&functions.first_namesakes).solve(frames.len())
        } else {
            solved
        };
        let function = |node: Node| out.profile().frames[frames[node]].function;
        let mut graph = CallGraph::default();
        for (node, calls) in calls.iter().enumerate().filter(|&(node, _)| totals[node] > 0) {
            graph.totals.push((function(node), totals[node]));
            let call = |&(callee, cost): &(Node, u64)| Call {
                caller: function(node),
                callee: function(callee),
                cost,
            };
            graph.calls.extend(calls.iter().map(call));
        }
        out.set_graph(table, graph);
    }

    fn merged(&self, into: &[Node]) -> Self {
        let mut merged = Self { total: self.total, ..Self::new(self.metric.clone()) };
        self.own.iter().for_each(|(&(node, leaf), cost)| {
            *merged.own.entry((into[node], leaf)).or_default() += cost
        });
        self.calls.iter().for_each(|(&(caller, callee), &cost)| {
            merged.add_call(into[caller], into[callee], cost)
        });
        self.bounds.iter().for_each(|(&node, &cost)| merged.add_bound(into[node], cost));
        merged
    }

    fn solve(&self, functions: usize) -> Solved {
        let mut calls: Calls = vec![Vec::new(); functions];
        for (&(caller, callee), &cost) in &self.calls {
            calls[caller].push((callee, cost));
        }
        let cycles = Cycles::of(&calls);
        let totals = self.inclusive(&calls, &cycles);
        for (caller, calls) in calls.iter_mut().enumerate() {
            calls
                .iter_mut()
                .for_each(|(callee, cost)| *cost = totals[caller].min(totals[*callee]).min(*cost));
            calls.retain(|&(_, cost)| cost > 0);
        }
        Solved { calls, cycles, totals }
    }

    /// Self cost plus calls, within the cost of the function's cycle, its own bound and the total.
    fn inclusive(&self, calls: &Calls, cycles: &Cycles) -> Vec<u64> {
        let mut own = vec![0; calls.len()];
        for (&(function, _), cost) in &self.own {
            own[function] += cost;
        }
        let (mut totals, mut of_cycle) = (own.clone(), vec![0; cycles.count]);
        for (function, calls) in calls.iter().enumerate() {
            let cycle = cycles.of[function];
            accumulate(&mut of_cycle[cycle], own[function]);
            for &(callee, cost) in calls {
                accumulate(&mut totals[function], cost);
                accumulate(&mut of_cycle[cycle], if cycles.of[callee] == cycle { 0 } else { cost });
            }
        }
        for (function, total) in totals.iter_mut().enumerate() {
            let bound = self.bounds.get(&function).copied().unwrap_or(u64::MAX);
            *total = bound
                .min(*total)
                .min(of_cycle[cycles.of[function]])
                .min(self.total)
                .max(own[function]);
        }
        totals
    }

    fn estimate(
        &self,
        frames: &[FrameId],
        Solved { calls, cycles, totals }: &Solved,
        out: &mut Builder,
        mut sample: impl FnMut(StackId, u64, &mut Builder),
    ) {
        let mut leaves = vec![Vec::new(); frames.len()];
        for (&(function, leaf), &cost) in &self.own {
            leaves[function].push((leaf, cost));
        }
        let as_root = costs_as_root(calls, totals);
        let call_grain =
            calls.iter().flatten().map(|&(_, cost)| u128::from(cost)).sum::<u128>() / PATHS;
        let own_grain = u128::from(self.total) / PATHS;

        // For each function, the stacks of its callers and the cost that comes down each. `None`
        // once it is visited.
        let mut arrivals = vec![Some(Vec::new()); frames.len()];
        for function in order::callers_first(calls, cycles, &as_root, totals) {
            let mut paths = arrivals[function].take().expect("a function is visited once");
            if as_root[function] > 0 || paths.is_empty() {
                paths.push((None, as_root[function].max(1)));
            }
            let paths = Paths::new(paths);
            for &(leaf, cost) in &leaves[function] {
                for (callers, part) in paths.deal(cost, own_grain) {
                    sample(out.stack(callers, leaf), part, out);
                }
            }
            for &(callee, cost) in &calls[function] {
                if let Some(arrivals) = &mut arrivals[callee] {
                    let parts = paths.deal(cost, call_grain);
                    arrivals.extend(
                        parts.map(|(callers, part)| {
                            (Some(out.stack(callers, frames[function])), part)
                        }),
                    );
                }
            }
        }
    }
}

fn accumulate(sum: &mut u64, cost: u64) {
    *sum = sum.saturating_add(cost);
}

/// The part of each function's inclusive cost that no caller accounts for.
fn costs_as_root(calls: &Calls, totals: &[u64]) -> Vec<u64> {
    let mut rest = totals.to_vec();
    for &(callee, cost) in calls.iter().flatten() {
        rest[callee] = rest[callee].saturating_sub(cost);
    }
    // Timers leave crumbs.
    rest.iter()
        .zip(totals)
        .map(|(&rest, total)| if rest > total / 1000 { rest } else { 0 })
        .collect()
}

/// The ways to reach a function, heaviest first, each with the sum of the weights up to and
/// including its own.
struct Paths(Vec<(Option<StackId>, u64)>);

impl Paths {
    fn new(mut paths: Vec<(Option<StackId>, u64)>) -> Self {
        paths.sort_by_key(|&(_, weight)| Reverse(weight));
        let mut sum = 0;
        for (_, weight) in &mut paths {
            accumulate(&mut sum, *weight);
            *weight = sum;
        }
        Self(paths)
    }

    /// Splits `cost` exactly. Paths whose parts are under `grain` pool them in runs, which spreads
    /// the error evenly.
    fn deal(&self, cost: u64, grain: u128) -> impl Iterator<Item = (Option<StackId>, u64)> {
        let whole = u128::from(self.0.last().map_or(1, |&(_, sum)| sum));
        let due = move |sum: u64| (u128::from(cost) * u128::from(sum)).div_ceil(whole) as u64;
        let (mut rest, mut given) = (self.0.as_slice(), 0);
        std::iter::from_fn(move || {
            let &(callers, _) = rest.first().filter(|_| given < cost)?;
            let last = rest
                .partition_point(|&(_, sum)| u128::from(due(sum) - given) <= grain)
                .min(rest.len() - 1);
            let part = due(rest[last].1) - given;
            (rest, given) = (&rest[last + 1..], given + part);
            Some((callers, part))
        })
    }
}
