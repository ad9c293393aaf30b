//! Follows a tree of processes by polling `/proc`. Elsewhere than on Linux it sees nothing.
//!
//! A process that jitlens did not start itself is seen last up to one interval before its end, and
//! one that lives for less may not be seen at all. The tree's total does not suffer from that.

mod history;
pub(crate) mod probe;
mod prober;
mod process;
pub(crate) mod procfs;

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use jitlens_model::Nanos;

use crate::Exit;
use crate::os::{self, Signal};
use prober::Prober;
pub(crate) use process::{Jvm, Watched};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(20);
const LONGEST_INTERVAL: Duration = Duration::from_millis(500);
/// The interval is this many times the CPU time of a poll, so that polling takes 1.5% of a core.
const REST: u32 = 64;
/// The interval also grows to this part of the time since a thread or a process came or went, and to
/// this length at most. A program that fills the cores loses the time of each poll, so for it the age
/// of the whole run counts, up to twice that length.
const AGE_TO_INTERVAL: u32 = 50;
const LONGEST_INTERVAL_BY_AGE: Duration = Duration::from_millis(80);
/// Beyond this many, the ended processes that used least are only counted.
const MOST_PROCESSES: usize = 500;

pub(crate) struct Tree {
    clock: Clock,
    root: u32,
    living: BTreeMap<u32, Watched>,
    ended: Vec<Watched>,
    dropped: usize,
    /// Processes that are known not to be ours. `None` where only the root is watched.
    strangers: Option<HashSet<u32>>,
    newest_id: Option<u32>,
    next_poll: Instant,
    /// `None` where the machine's speed does not matter, as no runs will be compared.
    prober: Option<Prober>,
    /// How many processes and threads were known at the last poll, and since when that has been so.
    population: (usize, Nanos),
    cores: usize,
    /// When the last poll was, and the CPU time of the processes that lived then.
    last_poll: (Nanos, Nanos),
}

/// One moment, by three clocks.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    instant: Instant,
    pub(crate) epoch: Nanos,
    pub(crate) since_boot: Nanos,
}

impl Clock {
    fn now() -> Self {
        let since_boot = os::since_boot().unwrap_or(0);
        Self { instant: Instant::now(), epoch: os::epoch_now(), since_boot }
    }
}

/// All that was seen.
pub(crate) struct Seen {
    pub(crate) start: Clock,
    /// In the order of their start.
    pub(crate) processes: Vec<Watched>,
    /// How many short ones are not among them.
    pub(crate) dropped: usize,
}

impl Tree {
    /// For a command that is about to start. Whatever runs now is not part of it.
    pub(crate) fn new() -> Self {
        let strangers = Some(procfs::processes().into_iter().collect());
        Self { prober: Some(Prober::default()), ..Self::empty(strangers) }
    }

    /// For one process that is running already, from now on.
    #[cfg(target_os = "linux")]
    pub(crate) fn window(pid: u32) -> Self {
        let mut tree = Self::empty(None);
        tree.start(pid, Vec::new());
        tree.poll();
        tree.living.values_mut().for_each(Watched::begin_window);
        tree
    }

    fn empty(strangers: Option<HashSet<u32>>) -> Self {
        Self {
            clock: Clock::now(),
            root: 0,
            living: BTreeMap::new(),
            ended: Vec::new(),
            dropped: 0,
            strangers,
            newest_id: None,
            next_poll: Instant::now(),
            prober: None,
            population: (0, 0),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            last_poll: (0, 0),
        }
    }

    /// A child of jitlens that is not the program's.
    pub(crate) fn ignore(&mut self, pid: u32) {
        self.strangers.get_or_insert_default().insert(pid);
    }

    /// Starts the clock.
    pub(crate) fn start(&mut self, root: u32, command: Vec<String>) {
        self.clock = Clock::now();
        self.root = root;
        let mut process = Watched::new(root, 0);
        process.command = command;
        self.living.insert(root, process);
    }

    pub(crate) fn now(&self) -> Nanos {
        self.clock.instant.elapsed().as_nanos() as Nanos
    }

    /// The time until a poll is due.
    pub(crate) fn time_to_rest(&self) -> Duration {
        self.next_poll.saturating_duration_since(Instant::now())
    }

    pub(crate) fn poll_if_due(&mut self) {
        if Instant::now() >= self.next_poll {
            self.poll();
        }
    }

    pub(crate) fn poll(&mut self) {
        let cpu_before = os::thread_cpu();
        self.find_new_processes();
        for pid in self.living() {
            self.poll_one(pid);
        }
        let has_filled_cores = self.has_filled_cores();
        if let Some(prober) = &mut self.prober {
            prober.catch_up(&mut self.living, has_filled_cores);
        }
        let cost = Duration::from_nanos((os::thread_cpu() - cpu_before) as u64);
        let by_cost = (cost * REST).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
        let settled = self.time_settled();
        let (age, longest) = if has_filled_cores {
            (self.now(), 2 * LONGEST_INTERVAL_BY_AGE)
        } else {
            (settled, LONGEST_INTERVAL_BY_AGE)
        };
        let by_age = Duration::from_nanos(age as u64) / AGE_TO_INTERVAL;
        self.next_poll = Instant::now() + by_cost.max(by_age.min(longest));
    }

