//! Finds what the user's line called in a stack, and the entry of the catalogue that fits it.

use std::collections::BTreeMap;

use jitlens_model::{FunctionId, Signal, StackId, VmId};
use jitlens_vm::Patterns;
use jitlens_vm::key::FunctionKey;
use jitlens_vm::troubles::{self, Trouble};

use crate::Study;

/// The frames from a line of the user's to the leaf, or to the user's next frame.
pub(super) struct Call {
    /// The stack that ends at the user's frame.
    pub(super) caller: StackId,
    /// The leaf first.
    pub(super) below: Vec<FunctionId>,
}

impl Call {
    pub(super) fn nearest(study: &Study, mut stack: StackId) -> Option<Self> {
        let profile = study.profile();
        let caller = study.ownership().nearest_own(stack)?;
        let mut below = Vec::new();
        while stack != caller {
            below.push(profile.leaf(stack).function);
            stack = profile.stacks[stack].parent?;
        }
        Some(Self { caller, below })
    }
}

pub(super) struct Matcher<'a> {
    study: &'a Study,
    vm: &'a VmId,
    troubles: &'static [Trouble],
    names: BTreeMap<FunctionId, String>,
    verdicts: BTreeMap<Vec<FunctionId>, Option<usize>>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(study: &'a Study, vm: &'a VmId) -> Self {
        Self {
            study,
            vm,
            troubles: troubles::of(vm),
            names: BTreeMap::new(),
            verdicts: BTreeMap::new(),
        }
    }

    /// The index of the entry that a stack shows, and the stack of the user's frame to blame.
    pub(super) fn trouble_in(&mut self, stack: StackId) -> Option<(usize, StackId)> {
        let call = Call::nearest(self.study, stack)?;
        // If the library has called the user's code back, the outer call is the cause.
        if let Some(parent) = self.study.profile().stacks[call.caller].parent
            && let Some(outer) = Call::nearest(self.study, parent)
            && let Some(entry) = self.entry_for(&outer)
            && self.troubles[entry].callbacks
        {
            return Some((entry, outer.caller));
        }
        let entry = self.entry_for(&call)?;
        let (profile, mut caller) = (self.study.profile(), call.caller);
        let passes_on = |it| self.troubles[entry].blames_caller_of.matches(profile.name(it));
        while call.below.last().is_some_and(|&callee| passes_on(callee))
            && passes_on(profile.leaf(caller).function)
            && let Some(parent) = profile.stacks[caller].parent
            && let Some(outer) = self.study.ownership().nearest_own(parent)
        {
            caller = outer;
        }
        Some((entry, caller))
    }

    /// Whether a frame of `stack` below `caller` matches. [`Self::trouble_in`] has seen the stack.
    pub(super) fn has_below(&self, caller: StackId, stack: StackId, patterns: &Patterns) -> bool {
        let profile = self.study.profile();
        let outwards = std::iter::successors(Some(stack), |&it| profile.stacks[it].parent);
        let below = outwards.take_while(|&it| it != caller).map(|it| profile.leaf(it).function);
        !patterns.is_empty()
            && below.filter_map(|it| self.names.get(&it)).any(|name| patterns.matches(name))
    }

    /// Whether a function is missing between `caller` and the builtin that `stack` ends in.
    pub(super) fn hides_caller(&self, caller: StackId, stack: StackId) -> bool {
        let profile = self.study.profile();
        let leaf = self.names.get(&profile.leaf(stack).function);
        profile.stacks[stack].parent == Some(caller)
            && leaf.is_some_and(|name| troubles::is_frameless(self.vm, name))
            && !profile.records(Signal::BuiltinCallers)
    }

    fn entry_for(&mut self, call: &Call) -> Option<usize> {
        if let Some(&verdict) = self.verdicts.get(&call.below) {
            return verdict;
        }
        for &function in &call.below {
            let name = || FunctionKey::of(self.study.profile(), function).path;
            self.names.entry(function).or_insert_with(name);
        }
        let names: Vec<_> = call.below.iter().rev().map(|function| &self.names[function]).collect();
        let verdict = troubles::first_match(self.vm, &names);
        self.verdicts.insert(call.below.clone(), verdict);
        verdict
    }
}
