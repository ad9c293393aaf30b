//! What a VM's runtime did beside compiling: collections, safepoints and exceptions.

use crate::Nanos;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuntimeEvent {
    /// Its start, since the recording's zero.
    pub time: Nanos,
    /// The index of the source that recorded it. Importers leave it 0.
    pub source: u32,
    pub kind: RuntimeKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RuntimeKind {
    Collection(Collection),
    /// The VM asked every thread to stop, and waited this long for the last.
    Safepoint {
        waited: Nanos,
    },
    /// This many exceptions had been created since the VM started.
    Exceptions {
        total: u64,
    },
}

/// One garbage collection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collection {
    pub cause: GcCause,
    /// It went through the whole heap with the program stopped, so what it left is alive.
    pub is_full: bool,
    pub paused: Nanos,
    /// The bytes in use when it ended.
    pub heap_after: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GcCause {
    /// The program asked for it.
    Explicit,
    /// An object was too large for the young generation's regions.
    Humongous,
    /// Mostly, the heap had no room.
    Other,
}

/// How a VM was set up, as far as a file says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    /// The switches and numbers that were given and the collector in use, as a command line has them. Never any text.
    pub flags: Vec<String>,
    /// The bytes that the heap may grow to.
    pub heap_limit: Option<u64>,
    /// The time that one sample of running code stands for.
    pub sample_period: Option<Nanos>,
    /// The time that one of [`metrics::NATIVE_SAMPLES`] stands for.
    pub native_period: Option<Nanos>,
}

/// The names of the metrics that checks look for, whichever format holds them.
pub mod metrics {
    /// Samples of threads that were in native code, whether running or blocked.
    pub const NATIVE_SAMPLES: &str = "native-samples";
    pub const ALLOC: &str = "alloc";
    /// As [`ALLOC`], with the object's class as one more frame at the leaf.
    pub const ALLOC_CLASS: &str = "alloc-class";
    /// Sampled objects that were alive at the end, by the stack that allocated them.
    pub const OLD_OBJECTS: &str = "old-objects";
    /// Time spent waiting for a lock that another thread held.
    pub const LOCK_WAIT: &str = "lock-wait";
    /// Time spent waiting for a signal, a result or more work.
    pub const WAIT: &str = "wait";
    pub const SLEEP: &str = "sleep";
    pub const FILE_IO: &str = "file-io";
    pub const SOCKET_IO: &str = "socket-io";
    pub const EXCEPTIONS: &str = "exceptions";
    /// With the class, less any number at its end, as one more frame at the leaf.
    pub const CLASS_DEFINITIONS: &str = "class-definitions";
    pub const THREAD_STARTS: &str = "thread-starts";
    /// Time spent in calls that ask for a collection.
    pub const EXPLICIT_GC: &str = "explicit-gc";

    /// How often each function was called.
    pub const CALLS: &str = "calls";

    /// Those that weigh one kind of event, and so do not say which code was running.
    pub const OF_EVENTS: [&str; 10] = [
        OLD_OBJECTS,
        LOCK_WAIT,
        WAIT,
        SLEEP,
        FILE_IO,
        SOCKET_IO,
        EXCEPTIONS,
        CLASS_DEFINITIONS,
        THREAD_STARTS,
        EXPLICIT_GC,
    ];
}
