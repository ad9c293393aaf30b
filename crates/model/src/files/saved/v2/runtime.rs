//! The saved form of the runtime's events and of a VM's setup.

use serde::{Deserialize, Serialize};

use crate::Nanos;
use crate::runtime::{Collection, GcCause, RuntimeEvent, RuntimeKind, Setup};

#[derive(Serialize, Deserialize)]
pub(super) struct Event {
    time: Nanos,
    source: u32,
    kind: Kind,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
enum Kind {
    Collection {
        cause: Cause,
        is_full: bool,
        paused: Nanos,
        heap_after: Option<u64>,
    },
    Safepoint {
        waited: Nanos,
    },
    Exceptions {
        total: u64,
    },
    /// A later release wrote it.
    #[serde(other)]
    Unknown,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Cause {
    Explicit,
    Humongous,
    #[serde(other)]
    Other,
}

impl Event {
    pub(super) fn of(event: &RuntimeEvent) -> Self {
        let kind = match event.kind {
            RuntimeKind::Collection(Collection { cause, is_full, paused, heap_after }) => {
                let cause = match cause {
                    GcCause::Explicit => Cause::Explicit,
                    GcCause::Humongous => Cause::Humongous,
                    GcCause::Other => Cause::Other,
                };
                Kind::Collection { cause, is_full, paused, heap_after }
            }
            RuntimeKind::Safepoint { waited } => Kind::Safepoint { waited },
            RuntimeKind::Exceptions { total } => Kind::Exceptions { total },
        };
        Self { time: event.time, source: event.source, kind }
    }

    pub(super) fn restore(self) -> Option<RuntimeEvent> {
        let kind = match self.kind {
            Kind::Collection { cause, is_full, paused, heap_after } => {
                let cause = match cause {
                    Cause::Explicit => GcCause::Explicit,
                    Cause::Humongous => GcCause::Humongous,
                    Cause::Other => GcCause::Other,
                };
                RuntimeKind::Collection(Collection { cause, is_full, paused, heap_after })
            }
            Kind::Safepoint { waited } => RuntimeKind::Safepoint { waited },
            Kind::Exceptions { total } => RuntimeKind::Exceptions { total },
            Kind::Unknown => return None,
        };
        Some(RuntimeEvent { time: self.time, source: self.source, kind })
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SavedSetup {
    flags: Vec<String>,
    heap_limit: Option<u64>,
    sample_period: Option<Nanos>,
    native_period: Option<Nanos>,
}

impl SavedSetup {
    pub(super) fn of(setup: &Setup) -> Self {
        let Setup { flags, heap_limit, sample_period, native_period } = setup.clone();
        Self { flags, heap_limit, sample_period, native_period }
    }

    pub(super) fn restore(self) -> Setup {
        let Self { flags, heap_limit, sample_period, native_period } = self;
        Setup { flags, heap_limit, sample_period, native_period }
    }
}
