//! What polling has seen of one process and its threads.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jitlens_model::Nanos;
use jitlens_vm::launch::{HOTSPOT, Recipe};

use super::history::History;
use super::probe::Probes;
use super::procfs::{self, Stat, Times};
use crate::describe::{recipe_for, starts_with_any};
use crate::facts::Counters;
use crate::{Exit, os};

/// Threads get their names, and scripts their interpreters, just after they start.
const POLLS_WHILE_NEW: u32 = 3;
/// What seldom changes is read once in this many polls.
const SELDOM: u32 = 32;
/// A process that has not shown itself to be a JVM by this age gets no history.
const JVM_SHOWS_BY: Nanos = 1_000_000_000;
pub(super) const LONGEST_JVM_START: Nanos = 60_000_000_000;
/// Beyond this many, threads that have ended are added up by name.
const MOST_THREADS: usize = 256;
/// A thread's core is probed each time that it has used this much CPU time.
const CPU_BETWEEN_PROBES: Nanos = 15_000_000;
const MOST_PROBES_A_POLL: usize = 2;

#[derive(Default)]
pub(crate) struct Watched {
    pub(crate) pid: u32,
    pub(crate) parent: Option<u32>,
    pub(crate) started_since_boot: Option<Nanos>,
    /// Like the other moments, since the recording's start.
    pub(crate) start: Nanos,
    pub(crate) last_seen: Nanos,
    pub(crate) exit: Exit,
    pub(crate) cpu: Option<Nanos>,
    /// What it had used before the recording began.
    pub(crate) cpu_before: Nanos,
    pub(crate) peak_memory: Option<u64>,
    pub(crate) command: Vec<String>,
    pub(crate) recipe: Option<&'static Recipe>,
    pub(crate) options_in_variables: Vec<String>,
    pub(crate) threads: BTreeMap<u32, WatchedThread>,
    /// The sums of threads that are no longer listed singly, by name less any number.
    pub(crate) folded_threads: BTreeMap<String, Times>,
    pub(crate) jvm: Option<Jvm>,
    executable: Option<PathBuf>,
    name: String,
    polls: u32,
}

#[derive(Default)]
pub(crate) struct WatchedThread {
    pub(crate) name: String,
    pub(crate) times: Times,
    pub(crate) before: Times,
    /// Of its CPU time, while the JVM starts.
    pub(crate) history: History,
    /// The same of late, if it is one of those that work for JFR when that ends.
    pub(crate) recent: Option<History>,
    pub(crate) probes: Probes,
    cpu_at_probe: Nanos,
    polls: u32,
}

#[derive(Default)]
pub(crate) struct Jvm {
    counters_file: Option<PathBuf>,
    pub(crate) counters: Counters,
    /// The time spent loading classes when the VM was first seen to be ready.
    pub(crate) loading_at_ready: Option<Nanos>,
    /// The same of late.
    pub(crate) recent_loading: History,
    /// When JFR was running, if jitlens started it by attaching.
    pub(crate) attached_epoch: Option<Nanos>,
    pub(crate) is_considered_for_attach: bool,
    pub(crate) is_considered_for_short_log: bool,
}

impl Watched {
    pub(crate) fn new(pid: u32, start: Nanos) -> Self {
        Self { pid, start, last_seen: start, ..Self::default() }
    }

    /// The words of its variables for options, and of its command.
    pub(crate) fn options(&self) -> Vec<String> {
        [&self.options_in_variables[..], &self.command].concat()
    }

    /// From here on, only what it uses from now counts.
    pub(crate) fn begin_window(&mut self) {
        self.cpu_before = self.cpu.unwrap_or(0);
        for thread in self.threads.values_mut() {
            thread.before = thread.times;
        }
    }

    pub(crate) fn poll(&mut self, stat: &Stat, now: Nanos) {
        self.started_since_boot = Some(stat.started_since_boot);
        self.parent.get_or_insert(stat.parent);
        let cpu = os::process_cpu(self.pid).or(self.cpu);
        if cpu != self.cpu || self.polls == 0 {
            self.cpu = cpu;
            self.peak_memory = procfs::peak_memory(self.pid).or(self.peak_memory);
            self.read_command(stat);
            self.read_threads(self.is_starting(now), now);
            self.read_counters(now);
            self.polls += 1;
        }
        self.last_seen = now;
    }

    /// Probes the cores of the threads that have done most since they were last among those. Gives
    /// the CPU time of the busiest since then, and its id.
    pub(crate) fn probe_busy_threads(&mut self) -> Option<(Nanos, u32)> {
        // The time of JFR's start is left out of comparisons, so its speed is too.
        if self.jvm.as_ref().is_some_and(|jvm| jvm.counters.ready_epoch.is_none()) {
            self.threads.values_mut().for_each(|it| it.cpu_at_probe = it.times.running);
            return None;
        }
        let unprobed = |thread: &WatchedThread| thread.times.running - thread.cpu_at_probe;
        let mut due = Vec::from_iter(&mut self.threads);
        due.retain(|(_, thread)| unprobed(thread) >= CPU_BETWEEN_PROBES);
        due.sort_by_key(|(_, thread)| std::cmp::Reverse(unprobed(thread)));
        let busiest = due.first().map(|(id, thread)| (unprobed(thread), **id));
        for (&id, thread) in due.into_iter().take(MOST_PROBES_A_POLL) {
            thread.probes.take_if_none_recent(self.pid, id);
            thread.probes.stand_for(unprobed(thread));
            thread.cpu_at_probe = thread.times.running;
        }
        busiest
    }

