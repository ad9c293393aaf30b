//! HotSpot's files. They are of one JVM where their compile ids name the same methods.

use std::mem::{Discriminant, discriminant};

use foldhash::HashMap;
use indexmap::IndexMap;
use jitlens_model::jit::{Compilation, JitEvent, JitKind};
use jitlens_model::{FunctionId, Nanos, Profile, Signal, Source};
use jitlens_vm::jvm::outline;
use jitlens_vm::site;

use super::events::Events;
use super::recorder::{Recorder, started_together};

/// Of the compile ids that two files share, one in this many may disagree: lines get torn.
const TOLERANCE: usize = 50;

/// The files that have been found to be of one JVM so far.
#[derive(Default)]
struct Jvm {
    sources: Vec<usize>,
    by_compile_id: HashMap<u32, Compiled>,
}

struct Compiled {
    function: FunctionId,
    /// Those that have told of this compilation.
    recorders: Vec<Recorder>,
}

/// The sources of each JVM that has several, in the order of `logs`.
pub(super) fn isolates(profile: &Profile, logs: &[usize], events: &Events) -> Vec<Vec<usize>> {
    let mut jvms: Vec<Jvm> = Vec::new();
    for &log in logs {
        let source = &profile.sources[log];
        let recorder = Recorder::of(source);
        if !recorder.has_compile_ids() {
            continue;
        }
        let compiled = compile_ids(profile, &events.of_source[log]);
        let found = jvms.iter().position(|jvm| jvm.admits(profile, source, &compiled));
        let index = found.unwrap_or(jvms.len());
        if found.is_none() {
            jvms.push(Jvm::default());
        }
        jvms[index].add(log, recorder, &compiled);
    }
    jvms.into_iter().map(|jvm| jvm.sources).filter(|sources| sources.len() > 1).collect()
}

/// What each of a file's compile ids compiled, or failed to.
fn compile_ids(profile: &Profile, events: &[usize]) -> Vec<(u32, FunctionId)> {
    let outcomes = events.iter().map(|&index| &profile.jit[index]).filter(|it| is_outcome(it));
    outcomes.filter_map(|event| event.compile_id.zip(event.function)).collect()
}

fn is_outcome(event: &JitEvent) -> bool {
    matches!(event.kind, JitKind::Compiled(_) | JitKind::Failed { .. })
}

impl Jvm {
    fn add(&mut self, source: usize, recorder: Recorder, compiled: &[(u32, FunctionId)]) {
        self.sources.push(source);
        for &(id, function) in compiled {
            let entry = self.by_compile_id.entry(id);
            entry.or_insert(Compiled { function, recorders: Vec::new() }).recorders.push(recorder);
        }
    }

    fn admits(&self, profile: &Profile, source: &Source, compiled: &[(u32, FunctionId)]) -> bool {
        let members: Vec<_> = self.sources.iter().map(|&index| &profile.sources[index]).collect();
        let has_other_pid = |member: &&Source| member.pid.is_some() && member.pid != source.pid;
        if source.pid.is_some() && members.iter().any(has_other_pid) {
            return false;
        }
        let recorder = Recorder::of(source);
        let (mut shared, mut differing) = (0, 0);
        for (id, function) in compiled {
            let Some(known) = self.by_compile_id.get(id) else { continue };
            shared += 1;
            if outline(profile.name(known.function)) != outline(profile.name(*function)) {
                differing += 1;
            }
            // One recorder never tells of a compilation twice, so this would be another run.
            if known.recorders.contains(&recorder) || differing > compiled.len() / TOLERANCE {
                return false;
            }
        }
        if shared > 0 {
            return differing <= shared / TOLERANCE;
        }
        // A recording with a threshold may hold no compilation at all.
        members.iter().any(|member| Recorder::of(member) != recorder && is_same_jvm(member, source))
    }
}

