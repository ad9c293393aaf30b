//! A line of the user's spends much of the run in the library or the VM, in a way that the VM's
//! catalogue knows. Each finding has the kind of its entry.
//!
//! A sampler may miss the very time that matters: JFR sees no thread that is in a stub or in the
//! VM. Samples of native code and of allocation then show where that time went. No more is put down
//! to them than the CPU time that the samples did miss.

mod fallback;
mod hidden_caller;
mod matcher;

use std::collections::BTreeMap;

use jitlens_model::runtime::{RuntimeKind, metrics};
use jitlens_model::{Frame, FunctionId, Nanos, Signal, StackId};
use jitlens_vm::troubles::{self, Hidden, Trouble};

use super::shared::blame::{Blame, Culprit};
use super::shared::case::{Case, Lack, SECOND};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use super::slow_paths::{GUESSED_LINE, hottest_line};
use crate::words::{bytes, duration, percent, plural};
use matcher::Matcher;

pub(crate) const CHECK: Check = Check { id: "library-call", needs: &[Signal::Samples], run };

/// Fewer than this are start-up or chance, whatever their share.
const LEAST_SAMPLES: f64 = 30.0;
/// Of what long strings allocate, their arrays are at least this share: 450 bytes for each object.
const ARRAY_SHARE: f64 = 0.95;
/// Copying a long string takes at least this many times as long as its samples show.
const UNSEEN_TO_SAMPLED: f64 = 3.0;
/// So may that of short ones, if it is inlined, but their arrays have less than this share.
const LEAST_ARRAY_SHARE: f64 = 0.7;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Suspect {
    /// An index into the VM's troubles.
    entry: usize,
    function: FunctionId,
}

/// What shows one trouble in one function.
#[derive(Default)]
struct Signs {
    samples: Sign,
    /// Those of the samples that are in the other call of a pair.
    paired_samples: Sign,
    /// Those of the samples that lack the function that called a builtin: the stacks that they show
    /// in its place, with their weights.
    hidden: BTreeMap<StackId, u64>,
    native_samples: Sign,
    bytes: Sign,
    bytes_in_arrays: Sign,
}

#[derive(Default)]
struct Sign {
    weight: u64,
    lines: Blame,
}

impl Sign {
    fn add(&mut self, frame: &Frame, weight: u64) {
        self.weight += weight;
        self.lines.add(frame, weight);
    }
}

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let unknown = Lack("no troubles of this VM's library are known");
    let Some(vm) = case.study.vm() else { return Err(unknown) };
    let troubles = troubles::of(&vm.id);
    if troubles.is_empty() {
        return Err(unknown);
    }
    let mut matcher = Matcher::new(case.study, &vm.id);
    let mut suspects = BTreeMap::<Suspect, Signs>::new();
    let mut unmatched = Vec::new();
    for (stack, &weight) in case.time()?.self_by_stack().iter() {
        if weight == 0 {
            continue;
        }
        let Some((entry, caller)) = matcher.trouble_in(stack) else {
            unmatched.push((stack, weight));
            continue;
        };
        let frame = case.profile.leaf(caller);
        let signs = suspects.entry(Suspect { entry, function: frame.function }).or_default();
        signs.samples.add(frame, weight);
        if matcher.has_below(caller, stack, &troubles[entry].paired_with) {
            signs.paired_samples.add(frame, weight);
        }
        if matcher.hides_caller(caller, stack) {
            *signs.hidden.entry(caller).or_default() += weight;
        }
    }
    if case.program_time().is_some() {
        for (sample, weight) in case.rows(metrics::NATIVE_SAMPLES) {
            add(case, &mut matcher, &mut suspects, sample.stack, weight, |it| {
                &mut it.native_samples
            });
        }
        for (sample, weight) in case.rows(metrics::ALLOC) {
            add(case, &mut matcher, &mut suspects, sample.stack, weight, |it| &mut it.bytes);
        }
        for (sample, weight) in case.rows(metrics::ALLOC_CLASS) {
            if case.profile.name(case.profile.leaf(sample.stack).function).ends_with("[]") {
                let stack = sample.stack;
                add(case, &mut matcher, &mut suspects, stack, weight, |it| &mut it.bytes_in_arrays);
            }
        }
    }
    for (suspect, signs) in &suspects {
        if let Some(finding) = finding(case, &troubles[suspect.entry], signs) {
            found.findings.push(finding);
            found.rests_on_stacks = true;
        }
    }
    if let Some(fallback) = troubles::fallback(&vm.id) {
        fallback::look(case, CHECK.id, fallback, &unmatched, found);
    }
    Ok(())
}

/// Adds a stack's weight to one of the signs of the trouble that it shows, if any.
fn add(
    case: &Case<'_>,
    matcher: &mut Matcher<'_>,
    suspects: &mut BTreeMap<Suspect, Signs>,
    stack: StackId,
    weight: u64,
    sign_of: fn(&mut Signs) -> &mut Sign,
) {
    let Some((entry, caller)) = matcher.trouble_in(stack) else { return };
    let frame = case.profile.leaf(caller);
    let sign = sign_of(suspects.entry(Suspect { entry, function: frame.function }).or_default());
    sign.add(frame, weight);
}

/// Time that the samples do not show, in nanoseconds, and the sign that shows it.
struct Unseen<'a> {
    time: f64,
    sign: &'a Sign,
    evidence: String,
}

