//! Chooses each frame's colour.

use foldhash::HashMap;
use jitlens_analysis::Study;
use jitlens_analysis::call_tree::Node;
use jitlens_analysis::measure::Measure;
use jitlens_model::{Column, FrameId, Sample, StackId};

use super::layout::parents;
use crate::picture::colouring::{self, FrameColours, MOST_SWATCHES};
use crate::picture::palette::{self, Swatch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColourBy {
    Activity,
    Tier,
    Module,
}

impl ColourBy {
    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Activity => "coloured by activity",
            Self::Tier => "coloured by tier, with the self share of each",
            Self::Module => "coloured by module, with the self share of each",
        }
    }
}

/// From which end the stacks were merged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    TopDown,
    BottomUp,
}

/// A line of the legend.
pub(super) struct Entry {
    pub(super) swatch: Swatch,
    /// Of the samples that count for it.
    pub(super) weight: u64,
    /// Whether a sample or a frame has it.
    pub(super) is_used: bool,
}

pub(super) struct Paint {
    pub(super) entries: Vec<Entry>,
    /// Indices into `entries`.
    pub(super) of_node: Vec<usize>,
}

pub(super) struct Painter<'a> {
    study: &'a Study,
    measure: &'a Measure,
    by: ColourBy,
    swatches: Vec<Swatch>,
    /// What frames are merged by: a function and a swatch, in one number. So a function at two
    /// tiers, or in two modules, is two frames when the colours have to tell them apart.
    pub(super) group_of: Column<FrameId, u32>,
}

/// The function of one of a painter's groups, as `Study::functions` numbers them.
pub(super) fn function_of(group: u32) -> u32 {
    group / MOST_SWATCHES as u32
}

fn swatch_of(group: u32) -> usize {
    group as usize % MOST_SWATCHES
}

impl<'a> Painter<'a> {
    pub(super) fn new(study: &'a Study, measure: &'a Measure, by: ColourBy) -> Self {
        let FrameColours { swatches, of_frame } = match by {
            ColourBy::Tier => colouring::frames_by_tier(study.profile()),
            ColourBy::Module => colouring::frames_by_module(study, measure),
            ColourBy::Activity => {
                let mut swatches = colouring::activities(study);
                // For a frame that no one activity dominates.
                swatches.push(Swatch::new("mixed", palette::SAND));
                // An activity belongs to a stack, so it divides no frames.
                FrameColours { swatches, of_frame: study.profile().frames.map(|_| 0) }
            }
        };
        let mut group_of = Column::default();
        for (frame, function) in study.functions().of_frame.iter() {
            group_of.push(function * MOST_SWATCHES as u32 + u32::from(of_frame[frame]));
        }
        Self { study, measure, by, swatches, group_of }
    }

