//! Brings each function's samples and JIT events together, however the files spell its name.

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use jitlens_link::match_functions;
use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Column, Frame, FunctionId, FunctionKind, Profile, StackId, TierClass};
use jitlens_vm::key::FunctionKey;

use crate::measure::Measure;

pub(super) struct Method<'a> {
    /// The first spelling, which is the profile's if it has one.
    pub(super) function: FunctionId,
    /// The weight of the samples in which it was running.
    pub(super) own: u64,
    pub(super) interpreted: u64,
    /// The best code of its own that any sample found it in. An inlined copy is its caller's code.
    pub(super) best_seen: Option<TierClass>,
    /// Without the decisions on inlining, and in each file's order.
    pub(super) events: Vec<&'a JitEvent>,
    /// Its samples or events cannot be told from a namesake's.
    pub(super) is_ambiguous: bool,
}

#[derive(Default)]
pub(super) struct Methods<'a> {
    pub(super) all: Vec<Method<'a>>,
    keys: Vec<FunctionKey>,
    of_function: Column<FunctionId, Option<usize>>,
}

/// The frame that each stack's time is spent for. V8's interpreter and baseline code do their work
/// in shared stubs.
fn running_frames(profile: &Profile) -> Column<StackId, &Frame> {
    let frame = |stack: StackId| &profile.frames[profile.stacks[stack].frame];
    let kind = |frame: &Frame| profile.functions[frame.function].kind;
    // A sample in a stub often lacks the direct caller, so only a function that calls no other is
    // sure to be it.
    let mut calls_others = profile.functions.map(|_| false);
    let mut nearest = Column::<StackId, Option<FunctionId>>::default();
    for (id, stack) in profile.stacks.iter() {
        let caller = stack.parent.and_then(|parent| nearest[parent]);
        let own = (kind(frame(id)) == FunctionKind::Managed).then_some(frame(id).function);
        if let Some(caller) = caller.filter(|&caller| own.is_some_and(|own| own != caller)) {
            calls_others[caller] = true;
        }
        nearest.push(own.or(caller));
    }
    profile.stacks.map(|stack| {
        let leaf = &profile.frames[stack.frame];
        let name = profile.name(leaf.function);
        let is_shared = kind(leaf) == FunctionKind::Stub
            && (name.starts_with("BytecodeHandler:") || name.ends_with("_Baseline"));
        stack
            .parent
            .map(frame)
            .filter(|caller| is_shared && !calls_others[caller.function])
            .unwrap_or(leaf)
    })
}

pub(super) fn class_of(profile: &Profile, frame: &Frame) -> Option<TierClass> {
    frame.tier.map(|tier| profile.tiers[tier].class)
}

impl<'a> Methods<'a> {
    pub(super) fn new(profile: &'a Profile, measure: Option<&Measure<'_>>) -> Self {
        let mut methods = Self { of_function: profile.functions.map(|_| None), ..Self::default() };
        if profile.jit.is_empty() && profile.tiers.is_empty() {
            return methods;
        }
        if let Some(measure) = measure {
            methods.add_samples(measure);
        }
        // Each format has its own spelling, so each is matched against what is known so far.
        let mut formats = IndexMap::<&str, IndexSet<FunctionId>>::default();
        for events in profile.jit.chunk_by(|a, b| a.source == b.source) {
            let functions =
                formats.entry(&profile.sources[events[0].source as usize].format).or_default();
            let mut is_listed = foldhash::HashSet::default();
            for event in events {
                let call = match event.kind {
                    JitKind::Inlining { caller, callee, .. } => [Some(caller), Some(callee)],
                    _ => [event.function, None],
                };
                functions.extend(
                    call.into_iter().flatten().filter(|&function| is_listed.insert(function)),
                );
            }
        }
        for functions in formats.into_values() {
            methods.add_spellings(profile, functions);
        }
        for event in
            profile.jit.iter().filter(|event| !matches!(event.kind, JitKind::Inlining { .. }))
        {
            if let Some(index) = event.function.and_then(|function| methods.index(function)) {
                methods.all[index].events.push(event);
            }
        }
        methods
    }

