//! One process of the manifest.

use std::fs::File;

use jitlens_import::jfr_end;
use jitlens_model::Nanos;
use jitlens_model::manifest::{Mode, Process, Thread};
use jitlens_vm::launch::{HOTSPOT, NODE, OPENJ9, Recipe};

use crate::Folder;
use crate::describe::{jvm_title, options_of, recipe_for, starts_with_any, title, tuning_flags};
use crate::facts::{Counters, NodeEnding, NodeFacts, NodeStall};
use crate::kit::Kit;
use crate::watch::{Clock, Jvm, Watched};

/// A class path can be megabytes long.
const LONGEST_WORD: usize = 2_000;
const MOST_WORDS: usize = 200;
/// JFR ends in a shutdown hook, within this time, or half that of its start. A JVM that goes on for
/// longer is in a hook of the program's.
const LONGEST_JFR_ENDING: Nanos = 300_000_000;

/// What is known of a process besides what polling saw.
pub(super) struct Sources<'a> {
    pub(super) kit: &'a Kit,
    pub(super) folder: &'a Folder,
    pub(super) start: Clock,
    pub(super) saved_counters: Option<Counters>,
    pub(super) node: Option<&'a NodeFacts>,
    pub(super) background_compiling: Option<Nanos>,
    /// By its files.
    pub(super) recipe: Option<&'static Recipe>,
    pub(super) files: Vec<String>,
}

pub(super) fn of(mut watched: Watched, sources: Sources<'_>) -> Process {
    let Sources { kit, folder, start, saved_counters, node, background_compiling, recipe, files } =
        sources;
    watched.fold_threads(&[]);
    let was_seen = !watched.command.is_empty();
    let mut process = Process {
        pid: watched.pid.into(),
        parent_pid: watched.parent.filter(|&parent| parent != std::process::id()).map(u64::from),
        command: users_command(kit, &watched),
        exit_status: watched.exit.exit_status,
        signal: watched.exit.signal,
        cpu_ns: watched.cpu.map(|cpu| cpu - watched.cpu_before),
        peak_memory_bytes: watched.peak_memory,
        files,
        background_compile_ns: background_compiling,
        ..Process::default()
    };
    if was_seen {
        process.start_ns = Some(watched.start);
        process.wall_ns = Some((watched.last_seen - watched.start).max(0));
    }
    let mut recipe = recipe.or(watched.recipe);
    if let Some(node) = node {
        recipe = Some(&NODE);
        // Polling may have seen it before it was Node, or after it had set its title.
        if !kit.is_named_in(&watched.command) {
            process.command.clone_from(&node.command);
        }
        add_node_facts(&mut process, node, start);
    }
    process.title = title(&process.command);

    let mut options = without_own_flags(kit, &watched.options_in_variables);
    let mut jvm = watched.jvm.take();
    if let Some(counters) = saved_counters {
        jvm.get_or_insert_default().counters = counters;
    }
    process.threads = threads(&watched);
    if let Some(jvm) = &jvm {
        recipe = Some(&HOTSPOT);
        options.extend(without_own_flags(kit, &jvm.counters.options));
        add_jvm_facts(&mut process, jvm, start);
        if kit.plan.mode == Mode::Full && process.files.iter().any(|name| name.ends_with(".jfr")) {
            add_recorders_part(&mut process, &watched, jvm, folder, start);
        }
    }
    if let Some(recipe) = recipe {
        let syntax: &Recipe = if recipe.vm == OPENJ9.vm { &HOTSPOT } else { recipe };
        options.extend_from_slice(options_of(syntax, process.command.get(1..).unwrap_or_default()));
        process.flags = tuning_flags(syntax, &options);
        process.vm = Some(recipe.vm.clone());
        for thread in &mut process.threads {
            if starts_with_any(&thread.name, &recipe.threads.recorder) {
                thread.recorder_cpu_ns = thread.cpu_ns;
            }
        }
    }
    if let Some(ending) = node.and_then(|node| node.ending.as_ref()) {
        add_nodes_ending(&mut process, ending);
    }
    shorten(&mut process.command);
    process
}

fn without_own_flags(kit: &Kit, words: &[String]) -> Vec<String> {
    if kit.is_named_in(words) { kit.without_own_flags(words) } else { words.to_vec() }
}

/// Beside its variables, a JVM can have flags of ours on its command line that do not name the kit.
fn users_command(kit: &Kit, watched: &Watched) -> Vec<String> {
    let command = &watched.command;
    let has_own = kit.is_named_in(command)
        || command.iter().any(|word| word.starts_with("-J-Xlog"))
        || watched.jvm.is_some() && kit.is_named_in(&watched.options_in_variables);
    if has_own { kit.without_own_flags(command) } else { command.clone() }
}

fn shorten(command: &mut Vec<String>) {
    if command.len() > MOST_WORDS {
        command.truncate(MOST_WORDS);
        command.push("…".to_owned());
    }
    for word in command {
        if let Some((at, _)) = word.char_indices().nth(LONGEST_WORD) {
            word.replace_range(at.., "…");
        }
    }
}

