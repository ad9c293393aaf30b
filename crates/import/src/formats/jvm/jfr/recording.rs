//! Deals each chunk's events to their readers, and describes the file at the end.

use std::collections::BTreeSet;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jitlens_model::{Builder, Error, FunctionId, LossKind, Nanos, Place, Result, Topic};

use super::chunk::Chunk;
use super::code_cache::CodeCache;
use super::compiler::{self, Compiler};
use super::event::Event;
use super::runtime::{self, Runtime};
use super::samples::{self, Tables};
use super::settings::Settings;
use super::symbols::Symbols;
use super::unsampled::{self, VmWork};
use super::value::Key;

#[derive(Clone, Copy)]
enum Reader {
    Sample(&'static samples::Kind),
    Compiler(compiler::Reader),
    Runtime(runtime::Reader),
    Work(unsampled::Reader),
    Setting,
    CodeHeap,
    /// The VM says how much it left out, in this field.
    Dropped {
        field: &'static str,
        message: &'static str,
    },
}

impl Reader {
    fn of(event: &str) -> Option<Self> {
        match event {
            "jdk.ActiveSetting" => Some(Self::Setting),
            "jdk.CodeCacheStatistics" => Some(Self::CodeHeap),
            "jdk.DataLoss" => Some(Self::Dropped {
                field: "amount",
                message: "the VM's buffers were full, and it dropped a byte of events",
            }),
            "jdk.CPUTimeSamplesLost" => Some(Self::Dropped {
                field: "lostSamples",
                message: "the VM dropped a CPU-time sample",
            }),
            _ => samples::Kind::of(event)
                .map(Self::Sample)
                .or(Compiler::reader(event).map(Self::Compiler))
                .or(Runtime::reader(event).map(Self::Runtime))
                .or(VmWork::reader(event).map(Self::Work)),
        }
    }
}

/// Moments since 1970. Files can be joined in any order, so the two may differ.
#[derive(Clone, Copy)]
struct Starts {
    of_first_chunk: Nanos,
    earliest: Nanos,
}

/// The VM that wrote a chunk.
#[derive(Clone, Copy, Default, PartialEq)]
struct Process {
    pid: Option<u64>,
    /// Since 1970.
    started: Option<Nanos>,
}

impl Process {
    /// async-profiler and the JDK read the VM's start from different clocks.
    fn is_same_as(self, other: Self) -> bool {
        const SLACK: u64 = 1_000_000_000;
        match (self.pid, self.started, other.started) {
            (Some(_), Some(one), Some(another)) => {
                self.pid == other.pid && one.abs_diff(another) < SLACK
            }
            _ => self == other,
        }
    }
}

#[derive(Default)]
pub(super) struct Recording {
    starts: Option<Starts>,
    /// The sum of the lengths of the JDK's chunks. async-profiler's can cover the same time again.
    length: Nanos,
    /// The start, length and fingerprint of each chunk so far.
    chunks: HashSet<(Nanos, Nanos, u64)>,
    has_unfinished_chunk: bool,
    /// That of the last chunk.
    process: Option<Process>,
    has_several_vms: bool,
    /// Not async-profiler, which has no compiler events and does sample the VM's threads.
    is_of_jdk: bool,
    huge_methods: BTreeSet<FunctionId>,
    tables: Tables,
    compiler: Compiler,
    runtime: Runtime,
    work: VmWork,
    settings: Settings,
    code_cache: CodeCache,
}

impl Recording {
    pub(super) fn read(&mut self, chunk: &Chunk, threads: usize, out: &mut Builder) -> Result<()> {
        let Some(header) = chunk.header else { return Ok(()) };
        self.has_unfinished_chunk |= !header.is_finished;
        if chunk.types.classes.is_empty() {
            return Ok(());
        }
        // Two dumps of one recording share their earlier chunks.
        if !self.chunks.insert((header.start, header.duration, chunk.fingerprint())) {
            out.note(Topic::Stacks, "the file repeats some of its chunks, and each counts once");
            return Ok(());
        }
        let first = Starts { of_first_chunk: header.start, earliest: header.start };
        let starts = self.starts.get_or_insert(first);
        starts.earliest = starts.earliest.min(header.start);
        let starts = *starts;
        let is_of_jdk = chunk.types.has("jdk.Compilation");
        if is_of_jdk {
            self.length = self.length.saturating_add(header.duration);
        }
        self.is_of_jdk |= is_of_jdk;
        self.tables.is_of_async_profiler = !is_of_jdk;
        self.identify_vm(chunk, out);

        let readers: Vec<_> = chunk.types.classes.iter().map(|it| Reader::of(&it.name)).collect();
        let mut symbols = Symbols::new(chunk);
        symbols.load_traces(&sampled_traces(chunk, &readers), threads, out)?;
        for (fields, at) in chunk.events() {
            let Some(reader) = readers[fields.class] else { continue };
            let mut read = None;
            if let Some(moment) = fields.moment("startTime") {
                let time = moment.max(starts.earliest).saturating_sub(starts.of_first_chunk);
                read = self.event(reader, Event { fields, time, symbols: &mut symbols, out });
            }
            if read.is_none() {
                let place = Place::Byte(chunk.offset + at as u64);
                out.lose(LossKind::Malformed, "skipped an event that cannot be read", place);
            }
            out.check()?;
        }
        self.huge_methods.extend(symbols.huge_methods);
        self.code_cache.end_chunk(out);
        Ok(())
    }

