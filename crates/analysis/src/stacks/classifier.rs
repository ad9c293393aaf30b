//! Gives every sample its activity.
//!
//! A thread rule decides at once. Otherwise the matching frame nearest the leaf does, so a
//! collection inside the compiler is `gc`. Each function is matched once, and one forward loop over
//! the stacks carries the verdicts down.

mod claims;
mod matcher;

use std::sync::Arc;

use jitlens_model::{Activity, Column, FunctionId, Profile, Sample, StackId, ThreadId, TierClass};
use jitlens_vm::{Names, Rules, recognise};

pub(crate) use claims::Claim;
use claims::{ClaimId, Claims, Strength};
use matcher::Matcher;

pub struct Classifier {
    profile: Arc<Profile>,
    /// The VMs that were recognised, by their places in [`Rules::vms`].
    pub(crate) vms: Vec<usize>,
    /// The seven of [`Activity::ALL`], then the user's own.
    activities: Vec<String>,
    pub(crate) claims: Vec<Claim>,
    of_function: Column<FunctionId, Option<ClaimId>>,
    /// The tier that a rule or a module gives a function.
    pub(crate) tier_of_function: Column<FunctionId, Option<TierClass>>,
    of_stack: Column<StackId, Option<ClaimId>>,
    of_thread: Column<ThreadId, Option<ClaimId>>,
    /// Where a sample has no thread, its first frame may be one.
    of_root: Column<StackId, Option<ClaimId>>,
    /// For each activity that a VM can report by itself. Empty under `--rule`.
    of_reported: Vec<ClaimId>,
    unclaimed: ClaimId,
}

impl Classifier {
    pub(crate) fn new(profile: &Arc<Profile>, rules: &Rules) -> Self {
        let names = Names::of(profile);
        let vms = if rules.are_replaced() { Vec::new() } else { recognise(&names, rules) };
        let mut matcher = Matcher::new(profile, &names, rules, &vms);

        let mut of_reported = Vec::new();
        if !rules.are_replaced() {
            for activity in Activity::ALL {
                of_reported.push(matcher.claims.add(activity, "the VM says so", Strength::Vm));
            }
        }
        let rest = if vms.is_empty() { Activity::Application } else { Activity::Unattributed };
        let unclaimed = matcher.claims.add(rest, "no rule matches", Strength::Faint);

        let (of_function, tier_of_function) = matcher.functions();
        let of_thread = profile.threads.map(|thread| matcher.thread(&profile.strings[thread.name]));
        let mut of_root = Column::default();
        for stack in profile.stacks.values() {
            of_root.push(match stack.parent {
                Some(parent) => of_root[parent],
                None => matcher.thread(names.as_thread(profile.frames[stack.frame].function)),
            });
        }
        let (activities, claims) = Claims::finish(matcher.claims);
        let is_recognised = |vm| vms.iter().any(|&found| std::ptr::eq(found, vm));
        Self {
            profile: Arc::clone(profile),
            vms: rules
                .vms()
                .zip(0..)
                .filter(|&(vm, _)| is_recognised(vm))
                .map(|(_, at)| at)
                .collect(),
            of_stack: inherit(profile, &of_function, &claims),
            activities,
            claims,
            of_function,
            tier_of_function,
            of_thread,
            of_root,
            of_reported,
            unclaimed,
        }
    }

    /// The activities' names, which [`Classifier::of_sample`] indexes. The first seven are
    /// [`Activity::ALL`].
    pub fn activities(&self) -> Vec<&str> {
        self.activities.iter().map(String::as_str).collect()
    }

    pub fn of_sample(&self, sample: &Sample) -> usize {
        self.claims[self.claim_of(sample)].activity
    }

    pub fn is(&self, sample: &Sample, activity: Activity) -> bool {
        self.of_sample(sample) == activity as usize
    }

    /// Whether any rule has a word on a function.
    pub(crate) fn is_claimed(&self, function: FunctionId) -> bool {
        self.of_function[function].is_some()
    }

    /// Whether a function is the VM's compiler, collector, loader or runtime.
    pub(crate) fn is_vms_work(&self, function: FunctionId) -> bool {
        let Some(claim) = self.of_function[function] else { return false };
        let activity = Activity::ALL.get(self.claims[claim as usize].activity);
        // An activity that the user made up is a part of their program.
        !matches!(activity, None | Some(Activity::Application))
    }

    /// The activity of a sample that ended at this stack, going by its frames alone.
    pub fn of_stack(&self, stack: StackId) -> usize {
        self.of_sample(&Sample::of(stack))
    }

    /// The index of the claim that decides a sample. The user's rules come first, then the VM's own
    /// word, then the built-in rules for threads, then those for frames.
    pub(crate) fn claim_of(&self, sample: &Sample) -> usize {
        let by_thread = match sample.thread {
            Some(thread) => self.of_thread[thread],
            None => self.of_root[sample.stack],
        };
        if let Some(claim) = by_thread
            && self.claims[claim as usize].is_users()
        {
            return claim as usize;
        }
        let by_frames = self.of_stack[sample.stack];
        let reported = sample.activity.and_then(|it| self.of_reported.get(it as usize).copied());
        if let Some(claim) = by_frames
            && self.claims[claim as usize].is_users()
            && (reported.is_none() || self.overrules_vm(claim, sample))
        {
            return claim as usize;
        }
        reported.or(by_thread).or(by_frames).unwrap_or(self.unclaimed) as usize
    }

    /// The VM's own word for its work stands against a user's rule, unless that names the very
    /// frame that was running.
    fn overrules_vm(&self, claim: ClaimId, sample: &Sample) -> bool {
        let leaf = self.profile.leaf(sample.stack).function;
        sample.activity == Some(Activity::Application) || self.of_function[leaf] == Some(claim)
    }
}

/// Each stack's claim: that of its own frame if that overrides its callers', else theirs.
fn inherit(
    profile: &Profile,
    of_function: &Column<FunctionId, Option<ClaimId>>,
    claims: &[Claim],
) -> Column<StackId, Option<ClaimId>> {
    let strength = |claim: ClaimId| claims[claim as usize].strength;
    let mut of_stack = Column::<StackId, Option<ClaimId>>::default();
    for stack in profile.stacks.values() {
        let callers = stack.parent.and_then(|parent| of_stack[parent]);
        let own = of_function[profile.frames[stack.frame].function];
        of_stack.push(match (own, callers) {
            (Some(own), Some(callers)) if !strength(own).overrides(strength(callers)) => {
                Some(callers)
            }
            _ => own.or(callers),
        });
    }
    of_stack
}
