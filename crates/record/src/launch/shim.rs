//! jitlens as a stand-in for `java` and `node`: it adds the flags, and becomes the real program.
//!
//! No shell is involved where that can be avoided, since a shell drops variables with odd names.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use jitlens_model::Error;
use jitlens_vm::launch::{HOTSPOT, NODE};

use super::java::{self, Route};
use super::node;
use super::program::{Program, cannot_start, on_path, script_text};
use crate::describe::program_name;
use crate::kit::{Kit, joined};
use crate::os;

/// `SHIM ARGUMENTS`: runs the program that is called like the script SHIM, from further on `PATH`.
const ON_PATH: &str = "--shim-on-path";
/// `KIT PROGRAM ARGUMENTS`, from Node's preload.
const BY_PATH: &str = "--shim";
/// `PROGRAM NAME ARGUMENTS`: stops until perf is ready, then runs the program as it is.
const STOPPED: &str = "--shim-stopped";

/// If the process's arguments ask for a shim, this returns only if the program does not start.
pub fn run_as_shim(arguments: &[OsString]) -> Option<Error> {
    match arguments {
        [_, mode, shim, arguments @ ..] if mode == ON_PATH => {
            let name = Path::new(shim).file_name()?;
            let kit = Kit::around(shim.as_ref())?;
            let Some(program) = on_path(name, &kit.path_without_shims()) else {
                return Some(cannot_start(name, &io::ErrorKind::NotFound.into()));
            };
            let mut command = Command::new(&program);
            os::set_name(&mut command, name);
            // A version manager's script would find the shim again.
            if !script_text(&program).is_empty() {
                command.env("PATH", kit.path_without_shims());
            }
            prepare(&kit, &mut command, &program, arguments);
            Some(cannot_start(name, &os::exec(command.args(arguments))))
        }
        [_, mode, kit, program, arguments @ ..] if mode == BY_PATH => {
            let mut command = Command::new(program);
            if let Some(kit) = Kit::around(kit.as_ref()) {
                prepare(&kit, &mut command, program.as_ref(), arguments);
            }
            Some(cannot_start(program, &os::exec(command.args(arguments))))
        }
        [_, mode, program, name, arguments @ ..] if mode == STOPPED => {
            let mut command = Command::new(program);
            os::set_name(&mut command, name);
            os::stop_self();
            Some(cannot_start(name, &os::exec(command.args(arguments))))
        }
        #[cfg(target_os = "linux")]
        [_, mode, arguments @ ..] if mode == crate::attach::CLOSER => {
            crate::attach::close_when_open(&crate::describe::words(arguments));
            std::process::exit(0)
        }
        _ => None,
    }
}

/// A command that stops before it becomes `program`, so that perf misses nothing.
pub(super) fn stopped(helper: &Path, program: &Program) -> Command {
    let mut command = Command::new(helper);
    command.arg(STOPPED).arg(program.path()).arg(program.name());
    command
}

/// Adds the flags for `program`, if it is a JVM or Node.
pub(super) fn prepare(kit: &Kit, command: &mut Command, program: &Path, arguments: &[OsString]) {
    let name = program_name(&program.to_string_lossy());
    if HOTSPOT.executables().any(|known| *known == name) {
        let route = if is_stderr_filtered(kit) { Route::Variables } else { Route::CommandLine };
        java::prepare(kit, command, program, arguments, route);
    } else if NODE.programs.contains(&name) {
        node::prepare(kit, command, program, arguments);
    }
}

#[cfg(unix)]
fn is_stderr_filtered(kit: &Kit) -> bool {
    let filtered = kit.plan.filtered_stderr;
    // Outside a shim, the command is about to be given that stream.
    filtered.is_some() && (!kit.is_in_shim() || super::relay::identity(io::stderr()) == filtered)
}

#[cfg(not(unix))]
fn is_stderr_filtered(_kit: &Kit) -> bool {
    false
}

/// Puts a shim for each VM that is on `PATH` before it. Returns a note if they cannot run.
pub(super) fn install(kit: &Kit, command: &mut Command) -> Option<String> {
    let path = env::var_os("PATH")?;
    for name in HOTSPOT.executables().chain(NODE.executables()) {
        if on_path(name.as_ref(), &path).is_none() {
            continue;
        }
        let shim = kit.path("bin").join(name);
        if write_shim(kit, name, &shim).is_err() || !os::is_executable(&shim) {
            return Some(
                "Programs cannot be run from the temporary folder, so Nodes that scripts start \
                 have samples only. Set TMPDIR to another folder."
                    .to_owned(),
            );
        }
    }
    if let Some(java) = on_path("java".as_ref(), &path) {
        mirror_home(kit, &java);
    }
    command.env("PATH", joined(&kit.path("bin").to_string_lossy(), ":", path));
    None
}

fn write_shim(kit: &Kit, name: &str, shim: &Path) -> io::Result<()> {
    let script = kit.path("home/bin").join(name);
    fs::create_dir_all(kit.path("home/bin"))?;
    fs::write(&script, script_for(&kit.plan.helper))?;
    os::share(&script)?;
    os::link(&script, shim)
}

/// Scripts find a JVM's home by resolving the links to `java`. So the shims lie in a copy of that
/// home, made of links.
fn mirror_home(kit: &Kit, java: &Path) -> Option<()> {
    let java = fs::canonicalize(java).ok()?;
    link_entries(java.parent()?, &kit.path("home/bin"));
    link_entries(java.parent()?.parent()?, &kit.path("home"));
    Some(())
}

fn link_entries(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        // This fails, as it should, for the shims and their folder.
        let _ = os::link(&entry.path(), &to.join(entry.file_name()));
    }
}

fn script_for(helper: &Path) -> String {
    /// Older kernels cut a `#!` line at 127 bytes.
    const LONGEST_INTERPRETER: usize = 100;
    let helper = helper.to_string_lossy();
    if helper.len() <= LONGEST_INTERPRETER && !helper.contains(char::is_whitespace) {
        return format!("#!{helper} {ON_PATH}\n");
    }
    format!("#!/bin/sh\nexec '{}' {ON_PATH} \"$0\" \"$@\"\n", helper.replace('\'', r"'\''"))
}
