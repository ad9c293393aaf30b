//! Probes the core of the busiest thread between polls.
//!
//! A thread of its own does that, and stays on that core. Moving there and back for each probe would
//! cost three times as much.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use jitlens_model::Nanos;

use super::probe::time_work;
use super::process::Watched;
use super::procfs::ThreadStat;
use crate::os;

/// Neighbours come and go within milliseconds, so the mean of 100 probes is still 2% off. The
/// busiest thread gets 400 at this interval, which from then on is that part of the run's age.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(8);
const AGE_TO_INTERVAL: u32 = 400;
/// A program that fills the cores loses the time of each probe.
const AGE_TO_INTERVAL_ON_FULL_CORES: u32 = 100;

/// Its thread starts once there is something to probe, and ends once this is dropped.
#[derive(Default)]
pub(super) struct Prober {
    /// The process and the thread that did most before the last poll.
    busiest: Option<(u32, u32)>,
    task: Option<Arc<Mutex<Task>>>,
}

#[derive(Default)]
struct Task {
    /// Of the thread to follow.
    stat: Option<ThreadStat>,
    /// What each probe took since the last poll.
    times: Vec<Nanos>,
    are_cores_full: bool,
}

impl Prober {
    /// After a poll, gives the busy threads their probes, and turns to the busiest.
    pub(super) fn catch_up(&mut self, living: &mut BTreeMap<u32, Watched>, are_cores_full: bool) {
        let times = self.with_task(|task| {
            task.are_cores_full = are_cores_full;
            std::mem::take(&mut task.times)
        });
        let followed =
            self.busiest.and_then(|(pid, id)| living.get_mut(&pid)?.threads.get_mut(&id));
        if let Some(thread) = followed {
            times.into_iter().flatten().for_each(|took| thread.probes.add(took));
        }

        let busy = living.values_mut().filter_map(|it| Some((it.probe_busy_threads()?, it.pid)));
        let busiest = busy.max().map(|((_, id), pid)| (pid, id));
        if busiest != self.busiest {
            self.busiest = busiest;
            self.task.get_or_insert_with(start);
            let stat = busiest.and_then(|(pid, id)| ThreadStat::open(pid, id));
            self.with_task(|task| *task = Task { stat, times: Vec::new(), are_cores_full });
        }
    }

    fn with_task<T>(&self, call: impl FnOnce(&mut Task) -> T) -> Option<T> {
        Some(call(&mut *self.task.as_ref()?.lock().ok()?))
    }
}

fn start() -> Arc<Mutex<Task>> {
    let task = Arc::default();
    let weak = Arc::downgrade(&task);
    // Without this thread, there are still the probes at polls.
    let _ = thread::Builder::new().spawn(move || probe_until_dropped(&weak));
    task
}

fn probe_until_dropped(task: &Weak<Mutex<Task>>) -> Option<()> {
    let (began, mut own_core, mut part) = (Instant::now(), None, AGE_TO_INTERVAL);
    loop {
        thread::sleep(SHORTEST_INTERVAL.max(began.elapsed() / part));
        let task = task.upgrade()?;
        let mut task = task.lock().ok()?;
        part = if task.are_cores_full { AGE_TO_INTERVAL_ON_FULL_CORES } else { AGE_TO_INTERVAL };
        let Some(core) = task.stat.as_ref().and_then(ThreadStat::last_core) else { continue };
        if own_core == Some(core) || os::keep_to_core(core).is_some() {
            own_core = Some(core);
            task.times.push(time_work());
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn its_thread_probes_the_one_that_it_follows_and_ends_with_its_task() {
        let stat = ThreadStat::open(std::process::id(), std::process::id());
        let task = Arc::new(Mutex::new(Task { stat, ..Task::default() }));
        let weak = Arc::downgrade(&task);
        let thread = thread::spawn(move || probe_until_dropped(&weak));
        let has_probes = (0..5_000).any(|_| {
            thread::sleep(SHORTEST_INTERVAL);
            task.lock().unwrap().times.len() >= 3
        });
        assert!(has_probes);
        drop(task);
        thread.join().unwrap();
    }
}
