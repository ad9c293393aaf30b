//! What the JIT compiled, failed to compile and threw away, in totals.

mod answer;
mod function;

use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use jitlens_model::jit::JitKind;
use jitlens_model::{Column, FunctionId, Nanos, Profile, Result, Signal, StrId, TierId};

use crate::study::coverage::Coverage;
use crate::{Study, words};
pub use answer::{
    Compiles, Deoptimised, Exclusion, Failures, LevelTotals, ReasonCount, SlowCompilation,
};
pub use function::JitFunction;

/// How many of the slowest compilations are kept.
const SLOWEST: usize = 100;

/// Totals what the JIT did.
///
/// # Errors
///
/// If no input is a record of a JIT's work. A record in which nothing was compiled is no error.
pub fn compiles(study: &Study) -> Result<Compiles> {
    let profile = study.profile();
    let coverage = Coverage::of(profile)?;
    let by_level = by_level(profile);
    let mut result = Compiles {
        compiled: by_level.iter().map(|level| level.count).sum(),
        levels: by_level.iter().map(|level| (level.level.clone(), level.count)).collect(),
        failed_known: coverage.failures,
        deopts_known: coverage.deopts,
        threshold_ns: coverage.threshold,
        time_ns: by_level.iter().filter_map(|level| level.time_ns).reduce(Nanos::saturating_add),
        code_bytes: by_level.iter().filter_map(|it| it.code_bytes).reduce(u64::saturating_add),
        by_level,
        slowest: slowest(profile),
        failures: failures(profile),
        excluded: excluded(profile),
        deoptimised: deoptimised(profile),
        notes: study.notes_on_jit(&coverage),
        ..Compiles::default()
    };
    let mut deopt_reasons = Reasons::default();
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
            JitKind::Deopt { reason, .. } => {
                result.deopts += 1;
                deopt_reasons.add(reason);
            }
            JitKind::CodeCacheFull => result.code_cache_full += 1,
            _ => {}
        }
    }
    result.deopt_reasons = deopt_reasons.ranked(profile);
    if untimed > 0 && result.time_ns.is_none() {
        result
            .notes
            .push(study.with_remedy("compile times are not recorded", Signal::CompileTimes));
    } else if untimed * 100 > result.compiled {
        let compilations = words::plural(untimed, "compilation");
        result.notes.push(format!("the times leave out {compilations}, with none recorded"));
    }
    Ok(result)
}

/// A profile's tiers as columns of a table.
pub(crate) struct Levels<'a> {
    /// Each label once, lowest first.
    pub(crate) labels: Vec<&'a str>,
    /// Each tier's place among the labels.
    pub(crate) places: Column<TierId, usize>,
}

impl<'a> Levels<'a> {
    pub(crate) fn of(profile: &'a Profile) -> Self {
        let mut tiers: Vec<_> = profile.tiers.values().collect();
        tiers.sort_by_key(|tier| (tier.rank, &profile.strings[tier.label]));
        let labels: IndexSet<StrId> = tiers.into_iter().map(|tier| tier.label).collect();
        Self {
            places: profile.tiers.map(|tier| labels.get_index_of(&tier.label).unwrap_or_default()),
            labels: labels.into_iter().map(|label| &profile.strings[label]).collect(),
        }
    }
}

