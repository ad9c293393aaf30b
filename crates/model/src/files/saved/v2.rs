//! Version 2 of the saved form: what the tables of version 1 have no place for.
//!
//! A field may be added, with a default. None may be removed or given a new meaning.

mod machine;
mod runtime;

use serde::{Deserialize, Serialize};

use crate::caches::CacheSite;
use crate::manifest::Manifest;
use crate::{Note, Pid, Profile, Signal, Source, Topic};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Additions {
    /// One for each source.
    sources: Vec<SourceAdditions>,
    /// Which lines of `selection` tell of the inputs, and not of the user's filters.
    notes_on_inputs: Vec<usize>,
    /// For each table, its rows' process ids as `[id, number of rows]`. 0 is an unknown process.
    pids: Vec<Vec<(u64, usize)>>,
    manifests: Vec<Manifest>,
    runtime: Vec<runtime::Event>,
    machine: machine::SavedMachineCode,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SourceAdditions {
    isolate: usize,
    is_in_manifest: bool,
    signals: Vec<String>,
    /// For each of the source's notes.
    gaps: Vec<Option<String>>,
    setup: runtime::SavedSetup,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    caches: Vec<CacheSite>,
}

/// The saved name of each signal.
const SIGNALS: &[(Signal, &str)] = &[
    (Signal::Samples, "samples"),
    (Signal::JitLog, "jit_log"),
    (Signal::QuickCompilations, "quick_compilations"),
    (Signal::Failures, "failures"),
    (Signal::Deopts, "deopts"),
    (Signal::Inlining, "inlining"),
    (Signal::CodeCache, "code_cache"),
    (Signal::CompileTimes, "compile_times"),
    (Signal::EventTimes, "event_times"),
    (Signal::CodeSizes, "code_sizes"),
    (Signal::QueueLengths, "queue_lengths"),
    (Signal::InterpretedFrames, "interpreted_frames"),
    (Signal::BuiltinCallers, "builtin_callers"),
    (Signal::InlineCaches, "inline_caches"),
    (Signal::Listings, "listings"),
    (Signal::Collections, "collections"),
    (Signal::Safepoints, "safepoints"),
    (Signal::LockWaits, "lock_waits"),
    (Signal::ThreadStarts, "thread_starts"),
    (Signal::ClassDefinitions, "class_definitions"),
    (Signal::Flags, "flags"),
];

fn name_of(signal: Signal) -> String {
    let entry = SIGNALS.iter().find(|(known, _)| *known == signal);
    entry.expect("every signal is listed above").1.to_owned()
}

fn signal_named(name: &str) -> Option<Signal> {
    SIGNALS.iter().find(|(_, known)| *known == name).map(|&(signal, _)| signal)
}

impl Additions {
    pub(super) fn of(profile: &Profile) -> Self {
        let mut additions = Self { manifests: profile.manifests.clone(), ..Self::default() };
        additions.runtime = profile.runtime.iter().map(runtime::Event::of).collect();
        additions.machine = machine::SavedMachineCode::of(profile);
        for source in &profile.sources {
            additions.sources.push(SourceAdditions {
                isolate: source.link.isolate,
                setup: runtime::SavedSetup::of(&source.setup),
                caches: source.caches.clone(),
                is_in_manifest: source.link.is_in_manifest,
                signals: source.signals.iter().copied().map(name_of).collect(),
                gaps: source.notes.iter().map(|note| note.gap.map(name_of)).collect(),
            });
        }
        for (index, note) in profile.notes.iter().enumerate() {
            if note.topic == Topic::Inputs {
                additions.notes_on_inputs.push(index);
            }
        }
        for table in profile.tables.values() {
            let runs = table.rows.chunk_by(|a, b| a.pid == b.pid);
            let runs = runs.map(|rows| (rows[0].pid.map_or(0, Pid::get), rows.len()));
            additions.pids.push(runs.collect());
        }
        additions
    }

    /// `None` if they do not fit the tables.
    pub(super) fn add_to(self, profile: &mut Profile) -> Option<()> {
        if self.sources.len() != profile.sources.len() {
            return None;
        }
        for (source, added) in profile.sources.iter_mut().zip(self.sources) {
            source.link.isolate = added.isolate;
            source.setup = added.setup.restore();
            source.caches = added.caches;
            source.link.is_in_manifest = added.is_in_manifest;
            source.signals = added.signals.iter().filter_map(|name| signal_named(name)).collect();
            for (note, gap) in source.notes.iter_mut().zip(added.gaps) {
                note.gap = gap.as_deref().and_then(signal_named);
            }
        }
        for index in self.notes_on_inputs {
            profile.notes.get_mut(index)?.topic = Topic::Inputs;
        }
        for (table, runs) in profile.tables.values_mut().zip(self.pids) {
            let mut rows = table.rows.iter_mut();
            for (pid, count) in runs {
                for row in rows.by_ref().take(count) {
                    row.pid = Pid::new(pid);
                }
            }
        }
        self.machine.add_to(profile);
        profile.manifests = self.manifests;
        profile.runtime = self.runtime.into_iter().filter_map(runtime::Event::restore).collect();
        Some(())
    }
}

/// The migration from version 1, which kept these facts only in its formats' names and its notes'
/// words. Those of the first release cannot change, so here alone they are searched.
pub(super) fn infer_additions(profile: &mut Profile) {
    for note in &mut profile.notes {
        if note.text.starts_with("passed over as ") {
            note.topic = Topic::Inputs;
        }
    }
    for index in 0..profile.sources.len() {
        let isolate = isolate_of(&profile.sources, index);
        let source = &mut profile.sources[index];
        source.link.isolate = isolate;
        source.signals = signals_of(source);
        for note in &mut source.notes {
            note.gap = gap_of(note);
        }
    }
}

/// The richest file of a process has a note that names all its files.
fn isolate_of(sources: &[Source], index: usize) -> usize {
    for (richest, source) in sources.iter().enumerate() {
        for note in &source.notes {
            if let Some((paths, _)) = note.text.split_once(" are taken to be of one process")
                && paths.split(" and ").any(|path| path == sources[index].path)
            {
                return richest;
            }
        }
    }
    index
}

fn signals_of(source: &Source) -> Vec<Signal> {
    match source.format.as_str() {
        "jfr" if source.jit.is_some() => vec![Signal::CodeCache, Signal::InterpretedFrames],
        "v8-sim-trace" => vec![Signal::Listings],
        "hotspot-xml" | "hotspot-log" | "openj9-vlog" if source.records(Signal::Failures) => {
            vec![Signal::CodeCache]
        }
        _ => Vec::new(),
    }
}

fn gap_of(note: &Note) -> Option<Signal> {
    match note.topic {
        Topic::Jit if note.text.contains("threshold") => Some(Signal::QuickCompilations),
        Topic::Jit if note.text.contains("nlining") => Some(Signal::Inlining),
        _ => None,
    }
}
