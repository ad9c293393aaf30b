//! Measures how fast the core is that a thread runs on.
//!
//! On a shared machine the same work can take half as much CPU time again from one run to the next,
//! because others use the core's second hardware thread. The kernel does not show that. So a small,
//! fixed piece of work is timed on the program's own core, again and again. Another core would say
//! nothing: each has its own neighbours.

use std::fmt::Write;
use std::hint::black_box;
use std::time::Instant;

use jitlens_model::Nanos;

use super::procfs;
use crate::os;

/// Fewer probes than this are mostly chance.
const FEWEST: usize = 5;
/// Those of a thread's first three minutes at least.
const MOST_KEPT: usize = 10_000;
/// In lines of 64 bytes: most of a core's first cache.
const TABLE_ROWS: usize = 384;

/// The probes of one thread's cores.
#[derive(Default)]
pub(crate) struct Probes {
    first_times: Vec<Nanos>,
    /// Those that stand for no CPU time yet.
    recent_times: Vec<Nanos>,
    /// The CPU time that the probes stand for, and how many of them would have fitted into it.
    cpu: f64,
    work: f64,
}

impl Probes {
    pub(super) fn add(&mut self, took: Nanos) {
        if self.first_times.len() < MOST_KEPT {
            self.first_times.push(took);
        }
        self.recent_times.push(took);
    }

    pub(super) fn take_if_none_recent(&mut self, pid: u32, thread: u32) {
        if self.recent_times.is_empty()
            && let Some(core) = procfs::ThreadStat::open(pid, thread).and_then(|it| it.last_core())
            && let Some(took) = os::on_core(core, time_work)
        {
            self.add(took);
        }
    }

    /// `cpu` is what the thread has used since this was last called.
    pub(super) fn stand_for(&mut self, cpu: Nanos) {
        let cpu_of_each = cpu as f64 / self.recent_times.len() as f64;
        // Speeds are averaged and not times, so a probe that was interrupted counts for little.
        for took in self.recent_times.drain(..) {
            self.cpu += cpu_of_each;
            self.work += cpu_of_each / took.max(1) as f64;
        }
    }

    /// What a probe took on average.
    pub(crate) fn mean(&self) -> Option<Nanos> {
        (self.first_times.len() >= FEWEST).then(|| (self.cpu / self.work).round() as Nanos)
    }

    pub(crate) fn lower_quartile(&self) -> Option<Nanos> {
        let mut times = self.first_times.clone();
        times.sort_unstable();
        (times.len() >= FEWEST).then(|| times[times.len() / 4])
    }
}

/// Another build's probe is other machine code, and takes another time.
pub(crate) fn build() -> Option<String> {
    let size = std::env::current_exe().ok()?.metadata().ok()?.len();
    Some(format!("{}+{size}", env!("CARGO_PKG_VERSION")))
}

/// About 6 µs. Programs follow calls, branches and loads far more closely than a loop of arithmetic.
pub(super) fn time_work() -> Nanos {
    // What is timed must be in the caches. Else it would show how much of them the program fills, and
    // a change to the program would pass for one of the machine.
    let mut line = String::with_capacity(64);
    write_and_parse(&mut line);
    let mut table = black_box([[1; 8]; TABLE_ROWS]);
    let start = Instant::now();
    write_and_parse(&mut line);
    copy_between_rows(&mut table);
    start.elapsed().as_nanos() as Nanos
}

fn write_and_parse(line: &mut String) {
    for row in 0..black_box(30) {
        line.clear();
        let _ = write!(line, "{row} {:?} {:5}", "tea, cake", row * 977);
        black_box(line.split(' ').filter_map(|word| word.parse::<usize>().ok()).sum::<usize>());
    }
}

fn copy_between_rows(table: &mut [[u64; 8]; TABLE_ROWS]) {
    for round in 0..black_box(8) {
        for row in 0..TABLE_ROWS {
            table[row][1] = black_box(table[(row * 29 + round) % TABLE_ROWS][0]);
        }
    }
    black_box(table);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speeds_count_by_the_cpu_time_they_stand_for_and_not_by_their_number() {
        let mut probes = Probes::default();
        for (times, cpu) in [(vec![100; 9], 3000), (vec![], 500), (vec![200], 6000)] {
            times.into_iter().for_each(|took| probes.add(took));
            probes.stand_for(cpu);
        }
        assert_eq!(probes.mean(), Some(150));
    }
}
