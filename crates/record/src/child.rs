//! Runs the program to its end, through any interrupt.

use std::fmt;
use std::io::{IsTerminal, stderr, stdin};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use jitlens_model::Result;
use serde::Serialize;

use super::cannot_start;

const POLL: Duration = Duration::from_millis(10);
/// Time for a program to end by a signal that reached it too, before it is sent another.
const GRACE: Duration = Duration::from_millis(300);

/// How the program ended. One of the two is known.
#[derive(Clone, Copy, Serialize)]
pub struct Exit {
    exit_status: Option<i32>,
    signal: Option<i32>,
}

impl Exit {
    fn of(status: ExitStatus) -> Self {
        #[cfg(unix)]
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        #[cfg(not(unix))]
        let signal = None;
        Self { exit_status: status.code(), signal }
    }

    pub fn is_success(self) -> bool {
        self.exit_status == Some(0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.exit_status, self.signal) {
            (Some(status), _) => write!(f, "exited with status {status}"),
            (_, Some(signal)) => write!(f, "was ended by signal {signal}"),
            _ => f.write_str("ended"),
        }
    }
}

/// A terminal sends Ctrl-C to the program too, and the program decides how to end. Any other
/// interrupt may have reached only jitlens, so it is passed on as a request to terminate. The one
/// after that kills.
pub(super) fn run(command: &mut Command, interrupts: &Receiver<()>) -> Result<Exit> {
    let mut child = command.spawn().map_err(|error| cannot_start(command.get_program(), &error))?;
    let mut step = if stdin().is_terminal() || stderr().is_terminal() { 0 } else { 1 };
    loop {
        if interrupts.recv_timeout(POLL).is_ok() {
            std::thread::sleep(GRACE);
            // `timeout` and its like signal both the process and its group, which is still one
            // interrupt.
            interrupts.try_iter().for_each(drop);
            // Until it has been waited for, no other process can have its id.
            match child.try_wait()? {
                None if step == 1 => ask_to_terminate(&child),
                None if step > 1 => child.kill()?,
                _ => {}
            }
            step += 1;
        }
        if let Some(status) = child.try_wait()? {
            return Ok(Exit::of(status));
        }
    }
}

#[cfg(unix)]
fn ask_to_terminate(child: &Child) {
    use nix::sys::signal::{Signal, kill};
    let _ = kill(nix::unistd::Pid::from_raw(child.id() as i32), Signal::SIGTERM);
}

/// Windows gives a console's events to every process that shares it.
#[cfg(not(unix))]
fn ask_to_terminate(_child: &Child) {}