    /// Says why all frames look alike, if the input lacks what they are coloured by.
    pub(super) fn note(&self) -> Option<&'static str> {
        let profile = self.study.profile();
        if self.by == ColourBy::Tier && !colouring::frames_have_tiers(profile) {
            return Some(
                "the input does not say at which tier any frame ran; JFR and `node --prof` record \
                 that",
            );
        }
        if self.by == ColourBy::Module && !colouring::frames_have_modules(profile) {
            return Some(
                "the input does not say which module any frame is in; perf and pprof record that",
            );
        }
        None
    }

    /// `nodes` are depth first, and merged by `group_of`.
    pub(super) fn paint(&self, nodes: &[Node], direction: Direction) -> Paint {
        let mut entries = Vec::new();
        for swatch in &self.swatches {
            entries.push(Entry { swatch: swatch.clone(), weight: 0, is_used: false });
        }
        for (sample, weight) in self.measure.samples() {
            let entry = &mut entries[self.swatch_of_sample(sample)];
            entry.weight += weight;
            entry.is_used = true;
        }
        let mut of_node = if self.by == ColourBy::Activity {
            self.activities_of(nodes, direction)
        } else {
            nodes.iter().map(|node| swatch_of(node.group)).collect()
        };
        if self.by == ColourBy::Activity
            && let Some(swatch) = colouring::library(self.study, self.measure)
        {
            let is_own = self.study.own_functions();
            for (entry, node) in of_node.iter_mut().zip(nodes) {
                if !is_own[function_of(node.group) as usize] {
                    *entry = entries.len();
                }
            }
            entries.push(Entry { swatch, weight: 0, is_used: false });
        }
        for &entry in &of_node {
            entries[entry].is_used = true;
        }
        Paint { entries, of_node }
    }

    fn swatch_of_sample(&self, sample: &Sample) -> usize {
        if self.by == ColourBy::Activity {
            self.study.classifier().of_sample(sample)
        } else {
            swatch_of(self.group_of[self.study.profile().stacks[sample.stack].frame])
        }
    }

    /// A frame has the activity of the samples that pass through it. Where they differ it has that
    /// of its own stack, so that `main` does not take the colour of the compiler that it calls;
    /// failing that, the one that nearly all have, or the last swatch, which stands for a mix.
    fn activities_of(&self, nodes: &[Node], direction: Direction) -> Vec<usize> {
        let count = self.swatches.len();
        let weights = self.weights_by_activity(nodes, direction);
        let mut activities = Vec::with_capacity(nodes.len());
        for (node, weights) in nodes.iter().zip(weights.chunks(count)) {
            let own = self.study.classifier().of_stack(node.stack);
            if direction == Direction::TopDown && weights[own] > 0 {
                activities.push(own);
            } else {
                let nearly_all = node.total - node.total / 10;
                let dominant = weights.iter().position(|&weight| weight >= nearly_all);
                activities.push(dominant.unwrap_or(count - 1));
            }
        }
        activities
    }

    /// The weight that passes through each node, as a row for each node and a column for each
    /// swatch. A sample is added to its last node, and children are then added to their parents.
    fn weights_by_activity(&self, nodes: &[Node], direction: Direction) -> Vec<u64> {
        let parents = parents(nodes.iter().map(|node| node.depth));
        let drawn = DrawnTree::new(nodes, &parents, &self.group_of);
        let last_node = match direction {
            Direction::TopDown => drawn.last_nodes_top_down(self.measure),
            Direction::BottomUp => drawn.last_nodes_bottom_up(self.measure),
        };
        let classifier = self.study.classifier();
        let count = self.swatches.len();
        let mut weights = vec![0; nodes.len() * count];
        for (sample, weight) in self.measure.samples() {
            if let Some(node) = last_node[sample.stack] {
                weights[node as usize * count + classifier.of_sample(sample)] += weight;
            }
        }
        for (node, &parent) in parents.iter().enumerate().rev() {
            let Some(parent) = parent else { continue };
            for activity in 0..count {
                weights[parent as usize * count + activity] += weights[node * count + activity];
            }
        }
        weights
    }
}

/// Follows stacks through the nodes that are drawn, to find the last node of each. That is short of
/// the stack's end where frames were too narrow to draw.
struct DrawnTree<'a> {
    /// Nodes by their parent and their group.
    children: HashMap<(Option<u32>, u32), u32>,
    group_of: &'a Column<FrameId, u32>,
}

impl<'a> DrawnTree<'a> {
    fn new(nodes: &[Node], parents: &[Option<u32>], group_of: &'a Column<FrameId, u32>) -> Self {
        let mut children = HashMap::default();
        for (index, node) in nodes.iter().enumerate() {
            children.insert((parents[index], node.group), index as u32);
        }
        Self { children, group_of }
    }

    fn child(&self, parent: Option<u32>, frame: FrameId) -> Option<u32> {
        self.children.get(&(parent, self.group_of[frame])).copied()
    }

    /// A stack's parent comes before it, so one step a stack is enough.
    fn last_nodes_top_down(&self, measure: &Measure) -> Column<StackId, Option<u32>> {
        let mut last_node = Column::default();
        let mut is_drawn = Column::<StackId, bool>::default();
        for stack in measure.profile().stacks.values() {
            let callers = stack.parent.and_then(|parent| last_node[parent]);
            let is_caller_drawn = stack.parent.is_none_or(|parent| is_drawn[parent]);
            let own = if is_caller_drawn { self.child(callers, stack.frame) } else { None };
            is_drawn.push(own.is_some());
            last_node.push(own.or(callers));
        }
        last_node
    }

    /// Each stack that has samples is walked from its leaf.
    fn last_nodes_bottom_up(&self, measure: &Measure) -> Column<StackId, Option<u32>> {
        let mut last_node = measure.profile().stacks.map(|_| None);
        for (stack, _) in measure.self_by_stack().iter().filter(|&(_, &weight)| weight > 0) {
            for frame in measure.profile().frames_of(stack) {
                let Some(node) = self.child(last_node[stack], frame) else { break };
                last_node[stack] = Some(node);
            }
        }
        last_node
    }
}
