//! The time for which a running process is recorded.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use jitlens_model::Nanos;
use jitlens_model::manifest::Manifest;

use super::target::Target;
use crate::kit::Kit;
use crate::watch::Tree;
use crate::{Folder, manifest, os};

const TICK: Duration = Duration::from_millis(10);
/// If jitlens is killed, the process stops recording by itself this long after the window.
pub(super) const SLACK: Duration = Duration::from_secs(30);

pub(super) struct Window<'a> {
    pub(super) target: &'a Target,
    pub(super) duration: Duration,
    pub(super) interrupts: &'a Receiver<()>,
    pub(super) kit: &'a Kit,
    pub(super) folder: &'a Folder,
}

/// What was seen in a window.
pub(super) struct Observed {
    tree: Tree,
    is_interrupted: bool,
    has_ended: bool,
}

impl Window<'_> {
    /// Watches the process until the window is over, or `is_leaving` says that it wants to exit.
    pub(super) fn observe(&self, mut is_leaving: impl FnMut() -> bool) -> Observed {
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
    pub(super) fn manifest(&self, observed: Observed) -> Manifest {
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

    pub(super) fn age_of_target(&self) -> Option<Nanos> {
        os::since_boot()?.checked_sub(self.target.started_since_boot)
    }
}
