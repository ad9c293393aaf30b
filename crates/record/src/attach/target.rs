//! The process to attach to. A signal that it does not expect would kill it, so each is checked.

use std::path::PathBuf;

use jitlens_model::{Error, ErrorKind, Nanos, Result};
use jitlens_vm::launch::NODE;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, geteuid};

use crate::describe::program_name;
use crate::watch::procfs;

pub(super) struct Target {
    pub(super) pid: u32,
    pub(super) started_since_boot: Nanos,
}

pub(super) enum Runtime {
    HotSpot,
    Node,
    Other,
}

impl Target {
    pub(super) fn find(pid: u32) -> Result<Self> {
        let stat = procfs::stat(pid).filter(|stat| !stat.has_ended()).ok_or_else(|| {
            Error::usage(format!("there is no process {pid}"))
                .with_help("`pgrep -a java` or `pgrep -a node` lists the ids")
        })?;
        let target = Self { pid, started_since_boot: stat.started_since_boot };
        if let Some(owner) = procfs::status(pid, "Tgid")
            && owner != pid.to_string()
        {
            return Err(target.refusal("it is a thread", &format!("its process is {owner}")));
        }
        if procfs::executable(pid).is_none() {
            let help = "run jitlens as the user of that process, or as root";
            return Err(target.refusal("it is not open to this user", help));
        }
        if matches!(stat.state, 'T' | 't') {
            return Err(target.refusal("it is stopped", "let it continue first"));
        }
        Ok(target)
    }

    pub(super) fn refusal(&self, why: &str, help: &str) -> Error {
        let message = format!("cannot attach to process {}: {why}", self.pid);
        Error::new(ErrorKind::Io, message).with_help(help)
    }

    /// By what it has loaded, since a command line can say anything.
    pub(super) fn runtime(&self) -> Runtime {
        let has_loaded = |library| procfs::mapped_file(self.pid, library).is_some();
        let executable = procfs::executable(self.pid).unwrap_or_default();
        let name = program_name(executable.to_string_lossy().trim_end_matches(" (deleted)"));
        if has_loaded("/libjvm.so") && !has_loaded("/libj9") {
            Runtime::HotSpot
        } else if NODE.programs.contains(&name) {
            Runtime::Node
        } else {
            Runtime::Other
        }
    }

    pub(super) fn is_alive(&self) -> bool {
        procfs::stat(self.pid).is_some_and(|stat| {
            stat.started_since_boot == self.started_since_boot && !stat.has_ended()
        })
    }

    /// Sends it only to this very process, and only if that has a handler for it.
    pub(super) fn signal(&self, signal: Signal) -> Result<()> {
        let mask = procfs::status(self.pid, "SigCgt").unwrap_or_default();
        let caught = u64::from_str_radix(&mask, 16).unwrap_or(0);
        if caught & 1 << (signal as i32 - 1) == 0 || !self.is_alive() {
            return Err(self.refusal(
                &format!("it does not handle {signal}, by which its VM is asked"),
                "if it has only just started, try again; else use `jitlens record -- COMMAND`",
            ));
        }
        kill(Pid::from_raw(self.pid as i32), signal)
            .map_err(|error| self.refusal(error.desc(), "run jitlens as the user of that process"))
    }

    /// Its id as it sees it, which differs in a container.
    pub(super) fn own_pid(&self) -> String {
        let ids = procfs::status(self.pid, "NSpid").unwrap_or_else(|| self.pid.to_string());
        ids.split_whitespace().last().unwrap_or_default().to_owned()
    }

    /// Its `/tmp`, which also differs in a container.
    pub(super) fn temporary_folder(&self) -> PathBuf {
        format!("/proc/{}/root/tmp", self.pid).into()
    }

    /// Makes a file of root's usable by the process.
    pub(super) fn give(&self, path: &std::path::Path) -> std::io::Result<()> {
        if !geteuid().is_root() {
            return Ok(());
        }
        std::os::unix::fs::lchown(path, self.effective("Uid"), self.effective("Gid"))
    }

    fn effective(&self, ids: &str) -> Option<u32> {
        procfs::status(self.pid, ids)?.split_whitespace().nth(1)?.parse().ok()
    }
}
