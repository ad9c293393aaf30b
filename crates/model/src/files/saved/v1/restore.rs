//! From version 1 to the model.

use super::form::{self, EventKind, Saved};
use crate::code::{Code, Instruction};
use crate::graph::{Call, CallGraph};
use crate::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use crate::series::Series;
use crate::{
    Column, Frame, FrameId, Function, Id, Loss, Metric, Note, Place, Profile, Sample, Samples,
    Source, Stack, StackId, Thread, Tier, Topic, Unsampled, VmId, Weights,
};

/// `None` if the tables disagree. The ids in the result may still name no row.
pub(in super::super) fn restore(saved: Saved<'_>) -> Option<Profile> {
    if saved.sources.is_empty() {
        return None;
    }
    let mut profile = Profile {
        functions: saved.functions.into_iter().map(function).collect(),
        tiers: saved.tiers.into_iter().map(tier).collect(),
        frames: saved.frames.into_iter().map(frame).collect(),
        stacks: stacks(&saved.parent_distances, &saved.stack_frames)?,
        threads: saved.threads.into_iter().map(thread).collect(),
        tables: saved.tables.into_iter().map(table).collect(),
        jit: saved.jit.into_iter().map(event).collect(),
        code: saved.code.into_iter().map(code).collect(),
        series: saved.series.into_iter().map(series).collect(),
        sources: saved.sources.into_iter().map(source).collect(),
        losses: saved.losses.into_iter().map(loss).collect(),
        saved_metric: saved.metric,
        ..Profile::default()
    };
    for text in &saved.strings {
        profile.strings.push(text);
    }
    for text in saved.selection {
        profile.notes.push(Note::new(Topic::Selection, text));
    }
    Some(profile)
}

fn stacks(parent_distances: &[u32], frames: &[FrameId]) -> Option<Column<StackId, Stack>> {
    let mut stacks = Column::default();
    for (&distance, &frame) in parent_distances.iter().zip(frames) {
        let parent = match distance {
            0 => None,
            _ => Some(StackId::new(stacks.len().checked_sub(distance as usize)?)),
        };
        stacks.push(Stack { parent, frame });
    }
    Some(stacks)
}

fn table(table: form::Table<'_>) -> Samples {
    let mut rows = Vec::with_capacity(table.stacks.len());
    for (index, &stack) in table.stacks.iter().enumerate() {
        rows.push(Sample {
            thread: cell(&table.threads, index),
            time: cell(&table.times, index),
            activity: cell(&table.activities, index).map(Into::into),
            ..Sample::of(stack)
        });
    }
    Samples {
        rows,
        weights: table.weights.into_iter().map(weights).collect(),
        graph: table.graph.map(graph),
    }
}

/// A column that no row uses is empty.
fn cell<T: Copy>(column: &[Option<T>], index: usize) -> Option<T> {
    column.get(index).copied().flatten()
}

fn weights(column: form::Weights<'_>) -> Weights {
    Weights {
        metric: metric(column.metric),
        decimals: column.decimals,
        values: column.values.into_owned(),
    }
}

fn function(function: form::Function) -> Function {
    Function {
        name: function.name,
        signature: function.signature,
        module: function.module,
        file: function.file,
        line: function.line,
        kind: function.kind.into(),
    }
}

fn tier(tier: form::Tier) -> Tier {
    Tier { label: tier.label, rank: tier.rank, class: tier.class.into() }
}

fn frame(frame: form::Frame) -> Frame {
    Frame {
        function: frame.function,
        line: frame.line,
        tier: frame.tier,
        inlined: frame.inlined,
        spelling: frame.spelling,
        address: None,
    }
}

fn thread(thread: form::Thread) -> Thread {
    Thread { name: thread.name, id: thread.id }
}

fn metric(metric: form::Metric) -> Metric {
    Metric { name: metric.name, unit: metric.unit.into(), basis: metric.basis.into() }
}

fn graph(graph: form::Graph) -> CallGraph {
    CallGraph { totals: graph.totals, calls: graph.calls.into_iter().map(call).collect() }
}

fn call(call: form::Call) -> Call {
    Call { caller: call.caller, callee: call.callee, cost: call.cost }
}

