//! Runs a command so that every VM in its tree of processes records itself.
//!
//! Three things carry the flags. Variables reach every process, but the JVM announces them, so
//! its notices are filtered from the output (`relay`). Shims on `PATH` reach the command line of
//! `java` and `node` (`shim`). Node's preload covers what those two miss. A command that is not
//! plainly on one of the known VMs also runs under perf.

mod child;
mod java;
mod late;
mod node;
#[cfg(unix)]
mod noise;
pub(crate) mod program;
#[cfg(unix)]
mod relay;
pub(crate) mod shim;
#[cfg(target_os = "linux")]
mod short_log;

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::Receiver;

use jitlens_model::Result;
use jitlens_model::manifest::{Manifest, Mode};
use jitlens_vm::launch::{HOTSPOT, recipes};

use crate::describe::words;
use crate::kit::{Kit, Plan, joined};
use crate::perf::{self, Perf, Unwinding};
use crate::watch::Tree;
use crate::{Folder, manifest, os, symbols};
use program::Program;

pub struct Request<'a> {
    /// The program and its arguments.
    pub command: &'a [OsString],
    pub mode: Mode,
    /// Whether perf samples every process, and the code that it hits is kept.
    pub machine_code: bool,
    /// Whether Node logs what its inline caches meet.
    pub inline_caches: bool,
    /// An executable that calls [`crate::run_as_shim`] before anything else.
    pub helper: &'a Path,
}

/// A command with all that makes it record itself.
struct Prepared {
    command: Command,
    /// How perf is to unwind, if it is to run.
    perf: Option<Unwinding>,
    #[cfg(unix)]
    relay: Option<relay::Relay>,
    notes: Vec<String>,
}

/// Runs the command to its end, and writes the manifest. Each message in `interrupts` is a Ctrl-C.
pub fn record(
    request: &Request<'_>,
    folder: &Folder,
    interrupts: &Receiver<()>,
) -> Result<Manifest> {
    let (name, arguments) = request.command.split_first().expect("a command has a program");
    let program = Program::find(name)?;
    let plan = Plan {
        mode: request.mode,
        machine_code: request.machine_code,
        inline_caches: request.inline_caches,
        helper: request.helper.into(),
        ..Plan::default()
    };
    let (mut kit, kit_folder) = Kit::create(folder.path(), plan)?;
    let prepared = prepare(&mut kit, &program, arguments)?;
    let (mut command, mut notes) = (prepared.command, prepared.notes);

    os::adopt_orphans();
    let mut tree = Tree::new();
    let mut child = command.spawn().map_err(|error| program::cannot_start(name, &error))?;
    // It holds the writing ends of the relay.
    drop(command);
    let mut perf = None;
    if let Some(unwinding) = prepared.perf {
        os::wait_for_stop(child.id());
        match Perf::start(child.id(), &kit, unwinding) {
            Ok(started) => tree.ignore(perf.insert(started).pid()),
            Err(why) if request.machine_code => {
                // It is still jitlens, waiting to become the program.
                let _ = child.kill().and_then(|()| child.wait());
                return Err(why.refusal());
            }
            Err(why) => notes.push(why.note()),
        }
        os::signal(child.id(), os::Signal::Continue);
    }
    tree.start(child.id(), words(request.command));
    let mut late = late::LateSampling::new(&kit);
    let run = child::supervise(child, &mut tree, interrupts, |tree| {
        late.attach_where_due(tree);
        #[cfg(target_os = "linux")]
        short_log::shorten_where_due(&kit, tree);
    })?;
    late.finish(&mut tree, &mut notes);
    #[cfg(unix)]
    if let Some(relay) = prepared.relay {
        relay.finish();
    }

    let survivors = tree.living();
    let mut manifest = manifest::of(tree.finish(), &kit, folder);
    run.fill_in(&mut manifest);
    manifest.command = words(request.command);
    manifest.notes.extend(notes);
    complete_files(&kit, folder, perf, &survivors, &mut manifest);
    manifest::note_gaps(&mut manifest, folder, &survivors, program.recipe().is_none());
    if !survivors.is_empty() {
        // Their variables point into it, and a VM that they start later would die without it.
        let kept = kit_folder.keep();
        manifest.notes.push(format!("Remove {} once those processes have ended.", kept.display()));
    }
    manifest::write(&manifest, folder)?;
    Ok(manifest)
}

fn prepare(kit: &mut Kit, program: &Program, arguments: &[OsString]) -> Result<Prepared> {
    let (mut command, mut perf, mut notes) = (program.command(), None, Vec::new());
    if kit.plan.machine_code || kit.plan.mode == Mode::Full && program.recipe().is_none() {
        match perf::check() {
            Ok(()) => {
                command = shim::stopped(&kit.plan.helper, program);
                perf =
                    Some(perf::name_frames(&mut command, program.name(), &program.interpreter()));
            }
            Err(why) if kit.plan.machine_code => return Err(why.refusal()),
            Err(why) => notes.push(why.note()),
        }
    }
    if perf == Some(Unwinding::Dwarf) {
        notes.push(
            "This interpreter was built without frame pointers, so a stack ends at the innermost \
             function of the program. A build with them gives the callers too."
                .to_owned(),
        );
    }

    // Elsewhere there is no relay, and the kit's path may need quoting.
    #[cfg(unix)]
    let relay = {
        // A JavaScript program keeps its very streams. The shims reach the JVMs that it starts.
        let is_javascript = program.recipe().is_some_and(|recipe| recipe.vm != HOTSPOT.vm);
        let jvms = if is_javascript { Vec::new() } else { java::nearby(kit, program, arguments) };
        notes.extend(shim::install(kit, &mut command));
        set_variables(kit, &mut command);
        java::reach_by_variables(kit, &mut command, &jvms, program, arguments);
        node::reach_by_variables(kit, &mut command);
        if jvms.is_empty() { None } else { Some(relay::Relay::start(&mut command, kit)?) }
    };
    kit.save()?;
    shim::prepare(kit, &mut command, program.path(), arguments);
    command.args(arguments);
    Ok(Prepared {
        command,
        perf,
        #[cfg(unix)]
        relay,
        notes,
    })
}

/// Puts into the folder all that it needs to give names on another machine.
fn complete_files(
    kit: &Kit,
    folder: &Folder,
    perf: Option<Perf>,
    survivors: &[u32],
    manifest: &mut Manifest,
) {
    let mut ended: HashSet<u32> = manifest.processes.iter().map(|it| it.pid as u32).collect();
    if let Some(perf) = perf {
        ended.extend(perf.finish(folder, survivors, manifest));
    }
    ended.retain(|pid| !survivors.contains(pid));
    manifest::collect_leftovers(folder, &ended, manifest.started_epoch_ns.unwrap_or_default());
    symbols::complete_tick_logs(kit, folder, manifest, survivors);
}

fn set_variables(kit: &Kit, command: &mut Command) {
    for recipe in recipes() {
        let separator = recipe.separator.as_deref().unwrap_or(" ");
        let is_under_perf = kit.plan.machine_code && !recipe.variables_under_perf.is_empty();
        let variables =
            if is_under_perf { &recipe.variables_under_perf } else { &recipe.variables };
        for (name, value) in variables {
            let users = env::var_os(name).unwrap_or_default();
            command.env(name, joined(&kit.fill(value), separator, users));
        }
    }
}
