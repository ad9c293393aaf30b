//! Chooses each frame's colour.

use std::cmp::Reverse;

use foldhash::HashMap;
use jitlens_analysis::Classifier;
use jitlens_analysis::Study;
use jitlens_analysis::call_tree::Node;
use jitlens_analysis::groups::By;
use jitlens_analysis::measure::Measure;
use jitlens_model::{Activity, Column, FrameId, FunctionKind, StackId};
use jitlens_vm::labels::base_name;

use super::canvas::parents;
use crate::picture::palette::{self, Colour};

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

pub(super) struct Key {
    pub(super) name: String,
    pub(super) colour: Colour,
    /// Of the samples that count for it.
    pub(super) weight: u64,
    pub(super) is_used: bool,
}

pub(super) struct Paint {
    pub(super) keys: Vec<Key>,
    pub(super) of_node: Vec<usize>,
    pub(super) note: Option<String>,
}

/// Bounds the keys that frames can have, so that a function's group and a key fit in one number.
const KEYS_OF_FRAMES: u32 = 16;

pub(super) struct Painter<'a> {
    measure: &'a Measure,
    /// A function at two tiers, or in two modules, is two frames when the colours have to tell
    /// them apart.
    pub(super) group_of: Column<FrameId, u32>,
    keys: Vec<(String, Colour)>,
    /// Present when the colour is the activity, which belongs to a stack and not to a frame.
    classifier: Option<&'a Classifier>,
    note: Option<&'static str>,
}

type FrameKeys = (Vec<(String, Colour)>, Column<FrameId, u32>);

impl<'a> Painter<'a> {
    pub(super) fn new(study: &'a Study, measure: &'a Measure, by: ColourBy) -> Self {
        let groups = study.functions();
        let profile = measure.profile();
        let classifier = (by == ColourBy::Activity).then(|| study.classifier());
        let (keys, key_of) = match &classifier {
            Some(classifier) => (activities(classifier), profile.frames.map(|_| 0)),
            None if by == ColourBy::Tier => tiers(measure),
            None => modules(study, measure),
        };
        let note = match by {
            ColourBy::Tier if profile.frames.values().all(|frame| frame.tier.is_none()) => Some(
                "the input does not say at which tier any frame ran; JFR and `node --prof` record \
                 that",
            ),
            ColourBy::Module
                if profile.functions.values().all(|function| function.module.is_none()) =>
            {
                Some(
                    "the input does not say which module any frame is in; perf and pprof record \
                     that",
                )
            }
            _ => None,
        };
        let group_of =
            groups.of_frame.iter().map(|(id, group)| group * KEYS_OF_FRAMES + key_of[id]).collect();
        Self { measure, group_of, keys, classifier, note }
    }

    pub(super) fn function_group(&self, group: u32) -> u32 {
        group / KEYS_OF_FRAMES
    }

    pub(super) fn paint(&self, nodes: &[Node], is_reversed: bool) -> Paint {
        let key_of = |group: u32| (group % KEYS_OF_FRAMES) as usize;
        let key = |(name, colour): &(String, Colour)| Key {
            name: name.clone(),
            colour: *colour,
            weight: 0,
            is_used: false,
        };
        let mut keys: Vec<Key> = self.keys.iter().map(key).collect();
        for (sample, weight) in self.measure.samples() {
            let by_frame =
                || key_of(self.group_of[self.measure.profile().stacks[sample.stack].frame]);
            let key = &mut keys
                [self.classifier.as_ref().map_or_else(by_frame, |rules| rules.of_sample(sample))];
            (key.weight, key.is_used) = (key.weight + weight, true);
        }
        let of_node: Vec<usize> = match &self.classifier {
            Some(classifier) => self.activities_of(nodes, classifier, is_reversed),
            None => nodes.iter().map(|node| key_of(node.group)).collect(),
        };
        of_node.iter().for_each(|&key| keys[key].is_used = true);
        Paint { keys, of_node, note: self.note.map(str::to_owned) }
    }

    /// A frame has the activity of the samples that pass through it. Where they differ it has that
    /// of its own stack, so that `main` does not take the colour of the compiler that it calls;
    /// failing that, the one that nearly all have, or the last key, which stands for a mix.
    fn activities_of(
        &self,
        nodes: &[Node],
        classifier: &Classifier,
        is_reversed: bool,
    ) -> Vec<usize> {
        let parents = parents(nodes.iter().map(|node| node.depth));
        let last_drawn = self.last_drawn(nodes, &parents, is_reversed);
        let count = self.keys.len();
        let mut weights = vec![0; nodes.len() * count];
        for (sample, weight) in self.measure.samples() {
            if let Some(node) = last_drawn[sample.stack] {
                weights[node as usize * count + classifier.of_sample(sample)] += weight;
            }
        }
        for (node, parent) in parents.iter().enumerate().rev() {
            if let Some(parent) = *parent {
                (0..count).for_each(|key| {
                    weights[parent as usize * count + key] += weights[node * count + key]
                });
            }
        }
        let choose = |(node, weights): (&Node, &[u64])| match classifier.of_stack(node.stack) {
            own if weights[own] > 0 && !is_reversed => own,
            _ => weights
                .iter()
                .position(|&weight| weight >= node.total - node.total / 10)
                .unwrap_or(count - 1),
        };
        nodes.iter().zip(weights.chunks(count)).map(choose).collect()
    }