fn event(event: form::Event) -> JitEvent {
    JitEvent {
        time: event.time,
        function: event.function,
        compile_id: event.compile_id,
        source: event.source,
        kind: event_kind(event.kind),
    }
}

fn event_kind(kind: EventKind) -> JitKind {
    match kind {
        EventKind::Queued { tier } => JitKind::Queued { tier },
        EventKind::Compiled(details) => JitKind::Compiled(compilation(details)),
        EventKind::Failed { tier, reason, lasting } => {
            JitKind::Failed { tier, reason, permanent: lasting }
        }
        EventKind::Deopt { tier, reason, site, own_fault } => {
            JitKind::Deopt { tier, reason, site, own_fault }
        }
        EventKind::Discarded { tier, reason } => JitKind::Discarded { tier, reason },
        EventKind::Excluded { tier, reason } => JitKind::Excluded { tier, reason },
        EventKind::Inlining { tier, caller, callee, inlined, reason } => {
            JitKind::Inlining { tier, caller, callee, inlined, reason }
        }
        EventKind::CodeCacheFull => JitKind::CodeCacheFull,
        EventKind::CodeCacheUse { used, capacity } => JitKind::CodeCacheUse { used, capacity },
        EventKind::GcPause { took, name } => JitKind::GcPause { took, name },
        EventKind::Phase { name } => JitKind::Phase { name },
    }
}

fn compilation(compilation: form::Compilation) -> Compilation {
    Compilation {
        tier: compilation.tier,
        osr: compilation.osr,
        native: compilation.native,
        took: compilation.took,
        waited: compilation.waited,
        code_bytes: compilation.code_bytes,
        bytecode_bytes: compilation.bytecode_bytes,
        queue: compilation.queue,
    }
}

fn code(code: form::Code) -> Code {
    Code {
        function: code.function,
        tier: code.tier,
        kind: code.kind,
        start: code.start,
        inferred: code.inferred,
        instructions: code.instructions.into_iter().map(instruction).collect(),
    }
}

fn instruction(instruction: form::Instruction) -> Instruction {
    Instruction {
        offset: instruction.offset,
        text: instruction.text,
        comments: instruction.comments,
        count: instruction.count,
    }
}

fn series(series: form::Series) -> Series {
    Series {
        name: series.name,
        unit: series.unit,
        values: series.values,
        are_durations: series.are_durations,
    }
}

fn source(source: form::Source) -> Source {
    Source {
        path: source.path,
        format: source.format,
        title: source.title,
        vm: source.vm.map(VmId::new),
        pid: source.pid,
        uptime_at_zero: source.uptime_at_zero,
        epoch_at_zero: source.epoch_at_zero,
        metrics: source.metrics.into_iter().map(metric).collect(),
        facts: source.facts,
        notes: source.notes.into_iter().map(note).collect(),
        jit: source.jit.map(coverage),
        unseen: source.unseen.into_iter().map(Into::into).collect(),
        unsampled: source.unsampled.into_iter().map(unsampled).collect(),
        ..Source::default()
    }
}

fn note(note: form::Note) -> Note {
    let topic = match note.topic {
        form::Topic::Stacks => Topic::Stacks,
        form::Topic::Split => Topic::Split,
        form::Topic::Jit => Topic::Jit,
        form::Topic::Code => Topic::Code,
        form::Topic::Series => Topic::Series,
    };
    Note::new(topic, note.text)
}

fn coverage(coverage: form::Coverage) -> JitCoverage {
    JitCoverage {
        every_compilation: coverage.every_compilation,
        failures: coverage.failures,
        deopts: coverage.deopts,
        inlining: coverage.inlining,
        threshold: coverage.threshold,
    }
}

fn unsampled(cost: form::Unsampled) -> Unsampled {
    Unsampled {
        activity: cost.activity.into(),
        time: cost.time,
        out_of: cost.out_of,
        origin: cost.origin,
    }
}

fn loss(loss: form::Loss) -> Loss {
    Loss {
        file: loss.file,
        kind: loss.kind.into(),
        message: loss.message,
        count: loss.count,
        places: loss.places.into_iter().map(place).collect(),
    }
}

fn place(place: form::Place) -> Place {
    match place {
        form::Place::Line(line) => Place::Line(line),
        form::Place::Byte(byte) => Place::Byte(byte),
    }
}