    /// A program can replace itself. It can also overwrite its command with a title, which is not
    /// wanted.
    fn read_command(&mut self, stat: &Stat) {
        if self.name == stat.name && self.polls >= POLLS_WHILE_NEW {
            return;
        }
        self.name.clone_from(&stat.name);
        let executable = procfs::executable(self.pid);
        let command = procfs::command(self.pid);
        let is_shim = command.get(1).is_some_and(|word| word.starts_with("--shim"));
        if command.is_empty() || is_shim {
            if self.command.is_empty() {
                self.command.push(stat.name.clone());
            }
            return;
        }
        if executable != self.executable || command.len() > 1 {
            self.recipe = executable.as_ref().and_then(|path| recipe_for(&path.to_string_lossy()));
            self.executable = executable;
            self.command = command;
            if let Some(recipe) = self.recipe {
                self.options_in_variables = procfs::options_in(self.pid, &recipe.option_variables);
            }
        }
    }

    fn is_starting(&self, now: Nanos) -> bool {
        let age = (now - self.start).max(0);
        match &self.jvm {
            Some(jvm) => jvm.counters.ready_epoch.is_none() && age < LONGEST_JVM_START,
            None => {
                age < JVM_SHOWS_BY
                    || self.recipe.is_some_and(|it| it.vm == HOTSPOT.vm) && age < LONGEST_JVM_START
            }
        }
    }

    /// A JVM that is killed saves no counters, so they are also read while it runs.
    fn read_counters(&mut self, now: Nanos) -> Option<()> {
        let jvm = self.jvm.as_mut()?;
        let before = jvm.counters.class_loading.unwrap_or(0);
        jvm.counters = Counters::read(jvm.counters_file.as_ref()?)?;
        jvm.recent_loading.add(self.last_seen..now, before, jvm.counters.class_loading?);
        if jvm.counters.ready_epoch.is_some() {
            jvm.loading_at_ready = jvm.loading_at_ready.or(jvm.counters.class_loading);
        }
        Some(())
    }

    fn read_threads(&mut self, is_starting: bool, now: Nanos) {
        let ids = procfs::threads(self.pid);
        let mut new_names = Vec::new();
        for &id in &ids {
            let thread = self.threads.entry(id).or_default();
            thread.polls += 1;
            if (thread.polls <= POLLS_WHILE_NEW || thread.polls.is_multiple_of(SELDOM))
                && let Some(name) = procfs::thread_name(self.pid, id)
                && name != thread.name
            {
                let helpers = &HOTSPOT.threads.helping_recorder_end;
                thread.recent = starts_with_any(&name, helpers).then(History::default);
                thread.name.clone_from(&name);
                new_names.push(name);
            }
        }
        for name in new_names {
            self.notice_thread(&name);
        }
        for &id in &ids {
            if let Some(times) = procfs::thread_times(self.pid, id)
                && let Some(thread) = self.threads.get_mut(&id)
            {
                if is_starting {
                    thread.history.add(self.last_seen..now, thread.times.running, times.running);
                }
                if let Some(recent) = &mut thread.recent {
                    recent.add(self.last_seen..now, thread.times.running, times.running);
                }
                thread.times = times;
            }
        }
        if self.threads.len() > ids.len() + 2 * MOST_THREADS {
            self.fold_threads(&ids);
        }
    }

    fn notice_thread(&mut self, name: &str) {
        if self.jvm.is_none() && HOTSPOT.threads.only_in_this_vm.iter().any(|it| it == name) {
            self.jvm =
                Some(Jvm { counters_file: procfs::counters_file(self.pid), ..Jvm::default() });
            self.recipe = Some(&HOTSPOT);
            self.options_in_variables = procfs::options_in(self.pid, &HOTSPOT.option_variables);
        }
    }

    /// Keeps the busiest threads, and those in `living`.
    pub(crate) fn fold_threads(&mut self, living: &[u32]) {
        let living: std::collections::HashSet<&u32> = living.iter().collect();
        let mut ended: Vec<u32> =
            self.threads.keys().filter(|id| !living.contains(id)).copied().collect();
        ended.sort_by_key(|id| std::cmp::Reverse(self.threads[id].used().running));
        for id in ended.iter().skip(MOST_THREADS) {
            let Some(thread) = self.threads.remove(id) else { continue };
            let mut name = thread.name.replace(|c: char| c.is_ascii_digit(), "");
            if self.folded_threads.len() >= MOST_THREADS && !self.folded_threads.contains_key(&name)
            {
                name = "other threads".to_owned();
            }
            let sum = self.folded_threads.entry(name).or_default();
            sum.running += thread.used().running;
            sum.queued += thread.used().queued;
        }
    }
}

impl WatchedThread {
    pub(crate) fn used(&self) -> Times {
        Times {
            running: (self.times.running - self.before.running).max(0),
            queued: (self.times.queued - self.before.queued).max(0),
        }
    }
}
