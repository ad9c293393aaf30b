//! What changed, beyond noise?

mod inlining;
mod jit_counts;
mod merged_tree;
mod noise;
mod runs;

use indexmap::IndexSet;
use jitlens_model::{Amount, Basis, Error, Metric, Profile, Result, Topic};
use serde::Serialize;

use crate::groups::Name;
use crate::split::{Classifier, split};
use crate::stats::Sampling;
pub use jit_counts::CountChange;
use jitlens_vm::Rules;
pub use merged_tree::{DiffNode, DiffTree, tree};
use noise::{Noise, Verdict};
use runs::{Run, Runs};

/// How much a function's weight is taken to differ between two runs, where there are too few to
/// measure it.
pub const DEFAULT_ALLOWANCE: f64 = 0.10;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In place of the default or the measured one.
    pub allowance: Option<f64>,
    pub rules: Rules,
}

/// How two sets of runs differ. Weights are means over a side's runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The number of runs before and after.
    pub runs: [usize; 2],
    /// What the weights measure. `None` if the inputs are JIT logs, with no stacks.
    pub metric: Option<Metric>,
    /// The totals. A slowdown that is spread over all functions shows only here.
    pub total: Option<Change>,
    /// The weight after, for unchanged work that weighed 1 before: the runs' relative length and
    /// speed.
    pub scale: f64,
    /// The standard deviation between two runs that was allowed for, as a fraction of a weight.
    pub allowance: f64,
    /// Each function's own weight: significant changes first, then by the size of the effect.
    pub functions: Vec<FunctionChange>,
    /// The split on each side. Empty if no VM is recognised.
    pub activities: Vec<ActivityChange>,
    /// The JIT's counts. Empty if the inputs have no JIT events.
    pub jit: Vec<CountChange>,
    /// The limits of this answer.
    pub notes: Vec<String>,
}

/// One weight on both sides.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The weight before.
    pub before: Amount,
    /// The weight after.
    pub after: Amount,
    /// The weight before over its total, from 0 to 1.
    pub before_share: f64,
    /// The weight after over its total, from 0 to 1.
    pub after_share: f64,
    /// The change that the scale does not explain, as a fraction of the total before. It is
    /// negative for a fall.
    pub effect: f64,
    /// Whether the change is beyond noise.
    pub significant: bool,
}

/// A function's own weight on both sides.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FunctionChange {
    /// As the runs after spell it, if they have it.
    #[serde(flatten)]
    pub name: Name,
    /// Its weights.
    #[serde(flatten)]
    pub change: Change,
    /// Whether it became significantly more costly.
    pub regression: bool,
    /// More than 1 if the row lumps together functions that could not be told apart across the
    /// runs.
    pub members: usize,
}

/// An activity's weight on both sides.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ActivityChange {
    /// As `split` names it.
    pub name: String,
    /// Its weights.
    #[serde(flatten)]
    pub change: Change,
}

/// Each profile is one run.
pub fn diff(before: &[&Profile], after: &[&Profile], options: &Options) -> Result<Diff> {
    if before.is_empty() || after.is_empty() {
        return Err(Error::usage("a diff needs a run on each side"));
    }
    let profiles = || before.iter().chain(after);
    let mut diff = Diff {
        runs: [before.len(), after.len()],
        metric: None,
        total: None,
        scale: 1.0,
        allowance: 0.0,
        functions: Vec::new(),
        activities: Vec::new(),
        jit: jit_counts::compare(before, after),
        notes: Vec::new(),
    };
    if profiles().all(|profile| profile.has_jit())
        && !profiles().all(|profile| profile.has_stacks())
    {
        diff.notes
            .push("not all inputs have stacks, so only the JIT's counts are compared".to_owned());
    } else {
        let runs = Runs::new(before, after)?;
        let noise = Noise::new(&runs, options.allowance);
        let totals = [false, true].map(|side| runs.mean(side, |_, run| run.total()));
        let verdict =
            Verdict { effect: totals[1] - totals[0], is_significant: noise.total_has_changed() };
        diff.total = Some(change(&runs, verdict, |_, run| run.total()));
        diff.metric = Some(runs.metric().clone());
        (diff.scale, diff.allowance) = (noise.scale(), noise.allowance);
        diff.functions = functions(&runs, &noise);
        diff.activities = activities(&runs, &noise, &options.rules)?;
        diff.notes = notes(&runs, &noise);
        let has_only_lagged = |row: &&FunctionChange| {
            row.change.significant
                && row.change.effect < 0.0
                && row.change.after.as_f64() >= row.change.before.as_f64() * (1.0 - noise.allowance)
        };
        if let Some(row) =
            diff.functions.iter().find(has_only_lagged).filter(|_| noise.is_scale_robust)
        {
            let name = row.name.readable();
            diff.notes.push(format!(
                "`{name}` fell only against the others: if both sides did the same work, it is \
                 they that grew"
            ));
        }
    }
    let selected = |profile: &Profile| if diff.metric.is_some() { profile.notes.len() } else { 0 };
    let of_logs = profiles()
        .flat_map(|profile| profile.notes_on(&[Topic::Jit]).into_iter().skip(selected(profile)));
    diff.notes.extend(of_logs.collect::<IndexSet<_>>());
    Ok(diff)
}

