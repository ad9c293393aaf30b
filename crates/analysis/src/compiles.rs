//! What the JIT compiled, failed to compile and threw away, in totals.

pub(crate) mod coverage;
mod function;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use jitlens_model::jit::{Compilation, JitEvent, JitKind};
use jitlens_model::{Column, FunctionId, Nanos, Profile, Result, StrId, TierId};
use serde::Serialize;

pub use function::JitFunction;

use crate::words;
use coverage::Coverage;

/// How many of the slowest compilations are kept.
const SLOWEST: usize = 100;

/// The JIT's work in one or more runs.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Compiles {
    /// Successful compilations, at all levels.
    pub compiled: u64,
    /// Successful compilations by the VM's name for their level, such as `tier 4`, `warm` or
    /// `turbofan`.
    pub levels: BTreeMap<String, u64>,
    /// The failures that the input records.
    pub failed: u64,
    /// False if the input would not record every failure, so that `failed` is only a lower bound.
    pub failed_known: bool,
    /// The deoptimisations that the input records.
    pub deopts: u64,
    /// False if the input would not record every deoptimisation, so that `deopts` is only a lower
    /// bound.
    pub deopts_known: bool,
    /// Compilations quicker than this were not recorded.
    pub threshold_ns: Option<Nanos>,
    /// Successful compilations that a running loop moved to: on-stack replacement, which OpenJ9
    /// calls DLT.
    pub osr: u64,
    /// Successful compilations that are wrappers around native methods, as JNI needs.
    pub native: u64,
    /// The elapsed time of all successful compilations that have one.
    pub time_ns: Option<Nanos>,
    /// The machine code of all successful compilations that give its size.
    pub code_bytes: Option<u64>,
    /// The most requests that waited for a compiler at once.
    pub longest_queue: Option<u32>,
    /// How often the code cache was reported full.
    pub code_cache_full: u64,
    /// Each level's totals, lowest level first.
    pub by_level: Vec<LevelTotals>,
    /// The 100 slowest successful compilations, slowest first.
    pub slowest: Vec<SlowCompilation>,
    /// Failures by reason, commonest first.
    pub failures: Vec<Failures>,
    /// Deoptimisations by function, the function whose code was thrown away most often first.
    pub deoptimised: Vec<Deoptimised>,
    /// Deoptimisations by reason, commonest first.
    pub deopt_reasons: Vec<ReasonCount>,
    /// The limits of this answer, each with its remedy.
    pub notes: Vec<String>,
}

/// The successful compilations at one level.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct LevelTotals {
    /// The VM's name for the level.
    pub level: String,
    /// How many there were.
    pub count: u64,
    /// Their elapsed time, where the input gives it.
    pub time_ns: Option<Nanos>,
    /// The size of their machine code, where the input gives it.
    pub code_bytes: Option<u64>,
}

/// One successful compilation that has a duration.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SlowCompilation {
    /// What was compiled, if the input says.
    pub function: Option<JitFunction>,
    /// The VM's name for the level.
    pub level: String,
    /// Whether it was for a running loop.
    pub osr: bool,
    /// When it happened, since the start of the recording.
    pub at_ns: Option<Nanos>,
    /// How long it took.
    pub time_ns: Nanos,
    /// The size of the machine code.
    pub code_bytes: Option<u32>,
}

/// The failures that have one reason.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Failures {
    /// In the VM's words.
    pub reason: String,
    /// How many there were.
    pub count: u64,
    /// Whether the same compilation would fail again. If not, the cause lay outside the function.
    pub lasting: bool,
    /// Each function that failed so, once, the most frequent first.
    pub functions: Vec<JitFunction>,
}

/// The deoptimisations of one function's code.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Deoptimised {
    /// The function that was compiled. The wrong guess can be in code that was inlined into it.
    pub function: JitFunction,
    /// How many there were. One piece of code can be left many times.
    pub count: u64,
    /// How many of its compilations were thrown away because a guess in them was wrong.
    pub thrown_away: u64,
    /// The reasons, where the input gives them, commonest first.
    pub reasons: Vec<ReasonCount>,
}

