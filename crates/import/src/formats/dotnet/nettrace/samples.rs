//! The events that have a stack and a weight.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jitlens_model::runtime::metrics;
use jitlens_model::{
    Activity, Basis, Builder, FunctionKind, Metric, Nanos, Result, Sample, StackId, TableId, Topic,
    Unit,
};
use jitlens_vm::dotnet;

use super::methods::CodeMap;
use super::objects::Header;
use crate::scan::binary::Fields;

#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub(super) time: Nanos,
    pub(super) thread: u64,
    /// The file's, which holds until the next sequence point. 0 is no stack.
    pub(super) stack_id: u32,
}

#[derive(Clone, Copy)]
enum What {
    Sample {
        is_in_managed_code: bool,
    },
    /// `class` indexes the classes.
    Allocation {
        bytes: u64,
        class: u32,
    },
    Exception,
    LockWait {
        took: u64,
    },
}

struct Event {
    time: Nanos,
    thread: u64,
    /// Indexes the distinct stacks.
    stack: usize,
    what: What,
}

#[derive(Default)]
pub(super) struct Samples {
    /// Addresses, leaf first.
    stacks: IndexSet<Vec<u64>, RandomState>,
    stack_ids: HashMap<u32, usize>,
    classes: IndexSet<String, RandomState>,
    /// By thread: since when it has waited for a lock, and where.
    waiting: HashMap<u64, (Nanos, usize)>,
    events: Vec<Event>,
}

impl Samples {
    pub(super) fn len(&self) -> usize {
        self.events.len() + self.stacks.len()
    }

    pub(super) fn read_stacks(&mut self, mut block: Fields<'_>, header: &Header) -> Option<()> {
        let (first, count) = (block.u32()?, block.u32()?);
        for number in 0..count {
            let size = block.u32()? as usize;
            let mut bytes = Fields::little_endian(block.take(size)?);
            let addresses = std::iter::from_fn(|| header.pointer(&mut bytes)).collect();
            self.stack_ids.insert(first.wrapping_add(number), self.stacks.insert_full(addresses).0);
        }
        Some(())
    }

    pub(super) fn forget_stack_ids(&mut self) {
        self.stack_ids = HashMap::default();
    }

    fn stack(&mut self, id: u32) -> Option<usize> {
        match self.stack_ids.get(&id) {
            None if id == 0 => Some(self.stacks.insert_full(Vec::new()).0),
            known => known.copied(),
        }
    }

    fn push(&mut self, Moment { time, thread, stack_id }: Moment, what: What) -> Option<()> {
        let stack = self.stack(stack_id)?;
        self.events.push(Event { time, thread, stack, what });
        Some(())
    }

    pub(super) fn read_sample(&mut self, moment: Moment, mut payload: Fields<'_>) -> Option<()> {
        const MANAGED: u32 = 2;
        self.push(moment, What::Sample { is_in_managed_code: payload.u32()? == MANAGED })
    }

    /// There is one for every 100 kB or so, and it stands for all of them.
    pub(super) fn read_allocation(
        &mut self,
        moment: Moment,
        mut payload: Fields<'_>,
        header: &Header,
    ) -> Option<()> {
        let _older_fields = payload.take(10)?;
        let bytes = payload.u64()?;
        let _class_id = header.pointer(&mut payload)?;
        let class = self.classes.insert_full(payload.utf16()?).0 as u32;
        self.push(moment, What::Allocation { bytes, class })
    }

    pub(super) fn add_exception(&mut self, moment: Moment) -> Option<()> {
        self.push(moment, What::Exception)
    }

    pub(super) fn start_waiting(&mut self, moment: Moment) -> Option<()> {
        let stack = self.stack(moment.stack_id)?;
        self.waiting.insert(moment.thread, (moment.time, stack));
        Some(())
    }

    pub(super) fn stop_waiting(&mut self, Moment { time: end, thread, .. }: Moment) -> Option<()> {
        if let Some((time, stack)) = self.waiting.remove(&thread) {
            let what = What::LockWait { took: end.abs_diff(time) };
            self.events.push(Event { time, thread, stack, what });
        }
        Some(())
    }

