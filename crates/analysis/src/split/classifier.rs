//! Gives every sample its activity.
//!
//! A thread rule decides at once. Otherwise the matching frame nearest the leaf does, so a
//! collection inside the compiler is `gc`. Each function is matched once, and one forward loop over
//! the stacks carries the verdicts down.

use indexmap::IndexSet;
use jitlens_model::{
    Activity, Column, FunctionId, FunctionKind, Profile, Sample, StackId, ThreadId, TierClass,
};
use jitlens_vm::labels::is_jit_module;

use jitlens_vm::{Names, Patterns, Rule, Rules, Vm, recognise};

/// One reason for giving samples to an activity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Claim<'a> {
    pub(super) activity: usize,
    pub(super) vm: Option<&'a str>,
    /// `frame`, `module` or `thread` if `text` is a pattern, else empty.
    pub(super) subject: &'static str,
    pub(super) text: &'a str,
    strength: Strength,
}

/// How a frame's claim stands against those of its callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Strength {
    /// A named frame in the VM's own binary.
    Faint,
    Fallback,
    /// The VM's runtime may lead to a collection or to a compilation, and may be reached from one.
    Runtime,
    Application,
    Vm,
    User,
}

impl Strength {
    fn overrides(self, caller: Self) -> bool {
        match self {
            Self::User | Self::Vm => true,
            // A user who names a part of the program means its callees too.
            Self::Application => caller != Self::User,
            Self::Runtime => caller <= Self::Application,
            Self::Fallback | Self::Faint => caller <= self,
        }
    }
}

pub struct Classifier<'a> {
    profile: &'a Profile,
    pub(super) vms: Vec<&'a Vm>,
    /// The seven of [`Activity::ALL`], then the user's own.
    activities: IndexSet<&'a str>,
    pub(super) claims: IndexSet<Claim<'a>, foldhash::fast::RandomState>,
    of_function: Column<FunctionId, Option<u32>>,
    pub(super) tier_of_function: Column<FunctionId, Option<TierClass>>,
    of_stack: Column<StackId, Option<u32>>,
    of_thread: Column<ThreadId, Option<u32>>,
    /// Where a sample has no thread, its first frame may be one.
    of_root: Column<StackId, Option<u32>>,
    /// For each activity that a VM can report by itself. Empty under `--rule`.
    of_vms_word: Vec<u32>,
    unclaimed: u32,
}

/// A rule in force, with its VM and whether a user wrote it.
type Active<'a> = (&'a Rule, Option<&'a str>, bool);

impl<'a> Classifier<'a> {
    pub fn new(profile: &'a Profile, rules: &'a Rules) -> Self {
        let names = Names::of(profile);
        let is_replaced = rules.are_replaced();
        let vms = if is_replaced { Vec::new() } else { recognise(&names, rules) };
        let own = rules.of_user();
        let mut active: Vec<Active<'a>> = own.iter().map(|rule| (rule, None, true)).collect();
        if !is_replaced {
            active.extend(Rules::of_system().map(|rule| (rule as &Rule, None, false)));
            active
                .extend(vms.iter().flat_map(|vm| {
                    vm.rules.iter().map(|rule| (rule, Some(vm.id.as_str()), false))
                }));
        }
        let mut classifier = Self {
            profile,
            vms,
            activities: Activity::ALL.map(Activity::name).into(),
            claims: IndexSet::default(),
            of_function: Column::default(),
            tier_of_function: Column::default(),
            of_stack: Column::default(),
            of_thread: Column::default(),
            of_root: Column::default(),
            of_vms_word: Vec::new(),
            unclaimed: 0,
        };
        classifier.list_claims(&active, is_replaced);
        classifier.match_functions(&names, &active);
        classifier.match_threads(&names, &active);
        classifier.inherit();
        classifier
    }

