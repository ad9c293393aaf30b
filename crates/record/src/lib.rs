//! Runs a program, or attaches to one, with its VM's recorder. It gives facts, and never prints.
//!
//! [`record`] and [`attach`] each fill a folder with the VMs' own files and a manifest. The flags
//! that they use are data, in `jitlens_vm::launch`.

// Much of it has a use only where there is a `/proc`.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

#[cfg(target_os = "linux")]
mod attach;
mod describe;
mod elf;
mod exit;
mod facts;
mod folder;
mod kit;
mod launch;
mod manifest;
mod os;
mod perf;
mod scripts;
mod symbols;
pub mod trial;
mod watch;

#[cfg(target_os = "linux")]
pub use attach::attach;
pub use exit::Exit;
pub use folder::Folder;
pub use launch::shim::run_as_shim;
pub use launch::{Request, record};

#[cfg(not(target_os = "linux"))]
pub fn attach(
    _pid: u32,
    _duration: std::time::Duration,
    _helper: &std::path::Path,
    _folder: &Folder,
    _interrupts: &std::sync::mpsc::Receiver<()>,
) -> jitlens_model::Result<jitlens_model::manifest::Manifest> {
    Err(jitlens_model::Error::usage("attaching to a running process works only on Linux")
        .with_help("start the program with `jitlens record -- COMMAND`"))
}
