//! The words and ranks of `compiles`, for the page's views of the JIT.
//!
//! The page counts the saved events that lie in the user's range. This tells it what each event is
//! called and what it counts as, and in which order `compiles` lists the things that it counts.

use foldhash::HashMap;
use jitlens_analysis::compiles::{Compiles, JitFunction};
use jitlens_analysis::history::StepKind;
use jitlens_model::jit::JitKind;
use jitlens_model::{FunctionId, Nanos, Profile};
use serde::Serialize;

use crate::wording::jit::{self, INLINED, PERMANENT, REFUSED, THROWN_AWAY, TRANSIENT};
use crate::wording::term::Term;

#[derive(Serialize)]
pub(super) struct Jit {
    failed_known: bool,
    deopts_known: bool,
    threshold_ns: Option<Nanos>,
    words: Words,
    /// Each distinct meaning of an event.
    meanings: Vec<Meaning>,
    /// For each saved event, an index into `meanings`.
    of_event: Vec<usize>,
    /// These four are in the order of `compiles`, over the whole run.
    levels: Vec<String>,
    failures: Vec<Failures>,
    deoptimised: Vec<Deoptimised>,
    deopt_reasons: Vec<String>,
}

#[derive(Serialize)]
struct Words {
    thrown_away: &'static str,
    inlined: &'static str,
    refused: &'static str,
    osr: &'static str,
    at_least: &'static str,
    unknown: &'static str,
    code_cache_was_full: &'static str,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
struct Meaning {
    /// `None` for an event that is no part of a function's history.
    term: Option<Term>,
    /// For a failure, whether it is permanent or transient.
    permanence: Option<Term>,
    is_thrown_away: bool,
}

#[derive(Serialize)]
struct Failures {
    reason: String,
    permanence: Term,
}

#[derive(Serialize)]
struct Deoptimised {
    function: FunctionId,
    /// What tells it from its namesakes.
    distinction: Option<String>,
}

impl Jit {
    pub(super) fn of(profile: &Profile, compiles: &Compiles) -> Self {
        let mut meanings = Vec::new();
        let mut of_event = Vec::with_capacity(profile.jit.len());
        for event in &profile.jit {
            let meaning = Meaning::of(&event.kind);
            let index = meanings.iter().position(|&it| it == meaning).unwrap_or(meanings.len());
            if index == meanings.len() {
                meanings.push(meaning);
            }
            of_event.push(index);
        }
        let mut failures = Vec::new();
        for row in &compiles.failures {
            let permanence = if row.lasting { PERMANENT } else { TRANSIENT };
            failures.push(Failures { reason: row.reason.clone(), permanence });
        }
        Self {
            failed_known: compiles.failed_known,
            deopts_known: compiles.deopts_known,
            threshold_ns: compiles.threshold_ns,
            words: Words {
                thrown_away: THROWN_AWAY.word,
                inlined: INLINED.word,
                refused: REFUSED.word,
                osr: jit::OSR,
                at_least: jit::AT_LEAST,
                unknown: jit::UNKNOWN,
                code_cache_was_full: jit::CODE_CACHE_WAS_FULL,
            },
            meanings,
            of_event,
            levels: compiles.by_level.iter().map(|row| row.level.clone()).collect(),
            failures,
            deoptimised: deoptimised(profile, compiles),
            deopt_reasons: compiles.deopt_reasons.iter().map(|row| row.reason.clone()).collect(),
        }
    }
}

impl Meaning {
    fn of(kind: &JitKind) -> Self {
        match *kind {
            JitKind::Queued { .. } => Self::step(StepKind::Queued),
            JitKind::Compiled(_) => Self::step(StepKind::Compiled),
            JitKind::Failed { permanent, .. } => Self {
                permanence: Some(if permanent { PERMANENT } else { TRANSIENT }),
                ..Self::step(StepKind::Failed)
            },
            JitKind::Deopt { own_fault: true, .. } => {
                Self { is_thrown_away: true, ..Self::called(THROWN_AWAY) }
            }
            JitKind::Deopt { .. } => Self::step(StepKind::Deopt),
            JitKind::Discarded { .. } => Self::step(StepKind::Discarded),
            JitKind::Excluded { .. } => Self::step(StepKind::Excluded),
            JitKind::Inlining { inlined: true, .. } => Self::called(INLINED),
            JitKind::Inlining { .. } => Self::called(REFUSED),
            _ => Self::default(),
        }
    }

    fn step(kind: StepKind) -> Self {
        Self::called(jit::step(kind))
    }

    fn called(term: Term) -> Self {
        Self { term: Some(term), ..Self::default() }
    }
}

/// All that a [`JitFunction`] says of a function.
#[derive(PartialEq, Eq, Hash)]
struct Spelling<'a> {
    name: &'a str,
    signature: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
}

impl<'a> Spelling<'a> {
    fn in_answer(function: &'a JitFunction) -> Self {
        Self {
            name: &function.name,
            signature: function.signature.as_deref(),
            file: function.file.as_deref(),
            line: function.line,
        }
    }

    fn in_profile(profile: &'a Profile, id: FunctionId) -> Self {
        let function = &profile.functions[id];
        Self {
            name: profile.name(id),
            signature: profile.text(function.signature),
            file: profile.text(function.file),
            line: function.line,
        }
    }
}

/// The answer spells functions out, and the page's events have ids, so this finds the ids again.
fn deoptimised(profile: &Profile, compiles: &Compiles) -> Vec<Deoptimised> {
    let mut ids = HashMap::<Spelling<'_>, Vec<FunctionId>>::default();
    let mut is_listed = profile.functions.map(|_| false);
    for event in &profile.jit {
        if let JitKind::Deopt { .. } = event.kind
            && let Some(function) = event.function
            && !is_listed[function]
        {
            is_listed[function] = true;
            ids.entry(Spelling::in_profile(profile, function)).or_default().push(function);
        }
    }
    let mut ranked = Vec::new();
    for row in &compiles.deoptimised {
        for function in ids.remove(&Spelling::in_answer(&row.function)).unwrap_or_default() {
            ranked.push(Deoptimised { function, distinction: jit::distinction(&row.function) });
        }
    }
    ranked
}
