//! Makes the manifest from what polling saw, what the VMs said, and the files that they wrote.

mod entry;

use std::collections::{BTreeMap, HashSet};
use std::fs;

use jitlens_model::manifest::{FILE_NAME, Manifest, Mode, Process, VERSION};
use jitlens_model::{Error, Nanos, Result};
use jitlens_vm::launch::{HOTSPOT, NODE, Recipe, recipes};
use regex::Regex;

use crate::Folder;
use crate::describe::can_be_launcher;
use crate::facts::Facts;
use crate::kit::Kit;
use crate::symbols::{has_source_text, tick_logs};
use crate::watch::{Seen, Watched, probe};
use entry::Sources;

/// A note names at most this many processes.
const MOST_NAMED: usize = 3;
/// A process that used less is not worth a note.
const NOTEWORTHY_CPU: Nanos = 100_000_000;

/// The files of one process.
#[derive(Default)]
struct Written {
    recipe: Option<&'static Recipe>,
    names: Vec<String>,
}

pub(crate) fn of(seen: Seen, kit: &Kit, folder: &Folder) -> Manifest {
    let mut facts = Facts::read(kit);
    let mut files = files_by_process(folder);
    let mut watched = seen.processes;
    watched.retain(|process| !is_query(process));
    let polled: HashSet<u32> = watched.iter().map(|process| process.pid).collect();
    let missed = files.keys().filter(|pid| !polled.contains(pid));
    watched.extend(missed.map(|&pid| Watched::new(pid, 0)));

    let mut manifest = Manifest {
        jitlens_manifest: VERSION,
        mode: kit.plan.mode,
        machine_code: kit.plan.machine_code,
        started_epoch_ns: Some(seen.start.epoch),
        recorder_build: probe::build(),
        ..Manifest::default()
    };
    let mut listed = HashSet::new();
    // If an id was used twice, the files are those of the later process.
    for process in watched.into_iter().rev() {
        let written = files.remove(&process.pid).unwrap_or_default();
        let node = facts.nodes.get(&process.pid).filter(|_| listed.insert(process.pid));
        // The command itself got its flags from jitlens, under jitlens's id.
        let is_command = process.parent == Some(std::process::id());
        let mut background_compiling = facts.background_compiling.remove(&process.pid);
        if is_command && node.is_some() && background_compiling.is_none() {
            background_compiling = facts.background_compiling.remove(&std::process::id());
        }
        let sources = Sources {
            kit,
            folder,
            start: seen.start,
            saved_counters: facts.jvms.remove(&process.pid),
            node,
            background_compiling,
            recipe: written.recipe,
            files: written.names,
        };
        manifest.processes.push(entry::of(process, sources));
    }
    manifest.processes.reverse();
    // Some have ended by the first look at them, and only their id is known.
    manifest
        .processes
        .retain(|it| !it.title.is_empty() || it.cpu_ns.is_some() || !it.files.is_empty());
    mark_launchers(&mut manifest.processes);
    if seen.dropped > 0 {
        manifest.notes.push(format!(
            "{} short processes are not listed. The total CPU time includes them.",
            seen.dropped
        ));
    }
    let node = |process: &Process| facts.nodes.get(&(process.pid as u32));
    note(
        &mut manifest,
        |process| node(process).is_some_and(|it| it.uses_inspector) && !process.files.is_empty(),
        "Node was started by its full path from a script, so there are samples but no record of \
         the JIT's work. Call it as `node`.",
    );
    note(
        &mut manifest,
        |process| node(process).is_some_and(|it| it.has_unread_heap),
        "There are no samples of allocation. Reading them takes a full collection of its large \
         heap, and it spent little time collecting. `node --heap-prof` shows what fills the heap.",
    );
    manifest
}

/// Such as `java -version`, which a script or a shim ran.
fn is_query(process: &Watched) -> bool {
    let is_root = process.parent == Some(std::process::id());
    match (process.recipe, &process.command[..]) {
        (Some(recipe), [_, only]) => !is_root && recipe.queries.contains(only),
        _ => false,
    }
}

fn files_by_process(folder: &Folder) -> BTreeMap<u32, Written> {
    let names = folder.files();
    let mut files = BTreeMap::<u32, Written>::new();
    for recipe in recipes() {
        for pattern in &recipe.files {
            let pattern = Regex::new(pattern).expect("the built-in patterns are valid");
            for name in &names {
                if let Some(pid) = pattern.captures(name).and_then(|found| found[1].parse().ok()) {
                    let written = files.entry(pid).or_default();
                    written.recipe = Some(recipe);
                    written.names.push(name.clone());
                }
            }
        }
    }
    files
}

