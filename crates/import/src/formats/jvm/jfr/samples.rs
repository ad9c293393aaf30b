//! The events that have a stack and a weight. Each kind goes into a table of samples.

use jitlens_model::runtime::metrics;
use jitlens_model::{
    Basis, Builder, FunctionKind, Metric, NO_STACK, Nanos, Sample, StackId, TableId, Topic, Unit,
};
use jitlens_vm::{hotspot, jvm};

use super::event::Event;
use super::value::Value;

const SAMPLES: &str = "samples";
/// The metrics of time, of which the first that a file has is its default.
const OF_TIME: [&str; 3] = [SAMPLES, "cpu-time", "wall-samples"];
/// The other metrics that can be a file's default.
const SAMPLED: [&str; 3] = [metrics::NATIVE_SAMPLES, metrics::ALLOC, "alloc-tlab"];

pub(super) struct Kind {
    event: &'static str,
    metric: &'static str,
    weight: Weight,
}

#[derive(Clone, Copy)]
enum Weight {
    /// The event is one sample.
    Sample,
    /// It stands for as many samples, nanoseconds or bytes as this field says.
    Samples(&'static str),
    Time(&'static str),
    Bytes(&'static str),
    /// Every such event is recorded, and counts once.
    Occurrence,
    /// The thread stood still for the event's duration.
    Duration,
}

const fn kind(event: &'static str, metric: &'static str, weight: Weight) -> Kind {
    Kind { event, metric, weight }
}

static KINDS: [Kind; 21] = [
    kind("jdk.ExecutionSample", SAMPLES, Weight::Sample),
    kind("jdk.NativeMethodSample", metrics::NATIVE_SAMPLES, Weight::Sample),
    kind("jdk.CPUTimeSample", "cpu-time", Weight::Time("samplingPeriod")),
    kind("profiler.WallClockSample", "wall-samples", Weight::Samples("samples")),
    kind("jdk.ObjectAllocationSample", metrics::ALLOC, Weight::Bytes("weight")),
    kind("jdk.ObjectAllocationInNewTLAB", "alloc-tlab", Weight::Bytes("tlabSize")),
    kind("jdk.ObjectAllocationOutsideTLAB", "alloc-tlab", Weight::Bytes("allocationSize")),
    kind("jdk.OldObjectSample", metrics::OLD_OBJECTS, Weight::Sample),
    kind("jdk.JavaMonitorEnter", metrics::LOCK_WAIT, Weight::Duration),
    kind("jdk.JavaMonitorWait", metrics::WAIT, Weight::Duration),
    kind("jdk.ThreadPark", metrics::WAIT, Weight::Duration),
    kind("jdk.ThreadSleep", metrics::SLEEP, Weight::Duration),
    kind("jdk.FileRead", metrics::FILE_IO, Weight::Duration),
    kind("jdk.FileWrite", metrics::FILE_IO, Weight::Duration),
    kind("jdk.FileForce", metrics::FILE_IO, Weight::Duration),
    kind("jdk.SocketRead", metrics::SOCKET_IO, Weight::Duration),
    kind("jdk.SocketWrite", metrics::SOCKET_IO, Weight::Duration),
    kind("jdk.SystemGC", metrics::EXPLICIT_GC, Weight::Duration),
    kind("jdk.JavaExceptionThrow", metrics::EXCEPTIONS, Weight::Occurrence),
    kind("jdk.ClassDefine", metrics::CLASS_DEFINITIONS, Weight::Occurrence),
    kind("jdk.ThreadStart", metrics::THREAD_STARTS, Weight::Occurrence),
];

impl Kind {
    pub(super) fn of(event: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.event == event)
    }
}

impl Weight {
    fn read(self, fields: Value<'_>) -> Option<u64> {
        match self {
            Self::Sample | Self::Occurrence => Some(1),
            Self::Samples(field) | Self::Bytes(field) => fields.unsigned(field),
            Self::Time(field) => Some(fields.span(field)? as u64),
            Self::Duration => Some(fields.span("duration")? as u64),
        }
    }

    fn metric(self, name: &str) -> Metric {
        match self {
            Self::Sample | Self::Samples(_) => Metric::new(name, Unit::Count, Basis::Sampled),
            Self::Time(_) => Metric::new(name, Unit::Nanoseconds, Basis::Sampled),
            Self::Bytes(_) => Metric::new(name, Unit::Bytes, Basis::Sampled),
            Self::Occurrence => Metric::new(name, Unit::Count, Basis::Exact),
            Self::Duration => Metric::new(name, Unit::Nanoseconds, Basis::Timed),
        }
    }
}

#[derive(Default)]
pub(super) struct Tables {
    by_metric: Vec<(&'static str, TableId)>,
    execution_samples: u64,
    truncated: u64,
}

impl Tables {
    pub(super) fn add(&mut self, kind: &Kind, event: Event<'_, '_>) -> Option<()> {
        let Event { fields, mut time, symbols, out } = event;
        let weight = kind.weight.read(fields)?;
        let trace = match fields.key("stackTrace") {
            Some(key) => symbols.trace(key),
            // Older VMs give some events no such field.
            None if fields.class().fields.iter().all(|it| it.name != "stackTrace") => None,
            None => return None,
        };
        if trace.is_none() && fields.chunk.is_cut {
            // Its stack went with the end of the file, which is a loss already.
            return Some(());
        }
        let mut metric = kind.metric;
        let mut thread_field = "sampledThread";
        match metric {
            SAMPLES => {
                self.execution_samples += 1;
                self.truncated += u64::from(trace.is_some_and(|trace| trace.is_truncated));
            }
            metrics::THREAD_STARTS => thread_field = "parentThread",
            // The event is written when the recording ends, and its stack is the allocation's.
            metrics::OLD_OBJECTS => time = time.saturating_sub(age(fields).unwrap_or(0)).max(0),
            metrics::WAIT if parks_on_lock(fields) => metric = metrics::LOCK_WAIT,
            _ => {}
        }
        let thread = fields.key(thread_field).or_else(|| fields.key("eventThread"));
        let thread = thread.and_then(|key| symbols.thread(key, out));
        let stack = trace.map_or_else(|| out.label_stack(NO_STACK), |trace| trace.stack);
        let mut sample = Sample { thread, time: Some(time), ..Sample::of(stack) };
        if metric == metrics::CLASS_DEFINITIONS
            && let Some(class) = class_in(fields, "definedClass")
        {
            sample.stack = with_label(stack, &jvm::without_serial_numbers(&class), out);
        }
        let table = self.table(metric, kind.weight, out);
        out.sample(table, sample, &[weight]);

        if metric == metrics::ALLOC
            && let Some(class) = class_in(fields, "objectClass")
        {
            sample.stack = with_label(stack, &class, out);
            let table = self.table(metrics::ALLOC_CLASS, kind.weight, out);
            out.sample(table, sample, &[weight]);
        }
        Some(())
    }

    fn table(&mut self, metric: &'static str, weight: Weight, out: &mut Builder) -> TableId {
        if let Some(&(_, table)) = self.by_metric.iter().find(|(name, _)| *name == metric) {
            return table;
        }
        let table = out.table([weight.metric(metric)]);
        self.by_metric.push((metric, table));
        table
    }

    pub(super) fn finish(&mut self, out: &mut Builder) {
        let present: Vec<_> = self.by_metric.iter().map(|&(name, _)| name).collect();
        let of_time = OF_TIME.iter().find(|name| present.contains(name));
        if let Some(default) = of_time.or(present.iter().find(|name| SAMPLED.contains(name))) {
            out.set_default_metric(default);
        } else if !present.is_empty() {
            // A count of threads or classes must not pass for where the time went.
            self.table(SAMPLES, Weight::Sample, out);
            out.set_default_metric(SAMPLES);
        }
        if self.truncated > 0 {
            let note = format!(
                "{} of {} samples lost their outer frames to JFR's limit on depth, so callers' \
                 totals are too low; record with -XX:FlightRecorderOptions:stackdepth=1024",
                self.truncated, self.execution_samples
            );
            out.note(Topic::Stacks, note);
        }
    }
}

fn age(fields: Value<'_>) -> Option<Nanos> {
    fields.moment("startTime")?.checked_sub(fields.moment("allocationTime")?)
}

fn parks_on_lock(fields: Value<'_>) -> bool {
    let class = fields.get("parkedClass").and_then(|class| class.text("name"));
    class.is_some_and(|class| hotspot::is_lock(&class))
}

fn class_in(fields: Value<'_>, field: &str) -> Option<String> {
    Some(jvm::class_in_source(&fields.get(field)?.text("name")?))
}

fn with_label(stack: StackId, label: &str, out: &mut Builder) -> StackId {
    let frame = out.named_frame(label, FunctionKind::Label);
    out.stack(Some(stack), frame)
}
