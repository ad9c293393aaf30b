//! Which functions of different files are one method?
//!
//! Each format spells a function in its own way, so a profile of several files has several
//! functions for one method: `Cart.total` in the samples, and `Cart::total(I)J` in the JIT's log.
//! The sampled functions are taken first. Each format's functions are then matched against all that
//! is known so far.

pub(crate) mod matching;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use jitlens_model::jit::JitKind;
use jitlens_model::{Column, FunctionId, Id, MethodId, Profile};
use jitlens_vm::key::FunctionKey;

use matching::{Match, match_functions};

pub struct Method {
    /// Its first spelling, which is that of the samples if they have it.
    pub function: FunctionId,
    pub is_sampled: bool,
    /// Set where the files do not tell it from its namesakes, as with overloads in a log that gives
    /// no signatures. [`Methods::namesakes`] takes it.
    group: Option<usize>,
}

impl Method {
    /// Whether its samples or events may be a namesake's.
    pub fn is_ambiguous(&self) -> bool {
        self.group.is_some()
    }
}

#[derive(Default)]
pub struct Methods {
    pub all: Column<MethodId, Method>,
    of_function: Column<FunctionId, Option<MethodId>>,
    /// For each method.
    keys: Vec<FunctionKey>,
    /// For each group of namesakes, those that were known before the others were matched to them.
    groups: Vec<Vec<MethodId>>,
}

impl Methods {
    pub fn of(profile: &Profile) -> Self {
        let mut methods = Self { of_function: profile.functions.map(|_| None), ..Self::default() };
        methods.add_sampled(profile);
        for functions in logged_functions(profile) {
            methods.add_spellings(profile, functions);
        }
        methods
    }

    /// `None` for a function that no frame and no event has.
    pub fn of_function(&self, function: FunctionId) -> Option<MethodId> {
        self.of_function[function]
    }

    /// The methods of earlier files that an ambiguous one may be. Those have themselves among them.
    pub fn namesakes(&self, method: MethodId) -> &[MethodId] {
        self.all[method].group.map_or(&[], |group| &self.groups[group])
    }

    fn push(&mut self, key: FunctionKey, function: FunctionId) -> MethodId {
        self.keys.push(key);
        self.all.push(Method { function, is_sampled: false, group: None })
    }

    fn add_sampled(&mut self, profile: &Profile) {
        let mut by_key = HashMap::default();
        for frame in profile.frames.values() {
            if self.of_function[frame.function].is_some() {
                continue;
            }
            let entry = by_key.entry(FunctionKey::of(profile, frame.function));
            let method = *entry.or_insert_with_key(|key| self.push(key.clone(), frame.function));
            self.of_function[frame.function] = Some(method);
            self.all[method].is_sampled = true;
        }
    }

    fn add_spellings(&mut self, profile: &Profile, functions: Functions) {
        let mut spellings = IndexMap::<FunctionKey, Vec<FunctionId>, RandomState>::default();
        for function in functions {
            if self.of_function[function].is_none() {
                spellings.entry(FunctionKey::of(profile, function)).or_default().push(function);
            }
        }
        let (keys, functions): (Vec<_>, Vec<_>) = spellings.into_iter().unzip();
        for found in match_functions(&self.keys, &keys) {
            let group = self.group_if_unclear(&found, &keys);
            for &new in &found.right {
                let method = match found.left[..] {
                    [known]
                        if !found.is_ambiguous() && can_be_one(&self.keys[known], &keys[new]) =>
                    {
                        MethodId::new(known)
                    }
                    _ => self.push(keys[new].clone(), functions[new][0]),
                };
                if group.is_some() {
                    self.all[method].group = group;
                }
                for &function in &functions[new] {
                    self.of_function[function] = Some(method);
                }
            }
        }
    }

    /// Starts a group of namesakes for a match of several functions, unless their descriptors show
    /// that they all differ.
    fn group_if_unclear(&mut self, found: &Match, new_keys: &[FunctionKey]) -> Option<usize> {
        if !found.is_ambiguous() || !found.is_on_both_sides() {
            return None;
        }
        let known = found.left.iter().map(|&index| &self.keys[index]);
        let new = found.right.iter().map(|&index| &new_keys[index]);
        if known.chain(new).all(|key| key.descriptor().is_some()) {
            return None;
        }
        let group = self.groups.len();
        self.groups.push(found.left.iter().copied().map(MethodId::new).collect());
        for &method in &self.groups[group] {
            self.all[method].group = Some(group);
        }
        Some(group)
    }
}

type Functions = IndexSet<FunctionId, RandomState>;

/// For each format, the functions that its JIT events name.
fn logged_functions(profile: &Profile) -> Vec<Functions> {
    let mut by_format = IndexMap::<&str, Functions>::default();
    for events in profile.jit.chunk_by(|a, b| a.source == b.source) {
        let format = &profile.sources[events[0].source as usize].format;
        let functions = by_format.entry(format).or_default();
        for event in events {
            match event.kind {
                JitKind::Inlining { caller, callee, .. } => functions.extend([caller, callee]),
                _ => functions.extend(event.function),
            }
        }
    }
    by_format.into_values().collect()
}

/// Matching forgives what changes from run to run. Within one process, such a difference means
/// another function: a match may only fill in what one file leaves out.
fn can_be_one(a: &FunctionKey, b: &FunctionKey) -> bool {
    a.path == b.path && agree(a.descriptor(), b.descriptor()) && agree(a.line, b.line)
}

fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.is_none() || b.is_none() || a == b
}
