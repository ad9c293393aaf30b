//! From the model to version 1.

use std::borrow::Cow;

use super::form::{self, EventKind, Saved};
use crate::code::{Code, Instruction};
use crate::graph::{Call, CallGraph};
use crate::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use crate::series::Series;
use crate::{
    Frame, Function, Id, Loss, Metric, Note, Place, Profile, Sample, Samples, Source, Stack,
    StackId, Thread, Tier, Topic, Unsampled, Weights,
};

pub(in super::super) fn save<'a>(profile: &'a Profile, metric: Option<&str>) -> Saved<'a> {
    Saved {
        strings: profile.strings.iter().map(Cow::Borrowed).collect(),
        functions: profile.functions.values().map(function).collect(),
        tiers: profile.tiers.values().map(tier).collect(),
        frames: profile.frames.values().map(frame).collect(),
        parent_distances: profile.stacks.iter().map(parent_distance).collect(),
        stack_frames: profile.stacks.values().map(|stack| stack.frame).collect(),
        threads: profile.threads.values().map(thread).collect(),
        tables: profile.tables.values().map(table).collect(),
        jit: profile.jit.iter().map(event).collect(),
        code: profile.code.iter().map(code).collect(),
        series: profile.series.iter().map(series).collect(),
        sources: profile.sources.iter().map(source).collect(),
        losses: profile.losses.iter().map(loss).collect(),
        metric: metric.map(str::to_owned),
        selection: profile.notes.iter().map(|note| note.text.clone()).collect(),
    }
}

fn parent_distance((id, stack): (StackId, &Stack)) -> u32 {
    stack.parent.map_or(0, |parent| id.index() - parent.index()) as u32
}

fn table(table: &Samples) -> form::Table<'_> {
    form::Table {
        stacks: table.rows.iter().map(|row| row.stack).collect(),
        threads: column(&table.rows, |row| row.thread),
        times: column(&table.rows, |row| row.time),
        activities: column(&table.rows, |row| row.activity.map(Into::into)),
        weights: table.weights.iter().map(weights).collect(),
        graph: table.graph.as_ref().map(graph),
    }
}

/// One field of all rows, or nothing if no row has it.
fn column<T>(rows: &[Sample], field: fn(&Sample) -> Option<T>) -> Vec<Option<T>> {
    if rows.iter().all(|row| field(row).is_none()) {
        return Vec::new();
    }
    rows.iter().map(field).collect()
}

fn weights(column: &Weights) -> form::Weights<'_> {
    form::Weights {
        metric: metric(&column.metric),
        decimals: column.decimals,
        values: Cow::Borrowed(&column.values),
    }
}

fn function(function: &Function) -> form::Function {
    form::Function {
        name: function.name,
        signature: function.signature,
        module: function.module,
        file: function.file,
        line: function.line,
        kind: function.kind.into(),
    }
}

fn tier(tier: &Tier) -> form::Tier {
    form::Tier { label: tier.label, rank: tier.rank, class: tier.class.into() }
}

fn frame(frame: &Frame) -> form::Frame {
    form::Frame {
        function: frame.function,
        line: frame.line,
        tier: frame.tier,
        inlined: frame.inlined,
        spelling: frame.spelling,
    }
}

fn thread(thread: &Thread) -> form::Thread {
    form::Thread { name: thread.name, id: thread.id }
}

fn metric(metric: &Metric) -> form::Metric {
    form::Metric { name: metric.name.clone(), unit: metric.unit.into(), basis: metric.basis.into() }
}

fn graph(graph: &CallGraph) -> form::Graph {
    form::Graph { totals: graph.totals.clone(), calls: graph.calls.iter().map(call).collect() }
}

fn call(call: &Call) -> form::Call {
    form::Call { caller: call.caller, callee: call.callee, cost: call.cost }
}

fn event(event: &JitEvent) -> form::Event {
    form::Event {
        time: event.time,
        function: event.function,
        compile_id: event.compile_id,
        source: event.source,
        kind: event_kind(event.kind),
    }
}

