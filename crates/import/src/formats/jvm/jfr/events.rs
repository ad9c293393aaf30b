//! Deals a chunk's events to their readers, and reads the samples.

use std::collections::BTreeSet;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jitlens_model::{
    Basis, Builder, Error, FunctionId, LossKind, Metric, NO_STACK, Nanos, Place, Result, Sample,
    TableId, Topic, Unit,
};

use super::chunk::Chunk;
use super::compiler::{self, Compiler};
use super::symbols::Symbols;
use super::value::Value;
use super::vm::{self, Vm};

/// An event, its metric, and the field that is its weight if it is not just counted.
const SAMPLES: [(&str, &str, Unit, Option<&str>); 7] = [
    ("jdk.ExecutionSample", "samples", Unit::Count, None),
    ("jdk.NativeMethodSample", "native-samples", Unit::Count, None),
    ("jdk.CPUTimeSample", "cpu-time", Unit::Nanoseconds, Some("samplingPeriod")),
    ("jdk.ObjectAllocationSample", "alloc", Unit::Bytes, Some("weight")),
    ("jdk.ObjectAllocationInNewTLAB", "alloc-tlab", Unit::Bytes, Some("tlabSize")),
    ("jdk.ObjectAllocationOutsideTLAB", "alloc-tlab", Unit::Bytes, Some("allocationSize")),
    ("profiler.WallClockSample", "wall-samples", Unit::Count, Some("samples")),
];

#[derive(Clone, Copy)]
enum Reader {
    /// An index into [`SAMPLES`].
    Sample(usize),
    Compiler(compiler::Reader),
    Vm(vm::Reader),
    /// The VM says how much it left out, in this field.
    Dropped(&'static str, &'static str),
}

impl Reader {
    fn of(event: &str) -> Option<Self> {
        match event {
            "jdk.DataLoss" => Some(Self::Dropped(
                "amount",
                "the VM's buffers were full, and it dropped a byte of events",
            )),
            "jdk.CPUTimeSamplesLost" => {
                Some(Self::Dropped("lostSamples", "the VM dropped a CPU-time sample"))
            }
            _ => (SAMPLES.iter().position(|sample| sample.0 == event).map(Self::Sample))
                .or_else(|| Compiler::reader(event).map(Self::Compiler))
                .or_else(|| Vm::reader(event).map(Self::Vm)),
        }
    }
}

/// What the reader of an event is given.
pub(super) struct Event<'a, 'b> {
    pub(super) fields: Value<'a>,
    /// Its start, since the first chunk's.
    pub(super) time: Nanos,
    pub(super) symbols: &'b mut Symbols<'a>,
    pub(super) out: &'b mut Builder,
}

#[derive(Default)]
pub(super) struct Recording {
    /// The start of the first chunk, and that of the earliest: files can be joined in any order.
    starts: Option<(Nanos, Nanos)>,
    tables: Vec<(&'static str, TableId)>,
    samples: u64,
    truncated: u64,
    huge_methods: BTreeSet<FunctionId>,
    compiler: Compiler,
    vm: Vm,
}

impl Recording {
    pub(super) fn read(&mut self, chunk: &Chunk, threads: usize, out: &mut Builder) -> Result<()> {
        let Some(header) = chunk.header.filter(|_| !chunk.types.classes.is_empty()) else {
            return Ok(());
        };
        let (zero, earliest) = self.starts.get_or_insert((header.start, header.start));
        *earliest = header.start.min(*earliest);
        let (zero, earliest) = (*zero, *earliest);
        if self.vm.begin_chunk(chunk, out) {
            self.compiler.settle(out);
        }

        let readers: Vec<_> =
            chunk.types.classes.iter().map(|class| Reader::of(&class.name)).collect();
        let mut symbols = Symbols::new(chunk);
        let samples = chunk
            .events()
            .filter(|(fields, _)| matches!(readers[fields.class], Some(Reader::Sample(_))));
        let traces: IndexSet<_, RandomState> =
            samples.filter_map(|(fields, _)| fields.key("stackTrace")).collect();
        symbols.load_traces(&Vec::from_iter(traces), threads, out)?;
        for (fields, at) in chunk.events() {
            let Some(reader) = readers[fields.class] else { continue };
            let read = fields.moment("startTime").and_then(|moment| {
                let time = moment.max(earliest).saturating_sub(zero);
                let event = Event { fields, time, symbols: &mut symbols, out };
                match reader {
                    Reader::Sample(kind) => self.sample(kind, event),
                    Reader::Compiler(read) => read(&mut self.compiler, event),
                    Reader::Vm(read) => read(&mut self.vm, event),
                    Reader::Dropped(field, message) => fields
                        .unsigned(field)
                        .map(|count| event.out.lose_many(LossKind::Dropped, message, count)),
                }
            });
            if read.is_none() {
                let place = Place::Byte(chunk.offset + at as u64);
                out.lose(LossKind::Malformed, "skipped an event that cannot be read", place);
            }
            out.check()?;
        }
        self.huge_methods.extend(symbols.huge_methods);
        self.vm.end_chunk(out);
        Ok(())
    }

    fn sample(
        &mut self,
        kind: usize,
        Event { fields, time, symbols, out }: Event<'_, '_>,
    ) -> Option<()> {
        let (_, metric, unit, weight) = SAMPLES[kind];
        let weight = match weight {
            None => 1,
            Some(field) if unit == Unit::Nanoseconds => fields.span(field)? as u64,
            Some(field) => fields.unsigned(field)?,
        };
        let trace = symbols.trace(fields.key("stackTrace")?);
        if trace.is_none() && fields.chunk.is_cut {
            // Its stack went with the end of the file, which is a loss already.
            return Some(());
        }
        let thread = fields.key("sampledThread").or_else(|| fields.key("eventThread"));
        let thread = thread.and_then(|key| symbols.thread(key, out));
        let stack = trace.map_or_else(|| out.label_stack(NO_STACK), |trace| trace.stack);
        if kind == 0 {
            self.samples += 1;
            self.truncated += u64::from(trace.is_some_and(|trace| trace.is_truncated));
        }
        let known = self.tables.iter().find(|(name, _)| *name == metric).map(|&(_, table)| table);
        let table = known.unwrap_or_else(|| {
            let table = out.table([Metric::new(metric, unit, Basis::Sampled)]);
            self.tables.push((metric, table));
            table
        });
        out.sample(table, Sample { thread, time: Some(time), ..Sample::of(stack) }, &[weight]);
        Some(())
    }

    pub(super) fn finish(mut self, out: &mut Builder) -> Result<()> {
        let Some((zero, earliest)) = self.starts else {
            return Err(Error::invalid(
                "it is cut or damaged before the metadata that describes its events",
            )
            .with_help(
                "copy the file again, or let the VM run for a few seconds and end by itself",
            ));
        };
        self.compiler.settle(out);
        compiler::exclude_huge(std::mem::take(&mut self.huge_methods), out);
        out.shift_times(zero.saturating_sub(earliest));
        let has = |metric: &str| self.tables.iter().any(|(name, _)| *name == metric);
        if let Some(metric) =
            ["samples", "cpu-time", "wall-samples"].into_iter().find(|name| has(name))
        {
            out.set_default_metric(metric);
        }
        if self.truncated > 0 {
            let note = format!(
                "{} of {} samples lost their outer frames to JFR's limit on depth, so callers' \
                 totals are too low; record with -XX:FlightRecorderOptions:stackdepth=1024",
                self.truncated, self.samples
            );
            out.note(Topic::Stacks, note);
        }
        self.vm.finish(earliest, out);
        Ok(())
    }
}
