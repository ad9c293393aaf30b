//! The system calls that differ between systems. Where one is lacking, its fact is unknown.

use std::io;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jitlens_model::Nanos;

/// How often to look for something that the system does not announce.
pub(crate) const TICK: Duration = Duration::from_millis(5);

#[derive(Clone, Copy)]
pub(crate) enum Signal {
    Terminate,
    Kill,
    Continue,
}

pub(crate) fn epoch_now() -> Nanos {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as Nanos
}

#[cfg(unix)]
pub(crate) use unix::*;

#[cfg(unix)]
mod unix {
    use std::os::unix::process::CommandExt;

    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::signal::{self, kill};
    use nix::sys::time::TimeValLike;
    use nix::sys::wait::{WaitPidFlag, waitpid};
    use nix::unistd::{AccessFlags, Pid, access};

    use super::*;

    pub(crate) fn signal(pid: u32, signal: Signal) {
        let signal = match signal {
            Signal::Terminate => signal::SIGTERM,
            Signal::Kill => signal::SIGKILL,
            Signal::Continue => signal::SIGCONT,
        };
        // It may have ended just now.
        let _ = kill(Pid::from_raw(pid as i32), signal);
    }

    /// Kills the group that `shield` made for this child.
    pub(crate) fn kill_group(pid: u32) {
        let _ = signal::killpg(Pid::from_raw(pid as i32), signal::SIGKILL);
    }

    pub(crate) fn stop_self() {
        let _ = signal::raise(signal::SIGSTOP);
    }

    /// Returns once this child has stopped or ended.
    pub(crate) fn wait_for_stop(pid: u32) {
        let pid = Pid::from_raw(pid as i32);
        while waitpid(pid, Some(WaitPidFlag::WUNTRACED)) == Err(nix::Error::EINTR) {}
    }

    pub(crate) fn reap(pid: u32) {
        let _ = waitpid(Pid::from_raw(pid as i32), Some(WaitPidFlag::WNOHANG));
    }

    /// The CPU time of all children that have been waited for, with their descendants.
    pub(crate) fn children_cpu() -> Option<Nanos> {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN).ok()?;
        Some((usage.user_time() + usage.system_time()).num_nanoseconds() as Nanos)
    }

    pub(crate) fn is_executable(path: &Path) -> bool {
        path.is_file() && access(path, AccessFlags::X_OK).is_ok()
    }

    /// Lets all users read and run it: a program may change its user.
    pub(crate) fn share(path: &Path) -> io::Result<()> {
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
    }

    pub(crate) fn link(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }

    /// Keeps the terminal's Ctrl-C from a helper.
    pub(crate) fn shield(command: &mut Command) -> &mut Command {
        command.process_group(0)
    }

    pub(crate) fn set_name(command: &mut Command, name: &std::ffi::OsStr) {
        command.arg0(name);
    }

    /// Becomes the command, and returns only if that fails.
    pub(crate) fn exec(command: &mut Command) -> io::Error {
        command.exec()
    }
}

#[cfg(not(unix))]
pub(crate) use not_unix::*;

#[cfg(not(unix))]
mod not_unix {
    use super::*;

    /// Windows gives a console's events to every process that shares it.
    pub(crate) fn signal(_pid: u32, _signal: Signal) {}

    pub(crate) fn kill_group(_pid: u32) {}

    pub(crate) fn stop_self() {}

    pub(crate) fn wait_for_stop(_pid: u32) {}

    pub(crate) fn reap(_pid: u32) {}

    pub(crate) fn children_cpu() -> Option<Nanos> {
        None
    }

    pub(crate) fn is_executable(path: &Path) -> bool {
        path.is_file()
    }

