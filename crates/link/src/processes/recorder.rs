//! What wrote a record of a JIT's work, and when its VM started.

use jitlens_model::{Signal, Source};

/// Starts that lie further apart are of different processes, whatever their ids.
const SAME_START: u64 = 1_000_000_000;

/// Richest first: where two record one event, the earlier one's record is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Recorder {
    LogCompilation,
    Jfr,
    V8TickLog,
    /// One that is never merged with another.
    Other,
    PrintCompilation,
    Xlog,
    V8Trace,
}

impl Recorder {
    pub(super) fn of(source: &Source) -> Self {
        match source.format.as_str() {
            "hotspot-xml" => Self::LogCompilation,
            "jfr" => Self::Jfr,
            // The two share a format, and one process can write both. Only one prints failures.
            "hotspot-log" if source.records(Signal::Failures) => Self::PrintCompilation,
            "hotspot-log" => Self::Xlog,
            "v8-tick-log" => Self::V8TickLog,
            "v8-trace" => Self::V8Trace,
            _ => Self::Other,
        }
    }

    pub(super) fn has_compile_ids(self) -> bool {
        matches!(self, Self::LogCompilation | Self::Jfr | Self::PrintCompilation | Self::Xlog)
    }
}

/// Whether the VMs of two files started at the same moment, if both tell.
pub(super) fn started_together(a: &Source, b: &Source) -> Option<bool> {
    let start = |source: &Source| source.epoch_at_zero?.checked_sub(source.uptime_at_zero?);
    Some(start(a)?.abs_diff(start(b)?) < SAME_START)
}
