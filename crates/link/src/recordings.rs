//! Uses the manifest in a folder of `jitlens record`: which process each file is of, and which
//! samples and events are the recorder's and not the program's.

use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;
use jitlens_model::manifest::{Manifest, Mode, Process};
use jitlens_model::{Nanos, Note, Pid, Profile, Sample, Source, Topic};
use jitlens_vm::{Rules, Vm};

/// The files that are joined last.
#[derive(Default)]
pub(crate) struct Recordings {
    /// Each is one manifest. They come last so that messages name a profile first.
    manifests: Vec<Profile>,
    /// perf's samples of a whole tree of processes.
    native: Vec<Profile>,
}

impl Recordings {
    pub(crate) fn is_empty(&self) -> bool {
        self.manifests.is_empty()
    }

    /// Tells a file's source what the manifests say of it. Returns it, unless it is held back.
    pub(crate) fn sort_out(&mut self, mut profile: Profile) -> Option<Profile> {
        let [source] = profile.sources.as_mut_slice() else { return Some(profile) };
        if !profile.manifests.is_empty() {
            self.manifests.push(profile);
            return None;
        }
        let pids = self.processes_of(Path::new(&source.path));
        source.link.is_in_manifest |= !pids.is_empty();
        // perf's file also holds processes that the manifest does not list it under.
        let mut samples = profile.tables.values().flat_map(|table| &table.rows);
        if let [only] = pids[..]
            && (source.vm.is_some() || samples.all(|sample| sample.pid.is_none()))
        {
            source.pid = Some(only);
        }
        if source.link.is_in_manifest && source.vm.is_none() && source.has_stacks() {
            self.native.push(profile);
            return None;
        }
        Some(profile)
    }

    /// The processes under which the manifest beside a file lists it.
    fn processes_of(&self, file: &Path) -> Vec<u64> {
        let is_beside = |it: &&Profile| Path::new(&it.sources[0].path).parent() == file.parent();
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        // The user may have compressed it since.
        let unpacked = name.trim_end_matches(".gz").trim_end_matches(".zst");
        let mut pids = Vec::new();
        for process in self.manifests.iter().filter(is_beside).flat_map(Profile::recorded_processes)
        {
            if process.files.iter().any(|listed| *listed == name || listed == unpacked) {
                pids.push(process.pid);
            }
        }
        pids
    }

    /// What was held back. perf loses its samples of each process that its VM has sampled too,
    /// since no process may count twice, and the VM knows its own frames best.
    pub(crate) fn release(mut self, joined: &[Source]) -> Vec<Profile> {
        let by_vm = joined.iter().filter(|it| it.link.is_in_manifest && it.has_stacks());
        let sampled: Vec<Option<Pid>> = by_vm.map(|source| Pid::new(source.pid?)).collect();
        for profile in &mut self.native {
            for table in profile.tables.values_mut() {
                table.retain(|sample| sample.pid.is_none() || !sampled.contains(&sample.pid));
            }
        }
        self.native.append(&mut self.manifests);
        self.native
    }
}

/// When a process ran the program, on the clock of one of its files.
struct ProgramTime<'a> {
    range: Range<Nanos>,
    vm: Option<&'a Vm>,
}

impl ProgramTime<'_> {
    fn has(&self, time: Option<Nanos>) -> bool {
        time.is_none_or(|time| self.range.contains(&time))
    }

    fn end(&self) -> Option<Nanos> {
        Some(self.range.end).filter(|&end| end < Nanos::MAX)
    }
}

/// Drops what a VM did to start and stop its recorder. Most of that is in the VM's own library, so
/// it is told by time, and only the rest by name.
pub(crate) fn leave_recorder_out(profile: &mut Profile) {
    if profile.manifests.is_empty() {
        return;
    }
    let rules = Rules::default();
    let times: Vec<_> =
        profile.sources.iter().map(|it| program_time(profile, it, &rules)).collect();

    let Profile { jit, runtime, functions, strings, threads, tables, sources, .. } = profile;
    let mut compilations = vec![0u64; sources.len()];
    jit.retain(|event| {
        let Some(time) = &times[event.source as usize] else { return true };
        let name = event.function.map_or("", |function| &strings[functions[function].name]);
        let is_kept =
            time.has(event.time) && !time.vm.is_some_and(|vm| vm.recorder.code.matches(name));
        if !is_kept && event.kind.compilation().is_some() {
            compilations[sources[event.source as usize].link.isolate] += 1;
        }
        is_kept
    });

    runtime.retain(|event| {
        times[event.source as usize].as_ref().is_none_or(|time| time.has(Some(event.time)))
    });

    let mut by_pid = HashMap::default();
    for (source, time) in sources.iter().zip(&times).filter(|(source, _)| source.has_stacks()) {
        if let (Some(pid), Some(time)) = (source.pid.and_then(Pid::new), time) {
            // A heap profile has no times, and so no end. In containers an id can come twice.
            let known = by_pid.entry(pid).or_insert(time);
            if time.end() > known.end() {
                *known = time;
            }
        }
    }
    let is_programs = |sample: &Sample| {
        let Some(time) = sample.pid.and_then(|pid| by_pid.get(&pid)) else { return true };
        let thread = sample.thread.map_or("", |thread| &strings[threads[thread].name]);
        time.has(sample.time) && !time.vm.is_some_and(|vm| vm.recorder.threads.matches(thread))
    };
    for table in tables.values_mut() {
        table.retain(is_programs);
    }

    for (source, count) in sources.iter_mut().zip(compilations).filter(|&(_, count)| count > 0) {
        let text = format!("{count} compilations were for the recorder, and are left out");
        source.notes.push(Note::new(Topic::Jit, text));
    }
}

/// `None` unless the file is of a recorded process with a VM.
fn program_time<'a>(
    profile: &Profile,
    source: &Source,
    rules: &'a Rules,
) -> Option<ProgramTime<'a>> {
    if !source.link.is_in_manifest {
        return None;
    }
    let mut time = ProgramTime { range: Nanos::MIN..Nanos::MAX, vm: rules.vm(source.vm.as_ref()?) };
    for manifest in profile.manifests.iter().filter(|manifest| manifest.mode != Mode::Attach) {
        let processes = manifest.processes.iter().filter(|it| Some(it.pid) == source.pid);
        for process in processes {
            let Some(start) = start_on_clock(manifest, process, source) else { continue };
            if let Some(ready) = process.recorder_ready_ns {
                time.range.start = start.saturating_add(ready);
            }
            if let Some(ending) = process.recorder_ending_ns {
                time.range.end = start.saturating_add(ending);
            }
        }
    }
    Some(time)
}

/// When a process started, on the clock of a file. `None` if the file is from another process that
/// had the same id, in another recording.
fn start_on_clock(manifest: &Manifest, process: &Process, source: &Source) -> Option<Nanos> {
    const SLACK: Nanos = 1_000_000_000;
    let Some(epoch_at_zero) = source.epoch_at_zero else {
        // V8's log has no date, but its name has one.
        let is_listed = process.files.iter().any(|name| source.path.contains(name));
        return source.uptime_at_zero.filter(|_| is_listed)?.checked_neg();
    };
    let start = manifest.started_epoch_ns?.checked_add(process.start_ns?)?;
    let start = start.checked_sub(epoch_at_zero)?;
    let end = start.saturating_add(process.wall_ns?);
    (start <= SLACK && end >= 0).then_some(start)
}
