//! Profiles, logs and traces of V8, and so of Node.js, Deno and Chrome.

mod call_frame;
pub(crate) mod chrome_trace;
pub(crate) mod cpuprofile;
pub(crate) mod gc_log;
pub(crate) mod heapprofile;
mod sample_list;
pub(crate) mod self_profiling;
pub(crate) mod sim;
pub(crate) mod tick_log;
pub(crate) mod trace;
