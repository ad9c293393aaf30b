//! Everything that was read from the inputs.

use std::iter::successors;

use crate::code::Code;
use crate::jit::JitEvent;
use crate::series::Series;
use crate::{
    Column, Frame, FrameId, Function, FunctionId, Loss, Metric, Nanos, Samples, Source, Stack,
    StackId, StrId, Strings, TableId, Thread, ThreadId, Tier, TierId, Topic,
};

/// Made by a [`Builder`](crate::Builder), which guarantees that every id names a row and that each
/// metric's sum fits in a `u64`, so analyses index and add freely.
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
    pub code: Vec<Code>,
    pub series: Vec<Series>,
    pub sources: Vec<Source>,
    pub losses: Vec<Loss>,
    /// The metric that the user picked, if any.
    pub metric: Option<String>,
    /// What the user's selection left out, in words.
    pub selection: Vec<String>,
    /// For a comparison: the profile with the stacks that a pattern left out, which show the run's
    /// overall speed.
    pub unfocused: Option<Box<Profile>>,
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

    /// The time of the last sample or JIT event, if any has a time.
    pub fn end(&self) -> Option<Nanos> {
        let samples =
            self.tables.values().flat_map(|table| &table.rows).filter_map(|sample| sample.time);
        samples.chain(self.jit.iter().filter_map(|event| event.time)).max()
    }

    /// What the selection left out, then the files' notes on these topics, each once.
    pub fn notes(&self, topics: &[Topic]) -> Vec<String> {
        let of_files = self
            .sources
            .iter()
            .flat_map(|source| &source.notes)
            .filter(|note| topics.contains(&note.topic));
        let texts: indexmap::IndexSet<&String> =
            self.selection.iter().chain(of_files.map(|note| &note.text)).collect();
        texts.into_iter().cloned().collect()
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
