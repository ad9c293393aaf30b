//! What changed, beyond noise?

mod activities;
mod allocation;
mod answer;
mod estimate;
pub(crate) mod faults;
mod findings;
mod function;
mod inlining;
mod jit_counts;
mod machine;
mod merged_tree;
mod noise;
mod notes;
mod regression;
mod rows;
mod runs;
mod spread;
mod time;
mod totals;
mod weights;
mod work;

use jitlens_model::{Error, Result};

use crate::Study;
pub use answer::{ActivityChange, Change, Diff, FunctionChange};
pub use faults::{Fault, FaultKind};
pub use findings::FindingChanges;
use inlining::Calls;
pub use jit_counts::CountChange;
use machine::Machine;
pub use merged_tree::{DiffNode, DiffTree};
use noise::{Keys, Noise, Verdict};
use rows::{Charge, Rows};
use runs::{Run, Runs};
pub use time::{TimeChange, Times};
use work::Footing;
pub use work::Work;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How much a function's weight differs between two runs, in place of the default or the
    /// measured figure.
    pub allowance: Option<f64>,
    /// What the runs are, in place of what their files tell.
    pub work: Option<Work>,
}

/// Each study is one run.
pub fn diff(before: &[&Study], after: &[&Study], options: &Options) -> Result<Diff> {
    Comparison::new(before, after, options)?.diff()
}

/// Two sets of runs, matched and tested once for both the table and the picture.
pub struct Comparison<'a> {
    before: &'a [&'a Study],
    after: &'a [&'a Study],
    times: Option<Times>,
    /// `None` if only times and the JIT's counts can be compared.
    stacks: Option<Tested<'a>>,
    notes: Vec<String>,
}

struct Tested<'a> {
    runs: Runs<'a>,
    rows: Rows,
    noise: Noise,
    /// For each row.
    verdicts: Vec<Verdict>,
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a [&'a Study], after: &'a [&'a Study], options: &Options) -> Result<Self> {
        if before.is_empty() || after.is_empty() {
            return Err(Error::usage("a diff needs a run on each side"));
        }
        let machine = Machine::new(before, after);
        let mut comparison = Self { before, after, times: None, stacks: None, notes: Vec::new() };
        if options.work != Some(Work::Windows) {
            comparison.times = time::compare(before, after, &machine, &mut comparison.notes);
        }
        let profiles = before.iter().chain(after).map(|study| study.profile());
        let has_other = comparison.times.is_some() || profiles.clone().all(|it| it.has_jit());
        if has_other && !profiles.clone().all(|it| it.has_stacks()) {
            return Ok(comparison);
        }
        let runs = Runs::new(before, after)?;
        let rows = Rows::new(&runs, if runs.is_cpu_time { Charge::Own } else { Charge::Running });
        let footing = Footing::new(&runs, &machine, options.work);
        let noise = Noise::new(&runs, &rows.weights, footing, options.allowance);
        let verdicts = test_rows(&runs, &rows, &noise);
        comparison.stacks = Some(Tested { runs, rows, noise, verdicts });
        Ok(comparison)
    }

    pub fn diff(&self) -> Result<Diff> {
        let mut diff = self.without_findings()?;
        diff.findings = findings::compare(self.before, self.after, &diff.activities);
        Ok(diff)
    }

    /// Examining every run takes time, and a gate has no use for it.
    pub(crate) fn without_findings(&self) -> Result<Diff> {
        let mut diff = Diff {
            runs: [self.before.len(), self.after.len()],
            work: self.times.map(|_| Work::Same),
            time: self.times,
            metric: None,
            total: None,
            scale: 1.0,
            allowance: 0.0,
            functions: Vec::new(),
            by_own: false,
            totals: Vec::new(),
            activities: Vec::new(),
            jit: jit_counts::compare(self.before, self.after),
            findings: FindingChanges::default(),
            faults: [faults::of_side(self.before), faults::of_side(self.after)].concat(),
            notes: self.notes.clone(),
        };
        if let Some(tested) = &self.stacks {
            tested.fill(&mut diff)?;
        }
        notes::add_on_inputs(&mut diff, self.before, self.after);
        Ok(diff)
    }

    /// Fails if a run has no stacks.
    pub fn tree(&self) -> Result<DiffTree> {
        let Some(Tested { runs, rows, noise, verdicts }) = &self.stacks else {
            let mut studies = self.before.iter().chain(self.after);
            return Err(studies.find_map(|it| it.measure().err()).expect("a run has no stacks"));
        };
        // The graph has every frame, so it needs a verdict on the library's too.
        let verdicts = match rows.charge {
            Charge::Running => verdicts.clone(),
            Charge::Own => test_rows(runs, &Rows::new(runs, Charge::Running), noise),
        };
        let names = runs.functions.iter().map(|function| function.name.clone());
        Ok(DiffTree {
            metric: runs.metric.clone(),
            scale: noise.footing.scale(runs),
            functions: names.zip(verdicts.iter().map(|verdict| verdict.is_significant)).collect(),
            nodes: merged_tree::nodes(runs),
            notes: notes::on_stacks(runs, noise),
        })
    }
}