fn change(runs: &Runs<'_>, verdict: Verdict, weight: impl Fn(usize, &Run<'_>) -> f64) -> Change {
    let [before, after] = [false, true].map(|side| runs.mean(side, &weight));
    let totals = [false, true].map(|side| runs.mean(side, |_, run| run.total()));
    let over = |part: f64, total: f64| if total > 0.0 { part / total } else { 0.0 };
    Change {
        before: runs.amount(before),
        after: runs.amount(after),
        before_share: over(before, totals[0]),
        after_share: over(after, totals[1]),
        effect: over(verdict.effect, if totals[0] > 0.0 { totals[0] } else { totals[1] }),
        significant: verdict.is_significant,
    }
}

fn test_functions(runs: &Runs<'_>, noise: &Noise<'_>) -> Vec<Verdict> {
    let weights: Vec<&[f64]> = runs.runs.iter().map(|run| run.own.as_slice()).collect();
    let mut verdicts = noise.test(&weights, |run, sample| {
        let run = &runs.runs[run];
        run.function_of[run.measure.profile.stacks[sample.stack].frame] as usize
    });
    inlining::confirm(&mut verdicts, runs, noise);
    verdicts
}

fn functions(runs: &Runs<'_>, noise: &Noise<'_>) -> Vec<FunctionChange> {
    let verdicts = test_functions(runs, noise);
    let has_weight = |&function: &usize| runs.runs.iter().any(|run| run.own[function] > 0.0);
    let row = |function: usize| {
        let change = change(runs, verdicts[function], |_, run| run.own[function]);
        // Against the totals alone, a function's share also rises when another gets cheaper.
        let has_grown = noise.is_scale_robust
            || change.after.as_f64() > change.before.as_f64() * (1.0 + noise.allowance);
        let (name, members) = runs.functions[function].clone();
        FunctionChange {
            name,
            change,
            regression: change.significant && verdicts[function].effect > 0.0 && has_grown,
            members,
        }
    };
    let mut rows: Vec<_> = (0..runs.functions.len()).filter(has_weight).map(row).collect();
    rows.sort_by(|a, b| {
        let by_effect = b.change.effect.abs().total_cmp(&a.change.effect.abs());
        b.change
            .significant
            .cmp(&a.change.significant)
            .then(by_effect)
            .then_with(|| a.name.name.cmp(&b.name.name))
    });
    rows
}

fn activities(runs: &Runs<'_>, noise: &Noise<'_>, rules: &Rules) -> Result<Vec<ActivityChange>> {
    let classifiers: Vec<_> =
        runs.runs.iter().map(|run| Classifier::new(run.measure.profile, rules)).collect();
    let names: IndexSet<&str> = classifiers.iter().flat_map(Classifier::activities).collect();
    let number = |name| names.get_index_of(name).expect("every run's activities were listed");
    let numbers: Vec<Vec<usize>> = classifiers
        .iter()
        .map(|of_run| of_run.activities().into_iter().map(number).collect())
        .collect();
    let key_of = |run: usize, sample: &jitlens_model::Sample| {
        numbers[run][classifiers[run].of_sample(sample)]
    };

    let mut weights = vec![vec![0.0; names.len()]; runs.runs.len()];
    for (index, run) in runs.runs.iter().enumerate() {
        for (sample, weight) in run.measure.samples() {
            weights[index][key_of(index, sample)] += run.measure.amount(weight).as_f64();
        }
    }
    if weights.iter().all(|of_run| of_run[1..].iter().all(|&weight| weight == 0.0)) {
        return Ok(Vec::new());
    }
    let verdicts = noise.test(&weights.iter().map(Vec::as_slice).collect::<Vec<_>>(), key_of);
    let splits = runs
        .runs
        .iter()
        .map(|run| split(run.measure.profile, rules))
        .collect::<Result<Vec<_>>>()?;
    let is_comparable = |&key: &usize| {
        let is_measured = splits
            .iter()
            .all(|split| split.activity(names[key]).is_none_or(|activity| activity.measured));
        is_measured && weights.iter().any(|of_run| of_run[key] > 0.0)
    };
    let row = |key: usize| ActivityChange {
        name: names[key].to_owned(),
        change: change(runs, verdicts[key], |run, _| weights[run][key]),
    };
    let rows: Vec<_> = (0..names.len()).filter(is_comparable).map(row).collect();
    Ok(if rows.len() > 1 { rows } else { Vec::new() })
}

fn notes(runs: &Runs<'_>, noise: &Noise<'_>) -> Vec<String> {
    let mut notes: IndexSet<String> = runs.notes.iter().cloned().collect();
    // What a run says of itself seldom differs from the first of its side, and would fill the
    // screen.
    for (side, label) in [(false, "before"), (true, "after")] {
        let Some(run) = runs.runs.iter().find(|run| run.is_after == side) else { continue };
        let of_run = run
            .measure
            .notes()
            .into_iter()
            .chain(Sampling::of(&run.measure).and_then(|sampling| sampling.note()));
        for note in of_run {
            let both = side && notes.shift_remove(&format!("before: {note}"));
            notes.insert(if both { note } else { format!("{label}: {note}") });
        }
    }
    let allowance = crate::words::percent(noise.allowance);
    if noise.is_measured {
        notes.insert(format!(
            "significance allows for the spread between the runs: {allowance} between two, or a \
             function's own if that is more"
        ));
    } else if runs.metric().basis != Basis::Exact {
        notes.insert(format!(
            "significance assumes that a function varies by {allowance} between runs; give \
             several runs a side to measure that"
        ));
    }
    if !noise.is_scale_robust {
        notes.insert(
            "fewer than three functions are well sampled on both sides, so shares of the totals \
             are compared: one function's growth shows as a fall in the others"
                .to_owned(),
        );
    }
    notes.into_iter().collect()
}
