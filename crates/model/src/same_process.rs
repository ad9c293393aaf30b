//! Counts an event once when several files of one process record it.
//!
//! A text log names no process, so files are of one process where their compile ids name the same
//! methods. Two files of one kind that share an id are always two runs, and add up.

mod v8;

use std::mem::{Discriminant, discriminant};

use foldhash::HashMap;

use crate::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use crate::{FunctionId, Nanos, Note, Profile, Source, Topic};

/// Of the compile ids that two files share, one in this many may disagree: lines get torn.
const TOLERANCE: usize = 50;

/// Runs once, after all files have been joined.
pub fn merge_repeated_events(profile: &mut Profile) {
    let mut sources: Vec<usize> =
        (0..profile.sources.len()).filter(|&at| profile.sources[at].jit.is_some()).collect();
    if sources.iter().all(|&at| kind(&profile.sources[at]) == kind(&profile.sources[sources[0]])) {
        return;
    }
    sources.sort_by_key(|&at| poverty(&profile.sources[at]));
    let mut events = vec![Vec::new(); profile.sources.len()];
    for (index, event) in profile.jit.iter().enumerate() {
        events[event.source as usize].push(index);
    }
    let mut is_dropped = vec![false; profile.jit.len()];
    let mut processes = by_compile_ids(profile, &sources, &events);
    for process in &processes {
        merge(profile, process, &events, &mut is_dropped);
    }
    processes.extend(v8::merge(profile, &sources, &events, &mut is_dropped));
    for process in &processes {
        share_coverage(profile, process);
    }
    let mut is_dropped = is_dropped.into_iter();
    profile.jit.retain(|_| is_dropped.next() == Some(false));
}

/// `-XX:+PrintCompilation` and `-Xlog` share a format, and one process can write both.
fn kind(source: &Source) -> (&str, bool) {
    (
        &source.format,
        source.format == "hotspot-log" && source.jit.is_some_and(|coverage| coverage.failures),
    )
}

/// The richest record of an event is the one that is kept.
fn poverty(source: &Source) -> u8 {
    match kind(source) {
        ("hotspot-xml", _) => 0,
        ("hotspot-log", true) => 2,
        ("hotspot-log" | "v8-trace", _) => 3,
        _ => 1,
    }
}

fn is_outcome(event: &JitEvent) -> bool {
    matches!(event.kind, JitKind::Compiled(_) | JitKind::Failed { .. })
}

/// The class less any `$` part, and the method: formats spell the classes of lambdas differently.
fn outline(profile: &Profile, function: FunctionId) -> (&str, &str) {
    let (class, method) = profile.name(function).rsplit_once('.').unwrap_or_default();
    (class.split(['$', '+']).next().unwrap_or(class).split(".0x").next().unwrap_or(class), method)
}

#[derive(Default)]
struct Process {
    sources: Vec<usize>,
    /// What each compile id compiled, and which sources say so.
    compiled: HashMap<u32, (FunctionId, Vec<usize>)>,
}

impl Process {
    fn admits(&self, profile: &Profile, at: usize, compiled: &[(u32, FunctionId)]) -> bool {
        let (source, members) =
            (&profile.sources[at], || self.sources.iter().map(|&at| &profile.sources[at]));
        if members().any(|member| {
            member.vm != source.vm || member.pid.zip(source.pid).is_some_and(|(a, b)| a != b)
        }) {
            return false;
        }
        let (mut shared, mut differing) = (0, 0);
        for (id, function) in compiled {
            let Some((known, sources)) = self.compiled.get(id) else { continue };
            shared += 1;
            differing += usize::from(outline(profile, *known) != outline(profile, *function));
            let is_repeat =
                sources.iter().any(|&other| kind(&profile.sources[other]) == kind(source));
            if is_repeat || differing > compiled.len() / TOLERANCE {
                return false;
            }
        }
        // A recording with a threshold may hold no compilation at all. In containers, process ids
        // repeat.
        let is_same_start = |member: &Source| {
            let start = |source: &Source| source.epoch_at_zero?.checked_sub(source.uptime_at_zero?);
            let is_near =
                start(member).zip(start(source)).map(|(a, b)| a.abs_diff(b) < 1_000_000_000);
            kind(member) != kind(source)
                && is_near.unwrap_or(source.pid.is_some() && member.pid == source.pid)
        };
        if shared == 0 { members().any(is_same_start) } else { differing <= shared / TOLERANCE }
    }
}

/// The sources of each process that has several, richest first.
fn by_compile_ids(profile: &Profile, sources: &[usize], events: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut processes: Vec<Process> = Vec::new();
    for &at in sources.iter().filter(|&&at| profile.sources[at].vm.as_deref() == Some("HotSpot")) {
        let outcomes =
            events[at].iter().map(|&index| &profile.jit[index]).filter(|event| is_outcome(event));
        let compiled: Vec<_> =
            outcomes.filter_map(|event| event.compile_id.zip(event.function)).collect();
        let index = processes
            .iter()
            .position(|process| process.admits(profile, at, &compiled))
            .unwrap_or_else(|| {
                processes.push(Process::default());
                processes.len() - 1
            });
        processes[index].sources.push(at);
        for (id, function) in compiled {
            processes[index].compiled.entry(id).or_insert((function, Vec::new())).1.push(at);
        }
    }
    processes
        .into_iter()
        .map(|process| process.sources)
        .filter(|sources| sources.len() > 1)
        .collect()
}

/// What an event tells of its compilation. For each, only one source is heard.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Aspect {
    Request,
    Outcome,
    Inlining,
    /// One format's trap is another's `made not entrant`.
    Retirement,
}

