//! The profile that a flame graph carries, so that reading it back loses no stack.

use jitlens_analysis::measure::Measure;
use jitlens_model::graph::CallGraph;
use jitlens_model::{
    Builder, Column, Frame, FrameId, Metric, Profile, Result, Sample, Samples, Source, Stack,
    StackId, Symbol, Topic, Weights, saved,
};

/// Keeps the measure's stacks, and nothing that a selection left out. Times and JIT events would
/// only add bulk.
pub(super) fn encode(measure: &Measure) -> Result<String> {
    let profile = measure.profile();
    let mut out = Builder::default();
    let totals = measure.total_by_stack();
    let mut frames = profile.frames.map(|_| None);
    // The stacks are distinct already, so they need not go through the builder.
    let mut stacks = Column::<StackId, Stack>::default();
    let mut new_stacks = Column::<StackId, Option<StackId>>::default();
    for (id, stack) in profile.stacks.iter() {
        new_stacks.push((totals[id] > 0).then(|| {
            let frame = *frames[stack.frame]
                .get_or_insert_with(|| copy_frame(profile, stack.frame, &mut out));
            stacks.push(Stack { parent: stack.parent.and_then(|parent| new_stacks[parent]), frame })
        }));
    }

    let metrics = metrics(measure);
    for old in profile.tables.values() {
        let Some(columns) =
            metrics.iter().map(|metric| column(old, metric)).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let table = out.table(metrics.clone());
        if old.graph.is_some() {
            out.set_graph(table, CallGraph::default());
        }
        let mut weights = Vec::new();
        for (row, sample) in old.rows.iter().enumerate() {
            let Some(stack) = new_stacks[sample.stack] else { continue };
            let thread = sample.thread.map(|id| profile.threads[id]);
            let thread = thread.map(|thread| out.thread(&profile.strings[thread.name], thread.id));
            let scaled = |(index, old): (usize, &&Weights)| {
                out.scaled(table, index, old.values[row], old.decimals)
            };
            weights.clear();
            weights.extend(columns.iter().enumerate().map(scaled));
            out.sample(table, Sample { stack, thread, time: None, ..*sample }, &weights);
        }
    }

    let source = |source: &Source| Source {
        vm: source.vm.clone(),
        metrics: metrics.clone(),
        notes: source
            .notes
            .iter()
            .filter(|note| matches!(note.topic, Topic::Stacks | Topic::Split))
            .cloned()
            .collect(),
        unseen: source.unseen.clone(),
        unsampled: source.unsampled.clone(),
        ..Source::default()
    };
    let mut sources: Vec<Source> = profile.sources.iter().map(source).collect();
    sources.dedup();
    let (losses, notes) = (profile.losses.clone(), profile.notes.clone());
    Ok(saved::encode(&Profile { stacks, sources, losses, notes, ..out.finish()? }, None))
}

fn column<'a>(table: &'a Samples, metric: &Metric) -> Option<&'a Weights> {
    table.weights.iter().find(|column| column.metric.adds_to(metric))
}

/// The measure's metric, and the number of samples behind it where that is known, since its noise
/// depends on that.
fn metrics(measure: &Measure) -> Vec<Metric> {
    let samples = Metric::samples();
    let mut tables =
        measure.profile().tables.values().filter(|table| column(table, &measure.metric).is_some());
    let is_counted =
        !measure.metric.adds_to(&samples) && tables.all(|table| column(table, &samples).is_some());
    [measure.metric.clone()].into_iter().chain(is_counted.then_some(samples)).collect()
}

fn copy_frame(profile: &Profile, id: FrameId, out: &mut Builder) -> FrameId {
    let frame = profile.frames[id];
    let function = profile.functions[frame.function];
    let [signature, module, file] =
        [function.signature, function.module, function.file].map(|id| profile.text(id));
    let name = profile.name(frame.function);
    let function = out.function(Symbol {
        name,
        signature,
        module,
        file,
        line: function.line,
        kind: function.kind,
    });
    let tier = frame.tier.map(|id| {
        out.tier(profile.tier_label(id), profile.tiers[id].rank, profile.tiers[id].class)
    });
    let spelling = profile.text(frame.spelling).map(|text| out.text(text));
    out.frame(Frame { function, tier, spelling, ..frame })
}
