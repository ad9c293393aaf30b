//! Starts JFR by attaching, in those JVMs of the tree that its flags would have harmed.

use std::thread::{self, JoinHandle};

use jitlens_model::manifest::Mode;
use jitlens_model::{Nanos, Result};

use crate::kit::Kit;
use crate::os;
use crate::watch::{Tree, Watched};

/// A JVM that ends sooner would be over before JFR had started.
const YOUNGEST: Nanos = 150_000_000;
/// For a JVM with no counters, which would say when it is ready.
const LONGEST_START: Nanos = 5_000_000_000;

pub(super) struct LateSampling<'a> {
    kit: &'a Kit,
    attempts: Vec<Attempt>,
}

struct Attempt {
    pid: u32,
    /// Gives the time at which JFR was running.
    thread: JoinHandle<Result<Nanos>>,
}

impl<'a> LateSampling<'a> {
    pub(super) fn new(kit: &'a Kit) -> Self {
        Self { kit, attempts: Vec::new() }
    }

    pub(super) fn attach_where_due(&mut self, tree: &mut Tree) {
        let now = tree.now();
        for process in tree.living_mut() {
            let Some(jvm) = &mut process.jvm else { continue };
            // The socket opens before the VM knows JFR's commands.
            let is_ready = jvm.counters.ready_epoch.is_some();
            let due = process.start + if is_ready { YOUNGEST } else { LONGEST_START };
            if jvm.is_considered_for_attach || now < due {
                continue;
            }
            jvm.is_considered_for_attach = true;
            if self.is_waiting(process) {
                let pid = process.pid;
                let options = self.kit.fill(&format!(
                    "name=jitlens settings={{kit}}/settings.jfc dumponexit=true \
                     filename={{out}}/hotspot-pid-{pid}-late.jfr"
                ));
                let thread = thread::spawn(move || start(pid, &options));
                self.attempts.push(Attempt { pid, thread });
            }
        }
    }

    fn is_waiting(&self, process: &Watched) -> bool {
        has_open_socket(self.kit, process)
            && !process.options().iter().any(|option| option.contains("name=jitlens"))
    }

    pub(super) fn finish(self, tree: &mut Tree, notes: &mut Vec<String>) {
        for Attempt { pid, thread } in self.attempts {
            // A failure shows as a process with no samples, which has its own note.
            if let Ok(Ok(time)) = thread.join()
                && let Some(jvm) = tree.find_mut(pid).and_then(|process| process.jvm.as_mut())
            {
                jvm.attached_epoch = Some(time);
                notes.push(format!(
                    "JFR's flags could have disturbed process {pid}, as they do an AOT cache. JFR \
                     was started once it ran, so its first second or so has no samples."
                ));
            }
        }
    }
}

/// Whether jitlens's flags made this JVM open its attach socket, so that no signal is needed.
pub(super) fn has_open_socket(kit: &Kit, process: &Watched) -> bool {
    let options = process.options();
    kit.plan.mode == Mode::Full
        && !kit.plan.machine_code
        && kit.is_named_in(&options)
        && options.iter().any(|option| option.ends_with("-XX:+StartAttachListener"))
}

fn start(pid: u32, options: &str) -> Result<Nanos> {
    #[cfg(target_os = "linux")]
    crate::attach::start_jfr_in_child(pid, options)?;
    #[cfg(not(target_os = "linux"))]
    let _ = (pid, options);
    Ok(os::epoch_now())
}
