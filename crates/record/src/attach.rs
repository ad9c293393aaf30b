//! Records a window in the life of a process that is running already, and leaves it as it was.

mod inspector;
mod jvm;
mod node;
mod target;

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use jitlens_model::Result;
use jitlens_model::manifest::{Manifest, Mode};

use crate::kit::{Kit, Plan};
use crate::perf::{self, Perf, Unwinding};
use crate::watch::Tree;
use crate::{Folder, manifest, os};
pub(crate) use jvm::start_jfr_in_child;
use target::{Runtime, Target};

const TICK: Duration = Duration::from_millis(10);
/// If jitlens is killed, the process stops recording by itself this long after the window.
const SLACK: Duration = Duration::from_secs(30);

/// Records for `duration`, or until the process ends or a message comes in `interrupts`.
pub fn attach(
    pid: u32,
    duration: Duration,
    folder: &Folder,
    interrupts: &Receiver<()>,
) -> Result<Manifest> {
    let target = Target::find(pid)?;
    let plan = Plan { mode: Mode::Attach, ..Plan::default() };
    let (kit, _kit_folder) = Kit::create(folder.path(), plan)?;
    let window = Window { target: &target, duration, interrupts, kit: &kit, folder };
    let manifest = match target.runtime() {
        Runtime::HotSpot => jvm::record(&window)?,
        Runtime::Node => node::record(&window)?,
        Runtime::Other => under_perf(&window),
    };
    manifest::write(&manifest, folder)?;
    Ok(manifest)
}

struct Window<'a> {
    target: &'a Target,
    duration: Duration,
    interrupts: &'a Receiver<()>,
    kit: &'a Kit,
    folder: &'a Folder,
}

/// What was seen in a window.
struct Observed {
    tree: Tree,
    is_interrupted: bool,
    has_ended: bool,
}

impl Window<'_> {
    /// Watches the process until the window is over, or `is_leaving` says that it wants to exit.
    fn observe(&self, mut is_leaving: impl FnMut() -> bool) -> Observed {
        let start = Instant::now();
        let tree = Tree::window(self.target.pid);
        let mut observed = Observed { tree, is_interrupted: false, has_ended: false };
        while start.elapsed() < self.duration && !observed.is_interrupted && !observed.has_ended {
            observed.is_interrupted = self.interrupts.recv_timeout(TICK).is_ok();
            observed.tree.poll_if_due();
            observed.has_ended = observed.tree.living().is_empty() || is_leaving();
        }
        observed.tree.poll();
        observed
    }

    /// Call it once the files are in the folder.
    fn manifest(&self, observed: Observed) -> Manifest {
        let mut manifest = manifest::of(observed.tree.finish(), self.kit, self.folder);
        manifest.interrupted = observed.is_interrupted;
        if let Some(process) = manifest.processes.first_mut() {
            // It began before the recording.
            process.start_ns = None;
            process.parent_pid = None;
            process.class_loading_ns = None;
            manifest.command = process.command.clone();
            manifest.wall_ns = process.wall_ns;
            manifest.cpu_ns = process.cpu_ns;
        }
        if observed.has_ended {
            manifest.notes.push("The process ended before the time was up.".to_owned());
        }
        manifest
    }

    fn age_of_target(&self) -> Option<jitlens_model::Nanos> {
        os::since_boot()?.checked_sub(self.target.started_since_boot)
    }
}

fn under_perf(window: &Window<'_>) -> Manifest {
    let mut perf = perf::check()
        .and_then(|()| Perf::start(window.target.pid, window.kit, Unwinding::FramePointers));
    let observed = window.observe(|| false);
    if let Ok(perf) = &mut perf {
        perf.stop();
    }
    let mut manifest = window.manifest(observed);
    match perf {
        Ok(perf) => drop(perf.finish(window.folder, &mut manifest)),
        Err(note) => manifest.notes.push(note),
    }
    manifest
}
