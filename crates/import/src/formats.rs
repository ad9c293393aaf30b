//! One importer a format. Help and messages take their list of formats from here.

mod dotnet;
mod exchange;
mod graphs;
mod jvm;
mod native;
mod timings;
mod v8;

use crate::Importer;
pub use jvm::jfr::end as jfr_end;
pub use native::perf_data::{Mentions, is_perf_data, mentioned_in, why_perf_is_needed};
pub use v8::tick_log::unescape as unescape_tick_log;

pub static IMPORTERS: &[&dyn Importer] = &[
    &graphs::folded::Folded,
    &graphs::flame_svg::FlameSvg,
    &graphs::flame_html::FlameHtml,
    &native::perf_script::PerfScript,
    &native::perf_data::PerfData,
    &exchange::pprof::Pprof,
    &jvm::jfr::Jfr,
    &jvm::hprof::Hprof,
    &v8::cpuprofile::CpuProfile,
    &v8::heapprofile::HeapProfile,
    &v8::chrome_trace::ChromeTrace,
    &v8::self_profiling::SelfProfiling,
    &v8::tick_log::V8TickLog,
    &dotnet::nettrace::NetTrace,
    &exchange::cprofile::CProfile,
    &exchange::speedscope::Speedscope,
    &exchange::firefox::Firefox,
    &native::callgrind::Callgrind,
    &native::dtrace::Dtrace,
    &native::bpftrace::Bpftrace,
    &exchange::octave::Octave,
    &jvm::openj9::OpenJ9,
    &jvm::hotspot_log::HotSpotLog,
    &jvm::hotspot_gc_log::HotSpotGcLog,
    &jvm::hotspot_xml::HotSpotXml,
    &v8::trace::V8Trace,
    &v8::gc_log::V8GcLog,
    &v8::sim::V8Sim,
    &timings::series::Series,
    &timings::jmh::Jmh,
    &graphs::report::Report,
    &exchange::manifest::Manifest,
];
