//! The collector's lines in HotSpot's `-Xlog`, which stand alone or among compilations.

use bstr::ByteSlice;
use jitlens_model::runtime::{Collection, RuntimeKind};
use jitlens_model::{Builder, Nanos};
use jitlens_vm::hotspot;

use crate::scan::lines::{first_word, last_word};
use crate::scan::numbers::{integer, nanos};

/// `end` is the line's time.
pub(super) fn read_message(text: &[u8], end: Nanos, out: &mut Builder) {
    if let Some(collection) = pause(text) {
        let start = end.saturating_sub(collection.paused).max(0);
        out.runtime_event(start, RuntimeKind::Collection(collection));
    } else if let Some(limit) = text.strip_prefix(b"Heap Max Capacity: ") {
        out.source().setup.heap_limit = size(limit);
    } else if let Some(collector) = text.strip_prefix(b"Using ")
        && matches!(collector, b"G1" | b"Serial" | b"Parallel")
    {
        out.fact("collector", collector.to_str_lossy());
    }
}

/// `GC(0) Pause Young (Normal) (G1 Evacuation Pause) 17M->1M(384M) 11.245ms`. ZGC puts `Y:` before
/// `Pause`, and gives no sizes.
pub(super) fn pause(text: &[u8]) -> Option<Collection> {
    let (_, mut rest) = first_word(text.trim_ascii().strip_prefix(b"GC(")?);
    if let ([_, b':'], after) = first_word(rest) {
        rest = after;
    }
    let (what, took) = last_word(rest.strip_prefix(b"Pause ")?);
    let paused = nanos(took.strip_suffix(b"ms")?, 6)?;
    let (words, sizes) = last_word(what);
    // The cause is in the last pair of brackets, and may have brackets of its own.
    let cause = words.trim_ascii().rsplit_once_str(" (").map(|(_, cause)| cause);
    let cause = cause.and_then(|cause| cause.strip_suffix(b")")).unwrap_or_default();
    let after = sizes.split_once_str("->").and_then(|(_, after)| after.split_once_str("("));
    Some(Collection {
        cause: hotspot::gc_cause(&cause.to_str_lossy()),
        is_full: what.starts_with(b"Full"),
        paused,
        heap_after: after.and_then(|(used, _)| size(used)),
    })
}

/// `128M`, in bytes.
fn size(text: &[u8]) -> Option<u64> {
    let (unit, digits) = text.split_last()?;
    let power = b"BKMG".iter().position(|known| known == unit)?;
    integer(digits)?.checked_mul(1 << (10 * power))
}