/// How often one reason was given.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReasonCount {
    /// In the VM's words.
    pub reason: String,
    /// How often.
    pub count: u64,
}

/// Totals what the JIT did.
///
/// # Errors
///
/// If no input is a record of a JIT's work. A record in which nothing was compiled is no error.
pub fn compiles(profile: &Profile) -> Result<Compiles> {
    let coverage = Coverage::of(profile)?;
    let by_level = by_level(profile);
    let mut result = Compiles {
        compiled: by_level.iter().map(|level| level.count).sum(),
        levels: by_level.iter().map(|level| (level.level.clone(), level.count)).collect(),
        failed_known: coverage.failures,
        deopts_known: coverage.deopts,
        threshold_ns: coverage.threshold,
        time_ns: by_level.iter().filter_map(|level| level.time_ns).reduce(Nanos::saturating_add),
        code_bytes: by_level
            .iter()
            .filter_map(|level| level.code_bytes)
            .reduce(u64::saturating_add),
        by_level,
        slowest: slowest(profile),
        failures: failures(profile),
        notes: coverage.notes,
        ..Compiles::default()
    };
    (result.deoptimised, result.deopt_reasons) = deoptimised(profile);
    let mut untimed = 0;
    for event in &profile.jit {
        match event.kind {
            JitKind::Compiled(compilation) => {
                result.osr += u64::from(compilation.osr);
                result.native += u64::from(compilation.native);
                result.longest_queue = result.longest_queue.max(compilation.queue);
                untimed += u64::from(compilation.took.is_none() && !compilation.native);
            }
            JitKind::Failed { .. } => result.failed += 1,
            JitKind::Deopt { .. } => result.deopts += 1,
            JitKind::CodeCacheFull => result.code_cache_full += 1,
            _ => {}
        }
    }
    if untimed > 0 && result.time_ns.is_none() {
        result
            .notes
            .push(format!("compile times are not recorded; {}", coverage::how_to_time(profile)));
    } else if untimed * 100 > result.compiled {
        result.notes.push(format!(
            "the times leave out {}, with none recorded",
            words::plural(untimed, "compilation")
        ));
    }
    Ok(result)
}

pub(crate) fn successes(profile: &Profile) -> impl Iterator<Item = (&JitEvent, &Compilation)> {
    profile.jit.iter().filter_map(|event| match &event.kind {
        JitKind::Compiled(compilation) => Some((event, compilation)),
        _ => None,
    })
}

/// The label of each tier once, lowest first, and each tier's place among them.
pub(crate) fn ordered_levels(profile: &Profile) -> (Vec<&str>, Column<TierId, usize>) {
    let mut tiers: Vec<_> =
        profile.tiers.values().map(|tier| (tier.rank, &profile.strings[tier.label])).collect();
    tiers.sort_unstable();
    let labels: indexmap::IndexSet<&str> = tiers.into_iter().map(|(_, label)| label).collect();
    let places = profile
        .tiers
        .map(|tier| labels.get_index_of(&profile.strings[tier.label]).unwrap_or_default());
    (labels.into_iter().collect(), places)
}

fn by_level(profile: &Profile) -> Vec<LevelTotals> {
    let (labels, places) = ordered_levels(profile);
    let mut levels: Vec<_> = labels
        .iter()
        .map(|&label| LevelTotals { level: label.into(), ..Default::default() })
        .collect();
    for (_, compilation) in successes(profile) {
        let level = &mut levels[places[compilation.tier]];
        level.count += 1;
        if let Some(took) = compilation.took {
            level.time_ns = Some(took.saturating_add(level.time_ns.unwrap_or(0)));
        }
        if let Some(bytes) = compilation.code_bytes {
            *level.code_bytes.get_or_insert(0) += u64::from(bytes);
        }
    }
    levels.retain(|level| level.count > 0);
    levels
}