    /// The activities' names, which [`Classifier::of_sample`] indexes. The first seven are
    /// [`Activity::ALL`].
    pub fn activities(&self) -> Vec<&'a str> {
        self.activities.iter().copied().collect()
    }

    pub fn of_sample(&self, sample: &Sample) -> usize {
        self.claims[self.claim_of(sample)].activity
    }

    /// The activity of a sample that ended at this stack, going by its frames alone.
    pub fn of_stack(&self, stack: StackId) -> usize {
        self.of_sample(&Sample::of(stack))
    }

    pub(super) fn claim_of(&self, sample: &Sample) -> usize {
        let is_users = |&claim: &u32| self.claims[claim as usize].strength == Strength::User;
        let by_thread =
            sample.thread.map_or(self.of_root[sample.stack], |thread| self.of_thread[thread]);
        let by_frames = self.of_stack[sample.stack];
        let by_vm =
            sample.activity.and_then(|activity| self.of_vms_word.get(activity as usize).copied());
        // The VM's own word for its work stands against a user's rule, unless that names the very
        // frame.
        let by_user = by_frames.filter(is_users).filter(|&claim| {
            let leaf = self.profile.frames[self.profile.stacks[sample.stack].frame].function;
            by_vm.is_none()
                || sample.activity == Some(Activity::Application)
                || self.of_function[leaf] == Some(claim)
        });
        by_thread
            .filter(is_users)
            .or(by_user)
            .or(by_vm)
            .or(by_thread)
            .or(by_frames)
            .unwrap_or(self.unclaimed) as usize
    }

    /// Whether a user's rule made this claim.
    pub(super) fn is_users(claim: &Claim<'_>) -> bool {
        claim.strength == Strength::User
    }

    fn claim(&mut self, activity: Activity, text: &'a str, strength: Strength) -> u32 {
        self.claims
            .insert_full(Claim {
                activity: activity as usize,
                vm: None,
                subject: "",
                text,
                strength,
            })
            .0 as u32
    }

    fn claim_by_rule(
        &mut self,
        (rule, vm, is_users): Active<'a>,
        subject: &'static str,
        text: &'a str,
    ) -> u32 {
        let activity = self.activities.insert_full(&rule.activity).0;
        let strength = match Activity::ALL.get(activity) {
            _ if rule.is_fallback => Strength::Fallback,
            _ if is_users => Strength::User,
            Some(Activity::Application) => Strength::Application,
            Some(Activity::Runtime) => Strength::Runtime,
            _ => Strength::Vm,
        };
        self.claims.insert_full(Claim { activity, vm, subject, text, strength }).0 as u32
    }

    /// Makes the claims that no match makes, and every user's, so that one which matches nothing is
    /// seen to.
    fn list_claims(&mut self, active: &[Active<'a>], is_replaced: bool) {
        for &entry in active.iter().filter(|(.., is_users)| *is_users) {
            for (subject, patterns) in [
                ("frame", &entry.0.frame),
                ("module", &entry.0.module),
                ("thread", &entry.0.thread),
            ] {
                patterns.texts().for_each(|text| _ = self.claim_by_rule(entry, subject, text));
            }
        }
        if !is_replaced {
            self.of_vms_word = Activity::ALL
                .map(|activity| self.claim(activity, "the VM says so", Strength::Vm))
                .into();
        }
        let rest = if self.vms.is_empty() { Activity::Application } else { Activity::Unattributed };
        self.unclaimed = self.claim(rest, "no rule matches", Strength::Faint);
    }

    fn first_match(
        active: &[Active<'a>],
        name: &str,
        patterns: fn(&Rule) -> &Patterns,
    ) -> Option<(Active<'a>, &'a str)> {
        active.iter().find_map(|&entry| Some((entry, patterns(entry.0).find(name)?)))
    }

    fn match_functions(&mut self, names: &Names<'_>, active: &[Active<'a>]) {
        let generated =
            self.claim(Activity::Application, "the program's own code", Strength::Application);
        let in_vm =
            self.claim(Activity::Runtime, "a named frame in the VM's binary", Strength::Faint);
        let mut by_module = foldhash::HashMap::default();
        for (id, function) in self.profile.functions.iter() {
            let module = function.module.map(|module| {
                *by_module.entry(module).or_insert_with(|| {
                    let name = names.module(module);
                    let is_vms = self.vms.iter().any(|vm| vm.modules.find(name).is_some());
                    (
                        Self::first_match(active, name, |rule| &rule.module),
                        is_vms,
                        is_jit_module(name),
                    )
                })
            });
            let (module_match, is_vms, is_jit) = module.unwrap_or_default();
            let is_generated =
                is_jit || matches!(function.kind, FunctionKind::Managed | FunctionKind::Stub);
            // A rule that only says `application` has nothing to add about a method, and the widest
            // patterns are such.
            let is_needed =
                |(rule, _, is_users): &&Active<'a>| *is_users || !(is_generated && rule.is_generic);
            let frame_match = active.iter().filter(is_needed).find_map(|&entry| {
                let spelled = || entry.0.frame.find(self.profile.name(id)).filter(|_| entry.2);
                Some((entry, entry.0.frame.find(names.function(id)).or_else(spelled)?))
            });
            let by_frame = frame_match.map(|(entry, text)| (entry, "frame", text));
            let by_module = module_match.map(|(entry, text)| (entry, "module", text));
            let is_users = |(entry, ..): &(Active<'a>, _, _)| entry.2;
            let is_firm = |(entry, ..): &(Active<'a>, _, _)| !entry.0.is_fallback;
            let found = by_frame
                .filter(is_users)
                .or(by_module.filter(is_users))
                .or(by_frame.filter(is_firm))
                .or(by_module);
            let claim = match found.or(by_frame.filter(|_| !is_generated)) {
                Some((entry, subject, text)) => Some(self.claim_by_rule(entry, subject, text)),
                None if is_generated => Some(generated),
                None => (is_vms && function.kind != FunctionKind::Unknown).then_some(in_vm),
            };
            self.of_function.push(claim);
            let compiled =
                (is_jit && function.kind != FunctionKind::Stub).then_some(TierClass::Compiled);
            self.tier_of_function.push(by_frame.and_then(|(entry, ..)| entry.0.tier).or(compiled));
        }
    }

    fn match_threads(&mut self, names: &Names<'_>, active: &[Active<'a>]) {
        let profile = self.profile;
        let mut claim = |name: &str| {
            let (entry, text) = Self::first_match(active, name, |rule| &rule.thread)?;
            Some(self.claim_by_rule(entry, "thread", text))
        };
        let of_thread = profile.threads.map(|thread| claim(&profile.strings[thread.name]));
        let mut of_root = Column::default();
        for stack in profile.stacks.values() {
            of_root.push(match stack.parent {
                Some(parent) => of_root[parent],
                None => claim(names.as_thread(profile.frames[stack.frame].function)),
            });
        }
        (self.of_thread, self.of_root) = (of_thread, of_root);
    }

    fn inherit(&mut self) {
        let strength = |claim: u32| self.claims[claim as usize].strength;
        for stack in self.profile.stacks.values() {
            let callers = stack.parent.and_then(|parent| self.of_stack[parent]);
            let own = self.of_function[self.profile.frames[stack.frame].function];
            let wins = |&own: &u32| {
                callers.is_none_or(|callers| strength(own).overrides(strength(callers)))
            };
            self.of_stack.push(own.filter(wins).or(callers));
        }
    }
}
