//! One importer a format. Help and messages take their list of formats from here.

mod bpftrace;
mod callgrind;
mod chrome_trace;
mod cpuprofile;
mod dtrace;
mod firefox;
mod flame_html;
mod flame_svg;
mod folded;
mod hotspot_log;
mod hotspot_xml;
mod hprof;
mod jfr;
mod jmh;
mod octave;
mod openj9;
mod perf_script;
mod pprof;
mod report;
mod series;
mod speedscope;
mod v8_sim;
mod v8_tick_log;
mod v8_trace;

use crate::Importer;

pub static IMPORTERS: &[&dyn Importer] = &[
    &folded::Folded,
    &flame_svg::FlameSvg,
    &flame_html::FlameHtml,
    &perf_script::PerfScript,
    &pprof::Pprof,
    &jfr::Jfr,
    &hprof::Hprof,
    &cpuprofile::CpuProfile,
    &chrome_trace::ChromeTrace,
    &v8_tick_log::V8TickLog,
    &speedscope::Speedscope,
    &firefox::Firefox,
    &callgrind::Callgrind,
    &dtrace::Dtrace,
    &bpftrace::Bpftrace,
    &octave::Octave,
    &openj9::OpenJ9,
    &hotspot_log::HotSpotLog,
    &hotspot_xml::HotSpotXml,
    &v8_trace::V8Trace,
    &v8_sim::V8Sim,
    &series::Series,
    &jmh::Jmh,
    &report::Report,
];