fn test_rows(runs: &Runs<'_>, rows: &Rows, noise: &Noise) -> Vec<Verdict> {
    let keys = Keys::new(runs.functions.len(), |activity| rows.of_activity(activity));
    let mut verdicts =
        noise.test(runs, &rows.weights, keys, |run, it| Some(rows.of_sample(run, it)));
    inlining::confirm_by_hosts(&mut verdicts, runs, rows, noise);
    if runs.is_cpu_time {
        let calls = Calls::new(runs, rows);
        for row in 0..runs.functions.len() {
            let Verdict { effect, is_significant, .. } = verdicts[row];
            verdicts[row].is_significant =
                is_significant && !inlining::has_only_moved(row, effect, &calls, true, &verdicts);
        }
        inlining::confirm_by_totals(&mut verdicts, runs, rows, noise);
        if let Some(row) = rows.of_activity(weights::MISSED) {
            noise.confirm_missed(runs, &mut verdicts[row]);
        }
    }
    verdicts
}

impl Tested<'_> {
    fn fill(&self, diff: &mut Diff) -> Result<()> {
        let Self { runs, rows, noise, verdicts } = self;
        diff.activities = activities::compare(runs, noise)?;
        let luck = diff.luck_in_compiling();
        let mut total = noise.test_total(runs);
        if let Some(Times { cpu, .. }) = diff.time.as_mut().filter(|_| runs.is_cpu_time) {
            cpu.significant = cpu.is_significant_beyond(luck);
            total.is_significant = cpu.significant;
        }
        diff.work = Some(noise.footing.work);
        diff.total = Some(total.change(runs, Run::total));
        diff.metric = Some(runs.metric.clone());
        diff.scale = noise.footing.scale(runs);
        diff.allowance = noise.allowance;
        diff.functions = self.functions();
        diff.by_own = rows.charge == Charge::Own;
        diff.totals = totals::compare(runs, rows, verdicts, noise);
        diff.notes.extend(notes::on_stacks(runs, noise));
        diff.notes.extend(notes::on_rows(&diff.functions, noise));
        diff.notes.extend(notes::on_bytes(&diff.functions, &diff.totals));
        Ok(())
    }

    fn functions(&self) -> Vec<FunctionChange> {
        let Self { runs, rows, noise, verdicts } = self;
        let mut changes = Vec::new();
        for (row, (function, verdict)) in rows.names.iter().zip(verdicts).enumerate() {
            if runs.all.iter().all(|run| rows.weight(run, row) == 0.0) {
                continue;
            }
            let change = verdict.change(runs, |run| rows.weight(run, row));
            // Against the totals alone, a function's share also rises when another gets cheaper.
            let has_grown = noise.footing.is_scale_robust
                || change.after.as_f64() > change.before.as_f64() * (1.0 + noise.allowance);
            changes.push(FunctionChange {
                name: function.name.clone(),
                change,
                regression: change.significant && verdict.effect > 0.0 && has_grown,
                members: function.members,
                rests_on_bytes: change.significant && verdict.rests_on_bytes,
            });
        }
        changes.sort_by(|a, b| {
            let significant_first = b.change.significant.cmp(&a.change.significant);
            let larger_first = b.change.effect.abs().total_cmp(&a.change.effect.abs());
            significant_first.then(larger_first).then_with(|| a.name.name.cmp(&b.name.name))
        });
        changes
    }
}
