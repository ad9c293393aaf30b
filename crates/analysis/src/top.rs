//! Which functions are hot?

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jitlens_model::{Amount, Column, Error, FrameId, Metric, Profile, Result};
use serde::Serialize;

use crate::groups::{By, Groups, Name};
use crate::measure::Measure;
use crate::walk::Children;

/// Functions by their own weight, heaviest first.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Top {
    /// What the weights measure.
    pub metric: Metric,
    /// The weight of all samples. The rows' own weights add up to it.
    pub total: Amount,
    /// What the rows are.
    pub by: By,
    /// Ties sort by total, then by name.
    pub functions: Vec<TopRow>,
    /// How many more rows there are, if only the first were asked for.
    pub omitted: usize,
    /// The limits of this answer.
    pub notes: Vec<String>,
}

/// One function, or one line, file, module or thread.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TopRow {
    /// What the row stands for.
    #[serde(flatten)]
    pub name: Name,
    /// The weight of the samples in which it was running.
    #[serde(rename = "self")]
    pub own: Amount,
    /// The weight of the samples in which it was on the stack. Recursion counts once.
    pub total: Amount,
    /// The tiers that it was seen at, lowest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<TierWeight>,
}

/// A function's own weight at one tier.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TierWeight {
    /// The VM's label for the tier.
    pub tier: String,
    /// The weight of the samples in which it was running at that tier.
    #[serde(rename = "self")]
    pub own: Amount,
}

/// Raw weights for each group.
pub struct GroupWeights {
    pub own: Vec<u64>,
    pub total: Vec<u64>,
    /// Whether each frame is on a stack that has weight.
    is_seen: Column<FrameId, bool>,
}

impl GroupWeights {
    pub fn new(measure: &Measure<'_>, groups: &Groups<'_>) -> Self {
        let profile = measure.profile;
        let group_of = |stack| groups.of_frame[profile.stacks[stack].frame] as usize;
        let totals = measure.total_by_stack();
        let total = Children::new(profile, &totals)
            .once_a_stack(&totals, groups.count(), |id| Some(group_of(id)));
        let mut is_seen = profile.frames.map(|_| false);
        profile.stacks.iter().for_each(|(id, stack)| is_seen[stack.frame] |= totals[id] > 0);
        Self { own: Self::own(measure, groups), total, is_seen }
    }

    pub(crate) fn own(measure: &Measure<'_>, groups: &Groups<'_>) -> Vec<u64> {
        let mut own = vec![0; groups.count()];
        for (sample, weight) in measure.samples() {
            own[groups.of_frame[measure.profile.stacks[sample.stack].frame] as usize] += weight;
        }
        own
    }

    /// As [`GroupWeights::new`] for functions, but with a call graph's own totals in place of
    /// estimated stacks'.
    pub fn of_functions(measure: &Measure<'_>, groups: &Groups<'_>) -> Self {
        let mut weights = Self::new(measure, groups);
        if let Some(graphs) = measure.graphs() {
            let group_of = groups.of_functions();
            let mut exact = vec![0u64; groups.count()];
            for &(function, total) in graphs.iter().flat_map(|graph| &graph.totals) {
                if let Some(group) = group_of[function] {
                    exact[group as usize] =
                        exact[group as usize].saturating_add(total).min(measure.total);
                }
            }
            weights.total =
                exact.into_iter().zip(&weights.own).map(|(exact, &own)| exact.max(own)).collect();
        }
        weights
    }
}

/// The first `most` rows, or all.
pub fn top(profile: &Profile, by: By, most: Option<usize>) -> Result<Top> {
    let measure = Measure::of(profile)?;
    let mut notes = measure.notes();
    let (functions, count) =
        if by == By::Thread { threads(&measure, most)? } else { frames(&measure, by, most) };
    let is_known = match by {
        By::Line => profile.frames.values().any(|frame| frame.line.is_some()),
        By::File => profile.functions.values().any(|function| function.file.is_some()),
        By::Module => profile.functions.values().any(|function| function.module.is_some()),
        By::Function | By::Thread => true,
    };
    if !is_known {
        let what = if by == By::Line {
            "the line that was running"
        } else if by == By::File {
            "source files"
        } else {
            "modules"
        };
        notes.push(format!("the input does not record {what}"));
    }
    let (metric, total, omitted) =
        (measure.metric.clone(), measure.amount(measure.total), count - functions.len());
    Ok(Top { metric, total, by, functions, omitted, notes })
}

fn frames(measure: &Measure<'_>, by: By, most: Option<usize>) -> (Vec<TopRow>, usize) {
    let profile = measure.profile;
    let groups = Groups::new(profile, by);
    let weights = if by == By::Function { GroupWeights::of_functions } else { GroupWeights::new }(
        measure, &groups,
    );
    let mut order: Vec<usize> =
        (0..groups.count()).filter(|&group| weights.total[group] > 0).collect();
    order.sort_unstable_by_key(|&group| {
        (Reverse((weights.own[group], weights.total[group])), group)
    });

    let mut tiers = BTreeMap::new();
    if matches!(by, By::Function | By::Line) && !profile.tiers.is_empty() {
        let mut by_frame = weights.is_seen.map(|&is_seen| is_seen.then_some(0));
        for (sample, weight) in measure.samples() {
            *by_frame[profile.stacks[sample.stack].frame].get_or_insert(0) += weight;
        }
        for (id, frame) in profile.frames.iter() {
            if let (Some(tier), Some(weight)) = (frame.tier, by_frame[id]) {
                let key = (
                    groups.of_frame[id] as usize,
                    profile.tiers[tier].rank,
                    profile.tier_label(tier),
                );
                *tiers.entry(key).or_insert(0) += weight;
            }
        }
    }
    let row = |&group: &usize| TopRow {
        name: groups.name(group as u32),
        own: measure.amount(weights.own[group]),
        total: measure.amount(weights.total[group]),
        tiers: (tiers.range((group, 0, "")..(group + 1, 0, "")))
            .map(|(&(.., tier), &own)| TierWeight {
                tier: tier.to_owned(),
                own: measure.amount(own),
            })
            .collect(),
    };
    (order.iter().take(most.unwrap_or(usize::MAX)).map(row).collect(), order.len())
}

fn threads(measure: &Measure<'_>, most: Option<usize>) -> Result<(Vec<TopRow>, usize)> {
    let profile = measure.profile;
    if profile.threads.is_empty() {
        return Err(Error::missing(format!(
            "{} does not record threads",
            profile.describe_sources()
        ))
        .with_help("if its first frames are threads, `jitlens tree --depth 1` lists them"));
    }
    let mut by_name = BTreeMap::new();
    for (sample, weight) in measure.samples() {
        let name = profile.text(sample.thread.map(|thread| profile.threads[thread].name));
        *by_name.entry(name.unwrap_or("[no thread]")).or_insert(0) += weight;
    }
    let mut threads = Vec::from_iter(by_name);
    threads.sort_by_key(|&(_, weight)| Reverse(weight));
    let row = |&(name, weight): &(&str, u64)| {
        let weight = measure.amount(weight);
        TopRow { name: Name::new(name), own: weight, total: weight, tiers: Vec::new() }
    };
    Ok((threads.iter().take(most.unwrap_or(usize::MAX)).map(row).collect(), threads.len()))
}
