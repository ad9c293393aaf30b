//! Records a window in the life of a process that is running already, and leaves it as it was.

mod inspector;
mod jvm;
mod node;
mod ports;
mod target;
mod window;

use std::path::Path;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use jitlens_model::Result;
use jitlens_model::manifest::{Manifest, Mode};

use crate::kit::{Kit, Plan};
use crate::perf::{self, Perf, Unwinding};
use crate::{Folder, manifest};
pub(crate) use jvm::{add_directives_in_child, start_jfr_in_child};
pub(crate) use node::{CLOSER, close_when_open};
use target::{Runtime, Target};
use window::Window;

/// Records for `duration`, or until the process ends or a message comes in `interrupts`.
/// `helper` is an executable that calls [`crate::run_as_shim`] before anything else.
pub fn attach(
    pid: u32,
    duration: Duration,
    helper: &Path,
    folder: &Folder,
    interrupts: &Receiver<()>,
) -> Result<Manifest> {
    let target = Target::find(pid)?;
    let plan = Plan { mode: Mode::Attach, helper: helper.into(), ..Plan::default() };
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

fn under_perf(window: &Window<'_>) -> Manifest {
    let mut perf = perf::check()
        .and_then(|()| Perf::start(window.target.pid, window.kit, Unwinding::FramePointers));
    let observed = window.observe(|| false);
    if let Ok(perf) = &mut perf {
        perf.stop();
    }
    let mut manifest = window.manifest(observed);
    match perf {
        Ok(perf) => drop(perf.finish(window.folder, &[], &mut manifest)),
        Err(why) => manifest.notes.push(why.note()),
    }
    manifest
}
