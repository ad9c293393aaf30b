//! Starts and stops JFR in a running HotSpot through its attach socket, as `jcmd` does.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use jitlens_model::manifest::Manifest;
use jitlens_model::{Error, Result};
use jitlens_vm::launch::{HOTSPOT, JFR_SETTINGS};
use nix::sys::signal::Signal;
use nix::sys::socket::{getsockopt, sockopt};
use tempfile::{TempDir, TempPath};

use super::target::Target;
use super::window::{SLACK, Window};
use crate::facts::Counters;
use crate::watch::procfs;

const SOCKET_TIMEOUT: Duration = Duration::from_secs(10);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);
const RETRY: Duration = Duration::from_millis(20);
const OTHERWISE: &str = "start the program with `jitlens record -- COMMAND`";

pub(super) fn record(window: &Window<'_>) -> Result<Manifest> {
    let target = window.target;
    if connect(target).is_err() {
        ask_for_socket(target)?;
    }
    // The JVM may be another user's, or in a container, and so not see the recording's folder.
    let shared = TempDir::with_prefix_in("jitlens-", target.temporary_folder())?;
    let name = shared.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
    let settings = shared.path().join("settings.jfc");
    fs::write(&settings, JFR_SETTINGS)?;
    target.give(&settings)?;
    target.give(shared.path())?;

    let mut recording = Recording { target, name: &name, is_running: true };
    let seconds = (window.duration + SLACK).as_secs();
    start_jfr(
        target,
        &format!(
            "name={name} settings=/tmp/{name}/settings.jfc duration={seconds}s dumponexit=true \
             filename=/tmp/{name}/samples.jfr"
        ),
    )?;
    let ready = window.age_of_target();
    let observed = window.observe(|| false);
    let answer = recording.stop();

    let file = window.folder.path().join(format!("hotspot-pid-{}-attached.jfr", target.pid));
    let copied = copy_regular_file(&shared.path().join("samples.jfr"), &file);
    let mut manifest = window.manifest(observed);
    if let Some(process) = manifest.processes.first_mut() {
        process.recorder_ready_ns = ready;
    }
    manifest.notes.push(match (copied, answer) {
        (Ok(1..), _) => "Starting JFR makes a JVM discard compiled code, so the first seconds \
                        show it compiling again. What it compiled earlier is not recorded."
            .to_owned(),
        (_, Ok(answer)) => format!("JFR wrote no file: {}", answer.trim()),
        (_, Err(error)) => format!("JFR wrote no file: {error}"),
    });
    Ok(manifest)
}

/// The folder is the other process's, and a link in it must not lead root elsewhere.
fn copy_regular_file(from: &Path, to: &Path) -> io::Result<u64> {
    let flags = nix::libc::O_NOFOLLOW | nix::libc::O_NONBLOCK;
    let mut from = File::options().read(true).custom_flags(flags).open(from)?;
    io::copy(&mut from, &mut File::create(to)?)
}

/// It is stopped on every path, also if the answer to its start was lost.
struct Recording<'a> {
    target: &'a Target,
    name: &'a str,
    is_running: bool,
}

impl Recording<'_> {
    fn stop(&mut self) -> io::Result<String> {
        self.is_running = false;
        let answer = run(self.target, &format!("JFR.stop name={}", self.name));
        // A JVM that is exiting writes the file itself.
        let start = Instant::now();
        while answer.is_err() && self.target.is_alive() && start.elapsed() < SOCKET_TIMEOUT {
            sleep(RETRY);
        }
        answer
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        if self.is_running {
            let _ = run(self.target, &format!("JFR.stop name={}", self.name));
        }
    }
}

/// For a JVM that was told to open its socket by itself. No signal is sent.
pub(crate) fn start_jfr_in_child(pid: u32, options: &str) -> Result<()> {
    let target = Target::find(pid)?;
    wait_for_socket(&target)?;
    start_jfr(&target, options)
}

/// The same for a file of compiler directives. The socket has long been open, or never will be.
pub(crate) fn add_directives_in_child(pid: u32, file: &str) -> Result<String> {
    Ok(run(&Target::find(pid)?, &format!("Compiler.directives_add {file}"))?)
}

fn start_jfr(target: &Target, options: &str) -> Result<()> {
    let answer = run(target, &format!("JFR.start {options}"));
    let answer = answer.map_err(|error| target.refusal(&error.to_string(), OTHERWISE))?;
    // The status is 0 for some failures too.
    if answer.contains("Started recording") {
        return Ok(());
    }
    let why = format!("JFR does not start: {}", answer.lines().next().unwrap_or_default());
    Err(target.refusal(&why, "it needs OpenJDK 8u272 or later, with the module jdk.jfr"))
}

/// HotSpot opens the socket if it gets SIGQUIT and finds a file that asks for it. Otherwise that
/// signal makes it print its threads.
fn ask_for_socket(target: &Target) -> Result<()> {
    let counters = procfs::counters_file(target.pid).and_then(|file| Counters::read(&file));
    let mut options = procfs::options_in(target.pid, &HOTSPOT.option_variables);
    options.extend(procfs::command(target.pid));
    let is_refused = match &counters {
        Some(counters) => counters.refuses_attach,
        None => options.iter().any(|option| option == "-XX:+DisableAttachMechanism"),
    };
    if is_refused {
        return Err(target.refusal("it runs with -XX:+DisableAttachMechanism", OTHERWISE));
    }
    if counters.is_some_and(|counters| counters.ready_epoch.is_none()) {
        return Err(target.refusal("its JVM is still starting", "try again in a moment"));
    }
    let request = target.temporary_folder().join(format!(".attach_pid{}", target.own_pid()));
    let _ = fs::remove_file(&request);
    File::create_new(&request).map_err(|error| Error::from(error).in_file(request.display()))?;
    let request = TempPath::try_from_path(request)?;
    target.give(&request)?;
    target.signal(Signal::SIGQUIT)?;
    wait_for_socket(target)
}

fn wait_for_socket(target: &Target) -> Result<()> {
    let start = Instant::now();
    while let Err(error) = connect(target) {
        if start.elapsed() > SOCKET_TIMEOUT || !target.is_alive() {
            return Err(
                target.refusal(&format!("its attach socket is not open: {error}"), OTHERWISE)
            );
        }
        sleep(RETRY);
    }
    Ok(())
}

fn connect(target: &Target) -> io::Result<UnixStream> {
    let path = target.temporary_folder().join(format!(".java_pid{}", target.own_pid()));
    let socket = UnixStream::connect(path)?;
    // Containers that share a `/tmp` can each have a process of that number.
    if getsockopt(&socket, sockopt::PeerCredentials)?.pid() != target.pid as i32 {
        return Err(io::Error::other("it belongs to another process"));
    }
    Ok(socket)
}

/// Returns the answer, less its status line.
fn run(target: &Target, command: &str) -> io::Result<String> {
    let mut socket = connect(target)?;
    socket.set_read_timeout(Some(COMMAND_TIMEOUT))?;
    socket.write_all(format!("1\0jcmd\0{command}\0\0\0").as_bytes())?;
    let mut answer = Vec::new();
    socket.read_to_end(&mut answer)?;
    let answer = String::from_utf8_lossy(&answer);
    let (_status, text) = answer.split_once('\n').ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(text.to_owned())
}