fn add_node_facts(process: &mut Process, node: &NodeFacts, start: Clock) {
    process.version = Some(node.v8.clone());
    process.runtime = Some(format!("Node {}", node.node));
    if node.parent_pid != u64::from(std::process::id()) {
        process.parent_pid.get_or_insert(node.parent_pid);
    }
    process.event_loop_stalls =
        node.stalls.as_ref().map(|stalls| stalls.iter().map(NodeStall::for_manifest).collect());
    let started = (node.started_epoch_ms * 1e6) as Nanos;
    process.start_ns.get_or_insert((started - start.epoch).max(0));
    // Each figure is a lower bound: polling's is from before the end, and Node's own from just
    // before.
    process.wall_ns = process.wall_ns.max(node.wall_ms.map(|wall| (wall * 1e6) as Nanos));
    process.cpu_ns = process.cpu_ns.max(node.cpu_us.map(|cpu| cpu * 1_000));
    process.peak_memory_bytes =
        process.peak_memory_bytes.or(node.peak_memory_kb.map(|kb| kb * 1024));
}

/// The main thread works all through the ending, and the collector's helpers do the rest.
fn add_nodes_ending(process: &mut Process, ending: &NodeEnding) {
    let start = (ending.start_ms * 1e6) as Nanos;
    process.recorder_ending_ns = Some(start);
    let cpu = ending.cpu_us * 1_000;
    let of_main = cpu.min(process.wall_ns.unwrap_or(0) - start).max(0);
    let mut threads =
        Vec::from_iter(process.threads.iter_mut().filter(|it| it.recorder_cpu_ns == 0));
    let is_main = |thread: &Thread| thread.id.unsigned_abs() == process.pid;
    let helpers: Nanos = threads.iter().filter(|it| !is_main(it)).map(|it| it.cpu_ns).sum();
    let part = (cpu - of_main) as f64 / helpers.max(1) as f64;
    for thread in &mut threads {
        let used = if is_main(thread) { of_main } else { (thread.cpu_ns as f64 * part) as Nanos };
        thread.recorder_cpu_ns = used.min(thread.cpu_ns);
    }
}

fn add_jvm_facts(process: &mut Process, jvm: &Jvm, start: Clock) {
    let counters = &jvm.counters;
    process.version.clone_from(&counters.version);
    process.class_loading_ns = counters.class_loading;
    let is_java = process.command.first().is_some_and(|program| recipe_for(program).is_some());
    let hides_main = !is_java || process.command.iter().any(|word| word.starts_with('@'));
    if (hides_main || process.command.len() < 2)
        && let Some(title) = jvm_title(&counters.command)
    {
        process.title = title;
    }
    if process.start_ns.is_none() {
        process.start_ns = counters.started_epoch.map(|epoch| (epoch - start.epoch).max(0));
    }
}

/// In the order of `watched.threads`, then the sums of those that were folded.
fn threads(watched: &Watched) -> Vec<Thread> {
    let mut threads = Vec::new();
    for (&id, thread) in &watched.threads {
        let used = thread.used();
        threads.push(Thread {
            id: id.into(),
            name: thread.name.clone(),
            cpu_ns: used.running,
            queued_ns: used.queued,
            recorder_cpu_ns: 0,
            probe_ns: thread.probes.mean(),
            quiet_probe_ns: thread.probes.lower_quartile(),
        });
    }
    for (name, used) in &watched.folded_threads {
        let (cpu_ns, queued_ns) = (used.running, used.queued);
        threads.push(Thread { name: name.clone(), cpu_ns, queued_ns, ..Thread::default() });
    }
    threads
}

fn add_recorders_part(
    process: &mut Process,
    watched: &Watched,
    jvm: &Jvm,
    folder: &Folder,
    start: Clock,
) {
    let process_start = process.start_ns.unwrap_or(0);
    // Where JFR was started by attaching, the program ran meanwhile, and that time is its own.
    let ready_epoch = if jvm.attached_epoch.is_some() { None } else { jvm.counters.ready_epoch };
    let ready = ready_epoch.map(|epoch| (epoch - start.epoch).max(0));
    process.recorder_ready_ns = ready.map(|ready| (ready - process_start).max(0));
    process.recorder_ending_ns = jfrs_ending(process, folder, start);
    let ending = process.recorder_ending_ns.map_or(Nanos::MAX, |ending| process_start + ending);

    let start_up_end = ready.unwrap_or(0);
    let main = watched.threads.values().max_by_key(|thread| thread.history.at(start_up_end));
    for (listed, thread) in process.threads.iter_mut().zip(watched.threads.values()) {
        let mut start_up = thread.history.at(start_up_end);
        if main.is_some_and(|main| std::ptr::eq(main, thread)) {
            start_up = (start_up - HOTSPOT.threads.bare_start_ms * 1_000_000).max(0);
        }
        let for_ending =
            thread.recent.as_ref().map_or(0, |it| thread.times.running - it.at(ending));
        listed.recorder_cpu_ns = (start_up + for_ending).min(listed.cpu_ns);
    }
    process.class_loading_ns = match jvm.loading_at_ready {
        Some(first) if jvm.attached_epoch.is_none() => {
            Some((jvm.recent_loading.at(ending) - first).max(0))
        }
        // The recorder's classes cannot be told from the program's.
        _ => None,
    };
}

/// When JFR stopped, counted from the process's start. Its thread for that is too brief for polling.
fn jfrs_ending(process: &Process, folder: &Folder, start: Clock) -> Option<Nanos> {
    // The chunks that a killed VM leaves are in a folder.
    let name = process.files.iter().find(|name| name.ends_with(".jfr") && !name.contains('/'))?;
    let end = jfr_end(File::open(folder.path().join(name)).ok()?)?;
    let ending = end - start.epoch - process.start_ns?;
    let longest = LONGEST_JFR_ENDING.max(process.recorder_ready_ns.unwrap_or(0) / 2);
    (process.wall_ns? - ending <= longest).then_some(ending)
}
