//! The reasons for giving samples to an activity, and how they stand against each other.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jitlens_model::{Activity, VmId};
use jitlens_vm::Rule;

/// An index into the list of claims.
pub(super) type ClaimId = u32;

/// One reason for giving samples to an activity.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(crate) activity: usize,
    pub(crate) vm: Option<VmId>,
    /// `frame`, `module` or `thread` if `text` is a pattern, else empty.
    pub(crate) subject: &'static str,
    pub(crate) text: String,
    pub(super) strength: Strength,
}

impl Claim {
    /// Whether a user's rule made it.
    pub(crate) fn is_users(&self) -> bool {
        self.strength == Strength::User
    }
}

/// How a frame's claim stands against those of its callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Strength {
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
    pub(super) fn overrides(self, caller: Self) -> bool {
        match self {
            Self::User | Self::Vm => true,
            // A user who names a part of the program means its callees too.
            Self::Application => caller != Self::User,
            Self::Runtime => caller <= Self::Application,
            Self::Fallback | Self::Faint => caller <= self,
        }
    }
}

/// A rule in force.
#[derive(Clone, Copy)]
pub(super) struct ActiveRule<'a> {
    pub(super) rule: &'a Rule,
    pub(super) vm: Option<&'a VmId>,
    pub(super) is_users: bool,
}

/// One pattern of a rule, which has matched.
#[derive(Clone, Copy)]
pub(super) struct RuleMatch<'a> {
    pub(super) active: ActiveRule<'a>,
    pub(super) subject: &'static str,
    pub(super) pattern: &'a str,
}

/// A claim while names are being matched, when its words are still the rules' own.
#[derive(PartialEq, Eq, Hash)]
struct Draft<'a> {
    activity: usize,
    vm: Option<&'a VmId>,
    subject: &'static str,
    text: &'a str,
    strength: Strength,
}

/// Numbers each distinct claim, and each activity that a rule names.
pub(super) struct Claims<'a> {
    activities: IndexSet<&'a str>,
    drafts: IndexSet<Draft<'a>, RandomState>,
}

impl<'a> Claims<'a> {
    pub(super) fn new() -> Self {
        Self { activities: Activity::ALL.map(Activity::name).into(), drafts: IndexSet::default() }
    }

    /// A claim that no rule makes. `reason` is shown in place of a pattern.
    pub(super) fn add(
        &mut self,
        activity: Activity,
        reason: &'a str,
        strength: Strength,
    ) -> ClaimId {
        let activity = activity as usize;
        self.number(Draft { activity, vm: None, subject: "", text: reason, strength })
    }

    pub(super) fn add_match(&mut self, found: RuleMatch<'a>) -> ClaimId {
        let ActiveRule { rule, vm, is_users } = found.active;
        let (activity, _) = self.activities.insert_full(&rule.activity);
        let strength = match Activity::ALL.get(activity) {
            _ if rule.is_fallback => Strength::Fallback,
            _ if is_users => Strength::User,
            Some(Activity::Application) => Strength::Application,
            Some(Activity::Runtime) => Strength::Runtime,
            _ => Strength::Vm,
        };
        self.number(Draft { activity, vm, subject: found.subject, text: found.pattern, strength })
    }

    fn number(&mut self, draft: Draft<'a>) -> ClaimId {
        let (index, _) = self.drafts.insert_full(draft);
        index as ClaimId
    }

    /// The activities' names, and the claims.
    pub(super) fn finish(self) -> (Vec<String>, Vec<Claim>) {
        let mut claims = Vec::new();
        for Draft { activity, vm, subject, text, strength } in self.drafts {
            claims.push(Claim {
                activity,
                vm: vm.cloned(),
                subject,
                text: text.to_owned(),
                strength,
            });
        }
        (self.activities.into_iter().map(str::to_owned).collect(), claims)
    }
}
