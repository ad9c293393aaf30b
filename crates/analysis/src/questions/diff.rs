//! What changed, beyond noise?

mod activities;
mod answer;
mod inlining;
mod jit_counts;
mod merged_tree;
mod noise;
mod runs;

use indexmap::IndexSet;
use jitlens_model::{Basis, Error, Result, Topic};

use crate::stats::Sampling;
use crate::{Study, words};
pub use answer::{ActivityChange, Change, Diff, FunctionChange};
pub use jit_counts::CountChange;
pub use merged_tree::{DiffNode, DiffTree};
use noise::{Noise, Verdict};
use runs::{Run, Runs, Side};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How much a function's weight differs between two runs, in place of the default or the
    /// measured figure.
    pub allowance: Option<f64>,
}

/// Each study is one run.
pub fn diff(before: &[&Study], after: &[&Study], options: &Options) -> Result<Diff> {
    Comparison::new(before, after, options)?.diff()
}

/// Two sets of runs, matched and tested once for both the table and the picture.
pub struct Comparison<'a> {
    before: &'a [&'a Study],
    after: &'a [&'a Study],
    /// `None` if only the JIT's counts can be compared.
    stacks: Option<Tested<'a>>,
}

struct Tested<'a> {
    runs: Runs<'a>,
    noise: Noise,
    /// For each function.
    verdicts: Vec<Verdict>,
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a [&'a Study], after: &'a [&'a Study], options: &Options) -> Result<Self> {
        if before.is_empty() || after.is_empty() {
            return Err(Error::usage("a diff needs a run on each side"));
        }
        let profiles = before.iter().chain(after).map(|study| study.profile());
        if profiles.clone().all(|it| it.has_jit()) && !profiles.clone().all(|it| it.has_stacks()) {
            return Ok(Self { before, after, stacks: None });
        }
        let runs = Runs::new(before, after)?;
        let noise = Noise::new(&runs, options.allowance);
        let weights: Vec<&[f64]> = runs.all.iter().map(|run| run.own.as_slice()).collect();
        let mut verdicts = noise.test(&runs, &weights, |run, it| run.function_of_stack(it.stack));
        inlining::confirm(&mut verdicts, &runs, &noise);
        Ok(Self { before, after, stacks: Some(Tested { runs, noise, verdicts }) })
    }

    pub fn diff(&self) -> Result<Diff> {
        let mut diff = Diff {
            runs: [self.before.len(), self.after.len()],
            metric: None,
            total: None,
            scale: 1.0,
            allowance: 0.0,
            functions: Vec::new(),
            activities: Vec::new(),
            jit: jit_counts::compare(self.before, self.after),
            notes: Vec::new(),
        };
        match &self.stacks {
            Some(tested) => tested.fill(&mut diff)?,
            None => {
                let note = "not all inputs have stacks, so only the JIT's counts are compared";
                diff.notes.push(note.to_owned());
            }
        }
        let mut of_logs = IndexSet::new();
        for profile in self.before.iter().chain(self.after).map(|study| study.profile()) {
            // The notes on stacks tell of the selection already.
            of_logs.extend(match self.stacks {
                Some(_) => profile.file_notes_on(&[Topic::Jit]),
                None => profile.notes_on(&[Topic::Jit]),
            });
        }
        diff.notes.extend(of_logs);
        Ok(diff)
    }

    /// Fails if a run has no stacks.
    pub fn tree(&self) -> Result<DiffTree> {
        let Some(Tested { runs, noise, verdicts }) = &self.stacks else {
            let mut studies = self.before.iter().chain(self.after);
            return Err(studies.find_map(|it| it.measure().err()).expect("a run has no stacks"));
        };
        let names = runs.functions.iter().map(|function| function.name.clone());
        Ok(DiffTree {
            metric: runs.metric().clone(),
            scale: noise.scale(runs),
            functions: names.zip(verdicts.iter().map(|verdict| verdict.is_significant)).collect(),
            nodes: merged_tree::nodes(runs),
            notes: notes(runs, noise),
        })
    }
}

impl Tested<'_> {
    fn fill(&self, diff: &mut Diff) -> Result<()> {
        let Self { runs, noise, .. } = self;
        let effect = runs.mean(Side::After, Run::total) - runs.mean(Side::Before, Run::total);
        let verdict = Verdict { effect, is_significant: noise.total_has_changed(runs) };
        diff.total = Some(verdict.change(runs, Run::total));
        diff.metric = Some(runs.metric().clone());
        diff.scale = noise.scale(runs);
        diff.allowance = noise.allowance;
        diff.functions = self.functions();
        diff.activities = activities::compare(runs, noise)?;
        diff.notes = notes(runs, noise);
        if noise.is_scale_robust
            && let Some(row) = diff.functions.iter().find(|row| has_only_lagged(&row.change, noise))
        {
            diff.notes.push(format!(
                "`{}` fell only against the others: if both sides did the same work, it is they \
                 that grew",
                row.name.readable()
            ));
        }
        Ok(())
    }

    fn functions(&self) -> Vec<FunctionChange> {
        let Self { runs, noise, verdicts } = self;
        let mut rows = Vec::new();
        for (index, (function, verdict)) in runs.functions.iter().zip(verdicts).enumerate() {
            if runs.all.iter().all(|run| run.own[index] == 0.0) {
                continue;
            }
            let change = verdict.change(runs, |run| run.own[index]);
            // Against the totals alone, a function's share also rises when another gets cheaper.
            let has_grown = noise.is_scale_robust
                || change.after.as_f64() > change.before.as_f64() * (1.0 + noise.allowance);
            rows.push(FunctionChange {
                name: function.name.clone(),
                change,
                regression: change.significant && verdict.effect > 0.0 && has_grown,
                members: function.members,
            });
        }
        rows.sort_by(|a, b| {
            let significant_first = b.change.significant.cmp(&a.change.significant);
            let larger_first = b.change.effect.abs().total_cmp(&a.change.effect.abs());
            significant_first.then(larger_first).then_with(|| a.name.name.cmp(&b.name.name))
        });
        rows
    }
}

/// Whether a weight fell against the scale, and not by itself.
fn has_only_lagged(change: &Change, noise: &Noise) -> bool {
    change.significant
        && change.effect < 0.0
        && change.after.as_f64() >= change.before.as_f64() * (1.0 - noise.allowance)
}

fn notes(runs: &Runs<'_>, noise: &Noise) -> Vec<String> {
    let mut notes: IndexSet<String> = runs.notes.iter().cloned().collect();
    let (before, after) = (notes_of_side(runs, Side::Before), notes_of_side(runs, Side::After));
    for note in before.iter().filter(|note| !after.contains(note)) {
        notes.insert(format!("before: {note}"));
    }
    for note in after {
        notes.insert(if before.contains(&note) { note } else { format!("after: {note}") });
    }
    let allowance = words::percent(noise.allowance);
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
        let note = "fewer than three functions are well sampled on both sides, so shares of the \
                    totals are compared: one function's growth shows as a fall in the others";
        notes.insert(note.to_owned());
    }
    notes.into_iter().collect()
}

/// What a run says of itself seldom differs from the first of its side, and would fill the screen.
fn notes_of_side(runs: &Runs<'_>, side: Side) -> Vec<String> {
    let first = &runs.side(side)[0];
    let mut notes = first.measure.notes();
    notes.extend(first.sampling.as_ref().and_then(Sampling::note));
    notes
}
