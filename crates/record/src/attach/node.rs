//! Samples a running Node through its inspector, which SIGUSR1 opens.
//!
//! An open inspector runs anyone's code. So it is opened only on loopback, and always closed.

use std::net::SocketAddr;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};
use std::{fs, io};

use jitlens_model::Result;
use jitlens_model::manifest::Manifest;
use jitlens_vm::launch::NODE;
use nix::sys::signal::Signal;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::inspector::Inspector;
use super::ports::{is_in_use, ports_of};
use super::target::Target;
use super::window::{SLACK, Window};
use crate::describe::options_of;
use crate::os;
use crate::watch::procfs;

/// The argument that makes jitlens wait for a Node's inspector to open, and close it.
pub(crate) const CLOSER: &str = "--close-inspector";
const CLOSER_LIFE: Duration = Duration::from_secs(3600);
const DEFAULT_PORT: u16 = 9229;
const OPEN_TIMEOUT: Duration = Duration::from_secs(10);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_millis(20);
const SLOW_RETRY: Duration = Duration::from_millis(250);
const OTHERWISE: &str = "start the program with `jitlens record -- COMMAND`";
const WATCHDOG: &str = "process[Symbol.for('jitlens')]";

pub(super) fn record(window: &Window<'_>) -> Result<Manifest> {
    let target = window.target;
    let failure = |error: io::Error| target.refusal(&format!("its inspector: {error}"), OTHERWISE);
    let mut session = Session::open(window)?;
    let versions = session.start(window.duration).map_err(failure)?;
    let observed = window.observe(|| session.inspector.is_leaving());
    let profile = session.stop();
    let left_open = session.close();

    let file = window.folder.path().join(format!("node-{}-0.cpuprofile", target.pid));
    let written = profile.and_then(|profile| fs::write(file, profile.get()));
    let mut manifest = window.manifest(observed);
    if let Some(process) = manifest.processes.first_mut() {
        process.version = versions["v8"].as_str().map(String::from);
        process.runtime = versions["node"].as_str().map(|version| format!("Node {version}"));
    }
    manifest.notes.push(match written {
        Ok(()) => format!(
            "Attaching samples Node's main thread only. For workers and the JIT's work, {OTHERWISE}."
        ),
        Err(error) => format!("Node gave no samples: {error}."),
    });
    if let Some(address) = left_open {
        manifest.notes.push(format!(
            "The inspector on {address} is still open. It closes once the program responds."
        ));
    }
    Ok(manifest)
}

struct Session<'a> {
    target: &'a Target,
    inspector: Inspector,
    /// The port, if jitlens opened it. One that the user opened stays open.
    to_close: Option<SocketAddr>,
}

impl<'a> Session<'a> {
    fn open(window: &Window<'a>) -> Result<Self> {
        let target = window.target;
        let network = fs::read_link(format!("/proc/{}/ns/net", target.pid)).ok();
        if network != fs::read_link("/proc/self/ns/net").ok() {
            let help = format!("run jitlens under `nsenter --net --target {}`", target.pid);
            return Err(target.refusal("it has a network of its own", &help));
        }
        let port = configured_port(target)?;
        let before = ports_of(target);
        let mut to_close = None;
        let address = match before.iter().find(|address| address.port() == port) {
            Some(&address) => address,
            None => *to_close.insert(open_by_signal(window, port, &before)?),
        };
        let inspector = Inspector::connect(address).map_err(|error| {
            target.refusal(&format!("no inspector answers on {address}: {error}"), OTHERWISE)
        })?;
        Ok(Self { target, inspector, to_close })
    }

    /// Returns `process.versions`.
    fn start(&mut self, duration: Duration) -> io::Result<serde_json::Value> {
        if self.to_close.is_some() {
            let delay = (duration + SLACK).as_millis().min(i32::MAX as u128);
            self.inspector.evaluate(&format!(
                "void ({WATCHDOG} = require('timers').setTimeout(require('inspector').close, \
                 {delay}).unref())"
            ))?;
        }
        self.inspector
            .call("NodeRuntime.notifyWhenWaitingForDisconnect", json!({"enabled": true}))?;
        let versions = self.inspector.evaluate("process.versions")?;
        self.inspector.call("Profiler.enable", json!({}))?;
        self.inspector.call("Profiler.start", json!({}))?;
        Ok(versions)
    }

    fn stop(&mut self) -> io::Result<Box<RawValue>> {
        #[derive(Deserialize)]
        struct Stopped {
            profile: Box<RawValue>,
        }
        let answer = self.inspector.call("Profiler.stop", json!({}))?;
        Ok(serde_json::from_str::<Stopped>(answer.get())?.profile)
    }

