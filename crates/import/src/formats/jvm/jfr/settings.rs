//! The recording's own settings, which say what it would hold if it had happened.

use std::collections::BTreeMap;

use jitlens_model::jit::{JitCoverage, JitKind};
use jitlens_model::{Builder, Nanos, Signal, Topic};

use super::value::Value;
use crate::scan::numbers::integer;

/// A setting changes only when another recording starts or stops.
const MOST_VALUES: usize = 16;
const SIGNALS: [(&str, Signal); 6] = [
    ("GarbageCollection", Signal::Collections),
    ("SafepointBegin", Signal::Safepoints),
    ("JavaMonitorEnter", Signal::LockWaits),
    ("ThreadStart", Signal::ThreadStarts),
    ("ClassDefine", Signal::ClassDefinitions),
    ("IntFlag", Signal::Flags),
];
const WAITS: [&str; 9] = [
    "JavaMonitorEnter",
    "JavaMonitorWait",
    "ThreadPark",
    "ThreadSleep",
    "FileRead",
    "FileWrite",
    "FileForce",
    "SocketRead",
    "SocketWrite",
];

#[derive(Default)]
pub(super) struct Settings {
    /// Every value that a setting took, by event and name.
    values: BTreeMap<(String, String), Vec<String>>,
}

/// A setting that is a time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Time<'a> {
    pub(super) nanos: Nanos,
    spelling: &'a str,
}

impl Settings {
    pub(super) fn add(&mut self, fields: Value<'_>) -> Option<()> {
        let event = fields.chunk.types.name_of(fields.unsigned("id")?);
        if let Some(event) = event.and_then(|name| name.strip_prefix("jdk."))
            && let (Some(name), Some(value)) = (fields.text("name"), fields.text("value"))
        {
            let values = self.values.entry((event.to_owned(), name.into_owned())).or_default();
            if values.len() < MOST_VALUES && !values.iter().any(|known| *known == value) {
                values.push(value.into_owned());
            }
        }
        Some(())
    }

    fn values(&self, event: &str, name: &str) -> &[String] {
        self.values.get(&(event.to_owned(), name.to_owned())).map_or(&[], Vec::as_slice)
    }

    /// `None` if the file does not say.
    pub(super) fn is_enabled(&self, event: &str) -> Option<bool> {
        match self.values(event, "enabled") {
            [] => None,
            values => Some(values.iter().all(|value| value == "true")),
        }
    }

    /// The largest value that a setting took.
    pub(super) fn longest(&self, event: &str, name: &str) -> Option<Time<'_>> {
        self.values(event, name).iter().filter_map(|text| Time::read(text)).max()
    }

    pub(super) fn describe_sampling(&self, out: &mut Builder) {
        if let Some(period) = self.longest("ExecutionSample", "period") {
            out.fact("sampled every", period.spelling);
            out.source().setup.sample_period = Some(period.nanos);
        }
        let native_period = self.longest("NativeMethodSample", "period");
        out.source().setup.native_period = native_period.map(|period| period.nanos);
        let enabled = WAITS.iter().filter(|event| self.is_enabled(event) == Some(true));
        let threshold = enabled.filter_map(|event| self.longest(event, "threshold")).max();
        if let Some(threshold) = threshold.filter(|threshold| threshold.nanos > 0) {
            out.fact("shortest wait or I/O recorded", threshold.spelling);
        }
    }

    /// `counted` is the number of compilations since the VM started, if that is known.
    pub(super) fn describe_coverage(&self, counted: Option<u64>, out: &mut Builder) {
        let mut kinds = out.profile().jit.iter().map(|event| event.kind);
        let has_deopts = kinds.clone().any(|kind| matches!(kind, JitKind::Deopt { .. }));
        let has_inlining = kinds.any(|kind| matches!(kind, JitKind::Inlining { .. }));
        let recorded = out.profile().compilations().count();
        let threshold = self.longest("Compilation", "threshold").filter(|it| it.nanos > 0);
        let compiles = self.is_enabled("Compilation").unwrap_or(recorded > 0);
        out.source().jit = Some(JitCoverage {
            every_compilation: false,
            failures: self.is_enabled("CompilationFailure") == Some(true)
                || compiles && threshold.is_none(),
            deopts: self.is_enabled("Deoptimization").unwrap_or(has_deopts),
            inlining: has_inlining,
            threshold: threshold.map(|threshold| threshold.nanos),
        });
        out.source().signals = vec![Signal::CodeCache, Signal::InterpretedFrames];
        for (event, signal) in SIGNALS {
            if self.is_enabled(event) == Some(true) {
                out.source().signals.push(signal);
            }
        }

        let mut counts = String::new();
        if let Some(total) = counted {
            counts =
                format!(": it holds {recorded}, and the VM had counted {total} since it started");
        }
        if !compiles {
            let note = format!(
                "JFR's compilation events were switched off{counts}; record with \
                 jdk.Compilation#enabled=true,jdk.Compilation#threshold=0ms"
            );
            out.note_gap(Signal::QuickCompilations, note);
        } else if let Some(Time { spelling, .. }) = threshold {
            let note = format!(
                "JFR's threshold hides compilations quicker than {spelling}{counts}; record with \
                 jdk.Compilation#threshold=0ms"
            );
            out.note_gap(Signal::QuickCompilations, note);
        } else {
            let note = format!(
                "JFR misses the compilations before its recording begins{counts}; a \
                 -XX:+LogCompilation file has them all"
            );
            out.note(Topic::Jit, note);
        }
    }
}

impl<'a> Time<'a> {
    /// Reads `20 ms` or `0ns`.
    fn read(spelling: &'a str) -> Option<Self> {
        let (count, unit) = spelling.split_at(spelling.find(|c: char| !c.is_ascii_digit())?);
        let unit = match unit.trim() {
            "ns" => 1,
            "us" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            _ => return None,
        };
        let nanos = Nanos::try_from(integer(count.as_bytes())?).ok()?.checked_mul(unit)?;
        Some(Self { nanos, spelling })
    }
}
