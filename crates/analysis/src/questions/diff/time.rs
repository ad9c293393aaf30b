//! Compares the wall time and the CPU time of commands that ran to their end.

use jitlens_model::Nanos;
use jitlens_model::manifest::{Manifest, Mode, Process};
use serde::Serialize;

use super::machine::{Machine, SENSITIVITY_SPREAD, busiest_thread};
use super::regression::Fit;
use crate::Study;
use crate::stats::mean;

/// The chance that an interval misses the true ratio.
const LEVEL: f64 = 0.01;
/// A program whose CPU time over its wall time changes by this factor uses other cores than it did.
const OTHER_CORES: f64 = 1.25;
/// The part of the time before a recorder is ready that the VM would have taken anyway.
const BARE_START: Nanos = 40_000_000;

/// The time that the command took on each side, without the recorder's start and end.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Times {
    /// From its start to its end.
    pub wall: TimeChange,
    /// Of all its processes and threads.
    pub cpu: TimeChange,
}

/// One kind of time on both sides.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct TimeChange {
    /// The mean of the runs before.
    pub before_ns: Nanos,
    /// The mean of the runs after.
    pub after_ns: Nanos,
    /// How much longer the same work took after than before, because of the machine's own speed.
    pub machine: f64,
    /// After over before, without the machine's part: above 1 is slower.
    pub ratio: f64,
    /// The lower end of the ratio's 99% interval.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// Whether the interval leaves out 1, and the change is not that of a busy machine or of the
    /// compiler's luck.
    pub significant: bool,
}

impl TimeChange {
    /// Whether it took significantly longer.
    pub fn has_grown(&self) -> bool {
        self.significant && self.ratio > 1.0
    }

    /// `slower` or `faster`, if the machine was so after by enough to mention.
    #[doc(hidden)]
    pub fn machines_speed(&self) -> Option<&'static str> {
        let speed = if self.machine > 1.0 { "slower" } else { "faster" };
        ((self.machine - 1.0).abs() >= 0.02).then_some(speed)
    }

    /// Whether it is significant also without `luck`, which is a part of the time before.
    pub(crate) fn is_significant_beyond(&self, luck: f64) -> bool {
        let is_beyond =
            if self.ratio > 1.0 { self.low - luck > 1.0 } else { self.high - luck < 1.0 };
        self.significant && is_beyond
    }

    fn of(before: &[f64], after: &[f64], fit: &Fit) -> Self {
        let (ratio, scales) = (fit.growth.effect.exp(), fit.scales.split_at(before.len()));
        let reach = fit.growth.reach(LEVEL, fit.degrees).exp();
        let (low, high) = (ratio / reach, ratio * reach);
        Self {
            before_ns: mean(before) as Nanos,
            after_ns: mean(after) as Nanos,
            machine: mean(scales.1) / mean(scales.0),
            ratio,
            low,
            high,
            significant: low > 1.0 || high < 1.0,
        }
    }
}

/// `None` unless every run is a whole recording of a command.
pub(super) fn compare(
    before: &[&Study],
    after: &[&Study],
    machine: &Machine,
    notes: &mut Vec<String>,
) -> Option<Times> {
    let (before, after) = (SideTimes::of(before)?, SideTimes::of(after)?);
    let (walls, cpus) =
        ([&*before.wall, &after.wall].concat(), [&*before.cpu, &after.cpu].concat());
    let mut fits = [machine.fit(&walls, &machine.of_busiest), machine.fit(&cpus, &machine.of_all)];
    let cores = |side: &SideTimes| mean(&side.cpu) / (mean(&side.wall) - mean(&side.queued));
    if (cores(&after) / cores(&before)).ln().abs() > OTHER_CORES.ln() {
        // Its own threads may be the neighbours that slow the probe, and the wall time that they
        // cost is the program's.
        let unknown = fits[0].gap.powi(2) * SENSITIVITY_SPREAD.powi(2);
        fits[0] = machine.fit(&walls, &vec![0.0; walls.len()]);
        fits[0].growth.variance += unknown;
    }
    let mut wall = TimeChange::of(&before.wall, &after.wall, &fits[0]);
    let cpu = TimeChange::of(&before.cpu, &after.cpu, &fits[1]);
    let queued = mean(&after.queued) - mean(&before.queued);
    let is_the_machines = queued / (wall.after_ns - wall.before_ns) as f64 >= 0.5;
    if wall.significant && is_the_machines && !cpu.significant {
        wall.significant = false;
        let side = if queued > 0.0 { "after" } else { "before" };
        notes.push(format!(
            "the wall times differ because the runs {side} waited longer for a free core; record \
             on an idle machine"
        ));
    }
    Some(Times { wall, cpu })
}

/// A list each, with an entry for each run.
#[derive(Default)]
struct SideTimes {
    wall: Vec<f64>,
    cpu: Vec<f64>,
    /// How long the busiest thread could have run, and no core was free.
    queued: Vec<f64>,
}

impl SideTimes {
    fn of(runs: &[&Study]) -> Option<Self> {
        let mut times = Self::default();
        for run in runs {
            times.wall.push(wall_time(run)?);
            times.cpu.push(cpu_time(run)?);
            times.queued.push(busiest_thread(run).map_or(0.0, |thread| thread.queued_ns as f64));
        }
        Some(times)
    }
}

/// The manifest of a run that is one command from start to end, with no samples filtered out.
fn whole_command(run: &Study) -> Option<&Manifest> {
    let [manifest] = run.whole().manifests.as_slice() else { return None };
    (manifest.mode != Mode::Attach && !run.profile().is_filtered()).then_some(manifest)
}

/// The processes that the user picked, or `None` for the whole command.
fn picked(run: &Study) -> Option<Vec<&Process>> {
    let has_picked = !run.selection().processes.is_empty();
    has_picked.then(|| run.profile().recorded_processes().collect())
}

pub(super) fn cpu_time(run: &Study) -> Option<f64> {
    let manifest = whole_command(run)?;
    let (processes, used) = match picked(run) {
        Some(processes) => {
            let used = processes.iter().filter_map(|it| it.cpu_ns).map(|cpu| cpu as f64).sum();
            (processes, used)
        }
        None => (manifest.processes.iter().collect(), manifest.cpu_ns? as f64),
    };
    let threads = processes.iter().flat_map(|process| &process.threads);
    let time = used - threads.map(|thread| thread.recorder_cpu_ns as f64).sum::<f64>();
    (time > 0.0).then_some(time)
}

fn wall_time(run: &Study) -> Option<f64> {
    let manifest = whole_command(run)?;
    let time = match picked(run) {
        Some(processes) => {
            processes.iter().filter_map(|it| it.wall_ns).max()? as f64 - recorders_time(&processes)
        }
        None => manifest.wall_ns? as f64 - recorders_time(&Vec::from_iter(&manifest.processes)),
    };
    (time > 0.0).then_some(time)
}

/// The wall time in which the recorder of any process was starting or ending.
fn recorders_time(processes: &[&Process]) -> f64 {
    let mut stretches = Vec::new();
    for process in processes {
        let start = process.start_ns.unwrap_or(0) as f64;
        if let Some(ready) = process.recorder_ready_ns {
            stretches.push((start + BARE_START as f64, start + ready as f64));
        }
        if let (Some(ending), Some(wall)) = (process.recorder_ending_ns, process.wall_ns) {
            stretches.push((start + ending as f64, start + wall as f64));
        }
    }
    stretches.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut time, mut reached) = (0.0, f64::MIN);
    for (start, end) in stretches {
        time += (end - start.max(reached)).max(0.0);
        reached = reached.max(end);
    }
    time
}
