//! The events that have a stack and a weight. Each kind goes into a table of samples.

use jitlens_model::runtime::metrics;
use jitlens_model::{
    Activity, Basis, Builder, FunctionKind, Metric, NO_STACK, Nanos, Sample, StackId, TableId,
    Topic, Unit,
};
use jitlens_vm::{hotspot, jvm};

use super::event::Event;
use super::value::Value;

const SAMPLES: &str = "samples";
const WALL_SAMPLES: &str = "wall-samples";
/// Stands for async-profiler's `ExecutionSample`s that have a thread's state, until it is known
/// whether there are others.
const WITH_STATE: &str = "samples with a state";
/// The metrics of time, of which the first that a file has is its default.
const OF_TIME: [&str; 3] = [SAMPLES, "cpu-time", WALL_SAMPLES];
/// The other metrics that can be a file's default.
const SAMPLED: [&str; 5] =
    [metrics::NATIVE_SAMPLES, metrics::ALLOC, "alloc-tlab", "malloc", "live"];
/// These are the default only of a recording that was not meant to have samples.
const WAITS: [&str; 5] =
    [metrics::LOCK_WAIT, metrics::FILE_IO, metrics::SOCKET_IO, metrics::WAIT, metrics::SLEEP];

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

static KINDS: [Kind; 24] = [
    kind("jdk.ExecutionSample", SAMPLES, Weight::Sample),
    kind("jdk.NativeMethodSample", metrics::NATIVE_SAMPLES, Weight::Sample),
    kind("jdk.CPUTimeSample", "cpu-time", Weight::Time("samplingPeriod")),
    kind("profiler.WallClockSample", WALL_SAMPLES, Weight::Samples("samples")),
    kind("profiler.Malloc", "malloc", Weight::Bytes("size")),
    kind("profiler.LiveObject", "live", Weight::Bytes("allocationSize")),
    kind("profiler.NativeLock", metrics::LOCK_WAIT, Weight::Duration),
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
    /// The present chunk is async-profiler's.
    pub(super) is_of_async_profiler: bool,
    /// Whether any samples are of all threads, the VM's too.
    pub(super) sees_vm_threads: bool,
    has_sleepers: bool,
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
            // async-profiler records no other parking.
            metrics::WAIT if self.is_of_async_profiler || parks_on_lock(fields) => {
                metric = metrics::LOCK_WAIT;
            }
            _ => {}
        }
        let mut activity = None;
        if metric == WALL_SAMPLES || metric == SAMPLES && self.is_of_async_profiler {
            self.sees_vm_threads = true;
            let state = fields.text("state");
            if state.as_deref() == Some("STATE_SLEEPING") {
                activity = Some(Activity::Idle);
                self.has_sleepers = true;
            }
            if metric == SAMPLES && state.is_some_and(|state| state != "STATE_DEFAULT") {
                metric = WITH_STATE;
            }
        }
        let thread = fields.key(thread_field).or_else(|| fields.key("eventThread"));
        let thread = thread.and_then(|key| symbols.thread(key, out));
        let stack = trace.map_or_else(|| out.label_stack(NO_STACK), |trace| trace.stack);
        let mut sample = Sample { thread, time: Some(time), activity, ..Sample::of(stack) };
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

    /// async-profiler gives a state to samples by the wall clock, and none to those by CPU time
    /// beside them. Before version 3 it gave one to either kind, and took only one kind.
    fn name_samples_with_state(&mut self, out: &mut Builder) {
        let has_others = self.by_metric.iter().any(|&(name, _)| name == SAMPLES);
        for (name, table) in self.by_metric.iter_mut().filter(|(name, _)| *name == WITH_STATE) {
            *name = if has_others { WALL_SAMPLES } else { SAMPLES };
            out.rename_metric(*table, name);
        }
    }

    /// `None` if the file has no table at all.
    fn default_metric(&self, wanted_samples: bool) -> Option<&'static str> {
        let present: Vec<_> = self.by_metric.iter().map(|&(name, _)| name).collect();
        let of_time = OF_TIME.iter().find(|name| present.contains(name));
        if let Some(sampled) = of_time.or(present.iter().find(|name| SAMPLED.contains(name))) {
            return Some(sampled);
        }
        let first = *present.first()?;
        if wanted_samples {
            // A short run has none, and a count of threads must not pass for where the time went.
            return Some(SAMPLES);
        }
        Some(WAITS.into_iter().find(|name| present.contains(name)).unwrap_or(first))
    }

    /// `wanted_samples` says that the recorder may have been taking them.
    pub(super) fn finish(&mut self, wanted_samples: bool, out: &mut Builder) {
        self.name_samples_with_state(out);
        if let Some(default) = self.default_metric(wanted_samples) {
            if default == SAMPLES {
                self.table(SAMPLES, Weight::Sample, out);
            }
            out.set_default_metric(default);
        }
        if self.has_sleepers {
            let note = "samples by the wall clock include sleeping threads, so they are not CPU \
                        time; `jitlens split` counts those as idle";
            out.note(Topic::Stacks, note);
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
