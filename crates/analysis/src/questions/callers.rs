//! Who calls this one function, and what does it call?

use std::cmp::Reverse;

use jitlens_link::Query;
use jitlens_model::graph::CallGraph;
use jitlens_model::{Amount, Error, Metric, Result, StackId};
use serde::Serialize;

use crate::Study;
use crate::stacks::group_weights::GroupWeights;
use crate::stacks::groups::{Groups, Name};
use crate::stacks::measure::Measure;
use crate::stacks::walk::Children;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Callers {
    pub metric: Metric,
    pub total: Amount,
    pub function: Subject,
    /// Heaviest first. With recursion a sample can count for several, so they may add up to more
    /// than the function.
    pub callers: Vec<Neighbour>,
    pub callees: Vec<Neighbour>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Subject {
    #[serde(flatten)]
    pub name: Name,
    #[serde(rename = "self")]
    pub own: Amount,
    pub total: Amount,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Neighbour {
    #[serde(flatten)]
    pub name: Name,
    /// The weight of the samples that have this call on their stack.
    pub value: Amount,
}

pub fn callers(study: &Study, name: &str) -> Result<Callers> {
    let (measure, groups) = (study.measure()?, study.functions());
    let weights = GroupWeights::of_functions(measure, groups);
    let found = find(study, &weights, name);
    let Some(&subject) = found.first() else {
        let message =
            format!("no function with samples is called `{name}`, or has that in its name");
        return Err(
            Error::missing(message).with_help("`jitlens top --limit 0` lists the functions")
        );
    };

    let mut notes = measure.notes();
    if let Some(&next) = found.get(1) {
        let (count, next) = (found.len(), groups.name(next));
        notes.push(format!(
            "`{name}` matches {count} functions; this is the heaviest, and `{}` the next",
            next.readable()
        ));
    }
    let calls = match measure.graphs() {
        Some(graphs) => Calls::in_graphs(&graphs, measure, groups, subject),
        None => Calls::in_stacks(measure, groups, subject as usize),
    };
    Ok(Callers {
        metric: measure.metric.clone(),
        total: measure.amount(measure.total),
        function: Subject {
            name: groups.name(subject),
            own: measure.amount(weights.own[subject as usize]),
            total: measure.amount(weights.total[subject as usize]),
        },
        callers: neighbours(measure, groups, calls.from),
        callees: neighbours(measure, groups, calls.to),
        notes,
    })
}

/// The groups with samples that the name matches most closely, heaviest first.
fn find(study: &Study, weights: &GroupWeights, name: &str) -> Vec<u32> {
    let group_of = study.functions().of_functions();
    let total = |group: u32| weights.total[group as usize];
    let sampled = group_of.iter().filter(|(_, group)| group.is_some_and(|group| total(group) > 0));
    let found = Query::new(name).closest(study.profile(), sampled.map(|(function, _)| function));
    let Some((_, functions)) = found else { return Vec::new() };
    let mut groups: Vec<u32> = functions.into_iter().filter_map(|it| group_of[it]).collect();
    groups.sort_unstable_by_key(|&group| (Reverse(total(group)), group));
    groups.dedup();
    groups
}

/// The weight of the calls between the subject and each group.
struct Calls {
    /// From each group to the subject.
    from: Vec<u64>,
    /// From the subject to each group.
    to: Vec<u64>,
}

impl Calls {
    fn in_stacks(measure: &Measure, groups: &Groups, subject: usize) -> Self {
        let (profile, totals) = (measure.profile(), measure.total_by_stack());
        let children = Children::new(profile, totals);
        let caller = |stack: StackId| profile.stacks[stack].parent.map(|it| groups.of_stack(it));
        let from = children.once_a_stack(totals, groups.count(), |stack| {
            if groups.of_stack(stack) == subject { caller(stack) } else { None }
        });
        let to = children.once_a_stack(totals, groups.count(), |stack| {
            if caller(stack) == Some(subject) { Some(groups.of_stack(stack)) } else { None }
        });
        Self { from, to }
    }

    fn in_graphs(graphs: &[&CallGraph], measure: &Measure, groups: &Groups, subject: u32) -> Self {
        let group_of = groups.of_functions();
        let mut calls = Self { from: vec![0; groups.count()], to: vec![0; groups.count()] };
        // Calls inside a cycle count the same cost again and again, so a sum can pass the total.
        let add = |sum: &mut u64, cost: u64| *sum = sum.saturating_add(cost).min(measure.total);
        for call in graphs.iter().flat_map(|graph| &graph.calls) {
            let (Some(caller), Some(callee)) = (group_of[call.caller], group_of[call.callee])
            else {
                continue;
            };
            if callee == subject {
                add(&mut calls.from[caller as usize], call.cost);
            }
            if caller == subject {
                add(&mut calls.to[callee as usize], call.cost);
            }
        }
        calls
    }
}

fn neighbours(measure: &Measure, groups: &Groups, weights: Vec<u64>) -> Vec<Neighbour> {
    let mut ranked: Vec<_> = (0..).zip(weights).filter(|&(_, weight)| weight > 0).collect();
    ranked.sort_by_key(|&(_, weight)| Reverse(weight));
    let mut rows = Vec::new();
    for (group, weight) in ranked {
        rows.push(Neighbour { name: groups.name(group), value: measure.amount(weight) });
    }
    rows
}