    /// The time since a poll last found other processes or threads than the one before it.
    fn time_settled(&mut self) -> Nanos {
        let threads: usize = self.living.values().map(|process| process.threads.len()).sum();
        let (count, now) = (self.ended.len() + self.living.len() + threads, self.now());
        if count != self.population.0 {
            self.population = (count, now);
        }
        now - self.population.1
    }

    /// Whether less than half a core was free since this was last asked.
    fn has_filled_cores(&mut self) -> bool {
        let (now, cpu) = (self.now(), self.cpu_of_living());
        let (then, cpu_then) = std::mem::replace(&mut self.last_poll, (now, cpu));
        (cpu - cpu_then) as f64 / (now - then).max(1) as f64 > self.cores as f64 - 0.5
    }

    fn find_new_processes(&mut self) {
        let Some(strangers) = &mut self.strangers else { return };
        let newest_id = procfs::newest_id();
        if newest_id == self.newest_id {
            return;
        }
        self.newest_id = newest_id;
        let all: HashSet<u32> = procfs::processes().into_iter().collect();
        // Their ids may be given out again.
        strangers.retain(|pid| all.contains(pid));
        let unknown =
            all.iter().filter(|pid| !strangers.contains(pid) && !self.living.contains_key(pid));
        let mut new: Vec<_> = unknown.filter_map(|&pid| Some((pid, procfs::stat(pid)?))).collect();
        // Parents first.
        new.sort_by_key(|(pid, stat)| (stat.started_since_boot, *pid));
        for (pid, stat) in new {
            let is_adopted = stat.parent == std::process::id();
            let is_ours = is_adopted || self.living.contains_key(&stat.parent);
            if !is_ours {
                strangers.insert(pid);
                continue;
            }
            let start = (stat.started_since_boot - self.clock.since_boot).max(0);
            self.living.insert(pid, Watched::new(pid, start));
        }
    }

    fn poll_one(&mut self, pid: u32) {
        let now = self.now();
        let Some(process) = self.living.get_mut(&pid) else { return };
        let stat = procfs::stat(pid);
        let known_start = process.started_since_boot;
        if let Some(stat) = stat
            && known_start.is_none_or(|start| start == stat.started_since_boot)
        {
            process.poll(&stat, now);
            if !stat.has_ended() {
                return;
            }
            process.exit = stat.wait_status.map(Exit::of_wait_status).unwrap_or_default();
            if stat.parent == std::process::id() && pid != self.root {
                os::reap(pid);
            } else if stat.parent != std::process::id() && self.strangers.is_some() {
                // It stays among the living until it is reaped, in case that falls to us.
                return;
            }
        }
        if pid != self.root || self.strangers.is_none() {
            self.retire(pid);
        }
    }

    /// The root's end is known exactly.
    pub(crate) fn end_root(&mut self, exit: Exit, time: Nanos) {
        if let Some(root) = self.living.get_mut(&self.root) {
            root.exit = exit;
            root.last_seen = time;
        }
        self.retire(self.root);
        self.root = 0;
        self.poll();
    }

    fn retire(&mut self, pid: u32) {
        self.ended.extend(self.living.remove(&pid));
        if self.ended.len() >= 2 * MOST_PROCESSES {
            self.drop_least();
        }
    }

    fn drop_least(&mut self) {
        // The root has no parent in the tree, and is always kept.
        let me = Some(std::process::id());
        self.ended.sort_by_key(|it| std::cmp::Reverse((it.start == 0 && it.parent == me, it.cpu)));
        self.dropped += self.ended.len().saturating_sub(MOST_PROCESSES);
        self.ended.truncate(MOST_PROCESSES);
    }

    pub(crate) fn living(&self) -> Vec<u32> {
        self.living.keys().copied().collect()
    }

    pub(crate) fn living_mut(&mut self) -> impl Iterator<Item = &mut Watched> {
        self.living.values_mut()
    }

    pub(crate) fn find_mut(&mut self, pid: u32) -> Option<&mut Watched> {
        self.living.values_mut().chain(&mut self.ended).find(|process| process.pid == pid)
    }

    pub(crate) fn has_living_jvm(&self) -> bool {
        self.living.values().any(|process| process.jvm.is_some())
    }

    pub(crate) fn cpu_of_living(&self) -> Nanos {
        self.living.values().filter_map(|process| process.cpu).sum()
    }

    /// Each process has just been checked to be the one that was found in the tree.
    pub(crate) fn signal_all(&mut self, signal: Signal) {
        self.poll();
        for pid in self.living() {
            os::signal(pid, signal);
        }
    }

    pub(crate) fn finish(mut self) -> Seen {
        self.drop_least();

        let mut processes = self.ended;
        processes.extend(self.living.into_values());
        processes.sort_by_key(|process| (process.start, process.pid));
        Seen { start: self.clock, processes, dropped: self.dropped }
    }
}
