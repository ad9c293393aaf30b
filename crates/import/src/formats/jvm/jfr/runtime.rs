//! Collections, safepoints, the count of exceptions, and the VM's flags.

use std::collections::BTreeMap;

use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::runtime::{Collection, RuntimeKind};
use jitlens_model::{Builder, Nanos};
use jitlens_vm::hotspot;

use super::event::Event;
use super::value::Value;

pub(super) type Reader = fn(&mut Runtime, Event<'_, '_>) -> Option<()>;

/// A VM has fewer flags than this.
const MOST_FLAGS: usize = 2_000;

/// The state of one VM.
#[derive(Default)]
pub(super) struct Runtime {
    collections: Vec<Unsettled>,
    /// By the id of a collection.
    heaps_after: BTreeMap<u64, u64>,
}

/// A collection whose heap may still be to come, in an event of its own.
struct Unsettled {
    id: Option<u64>,
    time: Nanos,
    collection: Collection,
}

impl Runtime {
    pub(super) fn reader(event: &str) -> Option<Reader> {
        Some(match event {
            "jdk.GarbageCollection" => Self::collection,
            "jdk.GCHeapSummary" => Self::heap,
            "jdk.SafepointBegin" => Self::safepoint,
            "jdk.ExceptionStatistics" => Self::exceptions,
            "jdk.BooleanFlag" => Self::switch,
            "jdk.IntFlag" | "jdk.LongFlag" | "jdk.UnsignedIntFlag" | "jdk.UnsignedLongFlag" => {
                Self::number
            }
            _ => return None,
        })
    }

    /// A collection can run beside the program for most of its duration. Only the pauses stop it.
    fn collection(&mut self, Event { fields, time, out, .. }: Event<'_, '_>) -> Option<()> {
        let paused = fields.span("sumOfPauses")?;
        let collector = fields.text("name");
        let name = collector.as_deref().map(|name| out.text(name));
        out.event(JitEvent::new(Some(time), None, JitKind::GcPause { took: paused, name }));
        let collection = Collection {
            cause: hotspot::gc_cause(&fields.text("cause").unwrap_or_default()),
            is_full: collector.is_some_and(|name| hotspot::is_full_collector(&name)),
            paused,
            heap_after: None,
        };
        self.collections.push(Unsettled { id: fields.unsigned("gcId"), time, collection });
        Some(())
    }

    fn heap(&mut self, Event { fields, .. }: Event<'_, '_>) -> Option<()> {
        if fields.text("when").as_deref() == Some("After GC")
            && let (Some(id), Some(used)) = (fields.unsigned("gcId"), fields.unsigned("heapUsed"))
        {
            self.heaps_after.insert(id, used);
        }
        Some(())
    }

    /// The event ends when the last thread has stopped.
    fn safepoint(&mut self, Event { fields, time, out, .. }: Event<'_, '_>) -> Option<()> {
        out.runtime_event(time, RuntimeKind::Safepoint { waited: fields.span("duration")? });
        Some(())
    }

    fn exceptions(&mut self, Event { fields, time, out, .. }: Event<'_, '_>) -> Option<()> {
        out.runtime_event(time, RuntimeKind::Exceptions { total: fields.unsigned("throwables")? });
        Some(())
    }

    fn switch(&mut self, Event { fields, out, .. }: Event<'_, '_>) -> Option<()> {
        let Some(name) = fields.text("name") else { return Some(()) };
        let is_on = fields.flag("value")?;
        if is_given(fields) || is_on && hotspot::picks_collector(&name) {
            add_flag(format!("-XX:{}{name}", if is_on { '+' } else { '-' }), out);
        }
        Some(())
    }

    fn number(&mut self, Event { fields, out, .. }: Event<'_, '_>) -> Option<()> {
        let Some(name) = fields.text("name") else { return Some(()) };
        if name == "MaxHeapSize" {
            out.source().setup.heap_limit = fields.unsigned("value");
        }
        if is_given(fields) {
            add_flag(format!("-XX:{name}={}", fields.integer("value")?), out);
        }
        Some(())
    }

    /// Joins the events by their ids, once all of one VM's are in, and starts afresh.
    pub(super) fn settle(&mut self, out: &mut Builder) {
        let Self { mut collections, heaps_after } = std::mem::take(self);
        collections.sort_by_key(|unsettled| unsettled.time);
        for Unsettled { id, time, mut collection } in collections {
            collection.heap_after = id.and_then(|id| heaps_after.get(&id).copied());
            out.runtime_event(time, RuntimeKind::Collection(collection));
        }
    }
}

/// Whether a flag has its value from the user, and not from the VM.
fn is_given(flag: Value<'_>) -> bool {
    let origin = flag.text("origin");
    matches!(origin.as_deref(), Some("Command line" | "Environment variable" | "Config file"))
}

/// Every chunk repeats the flags.
fn add_flag(flag: String, out: &mut Builder) {
    let flags = &mut out.source().setup.flags;
    if flags.len() < MOST_FLAGS && !flags.contains(&flag) {
        flags.push(flag);
    }
}