    /// `None` if the event is damaged.
    fn event(&mut self, reader: Reader, event: Event<'_, '_>) -> Option<()> {
        match reader {
            Reader::Sample(kind) => self.tables.add(kind, event),
            Reader::Compiler(read) => read(&mut self.compiler, event),
            Reader::Runtime(read) => read(&mut self.runtime, event),
            Reader::Work(read) => read(&mut self.work, event),
            Reader::Setting => self.settings.add(event.fields),
            Reader::CodeHeap => self.code_cache.add(event),
            Reader::Dropped { field, message } => {
                event.out.lose_many(LossKind::Dropped, message, event.fields.unsigned(field)?);
                Some(())
            }
        }
    }

    /// Each VM numbers its compilations and collections afresh.
    fn identify_vm(&mut self, chunk: &Chunk, out: &mut Builder) {
        let mut events = chunk.events().map(|(fields, _)| fields);
        let Some(fields) = events.find(|it| it.class().name == "jdk.JVMInformation") else {
            return;
        };
        // Only the version: the arguments can hold passwords.
        if let Some(version) = fields.text("jvmVersion") {
            out.fact("VM", version.split(" for ").next().unwrap_or_default());
        }
        let process =
            Process { pid: fields.unsigned("pid"), started: fields.moment("jvmStartTime") };
        if self.process.is_some_and(|last| last.is_same_as(process)) {
            return;
        }
        if self.process.replace(process).is_some() {
            self.has_several_vms = true;
            self.compiler.settle(out);
            self.runtime.settle(out);
        }
    }

    pub(super) fn finish(mut self, out: &mut Builder) -> Result<()> {
        let Some(starts) = self.starts else {
            if self.has_unfinished_chunk {
                let message = "the recording is unfinished: the VM was killed, or is still \
                               running, and has not written the names and stacks of its events";
                let help = "stop the recorder or let the VM end by itself; with async-profiler, \
                            `chunktime=10s` saves as it goes";
                return Err(Error::invalid(message).with_help(help));
            }
            let message = "it is cut or damaged before the metadata that describes its events";
            let help = "copy the file again, or let the VM run for a few seconds and end by itself";
            return Err(Error::invalid(message).with_help(help));
        };
        self.compiler.settle(out);
        self.runtime.settle(out);
        compiler::exclude_huge(std::mem::take(&mut self.huge_methods), out);
        out.shift_times(starts.of_first_chunk.saturating_sub(starts.earliest));
        let is_sampling_off = self.settings.is_enabled("ExecutionSample") == Some(false);
        self.tables.finish(self.is_of_jdk && !is_sampling_off, out);
        self.describe_vm(starts.earliest, out);
        self.settings.describe_sampling(out);
        if self.has_several_vms {
            self.work.forget_totals();
        }
        if self.is_of_jdk {
            self.settings.describe_coverage(self.work.compilations(), out);
            self.work.describe(&self.settings, self.length, out);
            if !self.tables.sees_vm_threads {
                unsampled::note_unseen_threads(out);
            }
        }
        Ok(())
    }

    /// `zero` is the profile's time 0, since 1970.
    fn describe_vm(&self, zero: Nanos, out: &mut Builder) {
        let source = out.source();
        source.vm = Some(jitlens_vm::hotspot::ID);
        source.epoch_at_zero = Some(zero);
        if self.has_several_vms {
            source.setup = Default::default();
            let note = "the file joins recordings of several VMs, which are added up; `jfr \
                        disassemble` parts them";
            out.note(Topic::Stacks, note);
            out.note(Topic::Jit, note);
        } else if let Some(Process { pid, started }) = self.process {
            source.pid = pid;
            source.uptime_at_zero = started.map(|started| zero.saturating_sub(started).max(0));
        }
    }
}

/// The stack traces that the chunk's samples refer to, each once.
fn sampled_traces(chunk: &Chunk, readers: &[Option<Reader>]) -> Vec<Key> {
    let mut traces = IndexSet::<Key, RandomState>::default();
    for (fields, _) in chunk.events() {
        if let Some(Reader::Sample(_)) = readers[fields.class] {
            traces.extend(fields.key("stackTrace"));
        }
    }
    traces.into_iter().collect()
}