fn by_level(profile: &Profile) -> Vec<LevelTotals> {
    let Levels { labels, places } = Levels::of(profile);
    let mut levels = Vec::new();
    for label in labels {
        levels.push(LevelTotals { level: label.to_owned(), ..LevelTotals::default() });
    }
    for (_, compilation) in profile.compilations() {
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
    // Sorts the slowest first, and equals in the order of the events.
    let mut ranks: Vec<(Reverse<Nanos>, usize)> = Vec::new();
    for (index, event) in profile.jit.iter().enumerate() {
        if let Some(took) = event.kind.compilation().and_then(|compilation| compilation.took) {
            ranks.push((Reverse(took), index));
        }
    }
    if ranks.len() > SLOWEST {
        ranks.select_nth_unstable(SLOWEST);
        ranks.truncate(SLOWEST);
    }
    ranks.sort_unstable();
    let mut rows = Vec::new();
    for (Reverse(time_ns), index) in ranks {
        let event = &profile.jit[index];
        let compilation = event.kind.compilation().expect("only compilations were ranked");
        rows.push(SlowCompilation {
            function: event.function.map(|function| JitFunction::of(profile, function)),
            level: profile.tier_label(compilation.tier).to_owned(),
            osr: compilation.osr,
            at_ns: event.time,
            time_ns,
            code_bytes: compilation.code_bytes,
        });
    }
    rows
}

fn excluded(profile: &Profile) -> Vec<Exclusion> {
    let mut reasons = IndexMap::new();
    for event in &profile.jit {
        if let (JitKind::Excluded { reason, .. }, Some(function)) = (event.kind, event.function) {
            reasons.entry(function).or_insert(reason);
        }
    }
    let mut rows = Vec::new();
    for (function, reason) in reasons {
        let reason = profile.text(reason).map(str::to_owned);
        rows.push(Exclusion { function: JitFunction::of(profile, function), reason });
    }
    rows
}

fn failures(profile: &Profile) -> Vec<Failures> {
    let mut by_reason = HashMap::<(StrId, bool), HashMap<Option<FunctionId>, u64>>::default();
    for event in &profile.jit {
        if let JitKind::Failed { reason, permanent, .. } = event.kind {
            let by_function = by_reason.entry((reason, permanent)).or_default();
            *by_function.entry(event.function).or_default() += 1;
        }
    }
    let mut rows = Vec::new();
    for ((reason, permanent), by_function) in by_reason {
        let mut ranked = Vec::new();
        for (&function, &count) in &by_function {
            if let Some(function) = function {
                ranked.push((Reverse(count), JitFunction::of(profile, function)));
            }
        }
        ranked.sort_unstable();
        rows.push(Failures {
            reason: profile.strings[reason].to_owned(),
            count: by_function.values().sum(),
            lasting: permanent,
            functions: ranked.into_iter().map(|(_, function)| function).collect(),
        });
    }
    rows.sort_by_cached_key(|row| (Reverse(row.count), row.reason.clone(), row.lasting));
    rows
}

#[derive(Default)]
struct Reasons {
    counts: HashMap<StrId, u64>,
}

impl Reasons {
    fn add(&mut self, reason: Option<StrId>) {
        if let Some(reason) = reason {
            *self.counts.entry(reason).or_default() += 1;
        }
    }

    fn ranked(self, profile: &Profile) -> Vec<ReasonCount> {
        let mut rows = Vec::new();
        for (reason, count) in self.counts {
            rows.push(ReasonCount { reason: profile.strings[reason].to_owned(), count });
        }
        rows.sort_unstable_by(|a, b| b.count.cmp(&a.count).then_with(|| a.reason.cmp(&b.reason)));
        rows
    }
}

fn deoptimised(profile: &Profile) -> Vec<Deoptimised> {
    #[derive(Default)]
    struct Sums {
        count: u64,
        thrown_away: u64,
        reasons: Reasons,
    }

    let mut by_function = IndexMap::<FunctionId, Sums>::new();
    for event in &profile.jit {
        if let JitKind::Deopt { reason, own_fault, .. } = event.kind
            && let Some(function) = event.function
        {
            let sums = by_function.entry(function).or_default();
            sums.count += 1;
            sums.thrown_away += u64::from(own_fault);
            sums.reasons.add(reason);
        }
    }
    let mut rows = Vec::new();
    for (function, Sums { count, thrown_away, reasons }) in by_function {
        let function = JitFunction::of(profile, function);
        rows.push(Deoptimised { function, count, thrown_away, reasons: reasons.ranked(profile) });
    }
    rows.sort_by(|a, b| {
        let most_first = (b.thrown_away, b.count).cmp(&(a.thrown_away, a.count));
        most_first.then_with(|| a.function.cmp(&b.function))
    });
    rows
}