fn event_kind(kind: JitKind) -> EventKind {
    match kind {
        JitKind::Queued { tier } => EventKind::Queued { tier },
        JitKind::Compiled(details) => EventKind::Compiled(compilation(&details)),
        JitKind::Failed { tier, reason, permanent } => {
            EventKind::Failed { tier, reason, lasting: permanent }
        }
        JitKind::Deopt { tier, reason, site, own_fault } => {
            EventKind::Deopt { tier, reason, site, own_fault }
        }
        JitKind::Discarded { tier, reason } => EventKind::Discarded { tier, reason },
        JitKind::Excluded { tier, reason } => EventKind::Excluded { tier, reason },
        JitKind::Inlining { tier, caller, callee, inlined, reason } => {
            EventKind::Inlining { tier, caller, callee, inlined, reason }
        }
        JitKind::CodeCacheFull => EventKind::CodeCacheFull,
        JitKind::CodeCacheUse { used, capacity } => EventKind::CodeCacheUse { used, capacity },
        JitKind::GcPause { took, name } => EventKind::GcPause { took, name },
        JitKind::Phase { name } => EventKind::Phase { name },
    }
}

fn compilation(compilation: &Compilation) -> form::Compilation {
    form::Compilation {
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

fn code(code: &Code) -> form::Code {
    form::Code {
        function: code.function,
        tier: code.tier,
        kind: code.kind,
        start: code.start,
        inferred: code.inferred,
        instructions: code.instructions.iter().map(instruction).collect(),
    }
}

fn instruction(instruction: &Instruction) -> form::Instruction {
    form::Instruction {
        offset: instruction.offset,
        text: instruction.text,
        comments: instruction.comments,
        count: instruction.count,
    }
}

fn series(series: &Series) -> form::Series {
    form::Series {
        name: series.name.clone(),
        unit: series.unit.clone(),
        values: series.values.clone(),
        are_durations: series.are_durations,
    }
}

fn source(source: &Source) -> form::Source {
    form::Source {
        path: source.path.clone(),
        format: source.format.clone(),
        title: source.title.clone(),
        vm: source.vm.as_ref().map(ToString::to_string),
        pid: source.pid,
        uptime_at_zero: source.uptime_at_zero,
        epoch_at_zero: source.epoch_at_zero,
        metrics: source.metrics.iter().map(metric).collect(),
        facts: source.facts.clone(),
        notes: source.notes.iter().map(note).collect(),
        jit: source.jit.as_ref().map(coverage),
        unseen: source.unseen.iter().map(|&activity| activity.into()).collect(),
        unsampled: source.unsampled.iter().map(unsampled).collect(),
    }
}

fn note(note: &Note) -> form::Note {
    let topic = match note.topic {
        Topic::Stacks | Topic::Inputs | Topic::Selection => form::Topic::Stacks,
        Topic::Split => form::Topic::Split,
        Topic::Jit => form::Topic::Jit,
        Topic::Code => form::Topic::Code,
        Topic::Series => form::Topic::Series,
    };
    form::Note { topic, text: note.text.clone() }
}

fn coverage(coverage: &JitCoverage) -> form::Coverage {
    form::Coverage {
        every_compilation: coverage.every_compilation,
        failures: coverage.failures,
        deopts: coverage.deopts,
        inlining: coverage.inlining,
        threshold: coverage.threshold,
    }
}

fn unsampled(cost: &Unsampled) -> form::Unsampled {
    form::Unsampled {
        activity: cost.activity.into(),
        time: cost.time,
        out_of: cost.out_of,
        origin: cost.origin.clone(),
    }
}

fn loss(loss: &Loss) -> form::Loss {
    form::Loss {
        file: loss.file.clone(),
        kind: loss.kind.into(),
        message: loss.message.clone(),
        count: loss.count,
        places: loss.places.iter().map(place).collect(),
    }
}

fn place(place: &Place) -> form::Place {
    match *place {
        Place::Line(line) => form::Place::Line(line),
        Place::Byte(byte) => form::Place::Byte(byte),
    }
}
