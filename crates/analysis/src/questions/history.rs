//! One function's life in the JIT, in order.

mod answer;

use std::cmp::Reverse;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use jitlens_link::{Closeness, Query};
use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Column, Error, FunctionId, Profile, Result, Signal, StrId, TierId};

use super::compiles::JitFunction;
use crate::Study;
use crate::study::coverage::Coverage;
pub use answer::{Call, Caller, Histories, History, Step, StepKind};

/// The history of each function that `name` matches most closely.
pub fn history(study: &Study, name: &str) -> Result<Histories> {
    let profile = study.profile();
    let coverage = Coverage::of(profile)?;
    let mut functions = collect(profile, &find(profile, name)?);
    functions.sort_by(|a, b| {
        b.events.len().cmp(&a.events.len()).then_with(|| a.function.cmp(&b.function))
    });
    let mut notes = study.notes_on_jit(&coverage);
    if !coverage.inlining
        && !profile.explains_gap(Signal::Inlining)
        && let Some(remedy) = study.how_to_record(Signal::Inlining)
    {
        notes.push(format!("inlining is not recorded; {remedy}"));
    }
    if functions.iter().any(mixes_overloads) {
        let note = "this log gives no signatures, so overloads share a history; their bytecode \
                    sizes differ";
        notes.push(note.to_owned());
    }
    Ok(Histories { query: name.to_owned(), functions, notes })
}

fn mixes_overloads(history: &History) -> bool {
    let sizes: Vec<u32> = history.events.iter().filter_map(|step| step.bytecode_bytes).collect();
    history.function.signature.is_none() && sizes.iter().any(|&size| size != sizes[0])
}

/// Whether each function is meant. Only those that an event names can be.
fn find(profile: &Profile, name: &str) -> Result<Column<FunctionId, bool>> {
    let mut has_events = profile.functions.map(|_| false);
    for event in &profile.jit {
        if let Some(function) = event.function {
            has_events[function] = true;
        }
        if let JitKind::Inlining { callee, .. } = event.kind {
            has_events[callee] = true;
        }
    }
    let functions = has_events.iter().map(|(function, _)| function);
    let (logged, unlogged): (Vec<_>, Vec<_>) = functions.partition(|&it| has_events[it]);
    let query = Query::new(name);
    let found = query.closest(profile, logged);

    // A function with no events is what the user means, unless one with events has the name too.
    if let Some((closeness, sampled)) = query.closest(profile, unlogged) {
        let is_meant = match &found {
            Some((other, _)) => *other == Closeness::Part && closeness < Closeness::Part,
            None => true,
        };
        if is_meant {
            return Err(no_events(profile, sampled[0]));
        }
    }
    let Some((_, functions)) = found else {
        let sources = profile.describe_sources();
        return Err(Error::missing(format!("no function in {sources} matches `{name}`")).with_help(
            "try a part of its name; a function that never got hot, or is too big to compile, is \
             in no JIT log",
        ));
    };
    let mut is_meant = profile.functions.map(|_| false);
    for function in functions {
        is_meant[function] = true;
    }
    Ok(is_meant)
}

fn no_events(profile: &Profile, function: FunctionId) -> Error {
    let error = Error::missing(format!("{} has no JIT event here", profile.name(function)));
    if profile.is_filtered() {
        error.with_help("look at the whole recording")
    } else {
        error.with_help("`jitlens doctor` says whether that matters")
    }
}

/// What a compiler decided about a call to the function.
#[derive(PartialEq, Eq, Hash)]
struct Decision {
    caller: FunctionId,
    tier: Option<TierId>,
    inlined: bool,
    reason: StrId,
}

#[derive(Default)]
struct Gathered<'a> {
    events: Vec<&'a JitEvent>,
    /// How often each decision was made.
    as_callee: IndexMap<Decision, u64, RandomState>,
}

