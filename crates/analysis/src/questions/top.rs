//! Which functions are hot?

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jitlens_model::runtime::metrics;
use jitlens_model::{Amount, Error, Metric, Profile, Result, StackId, Topic, Unit};
use serde::Serialize;

use crate::Study;
use crate::stacks::group_weights::GroupWeights;
use crate::stacks::groups::{By, Groups, Name};
use crate::stacks::measure::Measure;
use crate::study::cpu::CpuSplit;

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

/// One function, or one line, class, package, file, module or thread.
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
    /// How often it was called, where the input counts that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<Amount>,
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

/// The first rows of a table, and how many it has in all.
struct Rows {
    first: Vec<TopRow>,
    count: usize,
}

/// The first `most` rows, or all.
pub fn top(study: &Study, by: By, most: Option<usize>) -> Result<Top> {
    let inlined = if by == By::Line { study.with_inlined_frames()? } else { None };
    let study = inlined.as_ref().unwrap_or(study);
    let allocated_classes = if by == By::Class { allocated_classes(study)? } else { None };
    let measure = match &allocated_classes {
        Some(measure) => measure,
        None => study.measure()?,
    };
    let most = most.unwrap_or(usize::MAX);
    let rows = match by {
        By::Thread => threads(measure, most)?,
        By::Function => {
            let groups = study.functions();
            let weights = GroupWeights::of_functions(measure, groups);
            frames(measure, groups, &weights, &weights_by_tier(measure, groups, Some), most)
        }
        By::Own => own_functions(study, measure, most),
        By::Class | By::MethodClass | By::Package => {
            let groups = study.groups(by);
            let mut weights = GroupWeights::new(measure, &groups);
            if allocated_classes.is_some() {
                // The classes of the methods that allocated are no rows of this table.
                weights.total.clone_from(&weights.own);
            }
            frames(measure, &groups, &weights, &Tiers::new(), most)
        }
        By::Line | By::File | By::Module => {
            let groups = study.groups(by);
            let mut tiers = Tiers::new();
            if by == By::Line {
                tiers = weights_by_tier(measure, &groups, Some);
            }
            frames(measure, &groups, &GroupWeights::new(measure, &groups), &tiers, most)
        }
    };
    let mut notes = measure.notes();
    notes.extend(study.cpu().and_then(CpuSplit::note_on_missed));
    if inlined.is_some() {
        let mut on_lines = study.profile().file_notes_on(&[Topic::Code]);
        on_lines.retain(|note| !notes.contains(note));
        notes.extend(on_lines);
    }
    if let Some(what) = unrecorded(study.profile(), by) {
        notes.push(format!("the input does not record {what}"));
    }
    if allocated_classes.is_some() {
        let note = "the rows are the classes of the objects; `--metric alloc --by method-class` \
                    gives those of the methods that allocated them";
        notes.push(note.to_owned());
    } else if by == By::Class && measure.metric.unit == Unit::Bytes {
        let note = "the input does not record the classes of the objects, so the rows are those \
                    of the code that allocated them";
        notes.push(note.to_owned());
    }
    Ok(Top {
        metric: measure.metric.clone(),
        total: measure.amount(measure.total),
        by,
        omitted: rows.count - rows.first.len(),
        functions: rows.first,
        notes,
    })
}

/// The allocated bytes by the objects' classes, if the study is of allocation and has those.
fn allocated_classes(study: &Study) -> Result<Option<Measure>> {
    let measure = study.measure()?;
    if ![metrics::ALLOC, metrics::ALLOC_CLASS].contains(&measure.metric.name.as_str()) {
        return Ok(None);
    }
    Ok(measure.sibling(metrics::ALLOC_CLASS).ok())
}

/// What the rows go by, if no frame has it.
fn unrecorded(profile: &Profile, by: By) -> Option<&'static str> {
    let mut functions = profile.functions.values();
    match by {
        By::Line if profile.frames.values().all(|frame| frame.line.is_none()) => {
            Some("the line that was running")
        }
        By::File if functions.all(|function| function.file.is_none()) => Some("source files"),
        By::Module if functions.all(|function| function.module.is_none()) => Some("modules"),
        _ => None,
    }
}

