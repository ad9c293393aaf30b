//! Which VMs does a profile come from?

use std::borrow::Cow;
use std::collections::BTreeSet;

use jitlens_model::{Column, FunctionId, FunctionKind, Profile, StrId};

use crate::demangle::demangle;
use crate::labels::base_name;
use crate::{Patterns, Rule, Rules, Vm};

/// A profile's names as rules see them.
pub struct Names<'a> {
    profile: &'a Profile,
    functions: Column<FunctionId, Cow<'a, str>>,
}

impl<'a> Names<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let functions = profile.functions.map(|function| readable(&profile.strings[function.name]));
        Self { profile, functions }
    }

    pub fn function(&self, function: FunctionId) -> &str {
        &self.functions[function]
    }

    pub fn module(&self, module: StrId) -> &'a str {
        base_name(&self.profile.strings[module]).trim_end_matches(" (deleted)")
    }

    /// A first frame as a thread's name. async-profiler writes `[name tid=12]`.
    pub fn as_thread(&self, function: FunctionId) -> &str {
        let name = self.function(function);
        name.strip_prefix('[').unwrap_or(name)
    }
}

fn readable(name: &str) -> Cow<'_, str> {
    // DTrace's folded stacks put the module before a backquote.
    demangle(name.split_once('`').map_or(name, |(_, function)| function))
}

/// The VMs that a file's format names, or that the profile has a sign of. The user's come first.
pub fn recognise<'a>(names: &Names<'_>, rules: &'a Rules) -> Vec<&'a Vm> {
    let signs = Signs::of(names);
    let mut found = Vec::new();
    for vm in rules.vms() {
        let is_named = names.profile.sources.iter().any(|file| file.vm.as_ref() == Some(&vm.id));
        if is_named || signs.show(vm) {
            found.push(vm);
        }
    }
    found
}

/// All that can give a VM away.
struct Signs<'a> {
    modules: Vec<&'a str>,
    scripts: Vec<&'a str>,
    tiers: Vec<&'a str>,
    /// With the first frames, which may stand for threads.
    threads: Vec<&'a str>,
    /// Without the program's own, which can be called anything.
    functions: Vec<&'a str>,
}

impl<'a> Signs<'a> {
    fn of(names: &'a Names<'_>) -> Self {
        let profile = names.profile;
        let (mut modules, mut scripts) = (BTreeSet::new(), BTreeSet::new());
        let mut functions = Vec::new();
        for (id, function) in profile.functions.iter() {
            modules.extend(function.module);
            scripts.extend(function.file);
            if function.kind != FunctionKind::Managed {
                functions.push(names.function(id));
            }
        }
        let mut threads: Vec<&str> =
            profile.threads.values().map(|thread| &profile.strings[thread.name]).collect();
        for root in profile.stacks.values().filter(|stack| stack.parent.is_none()) {
            threads.push(names.as_thread(profile.frames[root.frame].function));
        }
        Self {
            modules: modules.into_iter().map(|module| names.module(module)).collect(),
            scripts: scripts.into_iter().map(|script| &profile.strings[script]).collect(),
            tiers: profile.tiers.values().map(|tier| &profile.strings[tier.label]).collect(),
            threads,
            functions,
        }
    }

    fn show(&self, vm: &Vm) -> bool {
        let is_seen = any_match(&vm.modules, &self.modules)
            || vm.tiers.iter().any(|label| self.tiers.contains(&label.as_str()))
            || any_match(&vm.scripts, &self.scripts)
            || vm.rules.iter().any(|rule| !rule.is_generic && self.match_rule(rule));
        is_seen && !any_match(&vm.unless, &self.functions)
    }

    fn match_rule(&self, rule: &Rule) -> bool {
        any_match(&rule.module, &self.modules)
            || any_match(&rule.thread, &self.threads)
            || any_match(&rule.frame, &self.functions)
    }
}

fn any_match(patterns: &Patterns, names: &[&str]) -> bool {
    !patterns.is_empty() && names.iter().any(|name| patterns.matches(name))
}