/// A shell or a package manager is a launcher if it has children. A build tool is one only if it
/// starts another VM, since it may do the work itself.
fn mark_launchers(processes: &mut [Process]) {
    let parents: BTreeMap<u64, u64> =
        processes.iter().filter_map(|it| Some((it.pid, it.parent_pid?))).collect();
    let mut above_a_vm = HashSet::new();
    for process in processes.iter().filter(|process| process.vm.is_some()) {
        let mut pid = process.pid;
        while let Some(&parent) = parents.get(&pid)
            && above_a_vm.insert(parent)
        {
            pid = parent;
        }
    }
    let with_children: HashSet<u64> = parents.values().copied().collect();
    for process in processes {
        let is_jvm = process.vm.as_ref() == Some(&HOTSPOT.vm);
        let starts_work = if is_jvm { &above_a_vm } else { &with_children }.contains(&process.pid);
        let is_unsampled_node = process.vm.as_ref() == Some(&NODE.vm) && process.files.is_empty();
        process.is_launcher =
            (starts_work || is_unsampled_node) && can_be_launcher(&process.command, &process.title);
    }
}

/// Says which processes have no samples, and what to do about it.
pub(crate) fn note_gaps(
    manifest: &mut Manifest,
    folder: &Folder,
    survivors: &[u32],
    wanted_perf: bool,
) {
    let is_survivor = |process: &Process| survivors.contains(&(process.pid as u32));
    let is_gap = |process: &Process| {
        !process.is_launcher && !is_survivor(process) && process.cpu_ns >= Some(NOTEWORTHY_CPU)
    };
    note(
        manifest,
        |process| is_gap(process) && process.vm.is_some() && process.files.is_empty(),
        "The VM wrote nothing. Either it was killed, or its launcher dropped jitlens's variables. \
         Record it directly, or attach with `--pid`.",
    );
    if manifest.mode == Mode::Light {
        note(
            manifest,
            |process| is_gap(process) && (process.vm.is_none() || lacks_jfr(process)),
            "A light recording uses neither JFR nor perf, so there are no samples. Record without \
             `--light` to see the hot functions.",
        );
    } else if !manifest.machine_code {
        note(
            manifest,
            |process| is_gap(process) && lacks_jfr(process),
            "JFR did not run, so no sample names a Java method. It needs OpenJDK 8u272 or later, with the \
             module jdk.jfr, and a run of more than a second.",
        );
        if !wanted_perf {
            note(
                manifest,
                |process| is_gap(process) && process.vm.is_none() && process.files.is_empty(),
                "This is not a VM that records itself, so there are no samples. Put `env` before \
                 the command, and perf runs too.",
            );
        }
    }
    note(
        manifest,
        is_survivor,
        "It was still running when the command ended, so its recording is not whole.",
    );
    note(
        manifest,
        |process| {
            is_survivor(process) && tick_logs(folder, process).any(|log| has_source_text(&log))
        },
        "Its log holds the source of its scripts, which is taken out only of a log that has ended.",
    );
}

fn lacks_jfr(process: &Process) -> bool {
    process.vm.as_ref() == Some(&HOTSPOT.vm)
        && !process.files.is_empty()
        && !process.files.iter().any(|name| name.ends_with(".jfr"))
}

fn note(manifest: &mut Manifest, applies: impl Fn(&Process) -> bool, text: &str) {
    let concerned = manifest.processes.iter().filter(|process| applies(process));
    let names: Vec<String> =
        concerned.map(|it| format!("{} (process {})", it.title, it.pid)).collect();
    if names.is_empty() {
        return;
    }
    manifest.notes.push(format!("{}: {text}", jitlens_model::list_some(&names, MOST_NAMED)));
}

/// Moves into the folder what these processes left in `/tmp`: perf maps and jitdumps, and the
/// parts of a killed JVM's compilation log.
pub(crate) fn collect_leftovers(folder: &Folder, pids: &HashSet<u32>, since_epoch: Nanos) {
    let pattern =
        r"^(?:(?:perf|perfinfo|jit)-(\d+)\.(?:map|dump)|hs_c\d+_pid(\d+)\.log|\.java_pid(\d+))$";
    let pattern = Regex::new(pattern).expect("the pattern is valid");
    // The clock of a file system lags a little.
    let since =
        std::time::UNIX_EPOCH + std::time::Duration::from_nanos(since_epoch as u64 - 20_000_000);
    for entry in fs::read_dir("/tmp").into_iter().flatten().flatten() {
        let name = entry.file_name();
        let Some(found) = name.to_str().and_then(|name| pattern.captures(name)) else { continue };
        let (_, [pid]) = found.extract();
        let is_ours = pid.parse().is_ok_and(|pid| pids.contains(&pid));
        let Ok(metadata) = entry.metadata() else { continue };
        if !is_ours || !metadata.modified().is_ok_and(|time| time >= since) {
            continue;
        }
        if metadata.is_file() {
            folder.take_in(&entry.path());
        } else if found[0].starts_with(".java_pid") {
            // The attach socket of a JVM that was killed.
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub(crate) fn write(manifest: &Manifest, folder: &Folder) -> Result<()> {
    let path = folder.path().join(FILE_NAME);
    let text = serde_json::to_string(manifest).expect("a manifest is plain data");
    // The program may have removed the folder, as `mvn clean` does to `target`.
    fs::create_dir_all(folder.path())
        .and_then(|()| fs::write(&path, text + "\n"))
        .map_err(|error| Error::from(error).in_file(path.display()))
}