/// The user's functions, and a row for each activity that none of them called for.
fn own_functions(study: &Study, measure: &Measure, most: usize) -> Rows {
    let (groups, ownership) = (study.functions(), study.ownership());
    let activities = study.classifier().activities();
    let mut weights = GroupWeights::of_functions(measure, groups);
    let mut unowned = vec![0; activities.len()];
    weights.own.fill(0);
    for (sample, weight) in measure.samples() {
        match ownership.nearest_own(sample.stack) {
            Some(stack) => weights.own[groups.of_stack(stack)] += weight,
            None => unowned[study.classifier().of_sample(sample)] += weight,
        }
    }
    for (group, is_own) in study.own_functions().into_iter().enumerate() {
        // A call graph's total can be less than what its estimated stacks charge to a function.
        weights.total[group] =
            if is_own { weights.total[group].max(weights.own[group]) } else { 0 };
    }

    let tiers = weights_by_tier(measure, groups, |stack| ownership.nearest_own(stack));
    let mut rows = frames(measure, groups, &weights, &tiers, most);
    for (activity, weight) in activities.into_iter().zip(unowned).filter(|&(_, it)| it > 0) {
        let name = Name::new(&format!("[{activity}, outside your code]"));
        let weight = measure.amount(weight);
        rows.first.push(TopRow {
            name,
            own: weight,
            total: weight,
            calls: None,
            tiers: Vec::new(),
        });
        rows.count += 1;
    }
    rows.first.sort_by(|a, b| b.own.as_f64().total_cmp(&a.own.as_f64()));
    rows.first.truncate(most);
    rows
}

fn frames(
    measure: &Measure,
    groups: &Groups,
    weights: &GroupWeights,
    tiers: &Tiers<'_>,
    most: usize,
) -> Rows {
    let mut order: Vec<usize> = (0..groups.count()).filter(|&it| weights.total[it] > 0).collect();
    order.sort_unstable_by_key(|&it| (Reverse(weights.own[it]), Reverse(weights.total[it]), it));
    let calls = calls_by_function(measure, groups);
    let mut first = Vec::new();
    for &group in order.iter().take(most) {
        let mut row = TopRow {
            name: groups.name(group as u32),
            own: measure.amount(weights.own[group]),
            total: measure.amount(weights.total[group]),
            calls: calls.as_ref().map(|calls| Amount::new(calls[group], 0)),
            tiers: Vec::new(),
        };
        for (key, &own) in tiers.range(TierKey::first_of(group)..TierKey::first_of(group + 1)) {
            row.tiers.push(TierWeight { tier: key.label.to_owned(), own: measure.amount(own) });
        }
        first.push(row);
    }
    Rows { first, count: order.len() }
}

/// `None` unless the groups are functions, and the calls are counted beside another metric.
fn calls_by_function(measure: &Measure, groups: &Groups) -> Option<Vec<u64>> {
    let calls = measure.calls().filter(|_| groups.by == By::Function)?;
    Some(GroupWeights::own(&calls, groups))
}

/// Sorts a group's tiers together, lowest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TierKey<'a> {
    group: usize,
    rank: u8,
    label: &'a str,
}

impl TierKey<'_> {
    fn first_of(group: usize) -> Self {
        Self { group, rank: 0, label: "" }
    }
}

type Tiers<'a> = BTreeMap<TierKey<'a>, u64>;

/// The self weight at each tier that a group was seen at, even if only as a caller. `charged` gives
/// the part of a stack whose last frame gets its weight.
fn weights_by_tier<'a>(
    measure: &'a Measure,
    groups: &Groups,
    charged: impl Fn(StackId) -> Option<StackId>,
) -> Tiers<'a> {
    let profile = measure.profile();
    let mut tiers = BTreeMap::new();
    if profile.tiers.is_empty() {
        return tiers;
    }
    // `None` for a frame that is on no stack with weight.
    let mut by_frame = profile.frames.map(|_| None);
    let totals = measure.total_by_stack();
    for (id, stack) in profile.stacks.iter() {
        if totals[id] > 0 {
            by_frame[stack.frame] = Some(0);
        }
    }
    for (sample, weight) in measure.samples() {
        if let Some(stack) = charged(sample.stack) {
            *by_frame[profile.stacks[stack].frame].get_or_insert(0) += weight;
        }
    }
    for (id, frame) in profile.frames.iter() {
        if let (Some(tier), Some(weight)) = (frame.tier, by_frame[id]) {
            let group = groups.of_frame[id] as usize;
            let key =
                TierKey { group, rank: profile.tiers[tier].rank, label: profile.tier_label(tier) };
            *tiers.entry(key).or_insert(0) += weight;
        }
    }
    tiers
}

fn threads(measure: &Measure, most: usize) -> Result<Rows> {
    let profile = measure.profile();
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
    let mut first = Vec::new();
    for &(name, weight) in threads.iter().take(most) {
        let weight = measure.amount(weight);
        first.push(TopRow {
            name: Name::new(name),
            own: weight,
            total: weight,
            calls: None,
            tiers: Vec::new(),
        });
    }
    Ok(Rows { first, count: threads.len() })
}