fn slowest(profile: &Profile) -> Vec<SlowCompilation> {
    let timed = successes(profile)
        .enumerate()
        .filter_map(|(order, (event, c))| Some((c.took?, order, event, c)));
    let mut timed: Vec<_> = timed.collect();
    let rank = |&(took, order, ..): &(Nanos, usize, _, _)| (Reverse(took), order);
    if timed.len() > SLOWEST {
        timed.select_nth_unstable_by_key(SLOWEST, rank);
        timed.truncate(SLOWEST);
    }
    timed.sort_unstable_by_key(rank);
    let row = |(time_ns, _, event, compilation): (_, _, &JitEvent, &Compilation)| SlowCompilation {
        function: event.function.map(|function| JitFunction::of(profile, function)),
        level: profile.tier_label(compilation.tier).to_owned(),
        osr: compilation.osr,
        at_ns: event.time,
        time_ns,
        code_bytes: compilation.code_bytes,
    };
    timed.into_iter().map(row).collect()
}

fn failures(profile: &Profile) -> Vec<Failures> {
    let mut by_reason = HashMap::<(StrId, bool), HashMap<Option<FunctionId>, u64>>::default();
    for event in &profile.jit {
        if let JitKind::Failed { reason, permanent: lasting, .. } = event.kind {
            *by_reason.entry((reason, lasting)).or_default().entry(event.function).or_default() +=
                1;
        }
    }
    let row = |((reason, lasting), counts): ((StrId, bool), HashMap<Option<FunctionId>, u64>)| {
        let named = counts
            .iter()
            .filter_map(|(&id, &count)| Some((Reverse(count), JitFunction::of(profile, id?))));
        let mut functions: Vec<_> = named.collect();
        functions.sort_unstable();
        let functions = functions.into_iter().map(|(_, function)| function).collect();
        Failures {
            reason: profile.strings[reason].to_owned(),
            count: counts.values().sum(),
            lasting,
            functions,
        }
    };
    let mut rows: Vec<_> = by_reason.into_iter().map(row).collect();
    rows.sort_unstable_by(|a, b| {
        (b.count, &a.reason, a.lasting).cmp(&(a.count, &b.reason, b.lasting))
    });
    rows
}

fn deoptimised(profile: &Profile) -> (Vec<Deoptimised>, Vec<ReasonCount>) {
    type Reasons = HashMap<StrId, u64>;
    let mut by_function = indexmap::IndexMap::<FunctionId, (u64, u64, Reasons)>::new();
    let mut by_reason = Reasons::default();
    for event in &profile.jit {
        let JitKind::Deopt { reason, own_fault, .. } = event.kind else { continue };
        let own_reasons = event.function.map(|function| {
            let (count, thrown_away, reasons) = by_function.entry(function).or_default();
            (*count, *thrown_away) = (*count + 1, *thrown_away + u64::from(own_fault));
            reasons
        });
        for (reasons, reason) in
            own_reasons.into_iter().chain([&mut by_reason]).zip(reason.into_iter().cycle())
        {
            *reasons.entry(reason).or_default() += 1;
        }
    }
    let sorted = |reasons: Reasons| {
        let row = |(reason, count): (StrId, u64)| ReasonCount {
            reason: profile.strings[reason].to_owned(),
            count,
        };
        let mut rows: Vec<_> = reasons.into_iter().map(row).collect();
        rows.sort_unstable_by(|a, b| (b.count, &a.reason).cmp(&(a.count, &b.reason)));
        rows
    };
    let row = |(function, (count, thrown_away, reasons))| Deoptimised {
        function: JitFunction::of(profile, function),
        count,
        thrown_away,
        reasons: sorted(reasons),
    };
    let mut rows: Vec<_> = by_function.into_iter().map(row).collect();
    rows.sort_by(|a, b| {
        (b.thrown_away, b.count, &a.function).cmp(&(a.thrown_away, a.count, &b.function))
    });
    (rows, sorted(by_reason))
}
