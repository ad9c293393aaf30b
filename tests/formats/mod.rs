//! What each importer makes of its format.

mod callgrind;
mod chrome_trace;
mod cprofile;
mod cpuprofile;
mod dtrace;
mod firefox;
mod flame_import;
mod folded;
mod gc_log;
mod hprof;
pub(crate) mod jfr;
mod jit_logs;
mod nettrace;
mod octave;
mod openj9;
mod others;
pub(crate) mod perf_data;
mod perf_script;
mod pprof;
mod self_profiling;
mod simulator;
mod source_maps;
mod speedscope;
mod v8_tick_log;
