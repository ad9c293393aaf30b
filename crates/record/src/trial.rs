//! Runs a command many times for `tune`, with settings and with no recorder.
//!
//! Every run is a line for `sh`, and the line that is proposed is the very one that was timed.

mod cache;
mod launcher;
mod run;
mod shell;
mod target;

pub use launcher::{Launcher, Line, Purpose};
pub use run::{Ending, Leftovers, Ran, Runner, SeenVm};
pub use target::Target;
