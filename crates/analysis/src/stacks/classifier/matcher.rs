//! Matches the rules in force against a profile's functions, modules and threads.

use foldhash::HashMap;
use jitlens_model::{Activity, Column, FunctionId, FunctionKind, Profile, StrId, TierClass};
use jitlens_vm::labels::is_jit_module;
use jitlens_vm::{Names, Patterns, Rule, Rules, Vm};

use super::claims::{ActiveRule, ClaimId, Claims, RuleMatch, Strength};

pub(super) struct Matcher<'a> {
    profile: &'a Profile,
    names: &'a Names<'a>,
    vms: &'a [&'a Vm],
    /// The user's, then the system's, then each VM's. The first that matches decides.
    rules: Vec<ActiveRule<'a>>,
    pub(super) claims: Claims<'a>,
}

/// What is the same for all functions of a module.
#[derive(Clone, Copy, Default)]
struct Module<'a> {
    rule: Option<RuleMatch<'a>>,
    is_vms_binary: bool,
    is_jit_code: bool,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(
        profile: &'a Profile,
        names: &'a Names<'a>,
        rules: &'a Rules,
        vms: &'a [&'a Vm],
    ) -> Self {
        let mut matcher = Self { profile, names, vms, rules: Vec::new(), claims: Claims::new() };
        for rule in rules.of_user() {
            matcher.add_users_rule(rule);
        }
        if !rules.are_replaced() {
            for rule in Rules::of_system() {
                matcher.rules.push(ActiveRule { rule, vm: None, is_users: false });
            }
        }
        for vm in vms {
            for rule in &vm.rules {
                matcher.rules.push(ActiveRule { rule, vm: Some(&vm.id), is_users: false });
            }
        }
        matcher
    }

    /// Each of its patterns gets a claim at once, so that one which matches nothing is seen to.
    fn add_users_rule(&mut self, rule: &'a Rule) {
        let active = ActiveRule { rule, vm: None, is_users: true };
        self.rules.push(active);
        let subjects = [("frame", &rule.frame), ("module", &rule.module), ("thread", &rule.thread)];
        for (subject, patterns) in subjects {
            for pattern in patterns.texts() {
                self.claims.add_match(RuleMatch { active, subject, pattern });
            }
        }
    }

    pub(super) fn thread(&mut self, name: &str) -> Option<ClaimId> {
        let found = self.first_match("thread", name, |rule| &rule.thread)?;
        Some(self.claims.add_match(found))
    }

    /// Each function's claim, and its tier.
    pub(super) fn functions(
        &mut self,
    ) -> (Column<FunctionId, Option<ClaimId>>, Column<FunctionId, Option<TierClass>>) {
        let generated =
            self.claims.add(Activity::Application, "the program's own code", Strength::Application);
        let in_vm =
            self.claims.add(Activity::Runtime, "a named frame in the VM's binary", Strength::Faint);
        let mut modules = HashMap::default();
        let (mut claims, mut tiers) = (Column::default(), Column::default());
        for (id, function) in self.profile.functions.iter() {
            let module = match function.module {
                Some(name) => *modules.entry(name).or_insert_with(|| self.module(name)),
                None => Module::default(),
            };
            let is_generated = module.is_jit_code
                || matches!(function.kind, FunctionKind::Managed | FunctionKind::Stub);
            let by_frame = self.frame(id, is_generated);
            claims.push(match stronger(by_frame, module.rule, is_generated) {
                Some(found) => Some(self.claims.add_match(found)),
                None if is_generated => Some(generated),
                None if module.is_vms_binary && function.kind != FunctionKind::Unknown => {
                    Some(in_vm)
                }
                None => None,
            });
            let mut tier = by_frame.and_then(|found| found.active.rule.tier);
            if module.is_jit_code && function.kind != FunctionKind::Stub {
                tier.get_or_insert(TierClass::Compiled);
            }
            tiers.push(tier);
        }
        (claims, tiers)
    }

    fn module(&self, module: StrId) -> Module<'a> {
        let name = self.names.module(module);
        Module {
            rule: self.first_match("module", name, |rule| &rule.module),
            is_vms_binary: self.vms.iter().any(|vm| vm.modules.matches(name)),
            is_jit_code: is_jit_module(name),
        }
    }

    fn frame(&self, function: FunctionId, is_generated: bool) -> Option<RuleMatch<'a>> {
        let readable = self.names.function(function);
        for &active in &self.rules {
            // A generic rule has nothing to add about code that is known to be the program's, and
            // the widest patterns are such.
            if is_generated && active.rule.is_generic && !active.is_users {
                continue;
            }
            let mut pattern = active.rule.frame.find(readable);
            if pattern.is_none() && active.is_users {
                // A user may have copied a mangled name.
                pattern = active.rule.frame.find(self.profile.name(function));
            }
            if let Some(pattern) = pattern {
                return Some(RuleMatch { active, subject: "frame", pattern });
            }
        }
        None
    }

    fn first_match(
        &self,
        subject: &'static str,
        name: &str,
        patterns: fn(&Rule) -> &Patterns,
    ) -> Option<RuleMatch<'a>> {
        for &active in &self.rules {
            if let Some(pattern) = patterns(active.rule).find(name) {
                return Some(RuleMatch { active, subject, pattern });
            }
        }
        None
    }
}

/// Of the rules that match a function's name and its module, the one that decides. The user's come
/// first, and a fallback last. Between equals the name decides.
fn stronger<'a>(
    by_frame: Option<RuleMatch<'a>>,
    by_module: Option<RuleMatch<'a>>,
    is_generated: bool,
) -> Option<RuleMatch<'a>> {
    let Some(frame) = by_frame else { return by_module };
    if frame.active.is_users {
        return by_frame;
    }
    match by_module {
        Some(module) if module.active.is_users || frame.active.rule.is_fallback => by_module,
        None if frame.active.rule.is_fallback && is_generated => None,
        _ => by_frame,
    }
}
