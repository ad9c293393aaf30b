//! Which files tell of one process, and of one JIT?
//!
//! An *isolate* is one JIT with its code: a JVM, or one of a Node's workers. A text log names no
//! process, so files are of one isolate where their compilations pair up. What they both record
//! then counts once. A process is the isolates and the other files that have one process id.

mod compile_ids;
mod events;
mod order;
mod recorder;

use jitlens_model::jit::JitCoverage;
use jitlens_model::{Note, Pid, Process, Profile, Source, Topic};

use events::Events;
use recorder::{Recorder, started_together};

/// Gives the samples of a file of one process that process's id. Once files are joined, nothing
/// else tells their samples apart.
pub(crate) fn mark_samples(profile: &mut Profile) {
    let [only] = profile.sources.as_slice() else { return };
    let Some(pid) = only.pid.and_then(Pid::new) else { return };
    for sample in profile.tables.values_mut().flat_map(|table| &mut table.rows) {
        sample.pid.get_or_insert(pid);
    }
}

/// Finds the files that record one JIT, and keeps each of their events once.
pub(crate) fn merge_isolates(profile: &mut Profile) {
    let mut logs: Vec<usize> = (0..profile.sources.len()).collect();
    logs.retain(|&index| profile.sources[index].jit.is_some());
    // Two files from one kind of recorder are always two runs, and add up.
    let recorder = |index: usize| Recorder::of(&profile.sources[index]);
    if logs.iter().all(|&index| recorder(index) == recorder(logs[0])) {
        return;
    }
    logs.sort_by_key(|&index| recorder(index));

    let mut events = Events::of(profile);
    let mut isolates = compile_ids::isolates(profile, &logs, &events);
    for isolate in &isolates {
        compile_ids::merge(profile, isolate, &mut events);
    }
    isolates.extend(order::merge(profile, &logs, &mut events));
    for isolate in &isolates {
        unite(&mut profile.sources, isolate);
    }
    events.remove_dropped(profile);
}

/// What one file of an isolate records, all of them together do. `members` has the richest first.
fn unite(sources: &mut [Source], members: &[usize]) {
    let coverage = shared_coverage(sources, members);
    let isolate = sources[members[0]].link.isolate;
    for &index in members {
        let source = &mut sources[index];
        source.link.isolate = isolate;
        if source.jit.replace(coverage) != Some(coverage) {
            // Its notes tell of gaps that another file fills.
            source.notes.retain(|note| note.topic != Topic::Jit);
        }
    }
    // A manifest knows what is otherwise only inferred.
    if members.iter().all(|&index| sources[index].link.is_in_manifest) {
        return;
    }
    let paths: Vec<_> = members.iter().map(|&index| sources[index].path.as_str()).collect();
    let paths = paths.join(" and ");
    let text = format!("{paths} are taken to be of one process, so what they share counts once");
    sources[members[0]].notes.push(Note::new(Topic::Jit, text));
}

fn shared_coverage(sources: &[Source], members: &[usize]) -> JitCoverage {
    let mut shared = JitCoverage { threshold: Some(i64::MAX), ..JitCoverage::default() };
    for source in members.iter().map(|&index| &sources[index]) {
        let own = source.jit.unwrap_or_default();
        // JFR starts late, and knows nothing of the failures among a log's earlier compilations.
        let starts_late = Recorder::of(source) == Recorder::Jfr && !own.every_compilation;
        shared.every_compilation |= own.every_compilation;
        shared.failures |= own.failures && !starts_late;
        shared.deopts |= own.deopts;
        shared.inlining |= own.inlining;
        // No threshold is lower than any.
        shared.threshold = shared.threshold.min(own.threshold);
    }
    shared
}

/// Fills [`Profile::processes`], and gives each source the index of its own.
pub(crate) fn number(profile: &mut Profile) {
    let sources = &mut profile.sources;
    // A file that names no process takes the id that another file of its isolate gives.
    let mut pid_of_isolate = vec![None; sources.len()];
    for source in sources.iter() {
        let pid = &mut pid_of_isolate[source.link.isolate];
        *pid = pid.or(source.pid);
    }

    let mut processes: Vec<Process> = Vec::new();
    let mut process_of_isolate = vec![None; sources.len()];
    let mut first_with_pid = foldhash::HashMap::<u64, usize>::default();
    for index in 0..sources.len() {
        let isolate = sources[index].link.isolate;
        let pid = pid_of_isolate[isolate];
        let mut known = process_of_isolate[isolate];
        if let Some(pid) = pid {
            let first = *first_with_pid.entry(pid).or_insert(index);
            // In containers, process ids repeat.
            let is_same = started_together(&sources[first], &sources[index]) != Some(false);
            if known.is_none() && first != index && is_same {
                known = Some(sources[first].link.process);
            }
        }
        let process = known.unwrap_or(processes.len());
        if known.is_none() {
            processes.push(Process { pid, vm: None });
        }
        if processes[process].vm.is_none() {
            processes[process].vm.clone_from(&sources[index].vm);
        }
        process_of_isolate[isolate] = Some(process);
        sources[index].link.process = process;
    }
    profile.processes = processes;
}
