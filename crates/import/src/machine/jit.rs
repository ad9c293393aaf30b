//! What a JIT says of the code that it made, whichever file it says it in.

use std::ops::Range;

use jitlens_model::{Loss, Nanos};
use jitlens_vm::labels::KnownTier;

use super::{hotspot, jitdump};

pub(crate) struct JitFile {
    pub(crate) path: String,
    /// As the process itself knew it, which in a container is not as perf did.
    pub(crate) pid: Option<u32>,
    pub(crate) clock: Clock,
    /// In the order in which they were made.
    pub(crate) blobs: Vec<Blob>,
    pub(crate) contents: Contents,
    pub(crate) losses: Vec<Loss>,
}

/// What the times of a file's blobs count from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Clock {
    /// The file has no times that can be used.
    None,
    /// They are `CLOCK_MONOTONIC`.
    Monotonic,
    /// From the start of the VM, which may be known as a time since 1970.
    Uptime { epoch: Option<Nanos> },
}

/// One code object.
#[derive(Clone, Default)]
pub(crate) struct Blob {
    pub(crate) range: Range<u64>,
    pub(crate) time: Nanos,
    /// As a perf map would spell it, unless there is a `tier`.
    pub(crate) name: String,
    pub(crate) signature: Option<String>,
    pub(crate) tier: Option<KnownTier>,
    /// Its index among the file's loads or listings, if the file has its instructions.
    pub(crate) body: Option<usize>,
}

/// The instructions and lines of a file's blobs.
pub(crate) enum Contents {
    NamesOnly,
    Dump(jitdump::Dump),
    Listings(hotspot::Listings),
}
