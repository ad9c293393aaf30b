//! The output of profilers and tracers that watch any process.

pub(crate) mod bpftrace;
pub(crate) mod callgrind;
pub(crate) mod dtrace;
pub(crate) mod perf_data;
mod perf_event;
mod perf_samples;
pub(crate) mod perf_script;
