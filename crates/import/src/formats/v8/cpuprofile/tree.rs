//! Turns V8's nodes into stacks, whatever their order and however they are damaged.

use foldhash::HashMap;
use jitlens_model::{
    Activity, Builder, Frame, FunctionKind, LossKind, NO_STACK, Stack, StackId, StrId,
};
use jitlens_vm::labels::UNKNOWN;

use super::part::{Node, Part, activity_of_label};
use crate::source_maps::SourceMaps;

#[derive(Clone, Copy)]
enum State {
    New,
    OnPath,
    /// `None` at the root.
    Done(Option<StackId>),
}

/// Where a node's samples go.
#[derive(Clone, Copy)]
struct Leaf {
    stack: StackId,
    activity: Option<Activity>,
    /// The script that its running lines are in, if any script has a source map.
    script: Option<StrId>,
    samples: u64,
    dealt: u64,
}

pub(crate) struct Tree<'a> {
    maps: &'a SourceMaps,
    leaves: HashMap<i64, Leaf>,
    /// For a node's id: each line, with the ticks of that line and those before it.
    ticks: HashMap<i64, Vec<(u32, u64)>>,
}

impl<'a> Tree<'a> {
    pub(crate) fn new(parts: &[Part], maps: &'a SourceMaps, out: &mut Builder) -> Self {
        let nodes: Vec<&Node> = parts.iter().flat_map(|part| &part.nodes).collect();
        let mut leaves = HashMap::with_capacity_and_hasher(nodes.len(), Default::default());
        for (node, stack) in nodes.iter().zip(stacks(&nodes, parts, maps, out)) {
            let leaf = node.frame.and(stack).map(|stack| out.profile().stacks[stack].frame);
            let activity = leaf.and_then(|frame| activity_of_label(out.profile().spelling(frame)));
            let script =
                if maps.is_empty() { None } else { node.call_frame().and_then(|it| it.script) };
            let stack = stack.unwrap_or_else(|| out.label_stack(NO_STACK));
            leaves.insert(node.id, Leaf { stack, activity, script, samples: 0, dealt: 0 });
        }
        let mut ticks = HashMap::<_, Vec<(u32, u64)>>::default();
        for &(id, line, count) in
            parts.iter().flat_map(|part| &part.ticks).filter(|(.., count)| *count > 0)
        {
            let lines = ticks.entry(id).or_default();
            lines.push((line, lines.last().map_or(0, |(_, before)| *before) + u64::from(count)));
        }
        if parts.iter().any(Part::has_samples) {
            leaves = sampled(leaves, parts);
        }
        Self { maps, leaves, ticks }
    }

    /// The stack and activity of a node's next sample. Its `line` is 0 if the sample does not give
    /// one.
    pub(crate) fn next_sample(
        &mut self,
        id: i64,
        line: u32,
        out: &mut Builder,
    ) -> (StackId, Option<Activity>) {
        let Some(leaf) = self.leaves.get_mut(&id) else {
            out.lose_many(
                LossKind::Malformed,
                "a sample names a node that is missing, and counts as `[unknown]`",
                1,
            );
            return (unknown(out), None);
        };
        let dealt = self
            .ticks
            .get(&id)
            .filter(|_| line == 0 && leaf.samples > 0)
            .map(|ticks| leaf.deal(ticks));
        let stack = match dealt.unwrap_or(line) {
            0 => leaf.stack,
            line => {
                let Stack { parent, frame } = out.profile().stacks[leaf.stack];
                let mut frame = Frame { line: Some(line), ..out.profile().frames[frame] };
                if let Some(script) = out.profile().text(leaf.script).map(str::to_owned) {
                    frame = self.maps.frame(frame.function, &script, line, None, out);
                }
                let frame = out.frame(frame);
                out.stack(parent, frame)
            }
        };
        (stack, leaf.activity)
    }
}

impl Leaf {
    /// `positionTicks` says how a node's samples divide among lines, but not which went where. They
    /// are dealt in that proportion, and out of order, so that no line seems to belong to one
    /// part of the run.
    fn deal(&mut self, ticks: &[(u32, u64)]) -> u32 {
        /// A prime above any count of samples, so that its multiples visit each rank once.
        const STRIDE: u128 = 2_654_435_761;
        let (samples, total) = (u128::from(self.samples), u128::from(ticks[ticks.len() - 1].1));
        let rank = u128::from(self.dealt) * STRIDE % samples;
        self.dealt += 1;
        let tick = ((2 * rank + 1) * total / (2 * samples)) as u64;
        ticks[ticks.partition_point(|&(_, through)| through <= tick)].0
    }
}

/// The leaves that have samples, with their counts. They are few, so looking one up stays in the
/// processor's cache.
fn sampled(mut all: HashMap<i64, Leaf>, parts: &[Part]) -> HashMap<i64, Leaf> {
    let mut sampled = HashMap::<i64, Leaf>::default();
    for id in parts.iter().flat_map(|part| part.samples.iter()) {
        match sampled.get_mut(&id) {
            Some(leaf) => leaf.samples += 1,
            None => sampled.extend(all.remove(&id).map(|leaf| (id, Leaf { samples: 1, ..leaf }))),
        }
    }
    sampled
}

fn unknown(out: &mut Builder) -> StackId {
    let frame = out.named_frame(UNKNOWN, FunctionKind::Unknown);
    out.stack(None, frame)
}

fn stacks(
    nodes: &[&Node],
    parts: &[Part],
    maps: &SourceMaps,
    out: &mut Builder,
) -> Vec<Option<StackId>> {
    let mut lose =
        |message, count: usize| out.lose_many(LossKind::Malformed, message, count as u64);
    let index_of: HashMap<i64, usize> = nodes.iter().map(|node| node.id).zip(0..).collect();
    lose("two nodes have the same id, and the later one was used", nodes.len() - index_of.len());
    let mut parents = vec![None; nodes.len()];
    for (parent, child) in parts.iter().flat_map(|part| &part.edges) {
        match index_of.get(child).map(|&child| *parents[child].get_or_insert(*parent)) {
            Some(first) => lose(
                "a node has two parents, and the first was used",
                usize::from(first != *parent),
            ),
            None => lose("a node's child is missing", 1),
        }
    }

    let mut states = vec![State::New; nodes.len()];
    let mut path = Vec::new();
    let mut stack_of = |mut index: usize| {
        let mut broken = || {
            let message = "a node's parent is missing or is its own descendant, so its stacks \
                           start at `[unknown]`";
            out.lose_many(LossKind::Malformed, message, 1);
            Some(unknown(out))
        };
        let mut stack = loop {
            match states[index] {
                State::Done(stack) => break stack,
                State::OnPath => break broken(),
                State::New => states[index] = State::OnPath,
            }
            path.push(index);
            match parents[index].map(|parent| index_of.get(&parent)) {
                Some(Some(&parent)) => index = parent,
                // Some converters give the root a parent of 0 or -1.
                Some(None) if nodes[index].frame.is_some() => break broken(),
                _ => break None,
            }
        };
        for index in path.drain(..).rev() {
            if let Some(frame) = nodes[index].named_frame(maps, out) {
                stack = Some(out.stack(stack, frame));
            }
            states[index] = State::Done(stack);
        }
        stack
    };
    (0..nodes.len()).map(&mut stack_of).collect()
}