fn finding(case: &Case<'_>, trouble: &'static Trouble, signs: &Signs) -> Option<Finding> {
    let period = case.program_time().map_or(1.0, |time| time.period);
    let samples =
        if trouble.native && case.program_time().is_some() { 0 } else { signs.samples.weight };
    let sampled = samples as f64 * period;
    let unseen = by_allocation(case, trouble, signs).or_else(|| by_native_samples(case, signs));
    let unseen_time = unseen.as_ref().map_or(0.0, |unseen| unseen.time);
    let is_copying = trouble.allocation.is_some_and(|it| it.is == Hidden::InCopies);
    if is_copying && !are_strings_long(signs, sampled, unseen_time) {
        return None;
    }
    let weight = ((sampled + unseen_time) / period) as u64;
    let cost = case.share_of_run(weight)?;
    if cost < trouble.least_share || !case.is_at_least(weight, 0.0, LEAST_SAMPLES) {
        return None;
    }
    let strongest = match &unseen {
        Some(unseen) if unseen.time > sampled => unseen.sign,
        _ => &signs.samples,
    };
    let culprit = *strongest.lines.culprits(case.profile).first()?;
    if !trouble.paired_with.is_empty() && !has_both_calls(signs, culprit) {
        return None;
    }
    let mut finding = if signs.hidden.values().sum::<u64>() * 2 > signs.samples.weight {
        hidden_caller::finding(case, trouble, culprit.function, &signs.hidden)
    } else {
        at_line(case, trouble, culprit)
    };
    finding.share = case.share(samples);
    finding.cost = Some(cost);
    finding.leads_to = trouble.leads_to.iter().map(String::as_str).collect();
    if samples > 0 {
        let share = percent(finding.share.unwrap_or_default());
        finding.saw(format!("{share} of the samples are in such calls from this function"));
    }
    if let Some(unseen) = unseen.filter(|unseen| unseen.time >= sampled / 10.0) {
        finding.saw(unseen.evidence);
    }
    if trouble.counts_exceptions {
        finding.evidence.extend(exceptions(case));
    }
    Some(finding)
}

/// The arrays' share is not enough to go by. JFR books all bytes since its last sample to the
/// next object, so the small `String` can get a fifth of them.
fn are_strings_long(signs: &Signs, sampled: f64, unseen_time: f64) -> bool {
    let array_share = signs.bytes_in_arrays.weight as f64 / signs.bytes.weight.max(1) as f64;
    let is_unsampled = unseen_time > UNSEEN_TO_SAMPLED * sampled;
    array_share >= if is_unsampled { LEAST_ARRAY_SHARE } else { ARRAY_SHARE }
}

fn at_line(case: &Case<'_>, trouble: &'static Trouble, mut culprit: Culprit) -> Finding {
    // A frame that was restored under a builtin has no line.
    let is_guessed = culprit.line.is_none() && case.profile.records(Signal::BuiltinCallers);
    if is_guessed {
        culprit.line = hottest_line(case, culprit.function);
    }
    let Trouble { kind, cause, remedy, .. } = trouble;
    let mut finding = Finding::at(case.profile, culprit, kind, cause, remedy);
    if is_guessed && culprit.line.is_some() {
        finding.saw(GUESSED_LINE);
    }
    finding
}

/// Whether each call of a pair has a fair part of the samples on the culprit's line.
fn has_both_calls(signs: &Signs, culprit: Culprit) -> bool {
    let both = signs.samples.lines.weight_on_line(culprit) as f64;
    let part = signs.paired_samples.lines.weight_on_line(culprit) as f64 / both;
    culprit.line.is_some() && (0.1..=0.9).contains(&part)
}

fn by_allocation<'a>(case: &Case<'_>, trouble: &Trouble, signs: &'a Signs) -> Option<Unseen<'a>> {
    let (allocation, program) = (trouble.allocation?, case.program_time()?);
    let estimate = signs.bytes.weight as f64 / allocation.bytes_per_second * SECOND as f64;
    let time = match allocation.is {
        Hidden::InVm | Hidden::InCopies => estimate.min(program.missed),
        Hidden::Inlined => (estimate - signs.samples.weight as f64 * program.period).max(0.0),
    };
    let evidence = format!(
        "such calls allocate {}, which takes about {} that the samples do not show there",
        bytes(signs.bytes.weight),
        duration(time as Nanos)
    );
    Some(Unseen { time, sign: &signs.bytes, evidence })
}

fn by_native_samples<'a>(case: &Case<'_>, signs: &'a Signs) -> Option<Unseen<'a>> {
    let period = case.profile.sources.iter().find_map(|source| source.setup.native_period)?;
    let in_native_code = signs.native_samples.weight as f64 * period as f64;
    // A thread that is blocked in native code is sampled too, and uses no CPU time.
    let time = in_native_code.min(case.program_time()?.missed);
    let evidence = format!(
        "{} of native code are in such calls, which stand for about {} of CPU time",
        plural(signs.native_samples.weight, "sample"),
        duration(time as Nanos)
    );
    Some(Unseen { time, sign: &signs.native_samples, evidence })
}

fn exceptions(case: &Case<'_>) -> Option<String> {
    let mut most = None;
    for event in &case.profile.runtime {
        if let RuntimeKind::Exceptions { total } = event.kind {
            most = most.max(Some(total));
        }
    }
    Some(format!("the VM counted {} in all", plural(most?, "exception")))
}