    /// Returns the address if it is open even so.
    fn close(&mut self) -> Option<SocketAddr> {
        let address = self.to_close.take()?;
        // An exiting Node closes it itself. Otherwise the connection drops unanswered.
        if self.inspector.is_leaving() {
            return None;
        }
        let _ = self.inspector.evaluate(&format!(
            "require('timers').clearTimeout({WATCHDOG}); delete {WATCHDOG}; \
             require('inspector').close()"
        ));
        let start = Instant::now();
        while ports_of(self.target).contains(&address) {
            if start.elapsed() > CLOSE_TIMEOUT {
                return Some(address);
            }
            sleep(RETRY);
        }
        None
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.close();
    }
}

/// From `--inspect-port=[HOST:]PORT` and its like. 0 stands for any free port.
fn configured_port(target: &Target) -> Result<u16> {
    let mut options = procfs::options_in(target.pid, &NODE.option_variables);
    let command = procfs::command(target.pid);
    options.extend_from_slice(options_of(&NODE, command.get(1..).unwrap_or_default()));
    let options = options.join(" ").replace("--inspect-port ", "--inspect-port=");
    let mut port = DEFAULT_PORT;
    for (name, value) in options.split(' ').filter_map(|option| option.split_once('=')) {
        if !["--inspect", "--inspect-brk", "--inspect-port", "--debug-port"].contains(&name) {
            continue;
        }
        let (host, number) = match value.rsplit_once(':') {
            Some(both) => both,
            None if value.parse::<u16>().is_ok() => ("localhost", value),
            None => (value, ""),
        };
        if !["localhost", "127.0.0.1", "[::1]"].contains(&host) {
            let why = format!("its inspector is set to listen on {host}, which is not loopback");
            return Err(target.refusal(&why, OTHERWISE));
        }
        port = number.parse().unwrap_or(port);
    }
    Ok(port)
}

fn open_by_signal(window: &Window<'_>, port: u16, before: &[SocketAddr]) -> Result<SocketAddr> {
    let target = window.target;
    if is_in_use(target, port) {
        return Err(target.refusal(
            &format!("its inspector needs port {port}, which is in use"),
            "free that port, or start the program with `--inspect-port=0`",
        ));
    }
    target.signal(Signal::SIGUSR1)?;
    if let Some(address) = wait_for_port(target, port, before, OPEN_TIMEOUT) {
        return Ok(address);
    }
    // A signal cannot be taken back. A blocked Node opens its inspector when it runs again.
    let mut closer = Command::new(&window.kit.plan.helper);
    closer.arg(CLOSER).arg(target.pid.to_string()).args(before.iter().map(ToString::to_string));
    closer.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    os::shield(&mut closer).spawn()?;
    Err(target.refusal(
        "it opened no inspector on SIGUSR1",
        "the program may handle that signal itself, or be blocked in a synchronous call. If the \
         inspector opens within an hour, a jitlens in the background closes it at once",
    ))
}

/// The first port that the process opens besides those of `before`.
fn wait_for_port(
    target: &Target,
    port: u16,
    before: &[SocketAddr],
    timeout: Duration,
) -> Option<SocketAddr> {
    let start = Instant::now();
    while start.elapsed() < timeout && target.is_alive() {
        let mut new = ports_of(target);
        new.retain(|address| !before.contains(address));
        if let Some(&expected) = new.iter().find(|address| address.port() == port) {
            return Some(expected);
        }
        // A program can change the port, as a cluster's workers do. It can also be opening one of
        // its own just now, so the expected port is given time to appear.
        if !new.is_empty() && (port == 0 || start.elapsed() > Duration::from_secs(1)) {
            return Some(new[0]);
        }
        sleep(if start.elapsed() < OPEN_TIMEOUT { RETRY } else { SLOW_RETRY });
    }
    None
}

/// The work of [`CLOSER`]. `arguments` are the process's id and the addresses that it had before.
pub(crate) fn close_when_open(arguments: &[String]) -> Option<()> {
    let (pid, addresses) = arguments.split_first()?;
    let target = Target::find(pid.parse().ok()?).ok()?;
    let port = configured_port(&target).ok()?;
    let mut known: Vec<SocketAddr> = addresses.iter().filter_map(|it| it.parse().ok()).collect();
    let start = Instant::now();
    loop {
        let time_left = CLOSER_LIFE.checked_sub(start.elapsed())?;
        let address = wait_for_port(&target, port, &known, time_left)?;
        // The program's own ports get no request, unless the inspector could be on any.
        if (port == 0 || address.port() == port)
            && let Ok(inspector) = Inspector::connect(address)
        {
            Session { target: &target, inspector, to_close: Some(address) }.close();
            return Some(());
        }
        known.push(address);
    }
}
