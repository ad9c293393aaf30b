//! One function's life in the JIT, in order.

mod search;

use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::IndexMap;
use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{FunctionId, Nanos, Profile, Result, StrId, TierId};
use serde::Serialize;

use crate::compiles::JitFunction;
use crate::compiles::coverage::{Coverage, vm};

/// The functions that a name matched.
#[derive(Clone, Debug, Serialize)]
pub struct Histories {
    /// The name as it was asked for.
    pub query: String,
    /// The most eventful first.
    pub functions: Vec<History>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct History {
    pub function: JitFunction,
    pub events: Vec<Step>,
    /// What became of calls to it when other functions were compiled, the most frequent first.
    pub callers: Vec<Caller>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Queued,
    Compiled,
    Failed,
    Deopt,
    /// Its code was retired, mostly because better code took over.
    Discarded,
    /// The VM will not compile it.
    Excluded,
}

impl StepKind {
    pub fn name(self) -> &'static str {
        ["queued", "compiled", "failed", "deopt", "discarded", "excluded"][self as usize]
    }
}

/// What the input does not say is left out of the JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub kind: StepKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile_id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub osr: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waited_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_bytes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytecode_bytes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Where a deoptimisation happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// The deoptimisation threw the code away, because a guess in it was wrong.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub thrown_away: bool,
    /// A compilation's inlining decisions. Those inside an inlined call follow it, one deeper.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub depth: usize,
    pub callee: String,
    /// Only where the depth does not tell: the compiler put this decision off until later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    pub inlined: bool,
    pub reason: String,
}

/// Equal decisions about calls from one function.
#[derive(Clone, Debug, Serialize)]
pub struct Caller {
    pub function: JitFunction,
    pub level: Option<String>,
    pub inlined: bool,
    pub reason: String,
    pub count: u64,
}

/// The history of each function that `name` matches. It may be a part of a name, with `::` or `/`
/// for dots.
pub fn history(profile: &Profile, name: &str) -> Result<Histories> {
    let coverage = Coverage::of(profile)?;
    let wanted = search::find(profile, name)?;
    let mut functions = collect(profile, |function| wanted[function]);
    functions.sort_by(|a, b| (b.events.len(), &a.function).cmp(&(a.events.len(), &b.function)));
    let mut notes = coverage.notes;
    if !coverage.inlining
        && vm(profile) == Some("HotSpot")
        && !notes.iter().any(|note| note.contains("nlining"))
    {
        let flags = "`-XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation`";
        notes.push(format!("inlining is not recorded; {flags} records it, as the VM exits"));
    }
    let is_from_text_log = |history: &History| {
        let mut sizes = history.events.iter().filter_map(|step| step.bytecode_bytes);
        history.function.signature.is_none()
            && sizes.next().is_some_and(|first| sizes.any(|size| size != first))
    };
    if functions.iter().any(is_from_text_log) {
        notes.push(
            "this log gives no signatures, so overloads share a history; their bytecode sizes \
             differ"
                .to_owned(),
        );
    }
    Ok(Histories { query: name.to_owned(), functions, notes })
}

type Decision = (FunctionId, Option<TierId>, bool, StrId);

#[derive(Default)]
struct Gathered<'a> {
    events: Vec<&'a JitEvent>,
    as_callee: IndexMap<Decision, u64, foldhash::fast::RandomState>,
}

fn collect(profile: &Profile, is_wanted: impl Fn(FunctionId) -> bool) -> Vec<History> {
    let mut gathered = IndexMap::<FunctionId, Gathered<'_>, foldhash::fast::RandomState>::default();
    for event in &profile.jit {
        if let Some(function) = event.function.filter(|&function| is_wanted(function)) {
            gathered.entry(function).or_default().events.push(event);
        }
        if let JitKind::Inlining { tier, caller, callee, inlined, reason } = event.kind
            && is_wanted(callee)
        {
            *gathered
                .entry(callee)
                .or_default()
                .as_callee
                .entry((caller, tier, inlined, reason))
                .or_default() += 1;
        }
    }
    let caller = |((caller, tier, inlined, reason), count): (Decision, u64)| Caller {
        function: JitFunction::of(profile, caller),
        level: tier.map(|tier| profile.tier_label(tier).to_owned()),
        inlined,
        reason: profile.strings[reason].to_owned(),
        count,
    };
    let history = |(id, gathered): (FunctionId, Gathered<'_>)| {
        let mut callers: Vec<_> = gathered.as_callee.into_iter().map(caller).collect();
        callers.sort_by_key(|caller| Reverse(caller.count));
        History {
            function: JitFunction::of(profile, id),
            events: steps(profile, gathered.events),
            callers,
        }
    };
    gathered.into_iter().map(history).collect()
}