fn aspect(event: &JitEvent) -> Option<(u32, Aspect)> {
    let aspect = match event.kind {
        JitKind::Queued { .. } => Aspect::Request,
        JitKind::Compiled(_) | JitKind::Failed { .. } => Aspect::Outcome,
        JitKind::Inlining { .. } => Aspect::Inlining,
        JitKind::Deopt { .. } | JitKind::Discarded { .. } => Aspect::Retirement,
        _ => return None,
    };
    Some((event.compile_id?, aspect))
}

fn merge(profile: &mut Profile, sources: &[usize], events: &[Vec<usize>], is_dropped: &mut [bool]) {
    let indices = || sources.iter().flat_map(|&at| &events[at]).copied();
    let mut first = HashMap::<(u32, Aspect), usize>::default();
    // `None` where one function of a poorer file stands for several, as overloads do in a text log.
    let mut richer_names = HashMap::<FunctionId, Option<FunctionId>>::default();
    for index in indices() {
        let event = profile.jit[index];
        let Some(key) = aspect(&event) else { continue };
        let kept = &mut profile.jit[*first.entry(key).or_insert(index)];
        is_dropped[index] = kept.source != event.source;
        if is_dropped[index] && is_outcome(&event) {
            complete(kept, &event, &profile.sources[kept.source as usize]);
            if let Some((poorer, richer)) = event.function.zip(kept.function) {
                let name = richer_names.entry(poorer).or_insert(Some(richer));
                *name = name.filter(|&name| name == richer);
            }
        }
    }
    for index in indices() {
        let event = profile.jit[index];
        let outcome = event
            .compile_id
            .and_then(|id| first.get(&(id, Aspect::Outcome)))
            .map(|&at| profile.jit[at]);
        let function = outcome.and_then(|outcome| outcome.function).or(event.function);
        profile.jit[index].function =
            function.map(|own| richer_names.get(&own).copied().flatten().unwrap_or(own));
    }
    keep_fullest(profile, indices, is_dropped);
}

/// Adds what only the poorer record knows.
fn complete(kept: &mut JitEvent, other: &JitEvent, keeper: &Source) {
    const MILLISECOND: Nanos = 1_000_000;
    (kept.time, kept.function) = (kept.time.or(other.time), kept.function.or(other.function));
    match (&mut kept.kind, other.kind) {
        (JitKind::Compiled(kept), JitKind::Compiled(other)) => {
            // The XML counts in whole milliseconds, and JFR far more finely.
            let finer = other.took.filter(|took| took % MILLISECOND != 0);
            *kept = Compilation {
                took: finer.or(kept.took).or(other.took),
                waited: kept.waited.or(other.waited),
                code_bytes: kept.code_bytes.or(other.code_bytes),
                bytecode_bytes: kept.bytecode_bytes.or(other.bytecode_bytes),
                queue: kept.queue.or(other.queue),
                ..*kept
            };
        }
        // A file that does not record every failure may lack the reason, and the other has it.
        (JitKind::Failed { tier, .. }, JitKind::Failed { reason, lasting, .. })
            if keeper.jit.is_some_and(|coverage| !coverage.failures) =>
        {
            kept.kind = JitKind::Failed { tier: tier.or(other.kind.tier()), reason, lasting };
        }
        _ => {}
    }
}

/// Events with no compile id, such as pauses, cannot be paired. Each kind comes from the format
/// that has most of it.
fn keep_fullest<I: Iterator<Item = usize>>(
    profile: &Profile,
    indices: impl Fn() -> I,
    is_dropped: &mut [bool],
) {
    let unpaired = || indices().filter(|&index| aspect(&profile.jit[index]).is_none());
    let origin = |index: usize| {
        let event = &profile.jit[index];
        (discriminant(&event.kind), kind(&profile.sources[event.source as usize]))
    };
    let mut counts = indexmap::IndexMap::<_, usize>::new();
    for index in unpaired() {
        *counts.entry(origin(index)).or_default() += 1;
    }
    let mut fullest = HashMap::<Discriminant<JitKind>, _>::default();
    for (&(event_kind, format), &count) in &counts {
        let best = fullest.entry(event_kind).or_insert((count, format));
        *best = if count > best.0 { (count, format) } else { *best };
    }
    for index in unpaired() {
        let (event_kind, format) = origin(index);
        is_dropped[index] = fullest[&event_kind].1 != format;
    }
}

/// What one file of a process records, all of them together do. A note on a gap that another file
/// fills goes.
fn share_coverage(profile: &mut Profile, sources: &[usize]) {
    let all = || sources.iter().filter_map(|&at| profile.sources[at].jit);
    // JFR starts late, and knows nothing of the failures among a log's earlier compilations.
    let has_all_failures = |source: &Source| {
        source.jit.is_some_and(|coverage| {
            coverage.failures && (coverage.every_compilation || source.format != "jfr")
        })
    };
    let merged = JitCoverage {
        every_compilation: all().any(|coverage| coverage.every_compilation),
        failures: sources.iter().any(|&at| has_all_failures(&profile.sources[at])),
        deopts: all().any(|coverage| coverage.deopts),
        inlining: all().any(|coverage| coverage.inlining),
        threshold: all().map(|coverage| coverage.threshold).min().flatten(),
    };
    for &at in sources {
        let source = &mut profile.sources[at];
        if source.jit.replace(merged) != Some(merged) {
            source.notes.retain(|note| note.topic != Topic::Jit);
        }
    }
    let paths: Vec<_> = sources.iter().map(|&at| profile.sources[at].path.as_str()).collect();
    let text = format!(
        "{} are taken to be of one process, so what they share counts once",
        paths.join(" and ")
    );
    profile.sources[sources[0]].notes.push(Note { topic: Topic::Jit, text });
}