    pub(super) fn index(&self, function: FunctionId) -> Option<usize> {
        self.of_function[function]
    }

    fn push(&mut self, key: FunctionKey, function: FunctionId) -> usize {
        self.keys.push(key);
        self.all.push(Method {
            function,
            own: 0,
            interpreted: 0,
            best_seen: None,
            events: Vec::new(),
            is_ambiguous: false,
        });
        self.all.len() - 1
    }

    fn add_samples(&mut self, measure: &Measure<'_>) {
        let profile = measure.profile;
        let mut by_key = HashMap::default();
        for frame in profile.frames.values() {
            let index = self.of_function[frame.function].unwrap_or_else(|| {
                let key = FunctionKey::of(profile, frame.function);
                *by_key.entry(key).or_insert_with_key(|key| self.push(key.clone(), frame.function))
            });
            self.of_function[frame.function] = Some(index);
            let best = &mut self.all[index].best_seen;
            *best = class_of(profile, frame).filter(|_| !frame.inlined).max(*best);
        }
        let running = running_frames(profile);
        for (sample, weight) in measure.samples() {
            let frame = running[sample.stack];
            let index =
                self.of_function[frame.function].expect("every frame's function was added above");
            self.all[index].own += weight;
            if class_of(profile, frame) == Some(TierClass::Interpreted) {
                self.all[index].interpreted += weight;
            }
        }
    }

    fn add_spellings(&mut self, profile: &Profile, functions: IndexSet<FunctionId>) {
        let mut spellings =
            IndexMap::<FunctionKey, Vec<FunctionId>, foldhash::fast::RandomState>::default();
        for function in
            functions.into_iter().filter(|&function| self.of_function[function].is_none())
        {
            spellings.entry(FunctionKey::of(profile, function)).or_default().push(function);
        }
        let (keys, functions): (Vec<_>, Vec<_>) = spellings.into_iter().unzip();
        for found in match_functions(&self.keys, &keys) {
            let is_group =
                found.is_ambiguous() && !found.left.is_empty() && !found.right.is_empty();
            let is_unclear = is_group && {
                let sides = found.left.iter().map(|&left| &self.keys[left]);
                sides
                    .chain(found.right.iter().map(|&right| &keys[right]))
                    .any(|key| descriptor(key).is_none())
            };
            let shared_weight =
                found.left.iter().map(|&left| self.all[left].own).fold(0, u64::saturating_add);
            for &left in found.left.iter().filter(|_| is_unclear) {
                self.all[left].is_ambiguous = true;
            }
            for &right in &found.right {
                let same = found
                    .left
                    .first()
                    .filter(|&&left| !is_group && can_be_one(&self.keys[left], &keys[right]));
                let index = same
                    .copied()
                    .unwrap_or_else(|| self.push(keys[right].clone(), functions[right][0]));
                if is_unclear {
                    (self.all[index].own, self.all[index].is_ambiguous) = (shared_weight, true);
                }
                for &function in &functions[right] {
                    self.of_function[function] = Some(index);
                }
            }
        }
    }
}

/// A JVM descriptor, which names one overload exactly.
fn descriptor(key: &FunctionKey) -> Option<&str> {
    key.signature.as_deref().filter(|text| text.starts_with('(') && !text.ends_with(')'))
}

/// Matching forgives what changes from run to run. Within one process, such a difference means
/// another function.
fn can_be_one(a: &FunctionKey, b: &FunctionKey) -> bool {
    a.path == b.path
        && descriptor(a).zip(descriptor(b)).is_none_or(|(a, b)| a == b)
        && a.line.zip(b.line).is_none_or(|(a, b)| a == b)
}

/// Whether a function is the JDK's, which the user cannot change.
pub(super) fn is_library(name: &str) -> bool {
    ["java", "javax", "jdk", "sun"].contains(&name.split(['.', '/']).next().unwrap_or_default())
}
