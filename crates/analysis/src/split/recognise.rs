//! Which VMs does a profile come from?

use std::borrow::Cow;
use std::collections::BTreeSet;

use jitlens_model::demangle::demangle;
use jitlens_model::labels::base_name;
use jitlens_model::{Column, FunctionId, FunctionKind, Profile, StrId};

use crate::rules::{Patterns, Rule, Vm, built_in};

/// A profile's names as rules see them.
pub(super) struct Names<'a> {
    profile: &'a Profile,
    pub(super) functions: Column<FunctionId, Cow<'a, str>>,
}

impl<'a> Names<'a> {
    pub(super) fn of(profile: &'a Profile) -> Self {
        let readable = |(id, _)| {
            let name = profile.name(id);
            // DTrace's folded stacks put the module before a backquote.
            demangle(name.split_once('`').map_or(name, |(_, function)| function))
        };
        Self { profile, functions: profile.functions.iter().map(readable).collect() }
    }

    pub(super) fn module(&self, module: StrId) -> &'a str {
        base_name(&self.profile.strings[module]).trim_end_matches(" (deleted)")
    }

    /// A first frame as a thread's name. async-profiler writes `[name tid=12]`.
    pub(super) fn as_thread(&self, function: FunctionId) -> &str {
        let name = &self.functions[function];
        name.strip_prefix('[').unwrap_or(name)
    }
}

/// The user's VMs, then the built-in ones, that the format, a module or any rule that is not
/// generic gives away.
pub(super) fn recognise<'a>(profile: &Profile, names: &Names<'_>, users: &'a [Vm]) -> Vec<&'a Vm> {
    let modules: BTreeSet<_> =
        profile.functions.values().filter_map(|function| function.module).collect();
    let modules: Vec<_> = modules.into_iter().map(|module| names.module(module)).collect();
    let roots = profile.stacks.values().filter(|stack| stack.parent.is_none());
    let threads: Vec<_> = (profile.threads.values().map(|thread| &profile.strings[thread.name]))
        .chain(roots.map(|stack| names.as_thread(profile.frames[stack.frame].function)))
        .collect();
    // The program's own methods can be called anything.
    let functions =
        profile.functions.iter().filter(|(_, function)| function.kind != FunctionKind::Managed);
    let functions: Vec<&str> = functions.map(|(id, _)| &*names.functions[id]).collect();
    let has_v8_marks =
        || {
            let is_javascript = |file: &str| file.starts_with("node:");
            profile.tiers.values().any(|tier| {
                ["sparkplug", "maglev", "turbofan"].contains(&&profile.strings[tier.label])
            }) || profile
                .functions
                .values()
                .any(|function| profile.text(function.file).is_some_and(is_javascript))
        };

    let any = |patterns: &Patterns, names: &[&str]| {
        !patterns.is_empty() && names.iter().any(|name| patterns.find(name).is_some())
    };
    let is_sign = |rule: &Rule| {
        !rule.is_generic
            && (any(&rule.module, &modules)
                || any(&rule.thread, &threads)
                || any(&rule.frame, &functions))
    };
    let is_present = |vm: &&Vm| {
        let is_named = profile.sources.iter().any(|source| source.vm.as_ref() == Some(&vm.name));
        let is_seen = || {
            any(&vm.modules, &modules)
                || vm.rules.iter().any(is_sign)
                || vm.name == "V8" && has_v8_marks()
        };
        is_named || is_seen() && !any(&vm.unless, &functions)
    };
    users.iter().chain(&built_in().vms).filter(is_present).collect()
}
