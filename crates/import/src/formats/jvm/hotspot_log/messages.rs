//! The VM's other lines that bear on the JIT: GC pauses and the state of the code cache.

use bstr::ByteSlice;
use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Builder, Nanos};

use crate::formats::jvm::gc_messages;
use crate::scan::lines::{first_word, last_word};
use crate::scan::numbers::{integer, nanos};

#[derive(Default)]
pub(super) struct Messages {
    /// The sum over the parts of a segmented code cache that have been listed so far.
    heaps: CacheUse,
}

/// In bytes.
#[derive(Default)]
struct CacheUse {
    used: u64,
    size: u64,
}

impl Messages {
    /// Returns whether the line was one of them.
    pub(super) fn read(&mut self, text: &[u8], now: Option<Nanos>, out: &mut Builder) -> bool {
        let text = text.trim_ascii();
        if let Some(now) = now {
            gc_messages::read_message(text, now, out);
        }
        if let Some((name, took)) = pause(text).or_else(|| old_pause(text)) {
            // `-Xlog` writes the line as the pause ends. JDK 8 may put its start before it.
            let start =
                text.split_once_str(": [").and_then(|(stamp, _)| nanos(last_word(stamp).1, 9));
            let time = start.or(now.map(|end| (end - took).max(0)));
            let name = Some(out.text_lossy(name));
            out.event(JitEvent::new(time, None, JitKind::GcPause { took, name }));
        } else if text.ends_with(b" is full. Compiler has been disabled.") {
            // The VM says it twice: in its log, and as a warning.
            let mut recent = out.profile().jit.iter().rev().take(8);
            if !recent.any(|event| event.kind == JitKind::CodeCacheFull) {
                out.event(JitEvent::new(now, None, JitKind::CodeCacheFull));
            }
        } else if let Some(part) = cache_use(text) {
            if let Some(CacheUse { used, size }) = self.whole_cache(part, text) {
                let kind = JitKind::CodeCacheUse { used, capacity: Some(size) };
                out.event(JitEvent::new(now, None, kind));
            }
        } else {
            return false;
        }
        true
    }

    /// `None` while more parts of the cache are to be listed.
    fn whole_cache(&mut self, part: CacheUse, line: &[u8]) -> Option<CacheUse> {
        if !line.starts_with(b"CodeHeap") {
            return Some(part);
        }
        self.heaps.used = self.heaps.used.saturating_add(part.used);
        self.heaps.size = self.heaps.size.saturating_add(part.size);
        let is_last = line.contains_str("'non-nmethods'");
        if is_last { Some(std::mem::take(&mut self.heaps)) } else { None }
    }
}

/// `GC(0) Pause Young (Normal) (G1 Evacuation Pause) 17M->1M(384M) 11.245ms`. ZGC puts `Y:` before
/// `Pause`.
fn pause(text: &[u8]) -> Option<(&[u8], Nanos)> {
    let (_, mut rest) = first_word(text.strip_prefix(b"GC(")?);
    if let ([_, b':'], after) = first_word(rest) {
        rest = after;
    }
    let (what, took) = last_word(rest.strip_prefix(b"Pause ")?);
    let end =
        what.iter().position(|&byte| byte == b'(' || byte.is_ascii_digit()).unwrap_or(what.len());
    Some((what[..end].trim_ascii(), nanos(took.strip_suffix(b"ms")?, 6)?))
}

/// JDK 8's `[Full GC (Ergonomics)  1024K->512K(4096K), 0.0123 secs]`. A concurrent phase is no
/// pause.
fn old_pause(text: &[u8]) -> Option<(&[u8], Nanos)> {
    let text = text.split_once_str(" [Times: ").map_or(text, |(before, _)| before);
    let took = nanos(last_word(text.strip_suffix(b" secs]")?).1, 9)?;
    if text.contains_str("[Full GC ") {
        Some((b"Full", took))
    } else if text.contains_str("[GC ") && !text.contains_str("concurrent-") {
        Some((b"GC", took))
    } else {
        None
    }
}

/// `CodeCache: size=2496Kb used=2481Kb …`, or the same for one `CodeHeap`.
fn cache_use(text: &[u8]) -> Option<CacheUse> {
    if !text.starts_with(b"CodeCache:") && !text.starts_with(b"CodeHeap '") {
        return None;
    }
    Some(CacheUse { used: bytes_after(text, " used=")?, size: bytes_after(text, " size=")? })
}

fn bytes_after(text: &[u8], key: &str) -> Option<u64> {
    let (_, rest) = text.split_once_str(key)?;
    let (kilobytes, _) = rest.split_once_str("Kb")?;
    integer(kilobytes)?.checked_mul(1024)
}
