//! Compares the totals under the user's functions.
//!
//! A slower library call is spread over many functions, each of which may be within noise. Every
//! caller of a changed function changes too, so only the one that shows it best is reported.

use jitlens_model::{Column, StackId};

use super::answer::FunctionChange;
use super::inlining::{Calls, has_only_moved};
use super::noise::{Noise, Verdict};
use super::rows::{Charge, Rows};
use super::runs::{Run, Runs};

/// More significant totals than this are the callers and callees of the first.
const MOST_CANDIDATES: usize = 200;
/// A change, or a weight, that is this much of another is the same one.
const THE_SAME: f64 = 0.8;

/// For each run, a flag for each stack.
type Stacks = Vec<Column<StackId, bool>>;

/// The totals that changed, other than by a row of the user's own that is significant already.
pub(super) fn compare(
    runs: &Runs<'_>,
    rows: &Rows,
    of_rows: &[Verdict],
    noise: &Noise,
) -> Vec<FunctionChange> {
    let totals = runs.totals();
    let verdicts = noise.test_nested(runs, totals);
    let mut candidates: Vec<usize> =
        (0..verdicts.len()).filter(|&it| verdicts[it].is_significant).collect();
    // A total that is mostly the function's row, and changed with it, is a second try at one test.
    let repeats_row = |function: usize| {
        let own: f64 = runs.all.iter().map(|run| rows.weight(run, function)).sum();
        own >= THE_SAME * totals.iter().map(|of_run| of_run[function]).sum::<f64>()
            && of_rows[function].effect / verdicts[function].effect >= THE_SAME
    };
    candidates.retain(|&it| !repeats_row(it));
    if candidates.is_empty() {
        return Vec::new();
    }
    candidates.sort_by(|&a, &b| verdicts[b].strength.total_cmp(&verdicts[a].strength));
    candidates.truncate(MOST_CANDIDATES);
    let calls = Calls::new(runs, rows);
    candidates.retain(|&it| !has_only_moved(it, verdicts[it].effect, &calls, false, of_rows));

    let search = Search { runs, rows, of_rows, noise, verdicts: &verdicts };
    let mut changes = Vec::new();
    for function in search.distinct(candidates) {
        let (verdict, under) = (verdicts[function], under(runs, function));
        let explained = search.parts_in_rows(function, &under);
        if explained.iter().any(|&(is_own, part)| is_own && part >= THE_SAME) {
            continue;
        }
        let is_counted_already = explained.iter().map(|(_, part)| part).sum::<f64>() >= 0.5;
        changes.push(FunctionChange {
            name: runs.functions[function].name.clone(),
            change: verdict.change(runs, |run| totals[run.index][function]),
            regression: verdict.effect > 0.0
                && !is_counted_already
                && noise.footing.is_scale_robust,
            members: runs.functions[function].members,
            rests_on_bytes: verdict.rests_on_bytes,
        });
    }
    changes
}

/// The stacks that have a function on them.
fn under(runs: &Runs<'_>, function: usize) -> Stacks {
    let mut all = Vec::new();
    for run in &runs.all {
        let mut flags = Column::<StackId, bool>::default();
        for (id, stack) in run.measure.profile().stacks.iter() {
            flags.push(
                run.function_of_stack(id) == function || stack.parent.is_some_and(|it| flags[it]),
            );
        }
        all.push(flags);
    }
    all
}

struct Search<'a> {
    runs: &'a Runs<'a>,
    rows: &'a Rows,
    of_rows: &'a [Verdict],
    noise: &'a Noise,
    /// On each function's total.
    verdicts: &'a [Verdict],
}

/// A change, and the function that is named for it.
struct Found {
    function: usize,
    /// The stacks of the function that showed it most strongly.
    stacks: Stacks,
}

impl Search<'_> {
    /// One function for each change. The candidates come strongest first.
    fn distinct(&self, candidates: Vec<usize>) -> Vec<usize> {
        let mut found: Vec<Found> = Vec::new();
        for function in candidates {
            let (stacks, effect) = (under(self.runs, function), self.verdicts[function].effect);
            let mut shared = 0.0;
            for earlier in &mut found {
                let in_both = self
                    .effect_in(|run, it| stacks[run.index][it] && earlier.stacks[run.index][it]);
                shared += in_both;
                // Of a chain of calls, the last that still holds the change says most.
                let holds_it = in_both / self.verdicts[earlier.function].effect >= THE_SAME;
                if holds_it && self.is_called_by(function, &under(self.runs, earlier.function)) {
                    earlier.function = function;
                }
            }
            if shared / effect < 0.5 {
                found.push(Found { function, stacks });
            }
        }
        found.into_iter().map(|it| it.function).collect()
    }

    /// Whether most of a function's weight is in calls from these stacks.
    fn is_called_by(&self, function: usize, callers: &Stacks) -> bool {
        let (mut inside, mut all) = (0.0, 0.0);
        for (run, stacks) in self.runs.all.iter().zip(under(self.runs, function)) {
            let totals = run.total_by_stack();
            for (id, stack) in run.measure.profile().stacks.iter() {
                if stacks[id] && !stack.parent.is_some_and(|parent| stacks[parent]) {
                    all += totals[id];
                    if stack.parent.is_some_and(|parent| callers[run.index][parent]) {
                        inside += totals[id];
                    }
                }
            }
        }
        inside > all / 2.0
    }

    /// For each significant row, whether it is the user's own, and its part of a total's change.
    fn parts_in_rows(&self, function: usize, under: &Stacks) -> Vec<(bool, f64)> {
        let mut weights = vec![vec![0.0; self.runs.all.len()]; self.runs.functions.len()];
        let mut is_own = vec![self.rows.charge == Charge::Own; self.runs.functions.len()];
        for run in &self.runs.all {
            for (id, &weight) in run.weights.by_stack.iter().filter(|&(id, _)| under[run.index][id])
            {
                let Some(charged) = self.rows.charged_part(run, id) else { continue };
                let row = run.function_of_stack(charged);
                weights[row][run.index] += weight;
                is_own[row] |= run.study.ownership().nearest_own(charged) == Some(charged);
            }
        }
        let mut parts = Vec::new();
        for row in (0..weights.len()).filter(|&row| self.of_rows[row].is_significant) {
            let effect = self.noise.effect(self.runs, |run| weights[row][run.index]);
            parts.push((is_own[row], effect / self.verdicts[function].effect));
        }
        parts
    }

    fn effect_in(&self, is_wanted: impl Fn(&Run<'_>, StackId) -> bool) -> f64 {
        self.noise.effect(self.runs, |run| {
            let stacks = run.weights.by_stack.iter();
            stacks.filter(|&(id, _)| is_wanted(run, id)).map(|(_, weight)| weight).sum()
        })
    }
}
