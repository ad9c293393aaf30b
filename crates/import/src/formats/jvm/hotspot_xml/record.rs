//! What a thread hands to the merge: a record for each tag, or task, that matters.

use std::ops::Range;

use jitlens_model::Nanos;

use super::names::{Method, Text};
use crate::scan::numbers::{integer_as, nanos};

/// What a tag with no `level` means, unless the VM runs without C2.
pub(super) const HIGHEST_LEVEL: u8 = 4;

pub(super) enum Record {
    Start {
        pid: Option<u64>,
        epoch_millis: Option<i64>,
    },
    Release(Text),
    CacheSize(u64),
    Queued(Header),
    Dequeued {
        id: u32,
        time: Option<Nanos>,
    },
    Installed(Header),
    Trap(Trap),
    NotEntrant(NotEntrant),
    NotCompilable(NotCompilable),
    CacheFull {
        free: Option<u64>,
        time: Option<Nanos>,
    },
    Task(Task),
    /// A fragment is what was logged of a compilation that was running at exit.
    FragmentStart,
    FragmentEnd,
    End,
    /// With the tag's offset in the block, as the next has too.
    Damaged(usize),
    DeclaresEntity(usize),
    TooLarge,
}

/// The attributes that name a compilation.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) id: u32,
    pub(super) method: Method,
    pub(super) level: u8,
    pub(super) is_osr: bool,
    pub(super) is_native: bool,
    pub(super) bytecode_bytes: Option<u32>,
    pub(super) code_bytes: Option<u32>,
    pub(super) time: Option<Nanos>,
}

/// An uncommon trap that a thread hit.
pub(super) struct Trap {
    pub(super) id: Option<u32>,
    pub(super) thread: Option<u64>,
    pub(super) level: u8,
    pub(super) reason: Option<Text>,
    pub(super) discards_code: bool,
    pub(super) time: Option<Nanos>,
    /// The innermost frame.
    pub(super) site: Option<Site>,
    pub(super) outermost: Option<Method>,
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) method: Method,
    pub(super) bytecode_index: Option<u32>,
}

pub(super) struct NotEntrant {
    pub(super) id: u32,
    pub(super) thread: Option<u64>,
    pub(super) level: u8,
    pub(super) reason: Option<Text>,
    pub(super) time: Option<Nanos>,
}

pub(super) struct NotCompilable {
    pub(super) method: Method,
    pub(super) level: Option<u8>,
    pub(super) reason: Option<Text>,
    pub(super) time: Option<Nanos>,
}

/// One compilation, as its compiler thread logged it.
pub(super) struct Task {
    pub(super) header: Header,
    pub(super) end: Option<Nanos>,
    pub(super) succeeded: bool,
    /// The last of them: C2 tries again inside one task.
    pub(super) failure: Option<Text>,
    pub(super) free_cache: Option<u64>,
    /// It inlined calls, and a compiler directive kept them out of the log.
    pub(super) hides_inlining: bool,
    /// A range of the block's decisions.
    pub(super) decisions: Range<usize>,
}

/// Whether a call was inlined, and why.
pub(super) struct Decision {
    pub(super) caller: Method,
    pub(super) callee: Method,
    pub(super) inlined: bool,
    pub(super) reason: Text,
}

#[inline]
pub(super) fn number<T: TryFrom<u64>>(value: Option<&[u8]>) -> Option<T> {
    integer_as(value?)
}

/// Reads seconds since the VM started.
pub(super) fn stamp(value: Option<&[u8]>) -> Option<Nanos> {
    nanos(value?, 9)
}
