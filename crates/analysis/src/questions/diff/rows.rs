//! Divides each run's weight among the rows of a table, so that a run's rows sum to its total.

use indexmap::IndexSet;
use jitlens_model::{Sample, StackId};

use super::runs::{Matched, Run, Runs};
use super::weights::{MISSED, OTHER_PROCESSES};
use crate::stacks::groups::Name;

/// Who is charged for a sample.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Charge {
    /// The function that was running.
    Running,
    /// The nearest function of the user's own.
    Own,
}

/// The first rows are the functions of [`Runs`]. The others are activities outside any function.
pub(super) struct Rows {
    pub(super) charge: Charge,
    pub(super) names: Vec<Matched>,
    /// For each run, the weight of each row.
    pub(super) weights: Vec<Vec<f64>>,
    /// For each run, the row of each of its activities.
    of_activities: Vec<Vec<usize>>,
}

impl Rows {
    pub(super) fn new(runs: &Runs<'_>, charge: Charge) -> Self {
        let mut activities: IndexSet<&str> = IndexSet::new();
        let mut row_of = |activity| runs.functions.len() + activities.insert_full(activity).0;
        let (mut of_activities, mut unsampled) = (Vec::new(), Vec::new());
        for run in &runs.all {
            if charge == Charge::Own {
                let names = run.study.classifier().activities();
                of_activities.push(names.into_iter().map(&mut row_of).collect());
            }
            for (activity, time) in &run.weights.unsampled {
                unsampled.push((run.index, row_of(activity), *time));
            }
        }
        let mut names = runs.functions.clone();
        names.extend(activities.into_iter().map(|it| Matched { name: name_of(it), members: 1 }));

        let mut rows = Self { charge, names, weights: Vec::new(), of_activities };
        for run in &runs.all {
            let mut weights = vec![0.0; rows.names.len()];
            for (sample, weight) in run.samples() {
                weights[rows.of_sample(run, sample)] += weight;
            }
            rows.weights.push(weights);
        }
        for (run, row, time) in unsampled {
            rows.weights[run][row] += time;
        }
        rows
    }

    pub(super) fn of_sample(&self, run: &Run<'_>, sample: &Sample) -> usize {
        match self.charged_part(run, sample.stack) {
            Some(stack) => run.function_of_stack(stack),
            None => self.of_activities[run.index][run.study.classifier().of_sample(sample)],
        }
    }

    /// The part of a stack that ends at the function which is charged for it, if any is.
    pub(super) fn charged_part(&self, run: &Run<'_>, stack: StackId) -> Option<StackId> {
        match self.charge {
            Charge::Running => Some(stack),
            Charge::Own => run.study.ownership().nearest_own(stack),
        }
    }

    /// The row of an activity's time outside any function.
    pub(super) fn of_activity(&self, activity: &str) -> Option<usize> {
        let name = name_of(activity).name;
        self.names.iter().rposition(|row| row.name.name == name)
    }

    pub(super) fn weight(&self, run: &Run<'_>, row: usize) -> f64 {
        self.weights[run.index][row]
    }
}

fn name_of(activity: &str) -> Name {
    Name::new(&match activity {
        MISSED => "[missed by the samples]".to_owned(),
        OTHER_PROCESSES => format!("[{activity}]"),
        _ => format!("[{activity}, outside your code]"),
    })
}
