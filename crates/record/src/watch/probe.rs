//! Measures how fast the core is that a thread runs on.
//!
//! On a shared machine the same work can take half as much CPU time again from one run to the next,
//! because others use the core's second hardware thread. The kernel does not show that. So a small,
//! fixed piece of work is timed on the program's own core, again and again. Another core would say
//! nothing: each has its own neighbours.

use std::hint::black_box;
use std::time::Instant;

use jitlens_model::Nanos;

use super::procfs;
use crate::os;

/// About 7 µs of work.
const STEPS: usize = 4000;
/// Fewer probes than this are mostly chance.
const FEWEST: usize = 5;
/// Those of a thread's first three minutes or so.
const MOST_KEPT: usize = 10_000;

/// The probes of one thread's cores.
#[derive(Default)]
pub(crate) struct Probes {
    first_times: Vec<Nanos>,
    /// The CPU time that the probes stand for, and how many of them would have fitted into it.
    cpu: f64,
    work: f64,
}

impl Probes {
    /// `cpu` is what the thread has used since it was last looked at.
    pub(super) fn take(&mut self, pid: u32, thread: u32, cpu: Nanos) -> Option<()> {
        let took = os::on_core(procfs::last_core(pid, thread)?, || {
            // The first go fills the caches.
            time_work();
            time_work()
        })?;
        if self.first_times.len() < MOST_KEPT {
            self.first_times.push(took);
        }
        // Speeds are averaged and not times, so a probe that was interrupted counts for little.
        self.cpu += cpu as f64;
        self.work += cpu as f64 / took.max(1) as f64;
        Some(())
    }

    /// What a probe took on average.
    pub(crate) fn mean(&self) -> Option<Nanos> {
        (self.first_times.len() >= FEWEST).then(|| (self.cpu / self.work) as Nanos)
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

/// The sums hardly depend on each other, so they fill the core's units as compiled code does. A
/// chain of dependent steps would not notice a neighbour.
fn time_work() -> Nanos {
    let table = black_box([1u8; 256]);
    let [mut a, mut b, mut c, mut d, mut e, mut f] = black_box([1usize; 6]);
    let start = Instant::now();
    for step in 0..black_box(STEPS) {
        a = a.wrapping_add(step ^ b);
        b = b.wrapping_add(usize::from(table[step & 255]));
        c ^= d << 3;
        d = d.wrapping_add(step >> 2);
        e = e.wrapping_add(usize::from(table[(step * 3) & 255]));
        f = f.wrapping_sub(e | 5);
    }
    black_box([a, b, c, d, e, f]);
    start.elapsed().as_nanos() as Nanos
}
