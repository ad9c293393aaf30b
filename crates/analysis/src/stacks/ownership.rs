//! Which code is the user's own, and which of their frames each stack's time is spent for.
//!
//! Time in a builtin, the standard library or the VM belongs to the nearest caller that the user
//! can change. Packages that they installed count as their own, since those may be the program;
//! `--own` draws the line elsewhere.

use jitlens_model::{Column, Function, FunctionId, FunctionKind, Profile, StackId, TierClass};
use jitlens_vm::{Names, Rules, Vm, v8};
use regex::Regex;

use super::classifier::Classifier;
use super::matching::functions_matching;

pub struct Ownership {
    is_own: Column<FunctionId, bool>,
    nearest: Column<StackId, Option<StackId>>,
}

impl Ownership {
    /// By what the rules know of the libraries of `vms`, which are those that were recognised.
    pub(crate) fn by_rules(
        profile: &Profile,
        classifier: &Classifier,
        rules: &Rules,
        vms: &[&Vm],
    ) -> Self {
        let judge = Judge {
            profile,
            names: Names::of(profile),
            classifier,
            rules,
            // A name such as `java.util.Map.get` is the same in a profile that shows no VM.
            libraries: if vms.is_empty() { rules.vms().collect() } else { vms.to_vec() },
            vms,
            has_files: profile.functions.values().any(|function| function.file.is_some()),
        };
        let is_own = profile.functions.iter().map(|(id, function)| judge.is_own(id, function));
        Self::new(profile, is_own.collect())
    }

    /// Only the functions whose name, file or module matches a pattern.
    pub(crate) fn by_patterns(profile: &Profile, patterns: &[Regex]) -> Self {
        let mut is_own = functions_matching(profile, patterns);
        for (id, function) in profile.functions.iter() {
            for place in [function.file, function.module].into_iter().flatten() {
                is_own[id] |= patterns.iter().any(|it| it.is_match(&profile.strings[place]));
            }
        }
        Self::new(profile, is_own)
    }

    fn new(profile: &Profile, is_own: Column<FunctionId, bool>) -> Self {
        let mut nearest = Column::<StackId, Option<StackId>>::default();
        for (id, stack) in profile.stacks.iter() {
            if is_own[profile.frames[stack.frame].function] {
                nearest.push(Some(id));
            } else {
                nearest.push(stack.parent.and_then(|parent| nearest[parent]));
            }
        }
        Self { is_own, nearest }
    }

    pub fn is_own(&self, function: FunctionId) -> bool {
        self.is_own[function]
    }

    /// The part of a stack that ends at its last frame of the user's own, if it has any.
    pub fn nearest_own(&self, stack: StackId) -> Option<StackId> {
        self.nearest[stack]
    }
}

struct Judge<'a> {
    profile: &'a Profile,
    names: Names<'a>,
    classifier: &'a Classifier,
    rules: &'a Rules,
    vms: &'a [&'a Vm],
    libraries: Vec<&'a Vm>,
    has_files: bool,
}

impl Judge<'_> {
    fn is_own(&self, id: FunctionId, function: &Function) -> bool {
        if self.is_library(id, function) || self.classifier.is_vms_work(id) {
            return false;
        }
        // A rule gives such a tier to the interpreter itself, and to the VM's stubs.
        let tier = self.classifier.tier_of_function[id];
        if matches!(tier, Some(TierClass::Interpreted | TierClass::Native)) {
            return false;
        }
        match function.kind {
            FunctionKind::Stub | FunctionKind::Kernel | FunctionKind::Label => false,
            FunctionKind::Managed => {
                let is_builtin = self.has_files && function.file.is_none();
                // It stands for a function that is not known, so no other may be charged for it.
                let is_builtin = is_builtin && self.profile.name(id) != v8::SKIPPED_FRAME;
                !(is_builtin && self.vms.iter().any(|vm| vm.builtins_have_no_file))
            }
            // An address in a binary of the program's is its code, whatever it is called.
            FunctionKind::Unknown => function.module.is_some(),
            // In input that is only names, a VM's C functions are those that no rule knows.
            FunctionKind::Native => {
                function.module.is_some() || self.vms.is_empty() || self.classifier.is_claimed(id)
            }
        }
    }

    fn is_library(&self, id: FunctionId, function: &Function) -> bool {
        let name = self.names.function(id);
        let module = function.module.map(|module| self.names.module(module));
        let file = self.profile.text(function.file);
        if self.rules.is_system_library(name, module) {
            return true;
        }
        let is_vms_binary = |module| self.vms.iter().any(|vm| vm.modules.matches(module));
        let is_library_file = |file| self.libraries.iter().any(|vm| vm.library_files.matches(file));
        self.libraries.iter().any(|vm| vm.library.matches(name))
            || module.is_some_and(is_vms_binary)
            || file.is_some_and(is_library_file)
    }
}
