//! What each of the user's functions spends in a JavaScript VM's slow paths.

use std::collections::BTreeMap;

use jitlens_model::{FunctionId, Nanos, Signal, StackId, TierClass};
use jitlens_vm::v8::Work;

use super::shared::blame::{Blame, Culprit};
use super::shared::case::{Case, Lack};
use super::shared::finding::Finding;

/// No function of eslint or tsc comes near this in any one slow path.
const COSTLY_SHARE: f64 = 0.15;
const COSTLY_SAMPLES: f64 = 25.0;
/// Less is start-up, whatever its share.
pub(super) const COSTLY_TIME: Nanos = 100_000_000;

pub(super) const GUESSED_LINE: &str =
    "the line is the function's hottest, as the samples do not show the very place";

/// The samples of one stack that has a slow path below the user's last frame.
pub(super) struct SlowStack {
    /// The stack that ends at the user's frame.
    pub(super) caller: StackId,
    pub(super) leaf: FunctionId,
    /// The leaf's first.
    pub(super) work: Vec<Work>,
    /// The leaf is itself a slow path, and not something that one called.
    pub(super) ends_in_work: bool,
    pub(super) is_optimised: bool,
    pub(super) weight: u64,
}

impl SlowStack {
    /// Whether the time was spent in this very work.
    pub(super) fn is_in(&self, work: Work) -> bool {
        self.ends_in_work && self.work[0] == work
    }
}

pub(super) struct SlowPaths<'a, 'p> {
    case: &'a Case<'p>,
    pub(super) stacks: Vec<SlowStack>,
}

impl<'a, 'p> SlowPaths<'a, 'p> {
    pub(super) fn of(case: &'a Case<'p>) -> Result<Self, Lack> {
        let profile = case.profile;
        let time = case.time()?;
        let mut stacks = Vec::new();
        if !is_javascript(case)? {
            return Ok(Self { case, stacks });
        }
        let work_of = profile.functions.map(|function| Work::of(&profile.strings[function.name]));
        for (stack, &weight) in time.self_by_stack().iter().filter(|(_, weight)| **weight > 0) {
            let Some(caller) = case.study.ownership().nearest_own(stack) else { continue };
            let outwards = std::iter::successors(Some(stack), |&it| profile.stacks[it].parent);
            let below = outwards.take_while(|&it| it != caller);
            let work: Vec<_> = below.filter_map(|it| work_of[profile.leaf(it).function]).collect();
            let leaf = profile.leaf(stack).function;
            let frame = profile.leaf(caller);
            // The stand-in for a skipped function is many functions, and has no file.
            if !work.is_empty() && profile.functions[frame.function].file.is_some() {
                stacks.push(SlowStack {
                    caller,
                    leaf,
                    work,
                    ends_in_work: work_of[leaf].is_some(),
                    is_optimised: profile.tier_class(frame) == Some(TierClass::Optimised),
                    weight,
                });
            }
        }
        Ok(Self { case, stacks })
    }

    /// Like [`Self::of`], for a check that would blame the wrong function if a builtin hid its
    /// caller.
    pub(super) fn with_true_callers(case: &'a Case<'p>) -> Result<Self, Lack> {
        if is_javascript(case)? && !case.profile.records(Signal::BuiltinCallers) {
            return Err(Lack("the samples do not show which function called a builtin"));
        }
        Self::of(case)
    }

    /// The functions that have wanted samples, the heaviest first.
    pub(super) fn culprits(&self, is_wanted: impl Fn(&SlowStack) -> bool) -> Vec<Culprit> {
        let mut blame = Blame::default();
        for stack in self.stacks.iter().filter(|stack| is_wanted(stack)) {
            blame.add(self.case.profile.leaf(stack.caller), stack.weight);
        }
        blame.culprits(self.case.profile)
    }

    /// Those of them that lose enough for a finding.
    pub(super) fn costly(&self, is_wanted: impl Fn(&SlowStack) -> bool) -> Vec<Culprit> {
        let mut culprits = self.culprits(is_wanted);
        culprits.retain(|culprit| is_costly(self.case, culprit.weight));
        culprits
    }

    /// The weight of one function's wanted samples.
    pub(super) fn weight_in(
        &self,
        function: FunctionId,
        is_wanted: impl Fn(&SlowStack) -> bool,
    ) -> u64 {
        self.stacks_of(function).filter(|stack| is_wanted(stack)).map(|stack| stack.weight).sum()
    }

    pub(super) fn stacks_of(&self, function: FunctionId) -> impl Iterator<Item = &SlowStack> {
        let profile = self.case.profile;
        self.stacks.iter().filter(move |stack| profile.leaf(stack.caller).function == function)
    }
}

/// Whether the VM has these slow paths, which is so if it has remedies for them.
pub(super) fn is_javascript(case: &Case<'_>) -> Result<bool, Lack> {
    let vm = case.study.vm().ok_or(Lack("the VM is not known"))?;
    Ok(vm.remedy("many-shapes").is_some())
}

pub(super) fn is_costly(case: &Case<'_>, weight: u64) -> bool {
    case.is_at_least(weight, COSTLY_SHARE, COSTLY_SAMPLES)
        && case.lasts_at_least(weight, COSTLY_TIME)
}

/// The line of a function that is on the stack in most samples.
pub(super) fn hottest_line(case: &Case<'_>, function: FunctionId) -> Option<u32> {
    let mut lines = BTreeMap::<u32, u64>::new();
    let weights = case.time().ok()?.self_by_stack();
    for (stack, &weight) in weights.iter().filter(|(_, weight)| **weight > 0) {
        let mut frames = case.profile.frames_of(stack).map(|frame| case.profile.frames[frame]);
        if let Some(line) = frames.find(|it| it.function == function).and_then(|it| it.line) {
            *lines.entry(line).or_default() += weight;
        }
    }
    lines.into_iter().max_by_key(|&(_, weight)| weight).map(|(line, _)| line)
}

/// A finding that costs the culprit's weight, with the VM's remedy for its kind.
pub(super) fn finding(
    case: &Case<'_>,
    mut culprit: Culprit,
    kind: &'static str,
    predicate: &str,
) -> Finding {
    // A frame that was restored under a builtin has no line.
    let is_guessed = culprit.line.is_none();
    if is_guessed {
        culprit.line = hottest_line(case, culprit.function);
    }
    let remedy = case.remedy(kind, "Change the code that the finding names.");
    let mut finding = Finding::at(case.profile, culprit, kind, predicate, remedy);
    finding.costs(case.share(culprit.weight).unwrap_or_default());
    if is_guessed && culprit.line.is_some() {
        finding.saw(GUESSED_LINE);
    }
    finding
}
