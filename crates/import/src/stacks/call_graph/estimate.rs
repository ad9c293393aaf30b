//! Divides the costs of a call graph among stacks.
//!
//! Functions are visited callers first. By then a function has all the paths that reach it, with
//! the cost that flows down each. Its self cost, and the cost of each of its calls, is divided
//! among those paths in proportion. A call to a function that has been visited closes a cycle and
//! is not followed, so no function is on a path twice.

use std::cmp::Reverse;

use jitlens_model::{Builder, FrameId, StackId};

use super::costs::{Costs, Solved};
use super::order::{Calls, callers_first};

/// Paths multiply without bound, so one metric gets about this many beyond one for each call.
const PATH_BUDGET: u128 = 100_000;

/// A way to reach a function, and the cost that comes down it.
#[derive(Clone, Copy)]
struct Path {
    /// `None` if the function is the root.
    callers: Option<StackId>,
    cost: u64,
}

/// Calls `sample` with stacks and weights that add up to exactly each function's self cost.
pub(super) fn estimate(
    costs: &Costs,
    Solved { calls, cycles, totals }: &Solved,
    frames: &[FrameId],
    out: &mut Builder,
    mut sample: impl FnMut(StackId, u64, &mut Builder),
) {
    let mut leaves = vec![Vec::new(); frames.len()];
    for (&(function, leaf), &cost) in &costs.own {
        leaves[function].push((leaf, cost));
    }
    let as_root = costs_as_root(calls, totals);
    let cost_of_calls: u128 = calls.iter().flatten().map(|edge| u128::from(edge.cost)).sum();
    let call_grain = cost_of_calls / PATH_BUDGET;
    let own_grain = u128::from(costs.total()) / PATH_BUDGET;

    // The paths that have reached each function so far. `None` once it is visited.
    let mut arrivals: Vec<Option<Vec<Path>>> = vec![Some(Vec::new()); frames.len()];
    for function in callers_first(calls, cycles, &as_root, totals) {
        let mut paths = arrivals[function].take().expect("a function is visited once");
        if as_root[function] > 0 || paths.is_empty() {
            paths.push(Path { callers: None, cost: as_root[function].max(1) });
        }
        let shares = Shares::new(paths);
        for &(leaf, cost) in &leaves[function] {
            for part in shares.divide(cost, own_grain) {
                sample(out.stack(part.callers, leaf), part.cost, out);
            }
        }
        for edge in &calls[function] {
            let Some(arrivals) = &mut arrivals[edge.callee] else { continue };
            for part in shares.divide(edge.cost, call_grain) {
                let callers = Some(out.stack(part.callers, frames[function]));
                arrivals.push(Path { callers, cost: part.cost });
            }
        }
    }
}

/// The part of each function's inclusive cost that no caller accounts for.
fn costs_as_root(calls: &Calls, totals: &[u64]) -> Vec<u64> {
    let mut rests = totals.to_vec();
    for edge in calls.iter().flatten() {
        rests[edge.callee] = rests[edge.callee].saturating_sub(edge.cost);
    }
    for (rest, total) in rests.iter_mut().zip(totals) {
        // So small a difference is the error of a timer, and no sign of a call from outside.
        if *rest <= total / 1000 {
            *rest = 0;
        }
    }
    rests
}

/// The paths to a function, heaviest first, each with the running sum of costs in place of its own.
struct Shares(Vec<Path>);

impl Shares {
    fn new(mut paths: Vec<Path>) -> Self {
        paths.sort_by_key(|path| Reverse(path.cost));
        let mut sum: u64 = 0;
        for path in &mut paths {
            sum = sum.saturating_add(path.cost);
            path.cost = sum;
        }
        Self(paths)
    }

    /// Divides `cost` among the paths, in proportion.
    ///
    /// Running sums are rounded, and not single parts, so the parts add up to exactly `cost`. Paths
    /// whose parts are within `grain` are pooled with their neighbours until the pool exceeds it,
    /// and the first of them gets the pool. That bounds the number of paths, and spreads the error
    /// evenly.
    fn divide(&self, cost: u64, grain: u128) -> impl Iterator<Item = Path> {
        let whole = u128::from(self.0.last().map_or(1, |path| path.cost));
        let due = move |sum: u64| (u128::from(cost) * u128::from(sum)).div_ceil(whole) as u64;
        let mut rest = self.0.as_slice();
        let mut given = 0;
        std::iter::from_fn(move || {
            if given >= cost {
                return None;
            }
            let callers = rest.first()?.callers;
            let small = rest.partition_point(|path| u128::from(due(path.cost) - given) <= grain);
            let last_of_pool = small.min(rest.len() - 1);
            let part = due(rest[last_of_pool].cost) - given;
            rest = &rest[last_of_pool + 1..];
            given += part;
            Some(Path { callers, cost: part })
        })
    }
}
