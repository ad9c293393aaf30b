//! Turns V8's nodes into stacks, whatever their order and however they are damaged.

use foldhash::HashMap;
use jitlens_model::{
    Activity, Builder, Frame, FrameId, FunctionKind, LossKind, NO_STACK, Stack, StackId, StrId,
};
use jitlens_vm::labels::UNKNOWN;

use super::node_ids::NodeIds;
use super::part::{NodeFrame, Part, activity_of_label};
use crate::source_maps::SourceMaps;

#[derive(Clone, Copy)]
enum State {
    New,
    OnPath,
    /// `None` at the root.
    Done(Option<StackId>),
}

#[derive(Clone, Copy)]
struct Named {
    frame: FrameId,
    script: Option<StrId>,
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
    ids: NodeIds,
    /// If the parts list the samples, only for their nodes, which are often few.
    leaves: Vec<Leaf>,
    /// For each node, its place in `leaves`.
    leaf_of: Vec<Option<u32>>,
    /// For a node's id: each line, with the ticks of that line and those before it.
    ticks: HashMap<i64, Vec<(u32, u64)>>,
}

impl<'a> Tree<'a> {
    pub(crate) fn new(parts: &[Part], maps: &'a SourceMaps, out: &mut Builder) -> Self {
        let nodes = || parts.iter().flat_map(|part| &part.nodes);
        let names = name_nodes(parts, maps, out);
        let ids = NodeIds::new(names.len(), nodes().map(|node| node.id));
        let stacks = stacks(&names, &ids, parts, out);
        let (mut leaves, mut leaf_of) = (Vec::new(), vec![None; names.len()]);
        let mut add = |id: i64, samples: u64| {
            let Some(index) = ids.index_of(id) else { return };
            let place = leaf_of[index].get_or_insert_with(|| {
                let named = names[index];
                leaves.push(Leaf {
                    stack: stacks[index].unwrap_or_else(|| out.label_stack(NO_STACK)),
                    activity: named
                        .and_then(|it| activity_of_label(out.profile().spelling(it.frame))),
                    script: named.and_then(|it| it.script).filter(|_| !maps.is_empty()),
                    samples: 0,
                    dealt: 0,
                });
                leaves.len() as u32 - 1
            });
            leaves[*place as usize].samples += samples;
        };
        if parts.iter().any(Part::has_samples) {
            parts.iter().flat_map(|part| part.samples.iter()).for_each(|id| add(id, 1));
        } else {
            nodes().for_each(|node| add(node.id, 0));
        }
        let mut ticks = HashMap::<_, Vec<(u32, u64)>>::default();
        for &(id, line, count) in
            parts.iter().flat_map(|part| &part.ticks).filter(|(.., count)| *count > 0)
        {
            let lines = ticks.entry(id).or_default();
            lines.push((line, lines.last().map_or(0, |(_, before)| *before) + u64::from(count)));
        }
        Self { maps, ids, leaves, leaf_of, ticks }
    }

    /// The stack and activity of a node's next sample. Its `line` is 0 if the sample does not give
    /// one.
    pub(crate) fn next_sample(
        &mut self,
        id: i64,
        line: u32,
        out: &mut Builder,
    ) -> (StackId, Option<Activity>) {
        let Some(place) = self.ids.index_of(id).and_then(|node| self.leaf_of[node]) else {
            out.lose_many(
                LossKind::Malformed,
                "a sample names a node that is missing, and counts as `[unknown]`",
                1,
            );
            return (unknown(out), None);
        };
        let leaf = &mut self.leaves[place as usize];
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

/// For each node of each part. A root that is no function has none.
fn name_nodes(parts: &[Part], maps: &SourceMaps, out: &mut Builder) -> Vec<Option<Named>> {
    let mut names = Vec::with_capacity(parts.iter().map(|part| part.nodes.len()).sum());
    for part in parts {
        let mut calls = Vec::new();
        for call in &part.calls {
            calls.push(Named { frame: call.frame(maps, out), script: call.script });
        }
        for node in &part.nodes {
            names.push(node.frame.map(|frame| match frame {
                NodeFrame::Named(frame) => Named { frame, script: None },
                NodeFrame::Unnamed(call) => calls[call as usize],
            }));
        }
    }
    names
}

fn unknown(out: &mut Builder) -> StackId {
    let frame = out.named_frame(UNKNOWN, FunctionKind::Unknown);
    out.stack(None, frame)
}

fn stacks(
    nodes: &[Option<Named>],
    ids: &NodeIds,
    parts: &[Part],
    out: &mut Builder,
) -> Vec<Option<StackId>> {
    let mut lose =
        |message, count: usize| out.lose_many(LossKind::Malformed, message, count as u64);
    lose("two nodes have the same id, and the later one was used", ids.repeats);
    let mut parents = vec![None; nodes.len()];
    for (parent, child) in parts.iter().flat_map(|part| &part.edges) {
        match ids.index_of(*child).map(|child| *parents[child].get_or_insert(*parent)) {
            Some(first) if first == *parent => {}
            Some(_) => lose("a node has two parents, and the first was used", 1),
            None => lose("a node's child is missing", 1),
        }
    }

    let mut states = vec![State::New; nodes.len()];
    let mut path = Vec::new();
    let stack_of = |mut index: usize| {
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
            match parents[index].map(|parent| ids.index_of(parent)) {
                Some(Some(parent)) => index = parent,
                // Some converters give the root a parent of 0 or -1.
                Some(None) if nodes[index].is_some() => break broken(),
                _ => break None,
            }
        };
        for index in path.drain(..).rev() {
            if let Some(Named { frame, .. }) = nodes[index] {
                stack = Some(out.stack(stack, frame));
            }
            states[index] = State::Done(stack);
        }
        stack
    };
    (0..nodes.len()).map(stack_of).collect()
}