/// In containers process ids repeat, so the moment of the start decides where both files give it.
fn is_same_jvm(a: &Source, b: &Source) -> bool {
    started_together(a, b).unwrap_or(a.pid.is_some() && a.pid == b.pid)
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

/// `None` for an event that belongs to no compilation.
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

/// Drops the events that a richer file of the JVM has too. `sources` has the richest first.
pub(super) fn merge(profile: &mut Profile, sources: &[usize], events: &mut Events) {
    let indices: Vec<usize> =
        sources.iter().flat_map(|&source| &events.of_source[source]).copied().collect();
    // The first event to tell of each aspect of each compilation.
    let mut first = HashMap::<(u32, Aspect), usize>::default();
    // The richer file's name for each of a poorer one's functions. It is `None` where one stands
    // for several, as overloads do in a text log.
    let mut richer_names = HashMap::<FunctionId, Option<FunctionId>>::default();
    for &index in &indices {
        let event = profile.jit[index];
        let Some(key) = aspect(&event) else { continue };
        let kept = &mut profile.jit[*first.entry(key).or_insert(index)];
        events.is_dropped[index] = kept.source != event.source;
        if !events.is_dropped[index] || !is_outcome(&event) {
            continue;
        }
        complete(kept, &event, &profile.sources[kept.source as usize]);
        if let (Some(poorer), Some(richer)) = (event.function, kept.function) {
            let name = richer_names.entry(poorer).or_insert(Some(richer));
            if *name != Some(richer) {
                *name = None;
            }
        }
    }

    borrow_lines(profile, &indices, events);

    // Every event of a compilation takes the name that its outcome has in the richest file.
    for &index in &indices {
        let mut function = profile.jit[index].function;
        if let Some(id) = profile.jit[index].compile_id
            && let Some(&outcome) = first.get(&(id, Aspect::Outcome))
        {
            function = profile.jit[outcome].function.or(function);
        }
        if let Some(&Some(richer)) = function.and_then(|own| richer_names.get(&own)) {
            function = Some(richer);
        }
        profile.jit[index].function = function;
    }
    keep_fullest(profile, &indices, events);
}

/// The XML places a deoptimisation by its bytecode, and JFR by its line. Where both have equally
/// many for a compilation, they are the same ones.
fn borrow_lines(profile: &mut Profile, indices: &[usize], events: &Events) {
    let mut kept_and_dropped = HashMap::<Option<u32>, [Vec<usize>; 2]>::default();
    for &index in indices {
        if let JitEvent { compile_id, kind: JitKind::Deopt { .. }, .. } = profile.jit[index] {
            let lists = kept_and_dropped.entry(compile_id).or_default();
            lists[usize::from(events.is_dropped[index])].push(index);
        }
    }
    for [kept, dropped] in kept_and_dropped.into_values().filter(|[a, b]| a.len() == b.len()) {
        for (kept, dropped) in kept.into_iter().zip(dropped) {
            if let JitKind::Deopt { site: Some(other), .. } = profile.jit[dropped].kind
                && let JitKind::Deopt { site: Some(site), .. } = &mut profile.jit[kept].kind
                && let (own, None) = site::split(&profile.strings[*site])
                && matches!(site::split(&profile.strings[other]), (name, Some(_)) if name == own)
            {
                *site = other;
            }
        }
    }
}

/// Adds what only the poorer record knows.
fn complete(kept: &mut JitEvent, other: &JitEvent, keeper: &Source) {
    const MILLISECOND: Nanos = 1_000_000;
    kept.time = kept.time.or(other.time);
    kept.function = kept.function.or(other.function);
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
        (JitKind::Failed { tier, .. }, JitKind::Failed { reason, permanent, .. })
            if !keeper.records(Signal::Failures) =>
        {
            kept.kind = JitKind::Failed { tier: tier.or(other.kind.tier()), reason, permanent };
        }
        _ => {}
    }
}

/// Events with no compile id, such as pauses, cannot be paired. Each kind of them comes from the
/// recorder that has most of it.
fn keep_fullest(profile: &Profile, indices: &[usize], events: &mut Events) {
    let mut unpaired = IndexMap::<(Discriminant<JitKind>, Recorder), Vec<usize>>::new();
    for &index in indices {
        let event = &profile.jit[index];
        if aspect(event).is_none() {
            let recorder = Recorder::of(&profile.sources[event.source as usize]);
            unpaired.entry((discriminant(&event.kind), recorder)).or_default().push(index);
        }
    }
    // The sort is stable, so between equals the richer recorder wins.
    unpaired.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    let mut kept_kinds = Vec::new();
    for ((kind, _), indices) in unpaired {
        if !kept_kinds.contains(&kind) {
            kept_kinds.push(kind);
            continue;
        }
        for index in indices {
            events.is_dropped[index] = true;
        }
    }
}
