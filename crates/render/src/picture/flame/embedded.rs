//! The profile that a flame graph carries, so that reading it back loses no stack.

use std::collections::BTreeMap;

use jitlens_analysis::groups::Name;
use jitlens_analysis::measure::Measure;
use jitlens_model::graph::CallGraph;
use jitlens_model::{
    Builder, Column, Frame, FrameId, Metric, Profile, Result, Sample, Samples, Source, Stack,
    StackId, Symbol, Topic, Weights, saved,
};

use crate::page::printable;

/// Keeps the measure's stacks, and nothing that a selection left out. Times and JIT events would
/// only add bulk.
pub(super) fn encode(measure: &Measure) -> Result<String> {
    let profile = measure.profile();
    let metrics = metrics(measure);
    let mut out = Builder::default();
    let stacks = copy_stacks(measure, &mut out);
    for table in profile.tables.values() {
        copy_table(profile, table, &metrics, &stacks, &mut out);
    }
    let mut sources: Vec<_> = profile.sources.iter().map(|it| copy_source(it, &metrics)).collect();
    sources.dedup();
    let copy = Profile {
        stacks: stacks.rows,
        sources,
        losses: profile.losses.clone(),
        notes: profile.notes.clone(),
        ..out.finish()?
    };
    Ok(saved::encode(&copy, None))
}

/// For the script, which searches the profile: how each name is shown, where that is not as saved.
pub(super) fn spellings(names: &[Name]) -> String {
    let mut shown = BTreeMap::new();
    for name in names {
        let readable = printable(name.readable());
        if readable != name.name {
            shown.insert(&name.name, readable);
        }
    }
    let mut text = String::new();
    saved::pack(&Vec::from_iter(shown), &mut text);
    text
}

/// The measure's metric, and the number of samples behind it where that is known, since its noise
/// depends on that.
fn metrics(measure: &Measure) -> Vec<Metric> {
    let samples = Metric::samples();
    let mut metrics = vec![measure.metric.clone()];
    let tables = measure.profile().tables.values();
    let mut measured = tables.filter(|table| column(table, &measure.metric).is_some());
    if !measure.metric.adds_to(&samples) && measured.all(|it| column(it, &samples).is_some()) {
        metrics.push(samples);
    }
    metrics
}

fn column<'a>(table: &'a Samples, metric: &Metric) -> Option<&'a Weights> {
    table.weights.iter().find(|column| column.metric.adds_to(metric))
}

#[derive(Default)]
struct CopiedStacks {
    rows: Column<StackId, Stack>,
    /// By the old id. `None` for a stack with no weight.
    new_ids: Column<StackId, Option<StackId>>,
}

/// The stacks are distinct already, so only their frames go through the builder.
fn copy_stacks(measure: &Measure, out: &mut Builder) -> CopiedStacks {
    let profile = measure.profile();
    let totals = measure.total_by_stack();
    let mut frames = profile.frames.map(|_| None);
    let mut copied = CopiedStacks::default();
    for (id, stack) in profile.stacks.iter() {
        if totals[id] == 0 {
            copied.new_ids.push(None);
            continue;
        }
        let frame =
            *frames[stack.frame].get_or_insert_with(|| copy_frame(profile, stack.frame, out));
        let parent = stack.parent.and_then(|parent| copied.new_ids[parent]);
        copied.new_ids.push(Some(copied.rows.push(Stack { parent, frame })));
    }
    copied
}

fn copy_frame(profile: &Profile, id: FrameId, out: &mut Builder) -> FrameId {
    let mut frame = profile.frames[id];
    let function = profile.functions[frame.function];
    frame.function = out.function(Symbol {
        name: profile.name(frame.function),
        signature: profile.text(function.signature),
        module: profile.text(function.module),
        file: profile.text(function.file),
        line: function.line,
        kind: function.kind,
    });
    if let Some(id) = frame.tier {
        let tier = profile.tiers[id];
        frame.tier = Some(out.tier(profile.tier_label(id), tier.rank, tier.class));
    }
    let spelling = profile.text(frame.spelling).map(|text| out.text(text));
    out.frame(Frame { spelling, ..frame })
}

/// A table that lacks one of the metrics is left out.
fn copy_table(
    profile: &Profile,
    old: &Samples,
    metrics: &[Metric],
    stacks: &CopiedStacks,
    out: &mut Builder,
) {
    let columns: Vec<_> = metrics.iter().filter_map(|metric| column(old, metric)).collect();
    if columns.len() < metrics.len() {
        return;
    }
    let table = out.table(metrics.to_vec());
    if old.graph.is_some() {
        // An empty graph still marks the stacks as estimates.
        out.set_graph(table, CallGraph::default());
    }
    let mut weights = Vec::new();
    for (row, sample) in old.rows.iter().enumerate() {
        let Some(stack) = stacks.new_ids[sample.stack] else { continue };
        let thread = sample.thread.map(|id| profile.threads[id]);
        let thread = thread.map(|thread| out.thread(&profile.strings[thread.name], thread.id));
        weights.clear();
        for (index, column) in columns.iter().enumerate() {
            weights.push(out.scaled(table, index, column.values[row], column.decimals));
        }
        out.sample(table, Sample { stack, thread, time: None, ..*sample }, &weights);
    }
}

/// Only what bears on stacks and the split. A picture gets shared, so the path is left out.
fn copy_source(source: &Source, metrics: &[Metric]) -> Source {
    let mut notes = source.notes.clone();
    notes.retain(|note| matches!(note.topic, Topic::Stacks | Topic::Split));
    Source {
        vm: source.vm.clone(),
        metrics: metrics.to_vec(),
        notes,
        unseen: source.unseen.clone(),
        unsampled: source.unsampled.clone(),
        ..Source::default()
    }
}
