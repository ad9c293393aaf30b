//! Deals each block and each event to its reader, and describes the file at the end.

use foldhash::HashMap;
use jitlens_model::{Builder, Error, LossKind, Nanos, Place, Result, limits};

use super::collections::Collections;
use super::events::{EventHeader, Events, Numbering};
use super::methods::Methods;
use super::objects::{BlockKind, Header};
use super::samples::{Moment, Samples};
use crate::scan::binary::Fields;

/// The events that are of use.
#[derive(Clone, Copy)]
enum Kind {
    Sample,
    Allocation,
    Exception,
    ContentionStart,
    ContentionStop,
    JitStart,
    /// A method has new code.
    MethodLoad {
        has_names: bool,
    },
    /// The rundown lists code that is there.
    MethodListed,
    Module,
    Suspend,
    Restarted,
    GcStart,
    HeapSizes,
    Other,
}

impl Kind {
    fn of(provider: &str, id: u32) -> Self {
        const RUNTIME: &str = "Microsoft-Windows-DotNETRuntime";
        const RUNDOWN: &str = "Microsoft-Windows-DotNETRuntimeRundown";
        match (provider, id) {
            ("Microsoft-DotNETCore-SampleProfiler", 0) => Self::Sample,
            (RUNTIME, 1) => Self::GcStart,
            (RUNTIME, 3) => Self::Restarted,
            (RUNTIME, 4) => Self::HeapSizes,
            (RUNTIME, 9) => Self::Suspend,
            (RUNTIME, 10) => Self::Allocation,
            (RUNTIME, 80) => Self::Exception,
            (RUNTIME, 81) => Self::ContentionStart,
            (RUNTIME, 91) => Self::ContentionStop,
            (RUNTIME, 141) => Self::MethodLoad { has_names: false },
            (RUNTIME, 143) => Self::MethodLoad { has_names: true },
            (RUNTIME, 145) => Self::JitStart,
            (RUNTIME, 152) | (RUNDOWN, 153 | 154) => Self::Module,
            (RUNDOWN, 143 | 144) => Self::MethodListed,
            _ => Self::Other,
        }
    }
}

pub(super) struct Trace {
    header: Header,
    /// By the id of a description.
    kinds: HashMap<u32, Kind>,
    numbering: Numbering,
    methods: Methods,
    collections: Collections,
    samples: Samples,
    /// The time of the last event before the rundown.
    length: Nanos,
}

impl Trace {
    pub(super) fn new(header: Header) -> Self {
        Self {
            header,
            kinds: HashMap::default(),
            numbering: Numbering::default(),
            methods: Methods::default(),
            collections: Collections::default(),
            samples: Samples::default(),
            length: 0,
        }
    }

    /// `None` if the block is damaged.
    pub(super) fn read_block(
        &mut self,
        kind: BlockKind,
        block: Fields<'_>,
        place: Place,
        out: &mut Builder,
    ) -> Option<()> {
        match kind {
            BlockKind::Stacks => self.samples.read_stacks(block, &self.header),
            BlockKind::SequencePoint => {
                self.samples.forget_stack_ids();
                self.numbering.read_sequence_point(block)
            }
            BlockKind::Metadata => self.read_descriptions(Events::of(block)?),
            BlockKind::Events => {
                let mut events = Events::of(block)?;
                while !events.is_over() {
                    let (header, payload) = events.read()?;
                    self.numbering.see(&header);
                    if self.read_event(&header, payload).is_none() {
                        out.lose(
                            LossKind::Malformed,
                            "skipped an event that cannot be read",
                            place,
                        );
                    }
                }
                Some(())
            }
            BlockKind::Other => Some(()),
        }
    }

    fn read_descriptions(&mut self, mut events: Events<'_>) -> Option<()> {
        while !events.is_over() {
            let (_, mut payload) = events.read()?;
            let (id, provider, event) = (payload.u32()?, payload.utf16()?, payload.u32()?);
            self.kinds.insert(id, Kind::of(&provider, event));
        }
        Some(())
    }

    fn read_event(&mut self, event: &EventHeader, payload: Fields<'_>) -> Option<()> {
        let kind = *self.kinds.get(&event.metadata)?;
        let (time, thread) = (self.header.time(event.ticks), event.thread);
        if !matches!(kind, Kind::MethodListed | Kind::Module | Kind::Other) {
            self.length = self.length.max(time);
        }
        let moment = Moment { time, thread, stack_id: event.stack };
        match kind {
            Kind::Sample => self.samples.read_sample(moment, payload),
            Kind::Allocation => self.samples.read_allocation(moment, payload, &self.header),
            Kind::Exception => self.samples.add_exception(moment),
            Kind::ContentionStart => self.samples.start_waiting(moment),
            Kind::ContentionStop => self.samples.stop_waiting(moment),
            Kind::JitStart => self.methods.read_jit_start(time, thread, payload),
            Kind::MethodLoad { has_names } => {
                self.methods.read_code(Some((time, thread)), has_names, payload)
            }
            Kind::MethodListed => self.methods.read_code(None, true, payload),
            Kind::Module => self.methods.read_module(payload),
            Kind::Suspend => self.collections.read_suspension(time, thread, payload),
            Kind::Restarted => self.collections.restart(time, thread),
            Kind::GcStart => self.collections.read_start(time, payload),
            Kind::HeapSizes => self.collections.read_heap(time, payload),
            Kind::Other => Some(()),
        }
    }

    /// These wait for the end of the file.
    pub(super) fn check_size(&self) -> Result<()> {
        let events = self.samples.len() + self.methods.len() + self.collections.len();
        if events > limits::JIT_EVENTS {
            let message = format!("more than {} events, which is the limit", limits::JIT_EVENTS);
            return Err(Error::limit(message).with_help("record a shorter run"));
        }
        Ok(())
    }

    pub(super) fn finish(mut self, out: &mut Builder) -> Result<()> {
        out.source().vm = Some(jitlens_vm::dotnet::ID);
        out.source().pid = Some(self.header.pid.into());
        let message = "the runtime's buffer was full, and it dropped an event; `dotnet-trace \
                       collect --buffersize` enlarges it";
        out.lose_many(LossKind::Dropped, message, self.numbering.dropped);
        self.methods.add_compilations(out);
        self.collections.add(self.length, out);
        self.samples.add(self.methods.code_map(), out)?;
        let profile = out.profile();
        if !profile.has_stacks() && !profile.has_jit() && profile.runtime.is_empty() {
            return Err(Error::invalid("the trace has no samples, compilations or collections")
                .with_help(
                    "record with `DOTNET_EnableEventPipe=1`, and let the program end by itself",
                ));
        }
        Ok(())
    }
}