    pub(super) fn add(&mut self, mut code: CodeMap<'_>, out: &mut Builder) -> Result<()> {
        self.events.sort_by_key(|event| event.time);
        let mut tables = Tables::default();
        let mut stacks = HashMap::default();
        let mut threads = HashMap::default();
        for event in &self.events {
            if code.advance(event.time) {
                stacks = HashMap::default();
            }
            let stack = *stacks
                .entry(event.stack)
                .or_insert_with(|| resolve(&self.stacks[event.stack], &code, out));
            let thread = *threads.entry(event.thread).or_insert_with(|| {
                out.thread(&format!("thread {}", event.thread), event.thread.try_into().ok())
            });
            let sample =
                Sample { thread: Some(thread), time: Some(event.time), ..Sample::of(stack) };
            self.add_event(event.what, sample, &mut tables, out);
            out.check()?;
        }
        if self.events.iter().any(|event| matches!(event.what, What::Sample { .. })) {
            describe_sampling(out);
        }
        Ok(())
    }

    fn add_event(&self, what: What, mut sample: Sample, tables: &mut Tables, out: &mut Builder) {
        match what {
            What::Sample { is_in_managed_code } => {
                if is_in_managed_code {
                    sample.stack = without_polls(sample.stack, out);
                } else {
                    sample.activity = Some(activity_outside_managed_code(sample.stack, out));
                }
                tables.add(("samples", Unit::Count, Basis::Sampled), sample, 1, out);
            }
            What::Allocation { bytes, class } => {
                tables.add((metrics::ALLOC, Unit::Bytes, Basis::Sampled), sample, bytes, out);
                let label = out.named_frame(&self.classes[class as usize], FunctionKind::Label);
                sample.stack = out.stack(Some(sample.stack), label);
                tables.add((metrics::ALLOC_CLASS, Unit::Bytes, Basis::Sampled), sample, bytes, out);
            }
            What::Exception => {
                tables.add((metrics::EXCEPTIONS, Unit::Count, Basis::Exact), sample, 1, out);
            }
            What::LockWait { took } => {
                tables.add(
                    (metrics::LOCK_WAIT, Unit::Nanoseconds, Basis::Timed),
                    sample,
                    took,
                    out,
                );
            }
        }
    }
}

#[derive(Default)]
struct Tables(HashMap<&'static str, TableId>);

impl Tables {
    fn add(
        &mut self,
        (name, unit, basis): (&'static str, Unit, Basis),
        sample: Sample,
        weight: u64,
        out: &mut Builder,
    ) {
        let table =
            *self.0.entry(name).or_insert_with(|| out.table([Metric::new(name, unit, basis)]));
        out.sample(table, sample, &[weight]);
    }
}

fn resolve(addresses: &[u64], code: &CodeMap<'_>, out: &mut Builder) -> StackId {
    let mut frames = Vec::with_capacity(addresses.len());
    for (depth, &address) in addresses.iter().enumerate().rev() {
        // A return address is after its call, which may be the method's last instruction.
        frames.push(code.frame(address.saturating_sub(u64::from(depth > 0)), out));
    }
    out.stack_of(frames)
}

/// The sampler suspends a thread, and so makes it enter these frames itself.
fn without_polls(mut stack: StackId, out: &Builder) -> StackId {
    let profile = out.profile();
    while let Some(caller) = profile.stacks[stack].parent
        && dotnet::is_poll(profile.spelling(profile.stacks[stack].frame))
    {
        stack = caller;
    }
    stack
}

/// The trace does not say whether such a thread works, waits or is held up by the runtime. Only a
/// known way to wait tells.
fn activity_outside_managed_code(stack: StackId, out: &Builder) -> Activity {
    /// The last frames may be stubs.
    const NEAR_LEAF: usize = 3;
    let profile = out.profile();
    let mut names = profile.frames_of(stack).take(NEAR_LEAF).map(|frame| profile.spelling(frame));
    if names.any(dotnet::is_wait) { Activity::Idle } else { Activity::Unattributed }
}

fn describe_sampling(out: &mut Builder) {
    out.set_default_metric("samples");
    out.source().unseen = vec![Activity::Compile, Activity::Gc, Activity::Load];
    out.note(
        Topic::Stacks,
        ".NET samples every thread by the wall clock, running or not, and only where it can be \
         suspended; an inlined method counts as its caller",
    );
    out.note(
        Topic::Split,
        "a thread outside managed code is idle where it is known to wait, and else unattributed: \
         it is in native code, the collector or the JIT; `jitlens record` measures CPU time",
    );
}
