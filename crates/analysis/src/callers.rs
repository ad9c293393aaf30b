//! Who calls this one function, and what does it call?

use std::cmp::Reverse;

use jitlens_model::{Amount, Error, FunctionKind, Metric, Profile, Result, StackId, Symbol};
use jitlens_vm::demangle::demangle;
use jitlens_vm::key::FunctionKey;
use serde::Serialize;

use crate::groups::{By, Groups, Name};
use crate::measure::Measure;
use crate::top::GroupWeights;
use crate::walk::Children;

#[derive(Clone, Debug, Serialize)]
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
pub struct Subject {
    #[serde(flatten)]
    pub name: Name,
    #[serde(rename = "self")]
    pub own: Amount,
    pub total: Amount,
}

#[derive(Clone, Debug, Serialize)]
pub struct Neighbour {
    #[serde(flatten)]
    pub name: Name,
    /// The weight of the samples that have this call on their stack.
    pub value: Amount,
}

pub fn callers(profile: &Profile, name: &str) -> Result<Callers> {
    let measure = Measure::of(profile)?;
    let groups = Groups::new(profile, By::Function);
    let weights = GroupWeights::of_functions(&measure, &groups);
    let mut found = find(&groups, &weights, name);
    found.sort_by_key(|&group| Reverse(weights.total[group as usize]));
    let Some((&subject, others)) = found.split_first() else {
        return Err(Error::missing(format!(
            "no function with samples is called `{name}`, or has that in its name"
        ))
        .with_help("`jitlens top --limit 0` lists the functions"));
    };

    let mut notes = measure.notes();
    if !others.is_empty() {
        let next = groups.name(others[0]);
        notes.push(format!(
            "`{name}` matches {} functions; this is the heaviest, and `{}` the next",
            found.len(),
            next.readable()
        ));
    }
    let neighbours = |weights: Vec<u64>| {
        let mut rows: Vec<_> = (0..).zip(weights).filter(|&(_, weight)| weight > 0).collect();
        rows.sort_by_key(|&(_, weight)| Reverse(weight));
        rows.into_iter()
            .map(|(group, weight)| Neighbour {
                name: groups.name(group),
                value: measure.amount(weight),
            })
            .collect()
    };
    let [callers, callees] = calls(&measure, &groups, subject).map(neighbours);
    let [own, total] =
        [&weights.own, &weights.total].map(|weights| measure.amount(weights[subject as usize]));
    let function = Subject { name: groups.name(subject), own, total };
    Ok(Callers {
        metric: measure.metric.clone(),
        total: measure.amount(measure.total),
        function,
        callers,
        callees,
        notes,
    })
}

/// The groups of exactly this name; else those that end in it, however it is spelled; else those
/// that contain it.
fn find(groups: &Groups<'_>, weights: &GroupWeights, wanted: &str) -> Vec<u32> {
    let path =
        |name: &str| format!(".{}", FunctionKey::new(Symbol::new(name, FunctionKind::Native)).path);
    let (wanted_path, wanted_part) = (path(wanted), wanted.to_lowercase());
    let tests: [&dyn Fn(&str) -> bool; 3] = [
        &|name| name == wanted || demangle(name) == wanted,
        &|name| wanted_path.len() > 1 && path(name).ends_with(&wanted_path),
        &|name| demangle(name).to_lowercase().contains(&wanted_part),
    ];
    let sampled = (0..groups.count() as u32).filter(|&group| weights.total[group as usize] > 0);
    let matches = tests
        .iter()
        .map(|test| sampled.clone().filter(|&group| test(groups.spelling(group))).collect());
    matches.into_iter().find(|found: &Vec<u32>| !found.is_empty()).unwrap_or_default()
}

/// For each group, the weight of its calls to `subject`, then of `subject`'s calls to it.
fn calls(measure: &Measure<'_>, groups: &Groups<'_>, subject: u32) -> [Vec<u64>; 2] {
    let other_end = |near: u32, far: u32| (near == subject).then_some(far as usize);
    if let Some(graphs) = measure.graphs() {
        let group_of = groups.of_functions();
        let mut sums = [vec![0u64; groups.count()], vec![0; groups.count()]];
        for call in graphs.iter().flat_map(|graph| &graph.calls) {
            let Some((caller, callee)) = group_of[call.caller].zip(group_of[call.callee]) else {
                continue;
            };
            for (sums, other) in
                sums.iter_mut().zip([other_end(callee, caller), other_end(caller, callee)])
            {
                if let Some(other) = other {
                    // Calls inside a cycle count the same cost again and again.
                    sums[other] = sums[other].saturating_add(call.cost).min(measure.total);
                }
            }
        }
        return sums;
    }
    let stacks = &measure.profile.stacks;
    let group = |stack: StackId| groups.of_frame[stacks[stack].frame];
    let totals = measure.total_by_stack();
    let children = Children::new(measure.profile, &totals);
    [
        children.once_a_stack(&totals, groups.count(), |id| {
            other_end(group(id), group(stacks[id].parent?))
        }),
        children.once_a_stack(&totals, groups.count(), |id| {
            other_end(group(stacks[id].parent?), group(id))
        }),
    ]
}