    /// For each stack that has samples, the node furthest from the root that they pass through.
    fn last_drawn(
        &self,
        nodes: &[Node],
        parents: &[Option<u32>],
        is_reversed: bool,
    ) -> Column<StackId, Option<u32>> {
        let profile = self.measure.profile();
        let edge =
            |((node, &parent), index): ((&Node, &Option<u32>), u32)| ((parent, node.group), index);
        let edges: HashMap<_, _> = nodes.iter().zip(parents).zip(0..).map(edge).collect();
        let child = |parent, frame| edges.get(&(parent, self.group_of[frame])).copied();
        if is_reversed {
            let walk = |(stack, &weight): (StackId, &u64)| {
                let step = |node: &mut Option<u32>, frame| Some(*node.insert(child(*node, frame)?));
                (weight > 0).then(|| profile.frames_of(stack).scan(None, step).last()).flatten()
            };
            return self.measure.self_by_stack().iter().map(walk).collect();
        }
        let (mut last, mut is_drawn) = (Column::default(), Column::<StackId, bool>::default());
        for stack in profile.stacks.values() {
            let callers = stack.parent.and_then(|parent| last[parent]);
            let own = stack
                .parent
                .is_none_or(|parent| is_drawn[parent])
                .then(|| child(callers, stack.frame))
                .flatten();
            is_drawn.push(own.is_some());
            last.push(own.or(callers));
        }
        last
    }
}

fn activities(classifier: &Classifier) -> Vec<(String, Colour)> {
    /// The hues that the built-in activities leave free.
    const USERS: [Colour; 4] = [palette::RED, palette::BLUE, Colour(0x882255), Colour(0x999933)];
    let colours = Activity::ALL.map(palette::activity).into_iter().chain(USERS.into_iter().cycle());
    classifier
        .activities()
        .into_iter()
        .map(str::to_owned)
        .zip(colours)
        .chain([("mixed".to_owned(), Colour(0xd6c7ae))])
        .collect()
}

fn tiers(measure: &Measure) -> FrameKeys {
    const OTHERS: [(&str, Colour); 3] = [
        ("native", palette::LIGHT_GREY),
        ("kernel", palette::PINK),
        ("tier unknown", palette::GREY),
    ];
    let profile = measure.profile();
    let mut is_used = profile.tiers.map(|_| false);
    profile.frames.values().filter_map(|frame| frame.tier).for_each(|tier| is_used[tier] = true);
    let mut tiers: Vec<_> = profile.tiers.iter().filter(|&(id, _)| is_used[id]).collect();
    tiers.sort_by_key(|&(id, tier)| (tier.class, tier.rank, profile.tier_label(id)));
    tiers.truncate(KEYS_OF_FRAMES as usize - OTHERS.len());
    let key_of = profile.frames.map(|frame| {
        let other = match profile.functions[frame.function].kind {
            FunctionKind::Native | FunctionKind::Stub => 0,
            FunctionKind::Kernel => 1,
            _ => 2,
        };
        tiers.iter().position(|&(id, _)| Some(id) == frame.tier).unwrap_or(tiers.len() + other)
            as u32
    });
    // The ramp's darkest end would swallow the labels.
    let key = |(index, &(id, _))| {
        (profile.tier_label(id).to_owned(), palette::ramp(index, tiers.len() + 1))
    };
    let others = OTHERS.map(|(name, colour)| (name.to_owned(), colour));
    (tiers.iter().enumerate().map(key).chain(others).collect(), key_of)
}

/// The modules with most self weight get a colour each.
fn modules(study: &Study, measure: &Measure) -> FrameKeys {
    let profile = measure.profile();
    let modules = study.groups(By::Module);
    let mut weights = vec![0; modules.count()];
    for (sample, weight) in measure.samples() {
        weights[modules.of_frame[profile.stacks[sample.stack].frame] as usize] += weight;
    }
    let mut heaviest: Vec<u32> = (0..modules.count() as u32).collect();
    heaviest.sort_by_key(|&module| Reverse(weights[module as usize]));
    heaviest.truncate(palette::DISTINCT_COUNT);
    let position = |module: &u32| {
        heaviest.iter().position(|heavy| heavy == module).unwrap_or(heaviest.len()) as u32
    };
    let key = |(index, &module)| {
        (base_name(modules.spelling(module)).to_owned(), palette::distinct(index))
    };
    let keys = heaviest
        .iter()
        .enumerate()
        .map(key)
        .chain([("other modules".to_owned(), palette::LIGHT_GREY)]);
    (keys.collect(), modules.of_frame.map(position))
}

/// Light enough for a label to be read on it.
pub(super) fn tint(colour: Colour) -> Colour {
    colour.towards(palette::WHITE, 0.25)
}

/// Near the [`tint`], and the same for one name everywhere, so that neighbours of one colour can be
/// told apart.
pub(super) fn shade(colour: Colour, name: &str) -> Colour {
    let hash = name
        .bytes()
        .take(64)
        .fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    colour.towards(palette::WHITE, 0.15 + f64::from(hash % 11) * 0.02)
}
