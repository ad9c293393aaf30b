//! Adds a call graph to a profile: as estimated stacks, and as the graph itself.

use foldhash::HashMap;
use jitlens_model::graph::{Call, CallGraph};
use jitlens_model::{Builder, FrameId, FunctionId, FunctionKind, Profile, Sample, ThreadId, Topic};

use super::costs::{Costs, Solved};
use super::estimate::estimate;
use super::order::Node;

const ESTIMATED: &str = "the file records callers and callees, not stacks: self costs are exact, \
                         but stacks are estimated, and a total within a cycle of calls can be too \
                         high";

/// The functions of a graph, which all its metrics share.
pub(crate) struct Functions {
    frames: Vec<FrameId>,
    /// For each, the first function that results show in the same row.
    first_namesakes: Vec<Node>,
}

impl Functions {
    /// `frames` has the frame of each [`Node`].
    pub(crate) fn new(frames: Vec<FrameId>, profile: &Profile) -> Self {
        let mut firsts = HashMap::default();
        let mut first_namesakes = Vec::with_capacity(frames.len());
        for (node, &frame) in frames.iter().enumerate() {
            let function = &profile.functions[profile.frames[frame].function];
            let module =
                if function.kind == FunctionKind::Unknown { function.module } else { None };
            let place = function.line.map(|line| (function.file, line));
            first_namesakes.push(*firsts.entry((function.name, module, place)).or_insert(node));
        }
        Self { frames, first_namesakes }
    }

    fn has_namesakes(&self) -> bool {
        self.first_namesakes.iter().enumerate().any(|(node, &first)| node != first)
    }

    fn id(&self, node: Node, profile: &Profile) -> FunctionId {
        profile.frames[self.frames[node]].function
    }

    fn graph(&self, solved: &Solved, profile: &Profile) -> CallGraph {
        let mut graph = CallGraph::default();
        for (node, &total) in solved.totals.iter().enumerate() {
            if total == 0 {
                continue;
            }
            let caller = self.id(node, profile);
            graph.totals.push((caller, total));
            for edge in &solved.calls[node] {
                let callee = self.id(edge.callee, profile);
                graph.calls.push(Call { caller, callee, cost: edge.cost });
            }
        }
        graph
    }
}

impl Costs {
    /// Adds a table of estimated stacks, with the graph behind it.
    pub(crate) fn write(self, functions: &Functions, thread: Option<ThreadId>, out: &mut Builder) {
        let count = functions.frames.len();
        let mut solved = self.solve(count);
        let table = out.table([self.metric.clone()]);
        estimate(&self, &solved, &functions.frames, out, |stack, cost, out| {
            out.sample(table, Sample { thread, ..Sample::of(stack) }, &[cost]);
        });
        if self.has_calls() {
            out.note(Topic::Stacks, ESTIMATED);
        }
        // Namesakes share a row in results. One may call another, so their totals cannot just be
        // added.
        if functions.has_namesakes() {
            solved = self.merged(&functions.first_namesakes).solve(count);
        }
        let graph = functions.graph(&solved, out.profile());
        out.set_graph(table, graph);
    }
}
