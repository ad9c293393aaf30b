//! `manifest.json`, in which `jitlens record` says what it ran and what that used.
//!
//! Users keep these files, so a field may be added but never removed or given a new meaning. Times
//! are in nanoseconds, and what is not known is left out.

use serde::{Deserialize, Serialize};

use crate::Nanos;

pub const FILE_NAME: &str = "manifest.json";
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// [`VERSION`]. It comes first, and is the mark by which the file is recognised.
    pub jitlens_manifest: u32,
    pub command: Vec<String>,
    pub mode: Mode,
    /// perf sampled every process, and the VMs wrote their code.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub machine_code: bool,
    /// Since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_epoch_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall_ns: Option<Nanos>,
    /// Of the whole tree of processes, without perf and jitlens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_status: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    pub interrupted: bool,
    /// Tells builds of jitlens apart. [`Thread::probe_ns`] compares only within one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorder_build: Option<String>,
    /// What could not be recorded, with the remedy.
    pub notes: Vec<String>,
    pub processes: Vec<Process>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Full,
    /// Without the recorders that are slow to start.
    Light,
    /// A window in the life of a process that was running already.
    Attach,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    pub pid: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_pid: Option<u64>,
    /// Without the flags that jitlens added.
    pub command: Vec<String>,
    /// The main class, jar or script.
    pub title: String,
    /// The `name` in the VM's rules file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vm: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// What embeds the VM, such as `Node 20.20.2`. `version` is the VM's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<String>,
    /// The VM's flags that were in effect, without those that jitlens added.
    pub flags: Vec<String>,
    /// It mainly starts other processes, as a shell or `npm` does.
    pub is_launcher: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_status: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    /// Since [`Manifest::started_epoch_ns`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall_ns: Option<Nanos>,
    /// Of all its threads, also those that ended. After attaching, in the window only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_ns: Option<Nanos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_memory_bytes: Option<u64>,
    /// The names of the files in the folder that tell of it.
    pub files: Vec<String>,
    /// Wall time, from the JVM's counters, without the recorder's classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class_loading_ns: Option<Nanos>,
    /// The wall time of the optimising that V8 did on its helper threads. A lower bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub background_compile_ns: Option<Nanos>,
    /// When the recorder's start-up was over and the program's began, since the process's start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorder_ready_ns: Option<Nanos>,
    /// When the recorder began to write its file at the exit, since the process's start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorder_ending_ns: Option<Nanos>,
    /// Present if its event loop was watched, even if that never stalled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_loop_stalls: Option<Vec<Stall>>,
    pub threads: Vec<Thread>,
}

/// A time in which an event loop did not turn, though a server was listening or an interval was due.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stall {
    /// Since the process's start.
    pub start_ns: Nanos,
    /// A lower bound.
    pub length_ns: Nanos,
    /// A server was listening.
    pub is_serving: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    /// 0 for the sum of many short threads of one name.
    pub id: i64,
    pub name: String,
    pub cpu_ns: Nanos,
    /// The time in which it could have run, and no core was free.
    pub queued_ns: Nanos,
    /// The part of `cpu_ns` that went to starting and stopping the recorder.
    pub recorder_cpu_ns: Nanos,
    /// What a fixed piece of work took on the thread's cores while it ran: more is a slower machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe_ns: Option<Nanos>,
    /// The lower quartile of those times, which is near that of a core with no neighbour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quiet_probe_ns: Option<Nanos>,
}