    pub(crate) fn share(_path: &Path) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn link(_target: &Path, _link: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn shield(command: &mut Command) -> &mut Command {
        command
    }

    pub(crate) fn set_name(_command: &mut Command, _name: &std::ffi::OsStr) {}

    pub(crate) fn exec(_command: &mut Command) -> io::Error {
        io::ErrorKind::Unsupported.into()
    }
}

#[cfg(target_os = "linux")]
pub(crate) use linux::*;

#[cfg(target_os = "linux")]
mod linux {
    use std::os::fd::AsFd;

    use nix::poll::{PollFd, PollFlags, poll};
    use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
    use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
    use nix::time::{ClockId, clock_getcpuclockid};
    use nix::unistd::Pid;
    use rustix::process::{PidfdFlags, pidfd_open};

    use super::*;

    /// A process whose parent ends becomes our child, and so stays in the tree.
    pub(crate) fn adopt_orphans() {
        let _ = nix::sys::prctl::set_child_subreaper(true);
    }

    /// Moves this thread to a core for the length of a call.
    pub(crate) fn on_core<T>(core: usize, call: impl FnOnce() -> T) -> Option<T> {
        let this_thread = Pid::from_raw(0);
        let allowed = sched_getaffinity(this_thread).ok()?;
        keep_to_core(core)?;
        let result = call();
        sched_setaffinity(this_thread, &allowed).ok()?;
        Some(result)
    }

    /// Moves the calling thread to that core, for good.
    pub(crate) fn keep_to_core(core: usize) -> Option<()> {
        let mut only = CpuSet::new();
        only.set(core).ok()?;
        sched_setaffinity(Pid::from_raw(0), &only).ok()
    }

    /// Leaves the child a zombie, whose last figures can still be read.
    pub(crate) fn has_ended(child: &mut Child) -> bool {
        let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        waitid(Id::Pid(Pid::from_raw(child.id() as i32)), flags) != Ok(WaitStatus::StillAlive)
    }

    /// Sleeps until the child ends, for `longest` at most. It may return sooner.
    pub(crate) fn wait_for_end(child: &Child, longest: Duration) {
        // Linux has had these descriptors since 5.3.
        let Ok(end) = pidfd_open(rustix::process::Pid::from_child(child), PidfdFlags::empty())
        else {
            return std::thread::sleep(TICK);
        };
        let milliseconds = u16::try_from(longest.as_millis() + 1).unwrap_or(u16::MAX);
        let _ = poll(&mut [PollFd::new(end.as_fd(), PollFlags::POLLIN)], milliseconds);
    }

    /// Exact, and with the threads that have ended.
    pub(crate) fn process_cpu(pid: u32) -> Option<Nanos> {
        read(clock_getcpuclockid(Pid::from_raw(pid as i32)).ok()?)
    }

    pub(crate) fn thread_cpu() -> Nanos {
        read(ClockId::CLOCK_THREAD_CPUTIME_ID).unwrap_or(0)
    }

    /// The clock by which `/proc` gives the start of a process.
    pub(crate) fn since_boot() -> Option<Nanos> {
        read(ClockId::CLOCK_BOOTTIME)
    }

    fn read(clock: ClockId) -> Option<Nanos> {
        Some(Duration::from(clock.now().ok()?).as_nanos() as Nanos)
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) use not_linux::*;

#[cfg(not(target_os = "linux"))]
mod not_linux {
    use super::*;

    pub(crate) fn adopt_orphans() {}

    pub(crate) fn on_core<T>(_core: usize, _call: impl FnOnce() -> T) -> Option<T> {
        None
    }

    pub(crate) fn keep_to_core(_core: usize) -> Option<()> {
        None
    }

    pub(crate) fn has_ended(child: &mut Child) -> bool {
        !matches!(child.try_wait(), Ok(None))
    }

    pub(crate) fn wait_for_end(_child: &Child, _longest: Duration) {
        std::thread::sleep(TICK);
    }

    pub(crate) fn process_cpu(_pid: u32) -> Option<Nanos> {
        None
    }

    pub(crate) fn thread_cpu() -> Nanos {
        0
    }

    pub(crate) fn since_boot() -> Option<Nanos> {
        None
    }
}