fn steps(profile: &Profile, events: Vec<&JitEvent>) -> Vec<Step> {
    let (inlinings, mut events): (Vec<&JitEvent>, Vec<&JitEvent>) =
        events.into_iter().partition(|event| matches!(event.kind, JitKind::Inlining { .. }));
    let mut by_compilation = HashMap::<_, Vec<&JitEvent>>::default();
    for event in inlinings {
        by_compilation.entry((event.source, event.compile_id)).or_default().push(event);
    }
    // Events with no time keep their file's order, after those that have one.
    events.sort_by_key(|event| (event.time.is_none(), event.time));
    let with_calls = |event: &JitEvent| {
        let mut step = step(profile, event)?;
        if step.kind == StepKind::Compiled
            && let Some(decisions) = by_compilation.remove(&(event.source, event.compile_id))
        {
            step.calls = calls(profile, &decisions);
        }
        Some(step)
    };
    events.into_iter().filter_map(with_calls).collect()
}

fn step(profile: &Profile, event: &JitEvent) -> Option<Step> {
    let text = |id: Option<StrId>| profile.text(id).map(str::to_owned);
    let bare = |kind, reason| Step {
        kind,
        at_ns: event.time,
        compile_id: event.compile_id,
        level: event.kind.tier().map(|tier| profile.tier_label(tier).to_owned()),
        osr: false,
        time_ns: None,
        waited_ns: None,
        code_bytes: None,
        bytecode_bytes: None,
        reason: text(reason),
        site: None,
        thrown_away: false,
        calls: Vec::new(),
    };
    Some(match event.kind {
        JitKind::Queued { .. } => bare(StepKind::Queued, None),
        JitKind::Compiled(compilation) => Step {
            osr: compilation.osr,
            time_ns: compilation.took,
            waited_ns: compilation.waited,
            code_bytes: compilation.code_bytes,
            bytecode_bytes: compilation.bytecode_bytes,
            ..bare(StepKind::Compiled, None)
        },
        JitKind::Failed { reason, .. } => bare(StepKind::Failed, Some(reason)),
        JitKind::Deopt { reason, site, own_fault, .. } => {
            Step { site: text(site), thrown_away: own_fault, ..bare(StepKind::Deopt, reason) }
        }
        JitKind::Discarded { reason, .. } => bare(StepKind::Discarded, reason),
        JitKind::Excluded { reason, .. } => bare(StepKind::Excluded, reason),
        _ => return None,
    })
}

fn calls(profile: &Profile, decisions: &[&JitEvent]) -> Vec<Call> {
    // The inlined calls that the compiler is inside of.
    let mut inside: Vec<FunctionId> = Vec::new();
    let call = |event: &&JitEvent| {
        let JitKind::Inlining { caller, callee, inlined, reason, .. } = event.kind else {
            return None;
        };
        while inside.pop_if(|&mut innermost| innermost != caller).is_some() {}
        let is_adrift = inside.is_empty()
            && event.function.is_some_and(|root| profile.name(root) != profile.name(caller));
        let depth = inside.len();
        inside.extend(inlined.then_some(callee));
        let (callee, caller) =
            (profile.name(callee).to_owned(), is_adrift.then(|| profile.name(caller).to_owned()));
        Some(Call { depth, callee, caller, inlined, reason: profile.strings[reason].to_owned() })
    };
    decisions.iter().filter_map(call).collect()
}
