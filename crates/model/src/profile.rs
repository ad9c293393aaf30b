//! Everything that was read from the inputs.

use std::iter::successors;

use crate::code::Code;
use crate::code::machine::MachineCode;
use crate::jit::{Compilation, JitEvent};
use crate::manifest::{self, Manifest};
use crate::runtime::RuntimeEvent;
use crate::series::Series;
use crate::{
    Column, Frame, FrameId, Function, FunctionId, Loss, Metric, Nanos, Note, Process, Samples,
    Signal, Source, Span, Stack, StackId, StrId, Strings, TableId, Thread, ThreadId, Tier,
    TierClass, TierId, Topic,
};

/// Made by a [`Builder`](crate::Builder), which guarantees that every id names a row and that each
/// metric's sum fits in a `u64`, so analyses index and add freely. Once it is linked
/// nothing changes it: a study that filters it works on a copy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub strings: Strings,
    pub functions: Column<FunctionId, Function>,
    pub tiers: Column<TierId, Tier>,
    pub frames: Column<FrameId, Frame>,
    pub stacks: Column<StackId, Stack>,
    pub threads: Column<ThreadId, Thread>,
    pub tables: Column<TableId, Samples>,
    /// In each file's order, which need not be the order of time.
    pub jit: Vec<JitEvent>,
    /// Each file's collections are in the order of time.
    pub runtime: Vec<RuntimeEvent>,
    /// From a simulator's trace.
    pub code: Vec<Code>,
    pub machine: MachineCode,
    pub series: Vec<Series>,
    pub sources: Vec<Source>,
    pub losses: Vec<Loss>,
    /// The processes that the sources tell of. The link stage fills it.
    pub processes: Vec<Process>,
    /// One for each folder of `jitlens record` among the inputs that has one.
    pub manifests: Vec<Manifest>,
    /// The notes that belong to no one source: on [`Topic::Inputs`] and [`Topic::Selection`].
    pub notes: Vec<Note>,
    /// The metric that a saved report was written with, in place of its files' default.
    pub saved_metric: Option<String>,
}

impl Profile {
    pub fn text(&self, id: Option<StrId>) -> Option<&str> {
        id.map(|id| &self.strings[id])
    }

    pub fn name(&self, function: FunctionId) -> &str {
        &self.strings[self.functions[function].name]
    }

    /// A frame as folded text has it.
    pub fn spelling(&self, frame: FrameId) -> &str {
        let frame = &self.frames[frame];
        self.text(frame.spelling).unwrap_or_else(|| self.name(frame.function))
    }

    pub fn tier_label(&self, tier: TierId) -> &str {
        &self.strings[self.tiers[tier].label]
    }

    /// A stack's last frame: the one that was running.
    #[inline]
    pub fn leaf(&self, stack: StackId) -> &Frame {
        &self.frames[self.stacks[stack].frame]
    }

    pub fn tier_class(&self, frame: &Frame) -> Option<TierClass> {
        frame.tier.map(|tier| self.tiers[tier].class)
    }

    /// A stack's frames, leaf first.
    pub fn frames_of(&self, stack: StackId) -> impl Iterator<Item = FrameId> {
        successors(Some(stack), |&stack| self.stacks[stack].parent)
            .map(|stack| self.stacks[stack].frame)
    }

    /// Each metric once, the first file's default first.
    pub fn metrics(&self) -> Vec<&Metric> {
        let mut metrics: Vec<&Metric> = Vec::new();
        for metric in self.sources.iter().flat_map(|source| &source.metrics) {
            if !metrics.iter().any(|seen| seen.adds_to(metric)) {
                metrics.push(metric);
            }
        }
        metrics
    }

    pub fn has_stacks(&self) -> bool {
        !self.tables.is_empty()
    }

    pub fn has_jit(&self) -> bool {
        self.sources.iter().any(|source| source.jit.is_some())
    }

    /// Whether any source is known to record this kind of evidence.
    pub fn records(&self, signal: Signal) -> bool {
        self.sources.iter().any(|source| source.records(signal))
    }

    /// The compilations that succeeded, each with its event.
    pub fn compilations(&self) -> impl Iterator<Item = (&JitEvent, &Compilation)> + Clone {
        self.jit.iter().filter_map(|event| Some((event, event.kind.compilation()?)))
    }

    /// The times of the samples that have one, over all tables.
    pub fn sample_times(&self) -> impl Iterator<Item = Nanos> {
        self.tables.values().flat_map(|table| &table.rows).filter_map(|sample| sample.time)
    }

    pub fn event_times(&self) -> impl Iterator<Item = Nanos> {
        self.jit.iter().filter_map(|event| event.time)
    }

    /// From the first sample or JIT event to the last. Without those, over the runtime's events.
    pub fn span(&self) -> Option<Span> {
        Span::of(self.sample_times().chain(self.event_times()))
            .or_else(|| Span::of(self.runtime.iter().map(|event| event.time)))
    }

    /// Whether the times of all sources can be compared.
    pub fn has_one_clock(&self) -> bool {
        let mut timed = self.sources.iter().filter(|it| it.has_stacks() || it.jit.is_some());
        let first = timed.next().map(|source| source.link.clock);
        timed.all(|source| Some(source.link.clock) == first)
    }

    /// What `jitlens record` measured of each process that it saw.
    pub fn recorded_processes(&self) -> impl Iterator<Item = &manifest::Process> {
        self.manifests.iter().flat_map(|manifest| &manifest.processes)
    }

    /// Whether filters have cut it, now or before it was saved.
    pub fn is_filtered(&self) -> bool {
        self.notes.iter().any(|note| note.topic == Topic::Selection)
    }

    /// What every answer must say, then the files' notes on these topics, each once.
    pub fn notes_on(&self, topics: &[Topic]) -> Vec<String> {
        distinct_texts(self.notes.iter().chain(self.notes_of_files(topics)))
    }

    /// The files' notes on these topics alone, each once.
    pub fn file_notes_on(&self, topics: &[Topic]) -> Vec<String> {
        distinct_texts(self.notes_of_files(topics))
    }

    fn notes_of_files(&self, topics: &[Topic]) -> impl Iterator<Item = &Note> {
        let notes = self.sources.iter().flat_map(|source| &source.notes);
        notes.filter(|note| topics.contains(&note.topic))
    }

    /// Whether a file's note says already why this kind of evidence is missing.
    pub fn explains_gap(&self, signal: Signal) -> bool {
        self.sources.iter().flat_map(|source| &source.notes).any(|note| note.gap == Some(signal))
    }

    /// The inputs in words, to open a message: `run.folded (folded stacks)`.
    pub fn describe_sources(&self) -> String {
        let describe = |source: &Source| format!("{} ({})", source.path, source.title);
        match self.sources.as_slice() {
            [] => "the input".to_owned(),
            [only] => describe(only),
            [first, rest @ ..] => format!("{} with {} more", describe(first), rest.len()),
        }
    }
}

fn distinct_texts<'a>(notes: impl Iterator<Item = &'a Note>) -> Vec<String> {
    let texts: indexmap::IndexSet<&String> = notes.map(|note| &note.text).collect();
    texts.into_iter().cloned().collect()
}