fn collect(profile: &Profile, is_wanted: &Column<FunctionId, bool>) -> Vec<History> {
    let mut by_function = IndexMap::<FunctionId, Gathered<'_>, RandomState>::default();
    for event in &profile.jit {
        if let Some(function) = event.function
            && is_wanted[function]
        {
            by_function.entry(function).or_default().events.push(event);
        }
        if let JitKind::Inlining { tier, caller, callee, inlined, reason } = event.kind
            && is_wanted[callee]
        {
            let decisions = &mut by_function.entry(callee).or_default().as_callee;
            *decisions.entry(Decision { caller, tier, inlined, reason }).or_default() += 1;
        }
    }
    let mut histories = Vec::new();
    for (function, gathered) in by_function {
        let mut callers = Vec::new();
        for (decision, count) in gathered.as_callee {
            callers.push(Caller {
                function: JitFunction::of(profile, decision.caller),
                level: decision.tier.map(|tier| profile.tier_label(tier).to_owned()),
                inlined: decision.inlined,
                reason: profile.strings[decision.reason].to_owned(),
                count,
            });
        }
        callers.sort_by_key(|caller| Reverse(caller.count));
        let events = steps(profile, gathered.events);
        histories.push(History { function: JitFunction::of(profile, function), events, callers });
    }
    histories
}

fn steps(profile: &Profile, mut events: Vec<&JitEvent>) -> Vec<Step> {
    let mut decisions = HashMap::<(u32, Option<u32>), Vec<&JitEvent>>::default();
    for &event in events.iter().filter(|event| matches!(event.kind, JitKind::Inlining { .. })) {
        decisions.entry((event.source, event.compile_id)).or_default().push(event);
    }
    // Events with no time keep their file's order, after those that have one.
    events.sort_by_key(|event| (event.time.is_none(), event.time));
    let mut steps = Vec::new();
    for event in events {
        let Some(mut step) = step(profile, event) else { continue };
        if step.kind == StepKind::Compiled
            && let Some(decisions) = decisions.remove(&(event.source, event.compile_id))
        {
            step.calls = calls(profile, &decisions);
        }
        steps.push(step);
    }
    steps
}

/// `None` for an event that is no step in a function's life.
fn step(profile: &Profile, event: &JitEvent) -> Option<Step> {
    let (kind, reason) = match event.kind {
        JitKind::Queued { .. } => (StepKind::Queued, None),
        JitKind::Compiled(_) => (StepKind::Compiled, None),
        JitKind::Failed { reason, .. } => (StepKind::Failed, Some(reason)),
        JitKind::Deopt { reason, .. } => (StepKind::Deopt, reason),
        JitKind::Discarded { reason, .. } => (StepKind::Discarded, reason),
        JitKind::Excluded { reason, .. } => (StepKind::Excluded, reason),
        _ => return None,
    };
    let (site, thrown_away) = match event.kind {
        JitKind::Deopt { site, own_fault, .. } => (site, own_fault),
        _ => (None, false),
    };
    let compilation = event.kind.compilation();
    Some(Step {
        kind,
        at_ns: event.time,
        compile_id: event.compile_id,
        level: event.kind.tier().map(|tier| profile.tier_label(tier).to_owned()),
        osr: compilation.is_some_and(|it| it.osr),
        time_ns: compilation.and_then(|it| it.took),
        waited_ns: compilation.and_then(|it| it.waited),
        code_bytes: compilation.and_then(|it| it.code_bytes),
        bytecode_bytes: compilation.and_then(|it| it.bytecode_bytes),
        reason: profile.text(reason).map(str::to_owned),
        site: profile.text(site).map(str::to_owned),
        thrown_away,
        calls: Vec::new(),
    })
}

/// Gives one compilation's decisions their depths, from the order in which they were made.
fn calls(profile: &Profile, decisions: &[&JitEvent]) -> Vec<Call> {
    // The inlined calls that the compiler is inside of.
    let mut inside: Vec<FunctionId> = Vec::new();
    let mut calls = Vec::new();
    for event in decisions {
        let JitKind::Inlining { caller, callee, inlined, reason, .. } = event.kind else {
            continue;
        };
        while inside.last().is_some_and(|&innermost| innermost != caller) {
            inside.pop();
        }
        let mut call = Call {
            depth: inside.len(),
            callee: profile.name(callee).to_owned(),
            caller: None,
            inlined,
            reason: profile.strings[reason].to_owned(),
        };
        // A decision that was put off comes after the compiler has left its caller.
        let caller = profile.name(caller);
        if inside.is_empty() && event.function.is_some_and(|root| profile.name(root) != caller) {
            call.caller = Some(caller.to_owned());
        }
        calls.push(call);
        if inlined {
            inside.push(callee);
        }
    }
    calls
}
