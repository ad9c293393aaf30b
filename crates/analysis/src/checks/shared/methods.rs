//! Brings each method's samples and JIT events together.

use jitlens_link::Methods;
use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{
    Column, Frame, FunctionId, FunctionKind, MethodId, Profile, StackId, TierClass,
};
use jitlens_vm::Vm;

use crate::Study;
use crate::stacks::measure::Measure;

pub(crate) struct MethodFacts<'a> {
    /// Its first spelling, which is that of the samples if they have it.
    pub(crate) function: FunctionId,
    /// The weight of the samples in which it was running.
    pub(crate) own: u64,
    pub(crate) interpreted: u64,
    /// The part of `own` in which it was inlined into optimised code.
    pub(crate) inlined: u64,
    /// The best code of its own that any sample found it in. An inlined copy is its caller's code.
    pub(crate) best_seen: Option<TierClass>,
    /// Without the decisions on inlining, and in each file's order.
    pub(crate) events: Vec<&'a JitEvent>,
    /// Its samples or events cannot be told from a namesake's.
    pub(crate) is_ambiguous: bool,
}

#[derive(Default)]
pub(crate) struct MethodTable<'a> {
    pub(crate) all: Column<MethodId, MethodFacts<'a>>,
    /// `None` if the input says nothing of a JIT, and the table is empty.
    methods: Option<&'a Methods>,
}

impl<'a> MethodTable<'a> {
    pub(super) fn new(study: &'a Study, time: Option<&Measure>) -> Self {
        let profile = study.profile();
        if profile.jit.is_empty() && profile.tiers.is_empty() {
            return Self::default();
        }
        let methods = study.methods();
        let all = methods.all.map(|method| MethodFacts {
            function: method.function,
            own: 0,
            interpreted: 0,
            inlined: 0,
            best_seen: None,
            events: Vec::new(),
            is_ambiguous: method.is_ambiguous(),
        });
        let mut table = Self { all, methods: Some(methods) };
        if let Some(measure) = time {
            table.add_samples(measure, study.vm());
            table.share_among_namesakes(methods);
        }
        for event in &profile.jit {
            if !matches!(event.kind, JitKind::Inlining { .. })
                && let Some(method) = event.function.and_then(|function| table.id_of(function))
            {
                table.all[method].events.push(event);
            }
        }
        table
    }

    pub(crate) fn id_of(&self, function: FunctionId) -> Option<MethodId> {
        self.methods?.of_function(function)
    }

    fn of_frame(&mut self, frame: &Frame) -> &mut MethodFacts<'a> {
        let method = self.id_of(frame.function).expect("every frame's function is a method");
        &mut self.all[method]
    }

    fn add_samples(&mut self, measure: &Measure, vm: Option<&Vm>) {
        let profile = measure.profile();
        for frame in profile.frames.values().filter(|frame| !frame.inlined) {
            let method = self.of_frame(frame);
            method.best_seen = method.best_seen.max(profile.tier_class(frame));
        }
        let calls_others = calls_other_functions(profile);
        for (stack, &weight) in measure.self_by_stack().iter().filter(|(_, weight)| **weight > 0) {
            let frame = running_frame(profile, stack, vm, &calls_others);
            let method = self.of_frame(frame);
            method.own += weight;
            if profile.tier_class(frame) == Some(TierClass::Interpreted) {
                method.interpreted += weight;
            } else if frame.inlined && profile.tier_class(frame) == Some(TierClass::Optimised) {
                method.inlined += weight;
            }
        }
    }

    /// A logged method that may be any of several sampled ones touches the samples of them all.
    fn share_among_namesakes(&mut self, methods: &Methods) {
        for (id, method) in methods.all.iter() {
            let namesakes = methods.namesakes(id);
            if !method.is_sampled && !namesakes.contains(&id) {
                let weights = namesakes.iter().map(|&namesake| self.all[namesake].own);
                self.all[id].own = weights.fold(0, u64::saturating_add);
            }
        }
    }
}

/// The frame that a stack's time is spent for. Interpreted and baseline code may do their work in
/// stubs that all functions share. A sample in a stub often lacks the direct caller, so the time
/// goes only to a function that calls no other, which is sure to be it.
fn running_frame<'a>(
    profile: &'a Profile,
    stack: StackId,
    vm: Option<&Vm>,
    calls_others: &Column<FunctionId, bool>,
) -> &'a Frame {
    let leaf = profile.leaf(stack);
    let is_shared_stub = profile.functions[leaf.function].kind == FunctionKind::Stub
        && vm.is_some_and(|vm| vm.jit.shared_stubs.matches(profile.name(leaf.function)));
    match profile.stacks[stack].parent.map(|parent| profile.leaf(parent)) {
        Some(caller) if is_shared_stub && !calls_others[caller.function] => caller,
        _ => leaf,
    }
}

/// Whether any stack shows each of the program's functions calling another of them.
fn calls_other_functions(profile: &Profile) -> Column<FunctionId, bool> {
    let mut calls_others = profile.functions.map(|_| false);
    // For each stack, the program's function that is nearest its leaf.
    let mut nearest = Column::<StackId, Option<FunctionId>>::default();
    for stack in profile.stacks.values() {
        let caller = stack.parent.and_then(|parent| nearest[parent]);
        let function = profile.frames[stack.frame].function;
        if profile.functions[function].kind != FunctionKind::Managed {
            nearest.push(caller);
            continue;
        }
        if let Some(caller) = caller {
            calls_others[caller] |= caller != function;
        }
        nearest.push(Some(function));
    }
    calls_others
}
